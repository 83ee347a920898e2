package drawexpr

import "gpusample/internal/formula"

// EvaluateConstant returns the value of an expression that has no variables.
func EvaluateConstant(tree *formula.Expr) (float64, error) {
	values, err := (&evaluator{drawCount: 1}).evaluateNode(tree)
	if err != nil {
		return 0, err
	}
	return values[0], nil
}
