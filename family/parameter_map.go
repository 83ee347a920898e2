package family

import "gpusample/internal/autodiff"

// A ParameterMap takes a family's linear predictors, through any non-linear formulas and the links, to the values of
// its parameters. The family has one predictor per parameter. A map serves one goroutine.
type ParameterMap struct {
	forward, reverse *columnMachine
}

// A columnMachine runs a program on all inputs and covariates, of which it selects those that the program reads.
type columnMachine struct {
	program      *autodiff.Program
	machine      *autodiff.Machine
	inputs, data [][]float64
}

func newColumnMachine(outputs []autodiff.Value) *columnMachine {
	program := autodiff.Compile(outputs...)
	return &columnMachine{program, program.NewMachine(), make([][]float64, len(program.Inputs)), make([][]float64, len(program.Columns))}
}

func (m *columnMachine) run(length int, eta, adjoints, covariates [][]float64) [][]float64 {
	for k, index := range m.program.Inputs {
		if index < len(eta) {
			m.inputs[k] = eta[index]
		} else {
			m.inputs[k] = adjoints[index-len(eta)]
		}
	}
	for k, column := range m.program.Columns {
		m.data[k] = covariates[column.GetDataIndex()]
	}
	return m.machine.Run(length, m.inputs, m.data)
}

// NewParameterMap returns the map to the first parameterCount parameters of f.
func NewParameterMap(f Family, parameterCount int) *ParameterMap {
	d := newDensityDefinition(f.Predictors())
	innerEta := d.inputs
	if nonlinear, isNonlinear := f.(*Nonlinear); isNonlinear {
		innerEta = nonlinear.mapPredictors(d.inputs, d.graph.Data)
	}
	values, innerProduct := make([]autodiff.Value, parameterCount), d.graph.Constant(0)
	for k := range values {
		values[k] = computeParameter(f.Choice().Parameters[k].Link, innerEta[k])
		innerProduct = innerProduct.Add(values[k].Mul(d.graph.Input(len(d.inputs) + k)))
	}
	return &ParameterMap{newColumnMachine(values), newColumnMachine(autodiff.Differentiate(innerProduct, d.inputs))}
}

// Evaluate returns [parameter][row] until the next call. As in eta, a column has length rowCount, or 1 if it is constant.
func (m *ParameterMap) Evaluate(rowCount int, eta, covariates [][]float64) [][]float64 {
	return m.forward.run(rowCount, eta, nil, covariates)
}

// Backpropagate takes adjoints[parameter][row] to those of the linear predictors, in columns like those of Evaluate.
func (m *ParameterMap) Backpropagate(rowCount int, eta, covariates, adjoints [][]float64) [][]float64 {
	return m.reverse.run(rowCount, eta, adjoints, covariates)
}
