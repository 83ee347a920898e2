package modeltest

import (
	"fmt"
	"math"

	"gpusample/internal/data2"
)

// GenerateMatrices returns matrices on the levels of g and one more, which has no rows. The graph W has a 4 × 5
// lattice, a path of three regions and two islands. A is a dense covariance matrix. L is a lattice
// that is too large for a live factor, with one island.
func GenerateMatrices() map[string]*data2.Matrix {
	const levelCount, width, latticeSize = 25, 5, 20
	adjacency, covariance := &data2.Matrix{}, &data2.Matrix{}
	appendEntry := func(m *data2.Matrix, i, j int, value float64) {
		m.Rows, m.Columns, m.Values = append(m.Rows, int32(i)), append(m.Columns, int32(j)), append(m.Values, value)
	}
	for i := range levelCount {
		adjacency.Levels = append(adjacency.Levels, fmt.Sprint("g", (i+7)%levelCount))
		for j := range i + 1 {
			if i < latticeSize && i-j == width || i < latticeSize+3 && i-j == 1 && i%width > 0 {
				appendEntry(adjacency, i, j, 1)
			}
			appendEntry(covariance, i, j, 2/(1+math.Pow(float64(i-j), 2)))
		}
	}
	covariance.Levels = adjacency.Levels
	const largeWidth = 22
	large := &data2.Matrix{}
	for i := range largeWidth*largeWidth + 1 {
		if large.Levels = append(large.Levels, fmt.Sprint("g", i)); i > largeWidth {
			appendEntry(large, i, i-largeWidth, 1)
		}
		if i > 1 {
			appendEntry(large, i, i-1, 1)
		}
	}
	return map[string]*data2.Matrix{"W": adjacency, "A": covariance, "L": large}
}

func init() {
	Models = append(Models,
		`poisson: count ~ x + car(W, gr = g, type = "bym2") + (1 | h)`,
		`gaussian: y ~ x + car(W, gr = g); sigma ~ car(W, gr = g, type = "icar")`,
		`gaussian: y ~ x + car(L, gr = g, type = "bym2")`,
		"gaussian: y ~ x + (x | gr(g, cov = A))",
		"gaussian: y ~ (x + f | gr(g, cov = A)) + (1 | h)",
		"gaussian: y ~ (x | p | gr(g, by = top)); sigma ~ (1 | p | gr(g, by = top))",
		"gaussian: y ~ rw(level, by = g, cov = A) + rw(day, order = 2)",
		"poisson: count ~ rw(level, by = g, order = 2, cov = A)",
	)
}
