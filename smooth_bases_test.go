package gpusample

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestSmoothBasesReproducePredictions(t *testing.T) {
	x, y, levels := make([]float64, 40), make([]float64, 40), make([]string, 40)
	for i := range x {
		x[i], y[i], levels[i] = float64(i), math.Sin(float64(i)/5)+math.Cos(float64(i*i))/4, []string{"a", "b"}[i%2]
	}
	fit := fitInMemory(t, Spec{Formula: "y ~ 0 + s(x, by = f, k = 5)", ESS: 100}, Columns{"x": x, "y": y, "f": levels})
	bases, err := fit.TabulateSmoothBases()
	if err != nil || len(bases) != 1 || len(bases[0].Variables) != 2 {
		t.Fatalf("TabulateSmoothBases returned %v and %v, expected one basis with two levels", bases, err)
	}
	points := bases[0].Points[0]
	expected := make([]float64, len(points))
	for k, name := range bases[0].Variables[1] {
		draws, err := fit.Variable(name)
		if err != nil {
			t.Fatal(err)
		}
		floats.AddScaled(expected, stat.Mean(draws, nil), bases[0].Values[k])
	}
	for i, actual := range predicted(t, fit, PredictOptions{Table: Columns{"x": points, "f": slices.Repeat([]string{"b"}, len(points))}}) {
		if !(math.Abs(actual.Mean-expected[i]) < 1e-9) {
			t.Errorf("at x = %v the prediction is %v, and the basis gives %v", points[i], actual.Mean, expected[i])
		}
	}
}
