package radixsort

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithComparisons(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var s Sorter
	for name, draw := range map[string]func() float64{
		"normal":    rng.NormFloat64,
		"ties":      func() float64 { return float64(rng.IntN(5)) },
		"any scale": func() float64 { return math.Exp(100 * rng.NormFloat64()) },
		"subnormal": func() float64 { return 1e-320 * rng.Float64() },
		"overflow":  func() float64 { return math.MaxFloat64 * (2*rng.Float64() - 1) },
		"infinite":  func() float64 { return 1 / float64(rng.IntN(9)-4) },
	} {
		for _, n := range []int{1, 2, 3, 127, 128, 129, 1500, 40000} {
			x := make([]float64, n)
			for i := range x {
				x[i] = draw()
			}
			low, high := s.MinMax(x)
			s.Sort(x, low, high)
			if expected := slices.Sorted(slices.Values(x)); !slices.Equal(s.Values, expected) || low != expected[0] || high != expected[n-1] {
				t.Fatalf("%s, %d values: not sorted", name, n)
			}
			for k, position := range s.Order {
				if x[position] != s.Values[k] {
					t.Fatalf("%s, %d values: order[%d] is wrong", name, n, k)
				}
			}
		}
	}
}

func TestSelectAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	x := []float64{math.Inf(-1), math.Inf(1), 1, math.Nextafter(1, 2)}
	for range 70_000 {
		x = append(x, rng.NormFloat64(), float64(rng.IntN(5)-2))
	}
	sorted := slices.Sorted(slices.Values(x))
	for _, k := range []int{0, 1, 5000, len(x) / 2, slices.Index(sorted, x[3]), len(x) - 2, len(x) - 1} {
		if got, end := Select(x, k); got != sorted[k] || sorted[end-1] != got || end < len(x) && sorted[end] == got {
			t.Errorf("index %d: got %v up to index %d, expected %v", k, got, end, sorted[k])
		}
	}
}
