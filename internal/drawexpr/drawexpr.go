// Package drawexpr evaluates an expression in R's syntax for every draw of a fit.
package drawexpr

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

var (
	unaryFunctions = func() map[string]func(float64) float64 {
		functions := maps.Clone(formula.Elementwise)
		functions["log"], functions["inv_logit"], functions["logit"] = math.Log, functions["plogis"], functions["qlogis"]
		return functions
	}()
	// variadicFunctions reduce their arguments within each draw.
	variadicFunctions = map[string]func(a, b float64) float64{"min": math.Min, "max": math.Max, "pmin": math.Min, "pmax": math.Max}
)

// Evaluate returns the value of expression in each draw, chain after chain. names lists the variables of draws.
func Evaluate(expression string, names []string, draws diagnostics.Draws) ([]float64, error) {
	var values []float64
	tree, err := formula.ParseExpression(expression, names)
	if err == nil {
		chains, iterations, _ := draws.Shape()
		values, err = (&evaluator{names, draws, chains * iterations}).evaluateNode(tree)
	}
	if located, ok := errors.AsType[*formula.SourceError](err); ok {
		return nil, inputerr.Errorf("expression, character %d: %w", located.Pos.Column, located.Err)
	}
	return values, err
}

// An evaluator's methods return a new slice with one value per draw, which the caller may overwrite.
type evaluator struct {
	names     []string
	draws     diagnostics.Draws
	drawCount int
}

func (v *evaluator) evaluateNode(e *formula.Expr) ([]float64, error) {
	switch {
	case e.Key != "":
		return nil, e.Errorf("named arguments are not supported; remove %s =", e.Key)
	case e.Kind == formula.Name:
		return v.readVariable(e)
	case e.Kind == formula.Number:
		return slices.Repeat([]float64{e.Value}, v.drawCount), nil
	case e.Kind == formula.Paren:
		return v.evaluateNode(e.Args[0])
	case e.Kind == formula.Operator:
		return v.evaluateOperator(e)
	case e.Kind == formula.Call:
		return v.evaluateCall(e)
	}
	return nil, e.Errorf("expected a variable or a number, but found %s; quote a variable's name with backticks", e)
}

func (v *evaluator) readVariable(e *formula.Expr) ([]float64, error) {
	index := slices.Index(v.names, e.Text)
	if index < 0 {
		return nil, e.Errorf("there is no variable %q%s", e.Text, inputerr.Suggest(e.Text, v.names))
	}
	values := make([]float64, v.drawCount)
	return values, v.draws.Read(index, 1, values)
}

func (v *evaluator) evaluateOperator(e *formula.Expr) ([]float64, error) {
	apply := formula.GetOperator(e.Text)
	switch {
	case apply == nil:
		return nil, e.Errorf("the operator %q is not supported; use arithmetic, comparisons, &, | and !", e.Text)
	case len(e.Args) == 2:
		return v.reduceArguments(e.Args, apply)
	}
	// -0 is the identity of floating-point addition, so unary + and - give a zero its IEEE sign.
	return v.mapArgument(e.Args[0], func(x float64) float64 { return apply(math.Copysign(0, -1), x) })
}

func (v *evaluator) evaluateCall(e *formula.Expr) ([]float64, error) {
	if apply := unaryFunctions[e.Text]; apply != nil {
		if len(e.Args) != 1 {
			return nil, e.Errorf("%s() takes 1 argument, but has %d", e.Text, len(e.Args))
		}
		return v.mapArgument(e.Args[0], apply)
	}
	if apply := variadicFunctions[e.Text]; apply != nil {
		if len(e.Args) < 2 {
			return nil, e.Errorf("%s() compares within each draw; give it two or more values, as in %[1]s(b_x, b_z)", e.Text)
		}
		return v.reduceArguments(e.Args, apply)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(unaryFunctions)), maps.Keys(variadicFunctions))
	slices.Sort(known)
	return nil, e.Errorf("there is no function %q (there are %s)%s", e.Text, strings.Join(known, ", "), inputerr.Suggest(e.Text, known))
}

func (v *evaluator) mapArgument(argument *formula.Expr, apply func(float64) float64) ([]float64, error) {
	values, err := v.evaluateNode(argument)
	for i, x := range values {
		values[i] = apply(x)
	}
	return values, err
}

// reduceArguments folds the arguments from the left.
func (v *evaluator) reduceArguments(arguments []*formula.Expr, apply func(a, b float64) float64) ([]float64, error) {
	result, err := v.evaluateNode(arguments[0])
	if err != nil {
		return nil, err
	}
	for _, argument := range arguments[1:] {
		values, err := v.evaluateNode(argument)
		if err != nil {
			return nil, err
		}
		for i, x := range values {
			result[i] = apply(result[i], x)
		}
	}
	return result, nil
}
