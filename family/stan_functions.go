package family

import (
	"math"

	"gpusample/internal/autodiff"
)

// A FormulaFunction is a function that a non-linear formula may call. It has one of the three forms.
type FormulaFunction struct {
	Unary   func(x autodiff.Value) autodiff.Value
	Binary  func(x, y autodiff.Value) autodiff.Value
	Ternary func(x, y, z autodiff.Value) autodiff.Value
}

// Their twins are in kernels/function/stan.cl.
var (
	sinFunction  = newUnaryFunction("sin_function", math.Sincos)
	cosFunction  = newUnaryFunction("cos_function", func(x float64) (float64, float64) { return math.Cos(x), -math.Sin(x) })
	atanFunction = newUnaryFunction("atan_function", func(x float64) (float64, float64) { return math.Atan(x), 1 / (1 + x*x) })
	cbrtFunction = newUnaryFunction("cbrt_function", func(x float64) (float64, float64) { return math.Cbrt(x), math.Cbrt(x) / (3 * x) })
	// floorFunction and powFunction follow C's floor and pow.
	floorFunction = newUnaryFunction("floor_function", func(x float64) (float64, float64) { return math.Floor(x), 0 })
	powFunction   = newVectorFunction("pow_function", 4, evaluatePower)
)

// evaluatePower gives the derivatives at a base of 0 the value 0, as Stan does, so that a dose or a time may be 0.
func evaluatePower(w workspace, args, outputs [][]float64) {
	base, exponent, value := args[0], args[1], outputs[0]
	logBase := w.logged(Identity, base)
	for i := range value {
		value[i] = exponent[i] * logBase[i]
	}
	copy(value, w.power(value, 1))
	for i, x := range base {
		switch {
		case x > 0:
			outputs[1][i], outputs[2][i] = value[i]*exponent[i]/x, value[i]*logBase[i]
		case x == 0:
			value[i], outputs[1][i], outputs[2][i] = math.Pow(0, exponent[i]), 0, 0
		default:
			value[i] = math.Pow(x, exponent[i])
			outputs[1][i], outputs[2][i] = value[i]*exponent[i]/x, math.NaN()
		}
	}
}

// computePower uses multiplications for a small whole exponent.
func computePower(base, exponent autodiff.Value) autodiff.Value {
	const maxMultiplications = 8
	k, isConstant := exponent.AsConstant()
	if !isConstant || k != math.Floor(k) || math.Abs(k) > maxMultiplications {
		return powFunction.Apply(base, exponent)
	}
	product := base.Constant(1)
	for range int(math.Abs(k)) {
		product = product.Mul(base)
	}
	if k < 0 {
		return invert(product)
	}
	return product
}

func invert(x autodiff.Value) autodiff.Value { return x.Constant(1).Div(x) }

func computeLogCDF(link Link) func(x autodiff.Value) autodiff.Value {
	return func(x autodiff.Value) autodiff.Value {
		logP, _ := computeLogProbabilities(link, x)
		return logP
	}
}

func computeCDF(link Link) func(x autodiff.Value) autodiff.Value {
	return func(x autodiff.Value) autodiff.Value { return computeLogCDF(link)(x).Exp() }
}

// indicateLess returns 1 where x < y, and otherwise 0.
func indicateLess(x, y autodiff.Value) autodiff.Value {
	return autodiff.SelectLess(x, y, x.Constant(1), x.Constant(0))
}

func indicateAtLeast(x, y autodiff.Value) autodiff.Value {
	return autodiff.SelectLess(x, y, x.Constant(0), x.Constant(1))
}

func selectNonZero(condition, ifTrue, ifFalse autodiff.Value) autodiff.Value {
	return autodiff.SelectLess(condition.Constant(0), condition.Abs(), ifTrue, ifFalse)
}

func indicateNonZero(x autodiff.Value) autodiff.Value { return indicateLess(x.Constant(0), x.Abs()) }
func indicateZero(x autodiff.Value) autodiff.Value    { return indicateAtLeast(x.Constant(0), x.Abs()) }

