package term

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/data2"
)

// buildLatticeGraph returns a square lattice, followed by a path of three regions and an island.
func buildLatticeGraph(width int) *graph {
	size := int32(width * width)
	m := &data2.Matrix{Levels: make([]string, size+4), Rows: []int32{size + 1, size + 2}, Columns: []int32{size, size + 1}}
	for i := range size {
		if int(i)%width > 0 {
			m.Rows, m.Columns = append(m.Rows, i), append(m.Columns, i-1)
		}
		if int(i) >= width {
			m.Rows, m.Columns = append(m.Rows, i), append(m.Columns, i-int32(width))
		}
	}
	return newGraph(m)
}

func TestScalesOfEachComponent(t *testing.T) {
	const brmsScale = 0.5514523
	pathScale := math.Cbrt(5.0 / 9 * 2 / 9 * 5 / 9)
	expected := append(slices.Repeat([]float64{brmsScale}, 36), pathScale, pathScale, pathScale, 1)
	if got := buildLatticeGraph(6).computeScales(); !floats.EqualApprox(got, expected, 1e-6) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

// The lattice has subtree sums at the first width, and is centred at the second.
func TestFieldSumsToZeroInEachComponent(t *testing.T) {
	for _, width := range []int{6, 15} {
		size := width * width
		field := make([]float64, size+4)
		for i := range field {
			field[i] = math.Cos(float64(i))
		}
		newCARBasis(buildLatticeGraph(width), 0).Apply(field)
		got := []float64{floats.Sum(field[:size]), floats.Sum(field[size : size+3]), field[size+3]}
		if expected := []float64{0, 0, math.Cos(float64(size + 3))}; !floats.EqualApprox(got, expected, 1e-12) {
			t.Errorf("width %d: the components sum to %v, expected %v", width, got, expected)
		}
	}
}
