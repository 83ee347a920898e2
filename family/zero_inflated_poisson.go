package family

// Statistics: n0 = Σw over the zeros; n1 = Σw over the other rows; Y = Σwy.
// Predictors: mu; zi.
//
//	LogP = n0 log(zi + (1 - zi) exp(-mu)) + n1 (log(1 - zi) - mu) + Y log mu

import (
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "zero_inflated_poisson", kind: Number, isCount: true,
		parameters: []parameter{countMean, mixingProbability("zi")},
		build:      func(b base) Family { return &zeroInflatedPoisson{counting{b}} },
	})
}

type zeroInflatedPoisson struct{ counting }

func (f *zeroInflatedPoisson) Traits() Traits { return Traits{Cost: 3} }

func (f *zeroInflatedPoisson) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	y := r.Y[0]
	return [][]float64{
		r.sum(cellOf, cells, func(row int) float64 { return indicator(y[row] == 0) }),
		r.sum(cellOf, cells, func(row int) float64 { return indicator(y[row] != 0) }),
		r.sum(cellOf, cells, func(row int) float64 { return y[row] }),
	}
}

func (f *zeroInflatedPoisson) Density(b *Block) {
	w := workspace{block: b}
	zeros, others, count := b.Stats[0], b.Stats[1], b.Stats[2]
	logMu := w.spread(w.logged(f.link(0), b.Eta[0]))
	mu := w.power(logMu, 1)
	zi := w.chance(f.link(1), b.Eta[1])

	// A zero is either inflated or drawn from the Poisson. The rows are each component's expected weight.
	logPoissonZero, inflatedRows, poissonRows := w.column(), w.column(), w.column()
	vec.Sub(logPoissonZero, zi.logQ, mu)
	vec.LogAddExp(b.LogP, inflatedRows, poissonRows, zeros, zi.logP, logPoissonZero)
	vec.Add(poissonRows, poissonRows, others)
	vec.AddMul(b.LogP, others, logPoissonZero)
	vec.AddMul(b.LogP, count, logMu)

	muSlope, ziSlope := b.Slope[0], b.Slope[1]
	copy(muSlope, count)
	vec.SubMul(muSlope, poissonRows, mu)
	vec.Mul(ziSlope, inflatedRows, zi.up)
	vec.SubMul(ziSlope, poissonRows, zi.down)
	w.chainLogged(f.link(0), b.Eta[0], muSlope)
}

func (f *zeroInflatedPoisson) Mean(eta []float64, _ Row, out []float64) {
	out[0] = f.value(0, eta) * (1 - f.value(1, eta))
}

func (f *zeroInflatedPoisson) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = drawPoisson(rng, f.value(0, eta)) * (1 - drawBinomial(rng, 1, f.value(1, eta)))
}
