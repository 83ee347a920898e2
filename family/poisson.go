package family

// Statistics: Y = Σwy; the log of the exposure E = Σw rate exp(offset), which is -Inf for a cell without weight.
// Predictors: mu.
//
//	LogP = Y log mu - exp(log mu + log E)

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	build := func(b base) Family { return &poisson{counting{b}} }
	register(definition{
		name: "poisson", kind: Number, isCount: true,
		parameters: []parameter{countMean},
		build:      build, buildWithRate: build,
	})
}

var countMean = positiveMean(Log, Identity, Sqrt, Inverse, Softplus)

// counting is a family on the counts whose density has the factor 1/y!.
type counting struct{ base }

func (f *counting) Check(r *Responses) (int, string) {
	return r.check("whole counts of 0 or more", isCount)
}

func (f *counting) Constants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 {
		y := r.Y[0][row]
		return y*f.computeLogExposure(r, row) - logFactorial(y)
	})
}

func (r *Responses) offset(row int) float64 {
	if r.Offset == nil {
		return 0
	}
	return r.Offset[row]
}

type poisson struct{ counting }

func (f *poisson) Traits() Traits { return Traits{AbsorbsOffset: f.link(0) == Log, Cost: 0.6} }

func (f *poisson) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	// Each cell's largest offset is taken out of its sum, so that none overflows.
	largest := make([]float64, cells)
	vec.Fill(largest, math.Inf(-1))
	for row, cell := range cellOf {
		if r.weight(row) > 0 {
			largest[cell] = max(largest[cell], f.computeLogExposure(r, row))
		}
	}
	exposure := r.sum(cellOf, cells, func(row int) float64 { return math.Exp(f.computeLogExposure(r, row) - largest[cellOf[row]]) })
	vec.Log(exposure, exposure)
	vec.Add(exposure, exposure, largest)
	return [][]float64{r.sum(cellOf, cells, func(row int) float64 { return r.Y[0][row] }), exposure}
}

func (f *poisson) Density(b *Block) {
	w := workspace{block: b}
	count, logExposure := b.Stats[0], b.Stats[1]
	logMu := w.spread(w.logged(f.link(0), b.Eta[0]))
	vec.PoissonLog(b.LogP, b.Slope[0], count, logExposure, logMu)
	w.chainLogged(f.link(0), b.Eta[0], b.Slope[0])
}

func (f *poisson) Mean(eta []float64, row Row, out []float64) {
	out[0] = f.getRate(row) * f.value(0, eta)
}

func (f *poisson) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	out[0] = drawPoisson(rng, f.getRate(row)*f.value(0, eta))
}
