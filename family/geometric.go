package family

import (
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

func init() {
	register(definition{
		name: "geometric", kind: Number, isCount: true,
		parameters:    []parameter{countMean},
		build:         func(b base) Family { return compose(&geometric{composite{base: b}}) },
		buildWithRate: newRatedNegbinomial,
	})
}

// geometric is the negative binomial with a shape of 1.
type geometric struct{ composite }

func (f *geometric) Check(r *Responses) (int, string) { return (&counting{}).Check(r) }

func (f *geometric) defineDensity(s *scope, eta []autodiff.Value) {
	total := s.sumRows(func(r *Responses, row int) float64 { return r.Y[0][row] })
	logP, logQ := computeLogProbabilities(Logit, computeParameter(f.link(0), eta[0]).Log())
	s.addPerCell(total.Mul(logP).Add(s.sumWeights().Mul(logQ)))
}

func (f *geometric) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = drawPoisson(rng, f.value(0, eta)*rng.ExpFloat64())
}
