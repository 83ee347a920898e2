package family

import (
	"sync"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// A rowProgram computes an expression for one Row, such as its mean in many draws. It is safe for concurrent use.
type rowProgram struct {
	definition *densityDefinition
	program    *autodiff.Program
	evaluators sync.Pool // of *rowEvaluator
}

// newRowProgram returns a function that compiles the expression when it is first called. Its scope has only
// readColumn, for the columns Trials, SE and Rate.
func newRowProgram(inputCount int, define func(s *scope, inputs []autodiff.Value) autodiff.Value) func() *rowProgram {
	return sync.OnceValue(func() *rowProgram {
		d := newDensityDefinition(inputCount)
		p := &rowProgram{definition: d, program: autodiff.Compile(define(&scope{definition: d}, d.inputs))}
		p.evaluators.New = func() any {
			return &rowEvaluator{rowProgram: p, machine: p.program.NewMachine(), inputs: make([][]float64, inputCount)}
		}
		return p
	})
}

// A rowEvaluator runs a rowProgram on one goroutine.
type rowEvaluator struct {
	*rowProgram
	machine *autodiff.Machine
	// inputs are set by the caller. Each has the length of the result, or length 1.
	inputs           [][]float64
	usedInputs, data [][]float64
}

// acquireEvaluator returns an evaluator for row, whose first inputs are given. The caller must release it.
func (p *rowProgram) acquireEvaluator(row Row, inputs [][]float64) *rowEvaluator {
	e := p.evaluators.Get().(*rowEvaluator)
	copy(e.inputs, inputs)
	if e.data = e.data[:0]; len(p.program.Columns) > 0 {
		views := newViewCache(&Responses{Y: [][]float64{{0}}, Trials: []float64{row.Trials}, SE: []float64{row.SE}, Rate: []float64{row.Rate}})
		for _, column := range p.program.Columns {
			e.data = append(e.data, views.readColumn(&p.definition.columns[column.GetDataIndex()]))
		}
	}
	return e
}

func (e *rowEvaluator) release() { e.evaluators.Put(e) }

func (e *rowEvaluator) evaluate(out []float64) {
	e.usedInputs = e.usedInputs[:0]
	for _, index := range e.program.Inputs {
		e.usedInputs = append(e.usedInputs, e.inputs[index])
	}
	if result := e.machine.Run(len(out), e.usedInputs, e.data)[0]; copy(out, result) < len(out) {
		vec.Fill(out, result[0])
	}
}

// splitColumns returns each value as a column of length 1.
func splitColumns(values []float64) [][]float64 {
	columns := make([][]float64, len(values))
	for k := range columns {
		columns[k] = values[k : k+1]
	}
	return columns
}
