package formula

import (
	"math"
	"slices"
	"strings"
)

// maxVectorLength limits the elements of c() and of a range such as 1:5.
const maxVectorLength = 10_000

// Contrasts lists the supported contrasts, by R's names without "contr.".
var Contrasts = []string{"treatment", "sum", "helmert", "poly"}

// ListLiterals returns the elements of a vector of strings, numbers and logicals, such as c("a", "b") or c(-1, 1:3).
func (e *Expr) ListLiterals() (literals []*Expr, err error) {
	for _, element := range e.Bare().ListElements() {
		switch value, isNumber := evaluateNumber(element); {
		case element.Kind == Quoted || element.Kind == Logical:
			literals = append(literals, element)
		case isNumber:
			literals = append(literals, newNumber(element.Pos, value))
		case element.joins(":"):
			first, hasFirst := evaluateNumber(element.Args[0])
			last, hasLast := evaluateNumber(element.Args[1])
			if !hasFirst || !hasLast || math.Abs(last-first) > maxVectorLength {
				return nil, element.Errorf("%s must be a range of at most %d numbers, such as 1:5", element, maxVectorLength)
			}
			for step := range int(math.Abs(last-first)) + 1 {
				literals = append(literals, newNumber(element.Pos, first+math.Copysign(float64(step), last-first)))
			}
		default:
			return nil, element.Errorf(`%s is not a label or a number; list the values, as in c("a", "b") or 1:5`, element)
		}
		if len(literals) > maxVectorLength {
			break
		}
	}
	if len(literals) == 0 || len(literals) > maxVectorLength {
		return nil, e.Errorf("a vector must have from 1 to the limit of %d elements", maxVectorLength)
	}
	return literals, nil
}

func newNumber(at Pos, value float64) *Expr {
	return &Expr{Pos: at, Kind: Number, Value: value + 0, Text: FormatNumber(value + 0)} // -0 becomes 0
}

// GetContrasts returns the element of Contrasts that a call of C() names, or "".
func (e *Expr) GetContrasts() string {
	if !e.Calls("C") || e.Arg("contr") == nil {
		return ""
	}
	return strings.TrimPrefix(e.Arg("contr").Text, "contr.")
}

// checkFactorOptions checks the arguments, other than the column, of a bound call that makes a factor.
func checkFactorOptions(e *Expr) error {
	for _, parameter := range []string{"levels", "labels"} {
		if vector := e.Arg(parameter); vector != nil {
			if _, err := vector.ListLiterals(); err != nil {
				return err
			}
		}
	}
	if contrasts := e.Arg("contr"); contrasts != nil {
		// R names the columns of contr.treatment(n) by number, and only its other arguments make it useful.
		isPlainCall := len(contrasts.Args) == 1 && contrasts.Args[0].Kind == Number && e.GetContrasts() != "treatment"
		if !slices.Contains(Contrasts, e.GetContrasts()) || contrasts.Kind == Call && !isPlainCall {
			return contrasts.Errorf("the contrasts %s are not supported; write contr.%s, and for another reference level use relevel()",
				contrasts, strings.Join(Contrasts, ", contr."))
		}
		if contrasts.Kind == Name {
			contrasts.Kind = Symbol
		}
	}
	_, err := e.flag("ordered", false)
	return err
}
