package family

// Statistics, predictors and LogP: those of a binomial with one trial in each row.

import "math/rand/v2"

func init() {
	register(definition{
		name: "bernoulli", kind: Binary,
		parameters: []parameter{binomialMean},
		build:      func(b base) Family { return &bernoulli{binomial{b}} },
	})
}

type bernoulli struct{ binomial }

func (f *bernoulli) Check(r *Responses) (int, string) {
	return r.check("0 or 1", func(y float64) bool { return y == 0 || y == 1 })
}

func (f *bernoulli) Mean(eta []float64, _ Row, out []float64) {
	f.binomial.Mean(eta, Row{Trials: 1}, out)
}

func (f *bernoulli) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	f.binomial.Simulate(rng, eta, Row{Trials: 1}, out)
}