// FormulaFunctions holds Stan's functions and operators, by name. The unary operators are "unary -" and so on.
var FormulaFunctions = func() map[string]FormulaFunction {
	type value = autodiff.Value
	logLogistic, normalCDF := computeLogCDF(Logit), computeCDF(Probit)
	unary := map[string]func(x value) value{
		"unary -": value.Neg, "unary +": func(x value) value { return x }, "unary !": indicateZero,
		"exp": value.Exp, "log": value.Log, "log1p": value.Log1p, "square": value.Square, "abs": value.Abs, "fabs": value.Abs,
		"inv":           invert,
		"inv_square":    func(x value) value { return invert(x.Square()) },
		"inv_sqrt":      func(x value) value { return invert(sqrtFunction.Apply(x)) },
		"exp2":          func(x value) value { return x.Scale(math.Ln2).Exp() },
		"log2":          func(x value) value { return x.Log().Scale(math.Log2E) },
		"log10":         func(x value) value { return x.Log().Scale(math.Log10E) },
		"log1m":         func(x value) value { return x.Neg().Log1p() },
		"logit":         func(x value) value { return x.Log().Sub(x.Neg().Log1p()) },
		"lgamma":        func(x value) value { return computeLogGamma(x.Log()) },
		"tgamma":        func(x value) value { return computeLogGamma(x.Log()).Exp() },
		"inv_logit":     computeCDF(Logit),
		"inv_cloglog":   computeCDF(Cloglog),
		"Phi":           normalCDF,
		"Phi_approx":    func(x value) value { return logLogistic(x.Square().Scale(0.07056).Shift(1.5976).Mul(x)).Exp() },
		"erf":           func(x value) value { return normalCDF(x.Scale(math.Sqrt2)).Scale(2).Shift(-1) },
		"erfc":          func(x value) value { return normalCDF(x.Scale(-math.Sqrt2)).Scale(2) },
		"log_inv_logit": logLogistic, "log1m_inv_logit": func(x value) value { return logLogistic(x.Neg()) },
		"log1p_exp": func(x value) value { return logLogistic(x.Neg()).Neg() },
		"log1m_exp": func(x value) value { return log1mExpFunction.Apply(x.Neg()) },
		"tan":       func(x value) value { return sinFunction.Apply(x).Div(cosFunction.Apply(x)) },
		"sinh":      func(x value) value { return expm1Function.Apply(x).Sub(expm1Function.Apply(x.Neg())).Scale(0.5) },
		"cosh":      func(x value) value { return x.Exp().Add(x.Neg().Exp()).Scale(0.5) },
		"tanh":      func(x value) value { return logLogistic(x.Scale(2)).Exp().Scale(2).Shift(-1) },
		"atanh":     func(x value) value { return x.Log1p().Sub(x.Neg().Log1p()).Scale(0.5) },
		"ceil":      func(x value) value { return floorFunction.Apply(x.Neg()).Neg() },
		"step":      func(x value) value { return indicateAtLeast(x, x.Constant(0)) },
		"int_step":  func(x value) value { return indicateLess(x.Constant(0), x) },
	}
	for name, f := range map[string]*autodiff.Function{
		"expm1": expm1Function, "sqrt": sqrtFunction, "cbrt": cbrtFunction, "sin": sinFunction, "cos": cosFunction, "atan": atanFunction, "floor": floorFunction,
	} {
		unary[name] = func(x value) value { return f.Apply(x) }
	}
	and := func(x, y value) value { return indicateNonZero(x).Mul(indicateNonZero(y)) }
	or := func(x, y value) value { return indicateNonZero(x.Abs().Add(y.Abs())) }
	binary := map[string]func(x, y value) value{
		"+": value.Add, "-": value.Sub, "*": value.Mul, "/": value.Div, "^": computePower, "pow": computePower,
		"<": indicateLess, ">=": indicateAtLeast, "&": and, "&&": and, "|": or, "||": or,
		">":            func(x, y value) value { return indicateLess(y, x) },
		"<=":           func(x, y value) value { return indicateAtLeast(y, x) },
		"==":           func(x, y value) value { return indicateZero(x.Sub(y)) },
		"!=":           func(x, y value) value { return indicateNonZero(x.Sub(y)) },
		"fmin":         func(x, y value) value { return autodiff.SelectLess(y, x, y, x) },
		"fmax":         func(x, y value) value { return autodiff.SelectLess(x, y, y, x) },
		"fdim":         func(x, y value) value { return autodiff.SelectLess(x, y, x.Constant(0), x.Sub(y)) },
		"hypot":        func(x, y value) value { return sqrtFunction.Apply(x.Square().Add(y.Square())) },
		"log_sum_exp":  func(x, y value) value { return logAddExpFunction.Apply(x, y) },
		"log_diff_exp": func(x, y value) value { return x.Add(log1mExpFunction.Apply(x.Sub(y))) },
	}
	all := map[string]FormulaFunction{
		"ifelse": {Ternary: selectNonZero}, "if_else": {Ternary: selectNonZero},
		"fma": {Ternary: func(x, y, z value) value { return x.Mul(y).Add(z) }},
	}
	for name, f := range unary {
		all[name] = FormulaFunction{Unary: f}
	}
	for name, f := range binary {
		all[name] = FormulaFunction{Binary: f}
	}
	return all
}()
