package nuts

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestAntipodeKeepsTheMultinomialDistribution(t *testing.T) {
	const gridSize = 10_000
	weights, got := []float64{0.02, 0.55, 0.1, 0.33}, make([]float64, 4)
	for initial, initialWeight := range weights {
		for k := range gridSize {
			var o orbit
			for i, weight := range weights {
				o.states = append(o.states, weightedState{point{energy: float64(i)}, i - initial, math.Log(weight / initialWeight)})
			}
			got[int(o.selectAntipode(len(weights), (float64(k)+0.5)/gridSize).energy)] += initialWeight / gridSize
		}
	}
	if !floats.EqualApprox(got, weights, 2.0/gridSize) {
		t.Errorf("the distribution becomes %v, expected %v", got, weights)
	}
}
