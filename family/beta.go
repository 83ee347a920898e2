package family

// Statistics: n = Σw; A = Σw log y; B = Σw log(1 - y).
// Predictors: mu; phi. With a = mu phi, b = (1 - mu) phi and δ from stirling:
//
//	LogP = a (A - n log mu) + b (B - n log(1 - mu)) + n (½ log(phi mu (1 - mu)) + δ(phi) - δ(a) - δ(b))

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "beta", kind: Number,
		parameters: []parameter{probabilityMean(Logit, Probit, Cloglog, Cauchit, ProbitApprox), concentration},
		build:      func(b base) Family { return &beta{b} },
	})
}

type beta struct{ base }

func (f *beta) Traits() Traits { return Traits{Cost: 20 + chanceCost(f.link(0))} }

func (f *beta) Check(r *Responses) (int, string) {
	return r.check("numbers above 0 and below 1", func(y float64) bool { return y > 0 && y < 1 })
}

func (f *beta) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	y := r.Y[0]
	return [][]float64{
		r.sum(cellOf, cells, one),
		r.sum(cellOf, cells, func(row int) float64 { return math.Log(y[row]) }),
		r.sum(cellOf, cells, func(row int) float64 { return math.Log1p(-y[row]) }),
	}
}

func (f *beta) Constants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 {
		y := r.Y[0][row]
		return -halfLog2Pi - math.Log(y) - math.Log1p(-y)
	})
}

func (f *beta) Density(b *Block) {
	w := workspace{block: b}
	n := b.Stats[0]
	mu := w.chance(f.link(0), b.Eta[0])
	logPhi := w.logged(f.link(1), b.Eta[1])
	delta, deltaSlope := w.stirling(w.power(logPhi, 1), logPhi)
	logPhi, delta, deltaSlope = w.spread(logPhi), w.spread(delta), w.spread(deltaSlope)
	aTerms, aSlope := betaSide(&w, b.Stats[1], mu.logP, logPhi)
	bTerms, bSlope := betaSide(&w, b.Stats[2], mu.logQ, logPhi)

	muSlope, phiSlope := b.Slope[0], b.Slope[1]
	for i, weight := range n {
		b.LogP[i] = aTerms[i] + bTerms[i] + weight*(delta[i]-logPhi[i]/2)
		muSlope[i] = aSlope[i]*mu.up[i] - bSlope[i]*mu.down[i]
		phiSlope[i] = aSlope[i] + bSlope[i] + weight*(deltaSlope[i]-0.5)
	}
	w.chainLogged(f.link(1), b.Eta[1], phiSlope)
}

// betaSide returns the terms of LogP in the shape a = share phi, and their derivative in log a with the
// share held fixed. What moving the shares would add cancels between the two sides.
func betaSide(w *workspace, sumLog, logShare, logPhi []float64) (value, slope []float64) {
	logA := w.column()
	vec.Add(logA, logShare, logPhi)
	a := w.power(logA, 1)
	value, slope = w.stirling(a, logA)
	for i, n := range w.block.Stats[0] {
		fit := a[i] * (sumLog[i] - n*logShare[i])
		value[i], slope[i] = fit+n*(logA[i]/2-value[i]), fit+n*(0.5-slope[i])
	}
	return value, slope
}

func (f *beta) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	mu, phi := f.value(0, eta), f.value(1, eta)
	out[0] = Logit.Inverse(drawLogGamma(rng, mu*phi) - drawLogGamma(rng, (1-mu)*phi))
}
