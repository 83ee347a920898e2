package family

import "testing"

func TestComputeMeansAgreesWithMean(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		if f.Choice().Name == Cox {
			t.Skip("it has no Mean")
		}
		const drawCount = 301
		rng, width := newRandom(), max(1, f.Options().Categories)
		var scratch Block
		for round := range 6 {
			row, eta, got := randomRow(rng, f), make([][]float64, f.Predictors()), make([][]float64, width)
			var expected [][]float64
			for range drawCount {
				drawEta, means := randomEta(rng, f), make([]float64, width)
				f.Mean(drawEta, row, means)
				expected = append(expected, means)
				for p, x := range drawEta {
					eta[p] = append(eta[p], x)
				}
			}
			for k := range got {
				got[k] = make([]float64, drawCount)
			}
			if round == 0 { // a family that ComputeMeans does not know
				ComputeMeans(struct{ Family }{f}, eta, row, got, &scratch)
			} else {
				ComputeMeans(f, eta, row, got, &scratch)
			}
			for draw, means := range expected {
				for k, mean := range means {
					if !near(got[k][draw], mean, 1e-13) {
						t.Fatalf("draw %d, value %d: got %v, expected %v", draw, k, got[k][draw], mean)
					}
				}
			}
		}
	})
}
