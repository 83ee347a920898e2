package prior

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// law is a distribution with its arguments filled in.
type law struct {
	lower, upper float64
	density      func(x float64) (logp, slope float64)
	// tails returns the mass on each side of an x within the support, each accurate when it is small.
	// It is nil where the density is constant.
	tails func(x float64) (below, above float64)
}

type parameter struct {
	name   string
	domain domain
}

type domain int

const (
	anyReal domain = iota
	positive
	probability
)

type distribution struct {
	parameters []parameter
	repeats    bool // the one parameter is given once per category
	law        func(args []float64) law
}

var (
	infinity      = math.Inf(1)
	locationScale = []parameter{{"mu", anyReal}, {"sigma", positive}}
	alphaBeta     = []parameter{{"alpha", positive}, {"beta", positive}}
	shapeScale    = []parameter{{"alpha", positive}, {"sigma", positive}}
	nuScale       = []parameter{{"nu", positive}, {"s", positive}}
)

var distributions = map[string]distribution{
	"normal":                  {parameters: locationScale, law: func(a []float64) law { return normal(a[0], a[1]) }},
	"student_t":               {parameters: append([]parameter{{"nu", positive}}, locationScale...), law: func(a []float64) law { return student(a[0], a[1], a[2]) }},
	"cauchy":                  {parameters: locationScale, law: func(a []float64) law { return student(1, a[0], a[1]) }},
	"logistic":                {parameters: locationScale, law: func(a []float64) law { return logistic(a[0], a[1]) }},
	"double_exponential":      {parameters: locationScale, law: func(a []float64) law { return laplace(a[0], a[1]) }},
	"exponential":             {parameters: alphaBeta[1:], law: func(a []float64) law { return gamma(1, a[0]) }},
	"gamma":                   {parameters: alphaBeta, law: func(a []float64) law { return gamma(a[0], a[1]) }},
	"inv_gamma":               {parameters: alphaBeta, law: func(a []float64) law { return inverseGamma(a[0], a[1]) }},
	"lognormal":               {parameters: locationScale, law: func(a []float64) law { return exponentiate(normal(a[0], a[1])) }},
	"weibull":                 {parameters: shapeScale, law: func(a []float64) law { return weibull(a[0], a[1]) }},
	"beta":                    {parameters: alphaBeta, law: func(a []float64) law { return beta(a[0], a[1]) }},
	"skew_normal":             {parameters: []parameter{{"xi", anyReal}, {"omega", positive}, {"alpha", anyReal}}, law: func(a []float64) law { return newSkewNormal(a[0], a[1], a[2]) }},
	"exp_mod_normal":          {parameters: append(locationScale[:2:2], parameter{"lambda", positive}), law: func(a []float64) law { return newExpModNormal(a[0], a[1], a[2]) }},
	"skew_double_exponential": {parameters: append(locationScale[:2:2], parameter{"tau", probability}), law: func(a []float64) law { return newSkewLaplace(a[0], a[1], a[2]) }},
	"gumbel":                  {parameters: []parameter{{"mu", anyReal}, {"beta", positive}}, law: func(a []float64) law { return newGumbel(a[0], a[1]) }},
	"frechet":                 {parameters: shapeScale, law: func(a []float64) law { return exponentiate(newGumbel(math.Log(a[1]), 1/a[0])) }},
	"loglogistic":             {parameters: alphaBeta, law: func(a []float64) law { return exponentiate(logistic(math.Log(a[0]), 1/a[1])) }},
	"rayleigh":                {parameters: locationScale[1:], law: func(a []float64) law { return weibull(2, math.Sqrt2*a[0]) }},
	"chi_square":              {parameters: nuScale[:1], law: func(a []float64) law { return gamma(a[0]/2, 0.5) }},
	"inv_chi_square":          {parameters: nuScale[:1], law: func(a []float64) law { return inverseGamma(a[0]/2, 0.5) }},
	"scaled_inv_chi_square":   {parameters: nuScale, law: func(a []float64) law { return inverseGamma(a[0]/2, a[0]/2*a[1]*a[1]) }},
	"pareto":                  {parameters: []parameter{{"y_min", positive}, {"alpha", positive}}, law: func(a []float64) law { return newPareto(a[0], a[0], a[1]) }},
	"pareto_type_2":           {parameters: []parameter{{"mu", anyReal}, {"lambda", positive}, {"alpha", positive}}, law: func(a []float64) law { return newPareto(a[0], a[1], a[2]) }},
	"beta_proportion":         {parameters: []parameter{{"mu", probability}, {"kappa", positive}}, law: func(a []float64) law { return beta(a[0]*a[1], (1-a[0])*a[1]) }},
	"constant":                {parameters: []parameter{{"value", anyReal}}, law: func([]float64) law { return uniform(-infinity, infinity) }},
	"uniform":                 {parameters: []parameter{{"lower", anyReal}, {"upper", anyReal}}, law: func(a []float64) law { return uniform(a[0], a[1]) }},
	"flat":                    {law: func([]float64) law { return uniform(-infinity, infinity) }},
	"dirichlet":               {parameters: alphaBeta[:1], repeats: true, law: func([]float64) law { return law{lower: 0, upper: 1} }},
	Horseshoe:                 {law: func([]float64) law { return law{lower: -infinity, upper: infinity} }},
	R2D2:                      {law: func([]float64) law { return law{lower: -infinity, upper: infinity} }},
	"lkj":                     {parameters: []parameter{{"eta", positive}}, law: func([]float64) law { return law{lower: -1, upper: 1} }},
}

