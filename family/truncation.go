package family

// The means and draws of a truncated family. Censoring changes neither.

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
	"gpusample/internal/univariate"
)

// A truncatedMeanDefiner is a family whose truncated mean has a closed form, which is faster than integrating its CDF.
type truncatedMeanDefiner interface {
	defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value
}

// A truncationEvaluator holds a family's programs for each kind of bounds. Their inputs are the linear predictors, the
// lower and the upper bound, and y.
type truncationEvaluator struct {
	logOdds [boundsKindCount]func() *rowProgram // of the truncated CDF at y
	means   [boundsKindCount]func() *rowProgram // nil without a closed form
}

func newTruncationEvaluator(inner cdfDefiner) *truncationEvaluator {
	e, count := &truncationEvaluator{}, inner.Predictors()
	for kind := range boundsKindCount {
		e.logOdds[kind] = newRowProgram(count+3, func(s *scope, inputs []autodiff.Value) autodiff.Value {
			eta, i, y := inputs[:count], newInterval(kind, inputs[count], inputs[count+1]), inputs[count+2]
			return defineLogMass(inner, s, eta, interval{i.lower, y}).Sub(defineLogMass(inner, s, eta, interval{y, i.upper}))
		})
		if definer, isDefiner := inner.(truncatedMeanDefiner); isDefiner {
			e.means[kind] = newRowProgram(count+2, func(s *scope, inputs []autodiff.Value) autodiff.Value {
				return definer.defineTruncatedMean(s, inputs[:count], newInterval(kind, inputs[count], inputs[count+1]))
			})
		}
	}
	return e
}

func (f *censored) getRowBounds(row Row) bounds {
	if !f.options.Truncated {
		return bounds{math.Inf(-1), math.Inf(1)}
	}
	return f.convertTruncation(row.LowerBound, row.UpperBound, row.Trials)
}

func (f *censored) acquireEvaluator(p *rowProgram, eta [][]float64, row Row, b bounds) *rowEvaluator {
	e := p.acquireEvaluator(row, eta)
	copy(e.inputs[len(eta):], splitColumns([]float64{b.lower, b.upper}))
	return e
}

// applyToDistribution returns compute of the distribution of one row and draw within b.
func (f *censored) applyToDistribution(eta []float64, row Row, b bounds, compute func(d *univariate.Distribution) float64) float64 {
	e := f.acquireEvaluator(f.evaluator.logOdds[b.getKind()](), splitColumns(eta), row, b)
	defer e.release()
	minimum, maximum := f.inner.getCDFRange(row.Trials)
	var mean [1]float64
	f.inner.Mean(eta, row, mean[:])
	return compute(&univariate.Distribution{
		Lower: max(b.lower, minimum), Upper: min(b.upper, maximum), Guess: mean[0], IsInteger: f.choice.HasCountResponse(),
		ComputeLogOdds: func(logOdds, y []float64) {
			e.inputs[len(e.inputs)-1] = y
			e.evaluate(logOdds)
		},
	})
}

func (f *censored) Mean(eta []float64, row Row, out []float64) {
	f.computeMeans(splitColumns(eta), row, [][]float64{out[:1]}, &Block{})
}

func (f *censored) computeMeans(eta [][]float64, row Row, out [][]float64, scratch *Block) {
	b := f.getRowBounds(row)
	switch getProgram := f.evaluator.means[b.getKind()]; {
	case b.getKind() == 0:
		ComputeMeans(f.inner, eta, row, out, scratch)
	case getProgram != nil:
		e := f.acquireEvaluator(getProgram(), eta, row, b)
		defer e.release()
		e.evaluate(out[0])
	default:
		drawEta := make([]float64, len(eta))
		for draw := range out[0] {
			for p, series := range eta {
				drawEta[p] = series[draw]
			}
			out[0][draw] = f.applyToDistribution(drawEta, row, b, (*univariate.Distribution).ComputeMean)
		}
	}
}

func (f *censored) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.simulateWithin(rng, eta, row, f.getRowBounds(row), out)
}

// simulateWithin draws by rejection, and inverts the CDF if that fails maxRejections times. Both are exact.
func (f *censored) simulateWithin(rng *rand.Rand, eta []float64, row Row, b bounds, out []float64) {
	const maxRejections = 200 // take about as long as one inversion
	for range maxRejections {
		if f.inner.Simulate(rng, eta, row, out); !(out[0] <= b.lower || out[0] > b.upper) || b.getKind() == 0 {
			return
		}
	}
	logistic := math.Log(rng.ExpFloat64() / rng.ExpFloat64())
	out[0] = f.applyToDistribution(eta, row, b, func(d *univariate.Distribution) float64 { return d.FindQuantile(logistic) })
}
