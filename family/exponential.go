package family

import (
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

func init() {
	register(definition{
		name: "exponential", kind: Number,
		parameters: []parameter{positiveMean(Log, Identity, Inverse, Softplus)},
		build:      func(b base) Family { return compose(&exponential{base: b}) },
	})
}

// duration is a family of positive times.
type duration struct {
	composite
	positiveSupport
}

func (f *duration) Traits() Traits { return Traits{RightSkewed: true, Cost: f.composite.Traits().Cost} }

func (f *duration) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	return f.defineParameter(0, eta)
}

func (f *duration) Check(r *Responses) (int, string) { return r.check("numbers above 0", isPositive) }

// convertLogHazard returns the tails where the cumulative hazard is exp(logHazard).
func convertLogHazard(logHazard autodiff.Value) logTails {
	lower, _ := computeLogProbabilities(Cloglog, logHazard)
	return logTails{lower, logHazard.Exp().Neg()}
}

type exponential struct{ duration }

func (f *exponential) defineDensity(s *scope, eta []autodiff.Value) {
	f.defineSurvivalDensity(s, eta, s.sumWeights())
}

func (f *exponential) defineSurvivalDensity(s *scope, eta []autodiff.Value, eventCount autodiff.Value) {
	logRate, total := f.defineLogParameter(0, eta).Neg(), s.sumRows(func(r *Responses, row int) float64 { return r.Y[0][row] })
	s.addPerCell(eventCount.Mul(logRate).Sub(total.Mul(logRate.Exp())))
}

func (f *exponential) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return func(y autodiff.Value) logTails { return convertLogHazard(y.Log().Sub(f.defineLogParameter(0, eta))) }
}

func (f *exponential) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = nonNegative(f.value(0, eta)) * rng.ExpFloat64()
}
