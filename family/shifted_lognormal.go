package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

func init() {
	register(definition{
		name: "shifted_lognormal", kind: Number,
		parameters: []parameter{realMean(Identity, Inverse), sigma, nonDecisionTime},
		build:      func(b base) Family { return compose(&shiftedLognormal{base: b}) },
	})
}

// nonDecisionTime is ndt. Its upper bound and its prior come from Parameter.BindMinResponse.
var nonDecisionTime = parameter{
	Parameter{Name: "ndt", Upper: math.Inf(1), Prior: "flat", InterceptPrior: "flat", IsBelowResponse: true},
	[]Link{Log, Identity},
}

// shiftedLognormal is ndt plus a lognormal.
type shiftedLognormal struct{ duration }

func (f *shiftedLognormal) Traits() Traits {
	traits := f.duration.Traits()
	traits.LogResponse = true
	return traits
}

func (f *shiftedLognormal) defineDensity(s *scope, eta []autodiff.Value) {
	logTime, logSigma := s.readResponse().Sub(f.defineParameter(2, eta)).Log(), f.defineLogParameter(1, eta)
	s.addPerRow(computeLogNormalDensity(standardize(logTime, f.defineParameter(0, eta), logSigma)).Sub(logSigma.Add(logTime)))
}

func (f *shiftedLognormal) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return newLognormalCDF(f.defineParameter(0, eta), f.defineLogParameter(1, eta)).shift(f.defineParameter(2, eta), 0)
}

func (f *shiftedLognormal) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	logMean, _ := defineBiasedLognormal(f.defineParameter(0, eta), f.defineLogParameter(1, eta))
	return logMean.Exp().Add(f.defineParameter(2, eta))
}

func (f *shiftedLognormal) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = f.value(2, eta) + math.Exp(f.value(0, eta)+nonNegative(f.value(1, eta))*rng.NormFloat64())
}
