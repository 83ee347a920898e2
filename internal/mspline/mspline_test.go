package mspline

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The expected values between the boundaries are those of scipy.interpolate.BSpline.
func TestEvaluate(t *testing.T) {
	const last = 4 / 3.5
	knots := Knots{1, 2, 5.5, 9}
	for _, test := range []struct {
		x                 float64
		values, integrals []float64
	}{
		{0.5, make([]float64, 6), make([]float64, 6)},
		{1, []float64{4, 0, 0, 0, 0, 0}, make([]float64, 6)},
		{1.25, []float64{1.6875, 0.48062414266118, 0.018494405864198, 0.00021701388888889, 0, 0}, []float64{0.68359375, 0.067461848422497, 0.0015899281442901, 1.3563368055556e-05, 0, 0}},
		{2, []float64{0, 0.53772290809328, 0.18364197530864, 0.013888888888889, 0, 0}, []float64{1, 0.52949245541838, 0.073688271604938, 0.0034722222222222, 0, 0}},
		{4, []float64{0, 0.042328042328042, 0.26445578231293, 0.1884110787172, 0.026655560183257, 0}, []float64{1, 0.98412698412698, 0.6218112244898, 0.1879555393586, 0.013327780091628, 0}},
		{8.5, []float64{0, 0, 0.00031887755102041, 0.013893950437318, 0.19533527696793, 0.71970012494794}, []float64{1, 1, 0.99996014030612, 0.99762550109329, 0.94715743440233, 0.53977509371095}},
		{9, []float64{0, 0, 0, 0, 0, last}, []float64{1, 1, 1, 1, 1, 1}},
		{11, []float64{0, 0, 0, 0, 0, last}, []float64{1, 1, 1, 1, 1, 1 + 2*last}},
	} {
		values, integrals := make([]float64, knots.CountFunctions()), make([]float64, knots.CountFunctions())
		knots.Evaluate(test.x, values, integrals)
		if !floats.EqualApprox(values, test.values, 1e-13) || !floats.EqualApprox(integrals, test.integrals, 1e-13) {
			t.Errorf("at %v: got %v and %v, expected %v and %v", test.x, values, integrals, test.values, test.integrals)
		}
	}
}
