package family

import (
	"slices"

	"gpusample/internal/autodiff"
)

// markNonlinear makes the linearised programs replace value by its first-order expansion about Block.ExpansionEta, whose
// columns are the inputs after the predictors. The Hessian of such a program is the Gauss-Newton approximation.
func (d *densityDefinition) markNonlinear(value autodiff.Value) {
	if value.IsData() || slices.Contains(d.inputs, value) {
		return
	}
	points, pointOf := make([]autodiff.Value, len(d.inputs)), map[autodiff.Value]autodiff.Value{}
	for p, input := range d.inputs {
		points[p] = d.graph.Input(len(d.inputs) + p)
		pointOf[input] = points[p]
	}
	expansion := autodiff.Substitute(value, pointOf)
	for p, derivative := range autodiff.Differentiate(expansion, points) {
		expansion = expansion.Add(derivative.Mul(d.inputs[p].Sub(points[p])))
	}
	d.linearizations[value] = expansion
}

// markOuterFunction makes the linearised programs replace value, a function of argument with the given derivative, by
// its tangent in argument. For a concave function of a squared residual, their Hessian is then positive definite: it
// has the weights of iteratively reweighted least squares.
func (d *densityDefinition) markOuterFunction(value, argument, derivative autodiff.Value) {
	d.markSurrogate(value, func(freeze func(autodiff.Value) autodiff.Value) autodiff.Value {
		return freeze(value).Add(freeze(derivative).Mul(argument.Sub(freeze(argument))))
	})
}

// markSurrogate makes the linearised programs replace value by the result of define, in which freeze returns a value at
// the expansion point. The surrogate must have value's gradient there.
func (d *densityDefinition) markSurrogate(value autodiff.Value, define func(freeze func(autodiff.Value) autodiff.Value) autodiff.Value) {
	pointOf := map[autodiff.Value]autodiff.Value{}
	for p, input := range d.inputs {
		pointOf[input] = d.graph.Input(len(d.inputs) + p)
	}
	surrogate := define(func(x autodiff.Value) autodiff.Value { return autodiff.Substitute(x, pointOf) })
	d.linearizations[value] = autodiff.Substitute(surrogate, d.linearizations)
}

// compileTerm sets a term's predictors and programs.
func (d *densityDefinition) compileTerm(t *Term, logDensity autodiff.Value) {
	exact := []autodiff.Value{logDensity}
	var variables []autodiff.Value
	for p, derivative := range autodiff.Differentiate(logDensity, d.inputs) {
		if value, isConstant := derivative.AsConstant(); !isConstant || value != 0 {
			t.Predictors, variables, exact = append(t.Predictors, p), append(variables, d.inputs[p]), append(exact, derivative)
		}
	}
	linearized := autodiff.Substitute(logDensity, d.linearizations)
	programs := autodiff.CompileHoisted(exact, append([]autodiff.Value{linearized}, autodiff.Differentiate(linearized, variables)...))
	t.Program, t.linearized = programs[0], programs[1]
}
