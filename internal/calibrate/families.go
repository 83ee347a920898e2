package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A family says how a response comes about.
type family struct {
	name   string
	links  []string // of the mean, the default first
	others []parameter
	// draw simulates one number from the mean and the other parameters, or gives NaN where there is none that
	// a file could hold. Families with trials or categories have no draw; see simulation.respond.
	draw func(r *rand.Rand, mu float64, others []float64) float64
}

// A parameter is one of a family's own.
type parameter struct {
	name, link string
	constant   priorDistribution // its prior without a formula
	typical    float64           // on the scale of the link
}

var (
	realLinks     = []string{"identity", "log", "inverse"}
	countLinks    = []string{"log", "identity", "sqrt", "inverse"}
	fractionLinks = []string{"logit", "probit", "cloglog"}

	sigma = parameter{"sigma", "log", exponential(1), 0}
	shape = parameter{"shape", "log", gamma(2, 0.5), 1}
)

var families = []family{
	{"gaussian", realLinks, []parameter{sigma}, func(r *rand.Rand, mu float64, p []float64) float64 {
		return distuv.Normal{Mu: mu, Sigma: p[0], Src: r}.Rand()
	}},
	{"student", realLinks, []parameter{sigma, {"nu", "logm1", gamma(2, 0.1).above(1), 2}}, func(r *rand.Rand, mu float64, p []float64) float64 {
		return distuv.StudentsT{Mu: mu, Sigma: p[0], Nu: p[1], Src: r}.Rand()
	}},
	{"lognormal", []string{"identity", "inverse"}, []parameter{sigma}, func(r *rand.Rand, mu float64, p []float64) float64 {
		return within(distuv.LogNormal{Mu: mu, Sigma: p[0], Src: r}.Rand(), tiny, 1/tiny)
	}},
	{"gamma", []string{"log", "identity", "inverse"}, []parameter{shape}, func(r *rand.Rand, mu float64, p []float64) float64 {
		return within(gammaWithMean(r, mu, p[0]), tiny, 1/tiny)
	}},
	{"beta", fractionLinks, []parameter{{"phi", "log", gamma(2, 0.1), 3}}, func(r *rand.Rand, mu float64, p []float64) float64 {
		success, failure := gammaWithMean(r, mu, mu*p[0]), gammaWithMean(r, 1-mu, (1-mu)*p[0])
		return within(success/(success+failure), tiny, 1-1e-13) // nearer to 1, rounding would change the likelihood
	}},
	{"poisson", countLinks, nil, func(r *rand.Rand, mu float64, _ []float64) float64 { return poisson(r, within(mu, 0, maxCount)) }},
	{"negbinomial", countLinks, []parameter{shape}, func(r *rand.Rand, mu float64, p []float64) float64 {
		return poisson(r, gammaWithMean(r, mu, p[0]))
	}},
	{"geometric", countLinks, nil, func(r *rand.Rand, mu float64, _ []float64) float64 { return poisson(r, gammaWithMean(r, mu, 1)) }},
	{"zero_inflated_poisson", countLinks, []parameter{{"zi", "logit", beta(1, 1), -1}}, func(r *rand.Rand, mu float64, p []float64) float64 {
		if mu > 0 && drawBernoulli(r, p[0]) {
			return 0
		}
		return poisson(r, within(mu, 0, maxCount))
	}},
	{"bernoulli", fractionLinks, nil, func(r *rand.Rand, mu float64, _ []float64) float64 {
		return distuv.Bernoulli{P: mu, Src: r}.Rand()
	}},
	{name: "binomial", links: fractionLinks},
	{name: "multinomial", links: []string{"logit"}},
	{name: "categorical", links: []string{"logit"}},
	{name: "cumulative", links: fractionLinks},
	{name: "sratio", links: fractionLinks},
	{name: "cratio", links: fractionLinks},
	{name: "acat", links: fractionLinks},
}

// hasPredictorPerCategory reports whether each category after the first has a mean of its own.
func (f family) hasPredictorPerCategory() bool {
	return slices.Contains([]string{"multinomial", "categorical", "dirichlet", "dirichlet_multinomial"}, f.name)
}

var inverseLinks = map[string]func(float64) float64{
	"identity": func(eta float64) float64 { return eta },
	"log":      math.Exp,
	"logm1":    func(eta float64) float64 { return 1 + math.Exp(eta) },
	"inverse":  func(eta float64) float64 { return 1 / eta },
	"sqrt":     func(eta float64) float64 { return eta * eta },
	"logit":    func(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) },
	"probit":   distuv.UnitNormal.CDF,
	"cloglog":  func(eta float64) float64 { return -math.Expm1(-math.Exp(eta)) },
}

const (
	tiny     = 1e-300
	maxCount = 1e9 // of a mean; gonum's Poisson loses accuracy far beyond it
)

func within(x, lower, upper float64) float64 {
	if lower < x && x < upper {
		return x
	}
	return math.NaN()
}

func gammaWithMean(r *rand.Rand, mean, shape float64) float64 {
	if !(mean > 0 && shape > 0) {
		return math.NaN()
	}
	return mean / shape * distuv.Gamma{Alpha: shape, Beta: 1, Src: r}.Rand()
}

func poisson(r *rand.Rand, mean float64) float64 {
	if !(mean < maxCount) {
		return math.NaN()
	}
	return distuv.Poisson{Lambda: mean, Src: r}.Rand()
}
