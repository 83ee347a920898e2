package autodiff

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

var hypot = NewScalarFunction("hypot", 1, func(args, partials []float64) float64 {
	value := math.Hypot(args[0], args[1])
	partials[0], partials[1] = args[0]/value, args[1]/value
	return value
})

// evaluate runs values at inputs x and y, where y has length 1, and at the data column d.
func evaluate(values []Value, x []float64, y float64, d []float64) [][]float64 {
	p := CompileHoisted(values)[0]
	var inputs [][]float64
	for _, index := range p.Inputs {
		inputs = append(inputs, [][]float64{x, {y}}[index])
	}
	return p.NewMachine().Run(len(x), inputs, EvaluateData(p.Columns, len(d), func(int) []float64 { return d }))
}

func TestGradientsMatchClosedForms(t *testing.T) {
	g := NewGraph()
	x, y, d := g.Input(0), g.Input(1), g.Data(0)
	for name, c := range map[string]struct {
		expression Value
		expected   func(x, y, d float64) [3]float64
	}{
		"arithmetic": {x.Mul(y).Sub(d.Div(x)).Add(y.Square()), func(x, y, d float64) [3]float64 {
			return [3]float64{x*y - d/x + y*y, y + d/(x*x), x + 2*y}
		}},
		"exp and log": {x.Mul(d.Log()).Exp().Add(y.Div(x).Log1p()), func(x, y, d float64) [3]float64 {
			return [3]float64{math.Pow(d, x) + math.Log1p(y/x), math.Pow(d, x)*math.Log(d) - y/(x*(x+y)), 1 / (x + y)}
		}},
		"function": {hypot.Apply(x.Scale(2), y).Mul(d), func(x, y, d float64) [3]float64 {
			h := math.Hypot(2*x, y)
			return [3]float64{h * d, 4 * x * d / h, y * d / h}
		}},
		"branch that is NaN where it is not selected": {SelectLess(y, x, x.Sub(y).Log().Square(), x.Mul(y)), func(x, y, _ float64) [3]float64 {
			if l := math.Log(x - y); y < x {
				return [3]float64{l * l, 2 * l / (x - y), -2 * l / (x - y)}
			}
			return [3]float64{x * y, y, x}
		}},
	} {
		xs, ds := []float64{0.5, 1, 1.5, 2, 7}, []float64{3, 0.2, 1, 5, 2}
		outputs := evaluate(append([]Value{c.expression}, Differentiate(c.expression, []Value{x, y})...), xs, 1.5, ds)
		for i := range xs {
			for k, expected := range c.expected(xs[i], 1.5, ds[i]) {
				if actual := outputs[k][i]; !scalar.EqualWithinAbsOrRel(actual, expected, 1e-14, 1e-14) {
					t.Errorf("%s: output %d at element %d is %v, expected %v", name, k, i, actual, expected)
				}
			}
		}
	}
}

func TestDataSubexpressionsAreHoisted(t *testing.T) {
	g := NewGraph()
	logData := g.Data(0).Shift(1).Log()
	if columns := CompileHoisted([]Value{g.Input(0).Mul(logData).Add(logData)})[0].Columns; len(columns) != 1 || columns[0] != logData {
		t.Errorf("the columns are %v, expected only %v", columns, logData)
	}
}

func TestSubstituteReplacesInputs(t *testing.T) {
	g := NewGraph()
	x, y := g.Input(0), g.Input(1)
	if Substitute(hypot.Apply(x.Exp(), y), map[Value]Value{x: y}) != hypot.Apply(y.Exp(), y) {
		t.Error("the result is not the expression in y")
	}
}
