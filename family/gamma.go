package family

// Statistics: n = Σw; log m, where m is the weighted mean of y (0 for a cell without weight);
// spread = Σw log(m/y). These hold what Σy and Σlog y do, without cancelling at a large shape.
// Predictors: mu; shape. With r = m/mu and δ from stirling:
//
//	LogP = n (½ log shape - δ(shape)) - shape (spread + n (r - 1 - log r))

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "gamma", kind: Number,
		parameters: []parameter{positiveMean(Log, Identity, Inverse, Softplus), dispersion("shape", "gamma(0.01, 0.01)", 1)},
		build:      func(b base) Family { return &gamma{b} },
	})
}

type gamma struct{ base }

func (f *gamma) Traits() Traits { return Traits{RightSkewed: true, Cost: 3} }

func (f *gamma) Check(r *Responses) (int, string) { return r.check("numbers above 0", isPositive) }

func (f *gamma) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	y := r.Y[0]
	n, mean := r.means(cellOf, cells, y)
	spread := r.sum(cellOf, cells, func(row int) float64 {
		ratio := y[row] / mean[cellOf[row]]
		return ratio - 1 - math.Log(ratio) // Σw(ratio - 1) is 0, and makes every term positive
	})
	for cell, total := range n {
		if total > 0 {
			mean[cell] = math.Log(mean[cell])
		}
	}
	return [][]float64{n, mean, spread}
}

func (f *gamma) Constants(r *Responses) []float64 { return logScaleConstants(r) }

func (f *gamma) Density(b *Block) {
	w := workspace{block: b}
	n, logMean, spread := b.Stats[0], b.Stats[1], b.Stats[2]
	logShape := w.logged(f.link(1), b.Eta[1])
	shape := w.power(logShape, 1)
	delta, deltaSlope := w.stirling(shape, logShape)
	shape, logShape, delta, deltaSlope = w.spread(shape), w.spread(logShape), w.spread(delta), w.spread(deltaSlope)
	logRatio := w.column()
	vec.Sub(logRatio, logMean, w.spread(w.logged(f.link(0), b.Eta[0])))

	muSlope, shapeSlope := b.Slope[0], b.Slope[1]
	for i, ratio := range w.power(logRatio, 1) {
		misfit := shape[i] * (spread[i] + n[i]*(ratio-1-logRatio[i]))
		b.LogP[i] = n[i]*(logShape[i]/2-delta[i]) - misfit
		muSlope[i] = n[i] * shape[i] * (ratio - 1)
		shapeSlope[i] = n[i]*(0.5-deltaSlope[i]) - misfit
	}
	w.chainLogged(f.link(0), b.Eta[0], muSlope)
	w.chainLogged(f.link(1), b.Eta[1], shapeSlope)
}

func (f *gamma) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = nonNegative(f.value(0, eta)) * drawUnitGamma(rng, f.value(1, eta))
}
