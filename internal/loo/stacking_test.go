package loo

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestStackingWeights(t *testing.T) {
	impossible := math.Inf(-1)
	for name, c := range map[string]struct {
		elpd     [][]float64
		expected []float64
	}{
		// 3·log(w) + log(1 - w) is highest at 3/4.
		"disjoint": {[][]float64{{0, -900, 5, impossible}, {impossible, impossible, impossible, 0}}, []float64{0.75, 0.25}},
		// log(1 + 3w) + log(2 - w) is highest at 5/6, and the third model is worse in every row.
		"dominated": {[][]float64{{math.Log(4), 0}, {0, math.Log(2)}, {-1, -1}}, []float64{5.0 / 6, 1.0 / 6, 0}},
		"identical": {[][]float64{{-1, -2}, {-1, -2}}, []float64{0.5, 0.5}},
	} {
		if got := ComputeStackingWeights(c.elpd); !floats.EqualApprox(got, c.expected, 1e-5) {
			t.Errorf("%s: got %v, expected %v", name, got, c.expected)
		}
	}
}