// symmetric builds a law on the whole line from the mass beyond z >= 0 scales from its centre.
func symmetric(mu, sigma float64, beyond func(z float64) float64, density func(float64) (float64, float64)) law {
	return law{-infinity, infinity, density, func(x float64) (below, above float64) {
		far := beyond(math.Abs(x-mu) / sigma)
		if x < mu {
			return far, 1 - far
		}
		return 1 - far, far
	}}
}

func normal(mu, sigma float64) law {
	precision := 1 / sigma
	return symmetric(mu, sigma, func(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 },
		func(x float64) (float64, float64) {
			z := (x - mu) * precision
			return -z * z / 2, -z * precision
		})
}

func student(nu, mu, sigma float64) law {
	precision := 1 / (sigma * math.Sqrt(nu))
	beyond := func(z float64) float64 {
		if z < 1 { // near the centre, nu/(nu+z²) would round to 1
			return (1 - mathext.RegIncBeta(0.5, nu/2, z*z/(nu+z*z))) / 2
		}
		return mathext.RegIncBeta(nu/2, 0.5, nu/(nu+z*z)) / 2
	}
	return symmetric(mu, sigma, beyond, func(x float64) (float64, float64) {
		z := (x - mu) * precision
		return -(nu + 1) / 2 * math.Log1p(z*z), -(nu + 1) * precision * z / (1 + z*z)
	})
}

func logistic(mu, sigma float64) law {
	return symmetric(mu, sigma, func(z float64) float64 { return 1 / (1 + math.Exp(z)) },
		func(x float64) (float64, float64) {
			z := math.Abs(x-mu) / sigma
			e := math.Exp(-z)
			return -z - 2*math.Log1p(e), math.Copysign((1-e)/(1+e)/sigma, mu-x)
		})
}

func laplace(mu, sigma float64) law {
	return symmetric(mu, sigma, func(z float64) float64 { return math.Exp(-z) / 2 },
		func(x float64) (float64, float64) {
			if x == mu {
				return 0, 0
			}
			return -math.Abs(x-mu) / sigma, math.Copysign(1/sigma, mu-x)
		})
}

// power returns log x^a and its derivative, which for a = 0 are 0 even at x = 0.
func power(x, a float64) (logp, slope float64) {
	if a == 0 {
		return 0, 0
	}
	return a * math.Log(x), a / x
}

func gammaTails(shape, x float64) (below, above float64) {
	if math.IsInf(x, 1) {
		return 1, 0
	}
	return mathext.GammaIncReg(shape, x), mathext.GammaIncRegComp(shape, x)
}

func gamma(shape, rate float64) law {
	return law{0, infinity, func(x float64) (float64, float64) {
		logp, slope := power(x, shape-1)
		return logp - rate*x, slope - rate
	}, func(x float64) (below, above float64) { return gammaTails(shape, rate*x) }}
}

func inverseGamma(shape, scale float64) law {
	return law{0, infinity, func(x float64) (float64, float64) {
		if x == 0 {
			return -infinity, 0
		}
		return -(shape+1)*math.Log(x) - scale/x, (scale/x - shape - 1) / x
	}, func(x float64) (below, above float64) {
		above, below = gammaTails(shape, scale/x)
		return below, above
	}}
}

// exponentiate returns the distribution of exp(x).
func exponentiate(ofLog law) law {
	return law{0, infinity, func(x float64) (float64, float64) {
		if x == 0 {
			return -infinity, 0
		}
		logX := math.Log(x)
		logp, slope := ofLog.density(logX)
		return logp - logX, (slope - 1) / x
	}, func(x float64) (below, above float64) { return ofLog.tails(math.Log(x)) }}
}

func weibull(shape, scale float64) law {
	return law{0, infinity, func(x float64) (float64, float64) {
		logp, slope := power(x, shape-1)
		hazard := math.Pow(x/scale, shape-1) / scale
		return logp - hazard*x, slope - shape*hazard
	}, func(x float64) (below, above float64) {
		hazard := math.Pow(x/scale, shape)
		return -math.Expm1(-hazard), math.Exp(-hazard)
	}}
}

func beta(a, b float64) law {
	return law{0, 1, func(x float64) (float64, float64) {
		left, leftSlope := power(x, a-1)
		right, rightSlope := power(1-x, b-1)
		return left + right, leftSlope - rightSlope
	}, func(x float64) (below, above float64) {
		below = mathext.RegIncBeta(a, b, x)
		if below < 0.99 { // 1-x would round away a small x
			return below, 1 - below
		}
		return below, mathext.RegIncBeta(b, a, 1-x)
	}}
}

func uniform(lower, upper float64) law {
	return law{lower: lower, upper: upper, density: func(float64) (float64, float64) { return 0, 0 }}
}
