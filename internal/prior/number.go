package prior

import (
	"fmt"
	"math"
	"strings"

	"gpusample/internal/drawexpr"
	"gpusample/internal/formula"
)

// constants are written as names, or as Stan's functions without arguments.
var constants = map[string]float64{
	"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2, "log2": math.Ln2, "log10": math.Ln10,
	"inf": infinity, "positive_infinity": infinity, "negative_infinity": -infinity,
}

// stanPowers holds the exponents of Stan's functions that are powers of their argument.
var stanPowers = map[string]float64{"square": 2, "inv": -1, "inv_sqrt": -0.5, "inv_square": -2}

// evaluateNumber evaluates a constant expression, such as log(2) / 1.96, which may be in quotes. Where Stan would
// evaluate it, a quotient of integers with a remainder is refused: Stan truncates that, and few authors mean it.
func evaluateNumber(e *formula.Expr, isStanCode bool) (float64, error) {
	if e.Kind == formula.Quoted {
		if parsed, err := formula.ParseArguments(e.Text, "number"); err == nil && len(parsed) == 1 {
			e = parsed[0]
		}
	}
	if division := findTruncatedDivision(e); isStanCode && division != nil {
		return 0, fmt.Errorf("%s is an integer division in brms and Stan, which drops the remainder; write the intended value as a decimal number", division)
	}
	x, err := drawexpr.EvaluateConstant(translateStan(e))
	if text := strings.ToLower(e.String()); err != nil || math.IsNaN(x) || math.IsInf(x, 0) && !strings.Contains(text, "inf") {
		return 0, fmt.Errorf("%q is not a number; write a finite number or constant expression, such as 2.5, 1e-3 or log(2) / 1.96", e.Deparse())
	}
	return x, nil
}

// translateStan returns a copy of e with R's functions in place of Stan's, and numbers in place of constants.
func translateStan(e *formula.Expr) *formula.Expr {
	newNumber := func(x float64) *formula.Expr { return &formula.Expr{Kind: formula.Number, Value: x} }
	if x, found := constants[strings.ToLower(e.Text)]; found && (e.Kind == formula.Name || e.Kind == formula.Call) && len(e.Args) == 0 {
		return newNumber(x)
	}
	result := &formula.Expr{Kind: e.Kind, Text: e.Text, Value: e.Value}
	for _, argument := range e.Args {
		translated := translateStan(argument)
		translated.Key = argument.Key
		result.Args = append(result.Args, translated)
	}
	if exponent, found := stanPowers[e.Text]; found && len(e.Args) == 1 {
		result.Text, result.Args = "pow", append(result.Args, newNumber(exponent))
	}
	switch {
	case result.Calls("pow") && len(result.Args) == 2:
		result.Kind, result.Text = formula.Operator, "^"
	case result.Calls("Phi"):
		result.Text = "pnorm"
	case result.Calls("inv_Phi"):
		result.Text = "qnorm"
	}
	return result
}

func findTruncatedDivision(e *formula.Expr) *formula.Expr {
	if e.Text == "/" && hasIntegerType(e) {
		if quotient, err := drawexpr.EvaluateConstant(translateStan(e)); err == nil && quotient != math.Trunc(quotient) {
			return e
		}
	}
	for _, argument := range e.Args {
		if division := findTruncatedDivision(argument); division != nil {
			return division
		}
	}
	return nil
}

// hasIntegerType reports whether Stan gives e the type int, which depends on how its numbers are spelled.
func hasIntegerType(e *formula.Expr) bool {
	if e.Kind == formula.Number {
		return !strings.ContainsAny(e.Text, ".eE")
	}
	isInteger := e.Kind == formula.Paren || e.Kind == formula.Operator && e.Text != "^"
	for _, argument := range e.Args {
		isInteger = isInteger && hasIntegerType(argument)
	}
	return isInteger
}
