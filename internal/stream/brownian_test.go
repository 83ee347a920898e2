package stream

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// An integrated Brownian path from a known state has the covariance SD²·s²(3t - s)/6 at the offsets s ≤ t.
func TestIntegratedPathHasItsCovariance(t *testing.T) {
	const drawCount, sd = 10_000, 0.5
	offsets, start := []float64{0.375, 2.25, 2.75, 7}, State{Value: 1, Slope: -2}
	draws, generator := make([][]float64, len(offsets)), NewGenerator(1)
	for i, offset := range offsets {
		for draw := range drawCount {
			draws[i] = append(draws[i], BrownianTree{Generator: generator, Draw: draw, SD: sd, IsIntegrated: true}.Extrapolate(start, offset))
		}
	}
	computeCovariance := func(s, t float64) float64 { return sd * sd * s * s * (3*t - s) / 6 }
	for i, later := range offsets {
		variance := computeCovariance(later, later)
		if got, expected := stat.Mean(draws[i], nil), start.Value+start.Slope*later; !(math.Abs(got-expected) < 4*math.Sqrt(variance/drawCount)) {
			t.Errorf("the mean at %v is %v, expected %v", later, got, expected)
		}
		for j, earlier := range offsets[:i+1] {
			tolerance := 4 * math.Sqrt(2*variance*computeCovariance(earlier, earlier)/drawCount)
			if got, expected := stat.Covariance(draws[i], draws[j], nil), computeCovariance(earlier, later); !(math.Abs(got-expected) < tolerance) {
				t.Errorf("the covariance at %v and %v is %v, expected %v", earlier, later, got, expected)
			}
		}
	}
}
