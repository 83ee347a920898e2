package nuts

import (
	"math/rand/v2"
	"testing"
)

// An exponential distribution has a constant gradient, so only the positions show its scale.
func TestRefitFindsTheScaleBesideABoundary(t *testing.T) {
	const scale = 0.01
	random, draws := rand.New(rand.NewPCG(1, 2)), make([]Draw, 1000)
	for i := range draws {
		z := random.NormFloat64()
		draws[i] = Draw{Position: []float64{scale * random.ExpFloat64(), z}, Gradient: []float64{-1 / scale, -z}, IsBlocked: i%2 == 0}
	}
	metric := unitMetric(2)
	next, _ := metric.refit(draws, nil)
	if ratio := next.Scale[0] / next.Scale[1] / scale; !(ratio > 0.8 && ratio < 1.25) {
		t.Errorf("the scales are %v, expected %v and 1", next.Scale, scale)
	}
}
