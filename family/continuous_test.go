package family

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// computeContinuousLogDensity is the part of textbook for the families of times and of skewed numbers.
func computeContinuousLogDensity(name string, p map[string]float64, scale float64, r *Responses, row int) float64 {
	y, mu := r.Y[0][row], p["mu"]
	switch name {
	case "exponential":
		return distuv.Exponential{Rate: 1 / mu}.LogProb(y)
	case "weibull":
		return distuv.Weibull{K: p["shape"], Lambda: mu / math.Gamma(1+1/p["shape"])}.LogProb(y)
	case "shifted_lognormal":
		return distuv.LogNormal{Mu: mu, Sigma: scale}.LogProb(y - p["ndt"])
	case "exgaussian":
		rate, location := 1/p["beta"], mu-p["beta"]
		return math.Log(rate/2*math.Erfc((location+rate*scale*scale-y)/(math.Sqrt2*scale))) + rate/2*(2*location+rate*scale*scale-2*y)
	case "skew_normal":
		delta := p["alpha"] / math.Hypot(1, p["alpha"])
		omega := scale / math.Sqrt(1-2*delta*delta/math.Pi)
		z := (y-mu)/omega + delta*math.Sqrt(2/math.Pi)
		return math.Log(2 / omega * distuv.UnitNormal.Prob(z) * distuv.UnitNormal.CDF(p["alpha"]*z))
	case "asym_laplace":
		quantile := p["quantile"]
		return math.Log(quantile*(1-quantile)/scale) - (y-mu)/scale*(quantile-indicator(y < mu))
	case "wiener": // by the method of images
		time, distance, sum := y-p["ndt"], p["bias"]*p["bs"], 0.0
		if r.Decision[row] == 1 {
			distance, mu = p["bs"]-distance, -mu
		}
		for k := -20.0; k <= 20; k++ {
			image := distance + 2*k*p["bs"]
			sum += image / time * distuv.Normal{Sigma: math.Sqrt(time)}.Prob(image)
		}
		return math.Log(sum) - mu*distance - mu*mu*time/2
	}
	return math.NaN()
}

// simulateRow is Simulate, and appends a wiener's decision to r.
func simulateRow(rng *rand.Rand, f Family, eta []float64, row Row, out []float64, r *Responses) {
	diffusion, isWiener := f.(*wiener)
	if !isWiener {
		f.Simulate(rng, eta, row, out)
		return
	}
	var decision float64
	out[0], decision = diffusion.drawTrial(rng, eta)
	r.Decision = append(r.Decision, decision)
}

// At a small drift, both boundaries are reached and the mean uses its series.
func TestWienerDrawsFollowMeanAndDensityAtAnyDrift(t *testing.T) {
	f, rng := mustFamily(t, "wiener", Options{}), newRandom()
	for _, drift := range []float64{-400, -0.8, 0, 1e-6, 0.3} {
		eta, r, out := []float64{drift, 0.4, -1, -0.9}, &Responses{Y: make([][]float64, 1)}, []float64{0}
		for range 20_000 {
			simulateRow(rng, f, eta, Row{}, out, r)
			r.Y[0] = append(r.Y[0], out[0])
		}
		f.Mean(eta, Row{}, out)
		checkMean(t, "response", r.Y[0], out[0])
		for _, score := range evaluate(f, unmerged(f, r), constant(eta...)).Slope {
			checkMean(t, "score", score, 0)
		}
	}
}

// The expected priors are those of get_prior in brms 2.23. "" is a student_t scaled by the response.
func TestContinuousDefaultPriors(t *testing.T) {
	for _, c := range []struct{ family, parameter, prior, interceptPrior string }{
		{"exponential", "mu", "", ""},
		{"weibull", "shape", "gamma(0.01, 0.01)", "student_t(3, 0, 2.5)"},
		{"weibull(link_shape = identity)", "shape", "gamma(0.01, 0.01)", "gamma(0.01, 0.01)"},
		{"shifted_lognormal", "ndt", "uniform(0, 0.25)", "flat"},
		{"shifted_lognormal(link_ndt = identity)", "ndt", "uniform(0, 0.25)", "uniform(0, 0.25)"},
		{"exgaussian", "beta", "gamma(1, 0.1)", "normal(1.7, 1.3)"},
		{"wiener", "bs", "gamma(1, 1)", "normal(-0.6, 1.3)"},
		{"wiener", "ndt", "uniform(0, 0.25)", "flat"},
		{"wiener", "bias", "beta(1, 1)", "logistic(0, 1)"},
		{"skew_normal", "alpha", "normal(0, 4)", "normal(0, 4)"},
		{"asym_laplace", "quantile", "beta(1, 1)", "logistic(0, 1)"},
	} {
		var actual Parameter
		for _, p := range mustFamily(t, c.family, Options{}).Choice().Parameters {
			if p.Name == c.parameter {
				actual = p.BindMinResponse(0.25)
			}
		}
		if actual.Name == "" || actual.Prior != c.prior || actual.InterceptPrior != c.interceptPrior {
			t.Errorf("%+v: got %+v", c, actual)
		}
	}
}
