package family

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"gpusample/internal/autodiff"
)

func TestFormulaFunctionsMatchTheStandardLibrary(t *testing.T) {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	const y = 0.2
	expectedFunctions := map[string]func(x float64) float64{
		"exp": math.Exp, "log": math.Log, "log1p": math.Log1p, "abs": math.Abs, "fabs": math.Abs, "exp2": math.Exp2, "log2": math.Log2,
		"log10": math.Log10, "tgamma": math.Gamma, "erf": math.Erf, "erfc": math.Erfc, "tan": math.Tan, "sinh": math.Sinh, "cosh": math.Cosh,
		"tanh": math.Tanh, "atanh": math.Atanh, "ceil": math.Ceil, "floor": math.Floor, "expm1": math.Expm1, "sqrt": math.Sqrt,
		"cbrt": math.Cbrt, "sin": math.Sin, "cos": math.Cos, "atan": math.Atan, "inv_logit": logistic,
		"square":          func(x float64) float64 { return x * x },
		"inv":             func(x float64) float64 { return 1 / x },
		"inv_square":      func(x float64) float64 { return 1 / (x * x) },
		"inv_sqrt":        func(x float64) float64 { return 1 / math.Sqrt(x) },
		"log1m":           func(x float64) float64 { return math.Log(1 - x) },
		"logit":           func(x float64) float64 { return math.Log(x / (1 - x)) },
		"lgamma":          func(x float64) float64 { return math.Log(math.Gamma(x)) },
		"inv_cloglog":     func(x float64) float64 { return 1 - math.Exp(-math.Exp(x)) },
		"Phi":             func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		"Phi_approx":      func(x float64) float64 { return logistic(0.07056*x*x*x + 1.5976*x) },
		"log_inv_logit":   func(x float64) float64 { return math.Log(logistic(x)) },
		"log1m_inv_logit": func(x float64) float64 { return math.Log(1 - logistic(x)) },
		"log1p_exp":       func(x float64) float64 { return math.Log(1 + math.Exp(x)) },
		"log1m_exp":       func(x float64) float64 { return math.Log(1 - math.Exp(x)) },
		"step":            func(x float64) float64 { return indicator(x >= 0) },
		"int_step":        func(x float64) float64 { return indicator(x > 0) },
		"pow":             func(x float64) float64 { return math.Pow(x, y) },
		"fmin":            func(x float64) float64 { return min(x, y) },
		"fmax":            func(x float64) float64 { return max(x, y) },
		"fdim":            func(x float64) float64 { return math.Dim(x, y) },
		"hypot":           func(x float64) float64 { return math.Hypot(x, y) },
		"log_sum_exp":     func(x float64) float64 { return math.Log(math.Exp(x) + math.Exp(y)) },
		"log_diff_exp":    func(x float64) float64 { return math.Log(math.Exp(x) - math.Exp(y)) },
		"fma":             func(x float64) float64 { return x*y + x },
		"ifelse":          func(float64) float64 { return y },
		"if_else":         func(float64) float64 { return y },
		"<":               func(x float64) float64 { return indicator(x < y) },
		">":               func(x float64) float64 { return indicator(x > y) },
		"<=":              func(x float64) float64 { return indicator(x <= y) },
		">=":              func(x float64) float64 { return indicator(x >= y) },
		"==":              func(x float64) float64 { return indicator(x == y) },
		"!=":              func(x float64) float64 { return indicator(x != y) },
	}
	for name, f := range FormulaFunctions {
		expected := expectedFunctions[name]
		if expected == nil {
			if !strings.ContainsAny(name, "+-*/^&|!") {
				t.Errorf("%s has no expected values", name)
			}
			continue
		}
		g := autodiff.NewGraph()
		input := g.Input(0)
		var result autodiff.Value
		switch {
		case f.Unary != nil:
			result = f.Unary(input)
		case f.Binary != nil:
			result = f.Binary(input, g.Constant(y))
		default:
			result = f.Ternary(input, g.Constant(y), input)
		}
		machine := autodiff.Compile(result, autodiff.Differentiate(result, []autodiff.Value{input})[0]).NewMachine()
		for _, x := range []float64{-0.6, 0.1, 0.7} {
			outputs := machine.Run(1, [][]float64{{x}}, nil)
			if math.IsNaN(expected(x)) || x < 0 && strings.HasSuffix(name, "gamma") {
				continue
			}
			derivative := fd.Derivative(expected, x, &fd.Settings{Formula: fd.Central})
			if !near(outputs[0][0], expected(x), 1e-13) || !near(outputs[1][0], derivative, 1e-7) {
				t.Errorf("%s(%v) is %v with derivative %v, expected %v and %v", name, x, outputs[0][0], outputs[1][0], expected(x), derivative)
			}
		}
	}
}
