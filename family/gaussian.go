package family

// Statistics: n = Σw; the weighted mean of y; SS = Σw(y - mean)²; and, only with se(), se².
// Predictors: mu; sigma, unless se() replaces it.
//
//	LogP = -n log s - (SS + n(mean - mu)²) / 2s²,  where s² = sigma² + se², of those that exist

import (
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "gaussian", kind: Number, takesSE: true,
		parameters: []parameter{realMean(Identity, Log, Inverse), sigma},
		build:      func(b base) Family { return &gaussian{scaled{b}} },
	})
}

type gaussian struct{ scaled }

func (f *gaussian) Traits() Traits {
	return Traits{LeastSquares: f.link(0) == Identity && !f.options.SE, Cost: 0.5}
}

func (f *gaussian) Keys(r *Responses) [][]float64 { return f.keySE(r) }

func (f *gaussian) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	y := r.Y[0]
	n, mean := r.means(cellOf, cells, y)
	squares := r.sum(cellOf, cells, func(row int) float64 {
		d := y[row] - mean[cellOf[row]]
		return d * d
	})
	return f.appendSE([][]float64{n, mean, squares}, r, cellOf, cells)
}

func (f *gaussian) Density(b *Block) {
	w := workspace{block: b}
	n, mean, squares := b.Stats[0], b.Stats[1], b.Stats[2]
	mu := w.spread(w.natural(f.link(0), b.Eta[0]))
	s := f.scale(&w)
	scaleScore := f.getScaleScore(&w)
	vec.Normal(b.LogP, b.Slope[0], scaleScore, n, mean, squares, mu, s.log, s.precision)
	w.chainNatural(f.link(0), b.Eta[0], mu, b.Slope[0])
	f.chainScale(&w, s, scaleScore)
}

func (f *gaussian) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	out[0] = f.value(0, eta) + f.rowScale(eta, row)*rng.NormFloat64()
}
