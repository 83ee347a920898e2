package transform

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
)

var centralDifference = &fd.Settings{Formula: fd.Central}

func TestScalarTransformsInvertAndDifferentiate(t *testing.T) {
	for _, transform := range []interface {
		Constrain(float64) Result
		Unconstrain(float64) float64
	}{Unbounded, Positive, Interval{-1, 3}, Interval{math.Inf(-1), 2}, Skew{1, 0.5, -0.3}} {
		for _, x := range []float64{-3, 0.2, 2} {
			result := transform.Constrain(x)
			derivative := fd.Derivative(func(x float64) float64 { return transform.Constrain(x).Value }, x, centralDifference)
			expected := []float64{x, derivative, math.Log(math.Abs(derivative)), fd.Derivative(func(x float64) float64 { return transform.Constrain(x).LogJacobian }, x, centralDifference)}
			if got := []float64{transform.Unconstrain(result.Value), result.Derivative, result.LogJacobian, result.LogJacobianDerivative}; !floats.EqualApprox(got, expected, 1e-7) {
				t.Errorf("%v at %v: got %v, expected %v", transform, x, got, expected)
			}
		}
	}
}

func TestOrderedAdjointMatchesFiniteDifferences(t *testing.T) {
	ordered, logGaps, weights := Ordered{Pivot: 1, Indices: []int{0, 1, 3, 2}}, []float64{0.3, -1, 0.5}, []float64{2, -1, 0.7, 3}
	values, got := make([]float64, 4), make([]float64, 3)
	expected := fd.Gradient(nil, func(x []float64) float64 { return ordered.Constrain(x, values) + floats.Dot(values, weights) }, logGaps, centralDifference)
	if ordered.Backpropagate(logGaps, weights, got); !floats.EqualApprox(got, expected, 1e-7) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func TestCorrelationMatchesThePartialCorrelationFormula(t *testing.T) {
	const a, b, c = 0.5, -0.3, 0.8
	correlation, values := NewCorrelation(3), make([]float64, 3)
	correlation.Constrain([]float64{math.Atanh(a), math.Atanh(b), math.Atanh(c)})
	correlation.WriteCorrelations(values)
	if expected := []float64{a, b, a*b + c*math.Sqrt((1-a*a)*(1-b*b))}; !floats.EqualApprox(values, expected, 1e-12) {
		t.Errorf("got %v, expected %v", values, expected)
	}
}

func TestSimplexIsTheSoftmax(t *testing.T) {
	probabilities := make([]float64, 3)
	logFirst := ConstrainSimplex([]float64{math.Log(2), math.Log(5)}, probabilities)
	if !floats.EqualApprox(probabilities, []float64{0.125, 0.25, 0.625}, 1e-12) || !scalar.EqualWithinAbs(logFirst, math.Log(0.125), 1e-12) {
		t.Errorf("got %v and %v", probabilities, logFirst)
	}
}

func TestMarginalsMatchTheirBasisAndFiniteDifferences(t *testing.T) {
	marginals := Marginals{{0.1, 1.1, -0.4, 0.3}}
	constrain := func(z float64) (results [4]float64) {
		results[0] = marginals.Constrain([]float64{z}, results[1:], results[2:], results[3:])
		return results
	}
	for _, z := range []float64{-5, 0.3, 2} {
		basis, _, _ := MarginalBasis(z)
		derivative := fd.Derivative(func(z float64) float64 { return constrain(z)[1] }, z, centralDifference)
		expected := []float64{math.Log(derivative), floats.Dot(basis[:], marginals[0][:]), derivative, fd.Derivative(func(z float64) float64 { return constrain(z)[0] }, z, centralDifference)}
		if got := constrain(z); !floats.EqualApprox(got[:], expected, 1e-7) {
			t.Errorf("at %v: got %v, expected %v", z, got, expected)
		}
	}
}
