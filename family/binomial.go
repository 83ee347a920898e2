package family

// Statistics: successes = Σwy; failures = Σw(trials - y).
// Predictors: mu.
//
//	LogP = successes log mu + failures log(1 - mu)

import (
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "binomial", kind: Successes,
		parameters: []parameter{binomialMean},
		build:      func(b base) Family { return &binomial{b} },
	})
}

var binomialMean = probabilityMean(Logit, Probit, Cloglog, Cauchit, ProbitApprox, Identity, Log)

type binomial struct{ base }

func (f *binomial) Traits() Traits { return Traits{Cost: chanceCost(f.link(0))} }

// chanceCost is the rough time of a chance, in nanoseconds. Only the logit and the probit are vectorised.
func chanceCost(link Link) float64 {
	switch link {
	case Logit:
		return 1.6
	case Probit:
		return 12
	}
	return 40
}

func (r *Responses) trials(row int) float64 {
	if r.Trials == nil {
		return 1
	}
	return r.Trials[row]
}

func (f *binomial) Check(r *Responses) (int, string) {
	return r.checkRows(func(row int) string {
		switch y, trials := r.Y[0][row], r.trials(row); {
		case y > 0 && y < 1:
			return "whole counts, so a proportion p of n trials is written round(p * n) | trials(n)"
		case !isCount(y):
			return "whole counts of 0 or more"
		case !isCount(trials):
			return "whole numbers of trials, 0 or more"
		case y > trials:
			return "no more successes than trials"
		}
		return ""
	})
}

func (f *binomial) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	y := r.Y[0]
	return [][]float64{
		r.sum(cellOf, cells, func(row int) float64 { return y[row] }),
		r.sum(cellOf, cells, func(row int) float64 { return r.trials(row) - y[row] }),
	}
}

func (f *binomial) Constants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 {
		y, trials := r.Y[0][row], r.trials(row)
		return logFactorial(trials) - logFactorial(y) - logFactorial(trials-y)
	})
}

func (f *binomial) Density(b *Block) {
	w := workspace{block: b}
	successes, failures := b.Stats[0], b.Stats[1]
	if f.link(0) == Logit {
		vec.BinomialLogit(b.LogP, b.Slope[0], w.column(), successes, failures, w.spread(b.Eta[0]))
		return
	}
	c := w.chance(f.link(0), b.Eta[0])
	vec.Mul(b.LogP, successes, c.logP)
	vec.AddMul(b.LogP, failures, c.logQ)
	vec.Mul(c.up, successes, c.up)
	vec.Mul(c.down, failures, c.down)
	vec.Sub(b.Slope[0], c.up, c.down)
}

func (f *binomial) Mean(eta []float64, row Row, out []float64) { out[0] = row.Trials * f.value(0, eta) }

func (f *binomial) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	out[0] = drawBinomial(rng, row.Trials, f.value(0, eta))
}
