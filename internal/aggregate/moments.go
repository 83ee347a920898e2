package aggregate

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// moments describe the weighted rows of one class.
type moments struct {
	totalWeight  float64
	means, sizes []float64   // per column; a size is the sum of squares about the mean
	centred      [][]float64 // per column: the deviations, times the roots of the weights
}

// measureMoments reuses the memory of centred. The weights, one for each member, must have a sum above 0.
func measureMoments(members []int32, weights []float64, columns, centred [][]float64) *moments {
	m := &moments{vec.Sum(weights), make([]float64, len(columns)), make([]float64, len(columns)), centred}
	for k, column := range columns {
		x := slices.Grow(centred[k][:0], len(members))[:len(members)]
		origin := column[members[0]] // keeps the digits of large values, and a constant column exact
		for i, member := range members {
			x[i] = column[member] - origin
		}
		shift := vec.Dot(weights, x) / m.totalWeight
		for i, weight := range weights {
			x[i] = (x[i] - shift) * math.Sqrt(weight)
		}
		centred[k], m.means[k], m.sizes[k] = x, origin+shift, vec.Dot(x, x)
	}
	return m
}

// factorize returns the non-zero rows from first to end of R in the QR factorisation of centred, whose later columns
// it replaces by their residuals. It is modified Gram-Schmidt, whose R is backward stable (Björck 1967).
func (m *moments) factorize(first, end int) (factor [][]float64) {
	for k := first; k < end; k++ {
		x := m.centred[k]
		square := vec.Dot(x, x)
		if square <= 1e-28*m.sizes[k] {
			continue
		}
		row := make([]float64, len(m.centred))
		row[k] = math.Sqrt(square)
		for j := k + 1; j < len(row); j++ {
			projection := vec.Dot(x, m.centred[j]) / square
			vec.Axpy(-projection, x, m.centred[j])
			row[j] = projection * row[k]
		}
		factor = append(factor, row)
	}
	return factor
}

// visitPoints visits len(factor) + 1 points of equal weight that have the means and the scatter matrix of factor, the
// last first. Helmert contrasts distribute the factor's rows over them.
func (m *moments) visitPoints(factor [][]float64, visit func(index int, point []float64)) {
	weight, later := m.totalWeight/float64(len(factor)+1), make([]float64, len(m.means))
	for i := len(factor); i >= 0; i-- {
		point := slices.Clone(later)
		if i > 0 {
			scale := 1 / math.Sqrt(float64(i*(i+1))*weight)
			vec.Axpy(-float64(i)*scale, factor[i-1], point)
			vec.Axpy(scale, factor[i-1], later)
		}
		vec.Add(point, m.means, point)
		visit(i, point)
	}
}
