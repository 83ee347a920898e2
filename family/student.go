package family

// Statistics: n = Σw; y; and, only with se(), se².
// Predictors: mu; sigma, unless se() replaces it; nu. With s as in the gaussian, a = nu/2 and δ from stirling:
//
//	LogP = n (a log1p(1/nu) - ½ + δ(a + ½) - δ(a) - log s - (a + ½) log1p((y - mu)² / (nu s²)))

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	nu := parameter{
		Parameter{Name: "nu", Lower: 1, Upper: math.Inf(1), Prior: "gamma(2, 0.1)", InterceptPrior: "normal(2.7, 0.8)"},
		[]Link{LogM1, Identity},
	}
	register(definition{
		name: "student", kind: Number, takesSE: true,
		parameters: []parameter{realMean(Identity, Log, Inverse), sigma, nu},
		build:      func(b base) Family { return &student{scaled{b}} },
	})
}

type student struct{ scaled }

func (f *student) Traits() Traits { return Traits{HeavyTails: true, Cost: 5} }

func (f *student) Keys(r *Responses) [][]float64 { return append(f.keySE(r), r.Y[0]) }

func (f *student) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	return f.appendSE([][]float64{r.sum(cellOf, cells, one), shared(cellOf, cells, r.Y[0])}, r, cellOf, cells)
}

func (f *student) Density(b *Block) {
	w := workspace{block: b}
	last := f.Predictors() - 1
	n, y := b.Stats[0], b.Stats[1]
	mu := w.spread(w.natural(f.link(0), b.Eta[0]))
	s := f.scale(&w)
	nu := w.natural(f.link(last), b.Eta[last])
	norm, normSlope := studentNorm(&w, nu)
	nu = w.spread(nu)

	residual, ratio, logKernel, scaleSlope := w.column(), w.column(), w.column(), w.column()
	vec.Sub(residual, y, mu)
	vec.Mul(ratio, residual, residual)
	vec.Mul(ratio, ratio, s.precision)
	vec.Div(ratio, ratio, nu)
	vec.Log1p(logKernel, ratio)
	muSlope, nuSlope := b.Slope[0], b.Slope[last]
	for i, v := range nu {
		damping := (v + 1) / (1 + ratio[i])
		b.LogP[i] = n[i] * (norm[i] - s.log[i] - (v+1)/2*logKernel[i])
		muSlope[i] = n[i] * damping / v * residual[i] * s.precision[i]
		scaleSlope[i] = n[i] * (damping*ratio[i] - 1)
		nuSlope[i] = n[i] * (normSlope[i] + (damping*ratio[i]-v*logKernel[i])/2)
	}
	w.chainNatural(f.link(0), b.Eta[0], mu, muSlope)
	f.chainScale(&w, s, scaleSlope)
	w.chainLogged(f.link(last), b.Eta[last], nuSlope)
}

// studentNorm returns for each cell the terms of LogP/n in nu alone, and their derivative in log nu.
func studentNorm(w *workspace, nu []float64) (value, slope []float64) {
	n := len(nu)
	halves, logHalves, logRatio := w.take(2*n), w.take(2*n), w.take(n) // a, then a + ½
	for i, v := range nu {
		if v < 1 {
			v = math.NaN()
		}
		halves[i], halves[n+i], logRatio[i] = v/2, (v+1)/2, 1/v
	}
	vec.Log(logHalves, halves)
	vec.Log1p(logRatio, logRatio)
	delta, deltaSlope := w.stirling(halves, logHalves)
	value, slope = w.take(n), w.take(n)
	for i, a := range halves[:n] {
		value[i] = a*logRatio[i] - 0.5 + delta[n+i] - delta[i]
		slope[i] = a*logRatio[i] + a/(a+0.5)*(deltaSlope[n+i]-0.5) - deltaSlope[i]
	}
	return w.spread(value), w.spread(slope)
}

func (f *student) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	nu := f.value(f.Predictors()-1, eta)
	out[0] = f.value(0, eta) + f.rowScale(eta, row)*rng.NormFloat64()/math.Sqrt(drawUnitGamma(rng, nu/2))
}
