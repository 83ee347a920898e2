package family

import (
	"sync"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// A meanDefiner is a family that gives its expected response as an expression. If it is a composite, its Mean and
// ComputeMeans evaluate that.
type meanDefiner interface {
	defineMean(eta []autodiff.Value, row rowValues) autodiff.Value
}

// rowValues are the fields of a Row that an expected response may depend on.
type rowValues struct{ trials, rate autodiff.Value }

// computeMean returns the expected response of a meanDefiner, or of a family whose mu is the mean per trial.
func computeMean(f Family, eta []autodiff.Value, row rowValues) autodiff.Value {
	if definer, isDefiner := f.(meanDefiner); isDefiner {
		return definer.defineMean(eta, row)
	}
	mu := f.Choice().Parameters[0]
	if mu.Upper != 1 {
		return computeParameter(mu.Link, eta[0])
	}
	logP, _ := computeLogProbabilities(mu.Link, eta[0])
	if f.Choice().Kind == Successes {
		return logP.Exp().Mul(row.trials)
	}
	return logP.Exp()
}

// A meanEvaluator runs the program of a meanDefiner on one goroutine.
type meanEvaluator struct {
	program      *autodiff.Program
	machine      *autodiff.Machine
	inputs, data [][]float64
	rowFields    [2]float64 // in the order of rowValues
}

// newMeanEvaluators returns a pool of *meanEvaluator, or nil if f is no meanDefiner.
func newMeanEvaluators(f Family) *sync.Pool {
	definer, isDefiner := f.(meanDefiner)
	if !isDefiner {
		return nil
	}
	getProgram := sync.OnceValue(func() *autodiff.Program {
		d := newDensityDefinition(f.Predictors())
		return autodiff.Compile(definer.defineMean(d.inputs, rowValues{d.graph.Data(0), d.graph.Data(1)}))
	})
	return &sync.Pool{New: func() any { return &meanEvaluator{program: getProgram(), machine: getProgram().NewMachine()} }}
}

// evaluateMean fills out with one row's expected response. getInput returns a predictor's value for each element of out.
func (c *composite) evaluateMean(getInput func(predictor int) []float64, row Row, out []float64) {
	e := c.meanEvaluators.Get().(*meanEvaluator)
	defer c.meanEvaluators.Put(e)
	e.inputs, e.data, e.rowFields = e.inputs[:0], e.data[:0], [2]float64{row.Trials, row.Rate}
	for _, predictor := range e.program.Inputs {
		e.inputs = append(e.inputs, getInput(predictor))
	}
	for _, column := range e.program.Columns {
		e.data = append(e.data, e.rowFields[column.GetDataIndex():][:1])
	}
	if means := e.machine.Run(len(out), e.inputs, e.data)[0]; copy(out, means) < len(out) {
		vec.Fill(out, means[0])
	}
}

// Mean is mu, unless the family is a meanDefiner.
func (c *composite) Mean(eta []float64, row Row, out []float64) {
	if c.meanEvaluators == nil {
		c.base.Mean(eta, row, out)
		return
	}
	c.evaluateMean(func(predictor int) []float64 { return eta[predictor:][:1] }, row, out[:1])
}
