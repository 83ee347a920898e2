package vec

import (
	"slices"
	"testing"
)

func TestLookupAndSelectAdjacent(t *testing.T) {
	table := []float64{10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33}
	index := []float64{2, 0, 1, 1, 0, 2, 2, 1, 0, 1, 2}
	eachPath(t, func(t *testing.T) {
		for n := range len(index) + 1 {
			var out [5][]float64
			for k := range out {
				out[k] = slices.Repeat([]float64{-1}, n+1) // the last element must stay unchanged
			}
			Lookup(out[0][:n], out[1], out[2], out[3], table, index)
			SelectAdjacent(out[4][:n], out[0], out[1], index, 2)
			for i := range n + 1 {
				expected := [5]float64{-1, -1, -1, -1, -1}
				if i < n {
					row := int(index[i])
					copy(expected[:], table[4*row:][:4])
					expected[4] = []float64{0, 21, 30}[row]
				}
				if got := [5]float64{out[0][i], out[1][i], out[2][i], out[3][i], out[4][i]}; got != expected {
					t.Errorf("length %d, element %d: got %v, expected %v", n, i, got, expected)
				}
			}
		}
	})
}
