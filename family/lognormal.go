package family

// Statistics, predictors and LogP: those of a gaussian on log y, without se().

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "lognormal", kind: Number,
		parameters: []parameter{realMean(Identity, Inverse), sigma},
		build:      func(b base) Family { return &lognormal{gaussian{scaled{b}}} },
	})
}

type lognormal struct{ gaussian }

func (f *lognormal) Check(r *Responses) (int, string) { return r.check("numbers above 0", isPositive) }

func (f *lognormal) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	logY := make([]float64, len(r.Y[0]))
	vec.Log(logY, r.Y[0])
	return f.gaussian.Reduce(&Responses{Y: [][]float64{logY}, Weights: r.Weights}, cellOf, cells)
}

func (f *lognormal) Constants(r *Responses) []float64 { return logScaleConstants(r) }

// logScaleConstants is the normal's constant with the Jacobian of log y.
func logScaleConstants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 { return -halfLog2Pi - math.Log(r.Y[0][row]) })
}

func (f *lognormal) Mean(eta []float64, row Row, out []float64) {
	s := f.rowScale(eta, row)
	out[0] = math.Exp(f.value(0, eta) + s*s/2)
}

func (f *lognormal) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.gaussian.Simulate(rng, eta, row, out)
	out[0] = math.Exp(out[0])
}

func (f *lognormal) Traits() Traits {
	traits := f.gaussian.Traits()
	traits.LogResponse, traits.RightSkewed = true, true
	return traits
}
