package family

import (
	"math/rand/v2"
	"slices"
	"sync"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// A PredictorMap returns the linear predictors of a family as expressions in other linear predictors, and in the columns
// of Responses.Covariates.
type PredictorMap func(eta []autodiff.Value, getCovariate func(index int) autodiff.Value) []autodiff.Value

// Nonlinear is a family behind non-linear formulas. Its predictors are the inner family's, and then the non-linear parameters.
type Nonlinear struct {
	composite
	Inner Family

	parameterCount int
	mapPredictors  PredictorMap
	program        *autodiff.Program // of mapPredictors
	evaluators     sync.Pool         // of *mapEvaluator
}

// NewNonlinear returns the family whose predictors mapPredictors takes to inner's.
func NewNonlinear(inner Family, parameterCount int, mapPredictors PredictorMap) *Nonlinear {
	f := &Nonlinear{Inner: inner, parameterCount: parameterCount, mapPredictors: mapPredictors}
	f.base = base{inner.Choice(), inner.Options()}
	d := newDensityDefinition(f.Predictors())
	f.program = autodiff.Compile(mapPredictors(d.inputs, d.graph.Data)...)
	f.evaluators.New = func() any {
		return &mapEvaluator{machine: f.program.NewMachine(), innerEta: make([]float64, inner.Predictors()), innerSeries: make([][]float64, inner.Predictors())}
	}
	compose(f)
	return f
}

// Predictors counts the non-linear parameters too.
func (f *Nonlinear) Predictors() int { return f.Inner.Predictors() + f.parameterCount }

// Traits are those of the inner family that concern the response alone.
func (f *Nonlinear) Traits() Traits {
	traits, inner := f.composite.Traits(), f.Inner.Traits()
	traits.LogResponse, traits.RightSkewed = inner.LogResponse, inner.RightSkewed
	return traits
}

// Check is that of the inner family.
func (f *Nonlinear) Check(r *Responses) (int, string) { return f.Inner.Check(r) }

func (f *Nonlinear) defineDensity(s *scope, eta []autodiff.Value) {
	s.addFamily(f.Inner, f.defineInnerPredictors(s, eta)...)
}

func (f *Nonlinear) defineInnerPredictors(s *scope, eta []autodiff.Value) []autodiff.Value {
	covariates := map[int]autodiff.Value{}
	innerEta := f.mapPredictors(eta, func(index int) autodiff.Value {
		if _, isRead := covariates[index]; !isRead {
			covariates[index] = s.readColumn(func(r *Responses) []float64 { return r.Covariates[index] })
		}
		return covariates[index]
	})
	for _, value := range innerEta {
		s.definition.markNonlinear(value)
	}
	return innerEta
}

// A mapEvaluator runs the program of a Nonlinear on one goroutine.
type mapEvaluator struct {
	machine      *autodiff.Machine
	inputs, data [][]float64
	innerEta     []float64
	innerSeries  [][]float64
}

// run evaluates the map at one row. getInput returns a predictor's values, of which there are length or 1.
func (e *mapEvaluator) run(p *autodiff.Program, length int, getInput func(predictor int) []float64, row Row) [][]float64 {
	e.inputs, e.data = e.inputs[:0], e.data[:0]
	for _, predictor := range p.Inputs {
		e.inputs = append(e.inputs, getInput(predictor))
	}
	for _, column := range p.Columns {
		e.data = append(e.data, row.Covariates[column.GetDataIndex():][:1])
	}
	return e.machine.Run(length, e.inputs, e.data)
}

// MapSeries fills innerEta[predictor][draw] for one row, from eta[predictor][draw]. innerEta may omit the last predictors.
func (f *Nonlinear) MapSeries(eta [][]float64, row Row, innerEta [][]float64) {
	e := f.evaluators.Get().(*mapEvaluator)
	defer f.evaluators.Put(e)
	outputs := e.run(f.program, len(innerEta[0]), func(predictor int) []float64 { return eta[predictor] }, row)
	for p, series := range innerEta {
		if copy(series, outputs[p]) < len(series) {
			vec.Fill(series, outputs[p][0])
		}
	}
}

func (f *Nonlinear) computeMeans(eta [][]float64, row Row, out [][]float64, scratch *Block) {
	e := f.evaluators.Get().(*mapEvaluator)
	defer f.evaluators.Put(e)
	for p, series := range e.innerSeries {
		e.innerSeries[p] = slices.Grow(series[:0], len(out[0]))[:len(out[0])]
	}
	f.MapSeries(eta, row, e.innerSeries)
	ComputeMeans(f.Inner, e.innerSeries, row, out, scratch)
}

// WithInnerPredictors calls use with the inner family's predictors for one row and draw, which are valid during the call.
func (f *Nonlinear) WithInnerPredictors(eta []float64, row Row, use func(innerEta []float64)) {
	e := f.evaluators.Get().(*mapEvaluator)
	defer f.evaluators.Put(e)
	for p, output := range e.run(f.program, 1, func(predictor int) []float64 { return eta[predictor:][:1] }, row) {
		e.innerEta[p] = output[0]
	}
	use(e.innerEta)
}

// Mean is that of the inner family.
func (f *Nonlinear) Mean(eta []float64, row Row, out []float64) {
	f.WithInnerPredictors(eta, row, func(innerEta []float64) { f.Inner.Mean(innerEta, row, out) })
}

// Simulate is that of the inner family.
func (f *Nonlinear) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.WithInnerPredictors(eta, row, func(innerEta []float64) { f.Inner.Simulate(rng, innerEta, row, out) })
}
