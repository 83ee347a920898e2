package radixsort

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortRanksAgreesWithAFullSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s Sorter
	for name, draw := range map[string]func() float64{
		"normal":    rng.NormFloat64,
		"ties":      func() float64 { return float64(rng.IntN(4)) },
		"constant":  func() float64 { return 7 },
		"outliers":  func() float64 { return math.Exp(100 * rng.NormFloat64()) },
		"subnormal": func() float64 { return 5e-324 * float64(rng.IntN(9)) },
		"extreme":   func() float64 { return math.MaxFloat64 * float64(rng.IntN(3)-1) },
	} {
		for _, length := range []int{1, 2, 13, 25, 100, 1001} {
			x := make([]float64, length)
			for i := range x {
				x[i] = draw()
			}
			sorted := slices.Sorted(slices.Values(x))
			for _, ranks := range [][2]int{{0, 0}, {0, length / 10}, {length / 2, min(length/2+1, length-1)}, {length / 3, length - 1}, {length - 1, length - 1}} {
				firstRank := s.SortRanks(x, sorted[0], sorted[length-1], ranks[0], ranks[1])
				if firstRank > ranks[0] || firstRank+len(s.Values) <= ranks[1] || !slices.Equal(s.Values, sorted[firstRank:][:len(s.Values)]) {
					t.Fatalf("%s, length %d, ranks %v: got %v from rank %d", name, length, ranks, s.Values, firstRank)
				}
				for k, index := range s.Order {
					if x[index] != s.Values[k] {
						t.Fatalf("%s, length %d: Order[%d] does not index Values[%d]", name, length, k, k)
					}
				}
			}
		}
	}
}
