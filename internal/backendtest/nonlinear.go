package backendtest

import (
	"maps"
	"slices"
	"testing"

	"gpusample/family"
	"gpusample/internal/autodiff"
)

// wrapNonlinear puts a formula before a family's first predictor. It keeps that predictor's sign and rough size.
func wrapNonlinear(f family.Family) family.Family {
	return family.NewNonlinear(f, 0, func(eta []autodiff.Value, _ func(int) autodiff.Value) []autodiff.Value {
		factor := eta[len(eta)-1].Abs().Shift(1)
		return append([]autodiff.Value{eta[0].Mul(factor.Shift(1).Div(factor)).Scale(0.7)}, eta[1:]...)
	})
}

// checkCallees calls hand-written densities from a generated one: with a scale, and with each of the kernels' options.
func checkCallees(t *testing.T, open Open) {
	for _, name := range []string{"gaussian", "cumulative"} {
		t.Run("non-linear "+name, func(t *testing.T) {
			shape := Everything
			shape.Wrap, shape.Unweighted = wrapNonlinear, true
			New(t, open, name, 203, shape, 2).Check()
		})
	}
}

// checkFormulaFunctions adds a multiple of every function of non-linear formulas to a predictor.
func checkFormulaFunctions(t *testing.T, open Open) {
	shape := Everything
	shape.Wrap = func(f family.Family) family.Family {
		return family.NewNonlinear(f, 0, func(eta []autodiff.Value, _ func(int) autodiff.Value) []autodiff.Value {
			sum, x := eta[0], eta[0].Square().Shift(2)
			x = x.Constant(1).Div(x) // from 0 to 1/2, where all are defined but log1m_exp
			for _, name := range slices.Sorted(maps.Keys(family.FormulaFunctions)) {
				switch f := family.FormulaFunctions[name]; {
				case name == "log1m_exp":
					sum = sum.Add(f.Unary(x.Neg()).Scale(0.01))
				case f.Unary != nil:
					sum = sum.Add(f.Unary(x).Scale(0.01))
				case f.Binary != nil:
					sum = sum.Add(f.Binary(x, x.Scale(0.5)).Scale(0.01))
				}
			}
			return []autodiff.Value{sum, eta[1]}
		})
	}
	t.Run("non-linear functions", func(t *testing.T) { New(t, open, "gaussian", 203, shape, 2).Check() })
}
