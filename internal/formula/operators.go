package formula

import "math"

// Arithmetic holds the binary operators and functions that give a number.
var Arithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	"^": math.Pow, "pmin": math.Min, "pmax": math.Max,
	"%%":  func(a, b float64) float64 { return a - math.Floor(a/b)*b },
	"%/%": func(a, b float64) float64 { return math.Floor(a / b) },
}

// Logic holds the operators that give 1 for TRUE and 0 for FALSE. The operand of "!" is b.
var Logic = map[string]func(a, b float64) float64{
	"<":  newIndicator(func(a, b float64) bool { return a < b }),
	"<=": newIndicator(func(a, b float64) bool { return a <= b }),
	">":  newIndicator(func(a, b float64) bool { return a > b }),
	">=": newIndicator(func(a, b float64) bool { return a >= b }),
	"==": newIndicator(func(a, b float64) bool { return a == b }),
	"!=": newIndicator(func(a, b float64) bool { return a != b }),
	"&":  newIndicator(func(a, b float64) bool { return a != 0 && b != 0 }),
	"|":  newIndicator(func(a, b float64) bool { return a != 0 || b != 0 }),
	"!":  newIndicator(func(_, b float64) bool { return b == 0 }),
}

// GetOperator returns the function of Arithmetic or Logic with this symbol, or nil.
func GetOperator(symbol string) func(a, b float64) float64 {
	if apply := Logic[symbol]; apply != nil {
		return apply
	}
	return Arithmetic[symbol]
}

// newIndicator propagates NaN, which would otherwise count as FALSE and bias a probability.
func newIndicator(predicate func(a, b float64) bool) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		switch {
		case math.IsNaN(a) || math.IsNaN(b):
			return math.NaN()
		case predicate(a, b):
			return 1
		}
		return 0
	}
}
