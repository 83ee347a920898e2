package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
	"gpusample/internal/special"
)

func init() {
	register(definition{
		name: "weibull", kind: Number,
		parameters: []parameter{positiveMean(Log, Identity, Inverse, Softplus), dispersion("shape", "gamma(0.01, 0.01)", 2)},
		build:      func(b base) Family { return compose(&weibull{base: b}) },
	})
}

// weibull has the mean mu, and so the scale mu/Γ(1 + 1/shape).
type weibull struct{ duration }

// weibullLogMeanFunction is log Γ(1 + 1/shape), given log shape. As one call it costs a block less than its expression.
var weibullLogMeanFunction = newUnaryFunction("weibull_log_mean", func(logShape float64) (value, derivative float64) {
	power := math.Exp(-logShape)
	x, logX := 1+power, math.Log1p(power)
	delta, dDelta := special.ComputeStirlingError(x, logX)
	return (x-0.5)*logX - x + halfLog2Pi + delta, -power * (logX + (dDelta-0.5)/x)
})

// defineLogHazard returns the log of the cumulative hazard at y.
func (f *weibull) defineLogHazard(y autodiff.Value, eta []autodiff.Value) autodiff.Value {
	logShape := f.defineLogParameter(1, eta)
	return y.Log().Sub(f.defineLogParameter(0, eta)).Add(weibullLogMeanFunction.Apply(logShape)).Mul(logShape.Exp())
}

func (f *weibull) defineDensity(s *scope, eta []autodiff.Value) {
	f.defineSurvivalDensity(s, eta, s.sumWeights())
}

func (f *weibull) defineSurvivalDensity(s *scope, eta []autodiff.Value, eventCount autodiff.Value) {
	y := s.readResponse()
	logHazard := f.defineLogHazard(y, eta)
	logRate := logHazard.Add(f.defineLogParameter(1, eta)).Sub(y.Log())
	s.addPerCell(eventCount.Mul(logRate).Sub(s.sumWeights().Mul(logHazard.Exp())))
}

func (f *weibull) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return func(y autodiff.Value) logTails { return convertLogHazard(f.defineLogHazard(y, eta)) }
}

func (f *weibull) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	power := 1 / nonNegative(f.value(1, eta))
	logGamma, _ := math.Lgamma(1 + power)
	out[0] = nonNegative(f.value(0, eta)) * math.Exp(power*math.Log(rng.ExpFloat64())-logGamma)
}
