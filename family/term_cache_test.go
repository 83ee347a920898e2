package family

import "testing"

// One block is reused across parameters and families, with more distinct counts than the cache has
// entries. Each cell must get the same bits as in a new block of its own.
func TestResultsAreIndependentOfTermCache(t *testing.T) {
	const cells = 3 * countCacheSize
	reused := &Block{}
	for _, c := range []struct {
		family        string
		responseCount int
		eta           []float64
	}{
		{"negbinomial", 2*countCacheSize + 1, []float64{1, 0.5}},
		{"negbinomial", 5, []float64{1, 2}},
		{"cumulative", 3, []float64{0.3, -1, 1}},
		{"cumulative", 3, []float64{0.3, -1, 0.5}},
		{"negbinomial", 5, []float64{1, 1.5}},
	} {
		f := mustFamily(t, c.family, Options{Categories: 3})
		y := make([]float64, cells)
		for i := range y {
			y[i] = float64(i % c.responseCount)
		}
		b := evaluate(f, unmerged(f, &Responses{Y: [][]float64{y}}), constant(c.eta...))
		for _, shift := range []float64{0.25, -0.25} {
			b.terms = reused.terms
			b.Eta[len(b.Eta)-1][0] += shift
			f.Density(b)
			reused = b
		}
		for i := 0; i < cells; i += 7 {
			expected := evaluate(f, unmerged(f, &Responses{Y: [][]float64{y[i : i+1]}}), constant(c.eta...))
			if b.LogP[i] != expected.LogP[0] || b.Slope[1][i] != expected.Slope[1][0] {
				t.Fatalf("%s at %v, y = %v: got %v and %v, expected %v and %v",
					c.family, c.eta, y[i], b.LogP[i], b.Slope[1][i], expected.LogP[0], expected.Slope[1][0])
			}
		}
	}
}
