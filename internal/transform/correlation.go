package transform

import (
	"math"

	"gpusample/internal/vec"
)

// PackedIndex is the index of entry (row, column), row >= column, in a lower triangle stored by rows.
// PackedIndex(n, 0) is the length of such a triangle with n rows.
func PackedIndex(row, column int) int { return row*(row+1)/2 + column }

// A Correlation maps the atanh of canonical partial correlations to the Cholesky factor of a correlation
// matrix (Lewandowski, Kurowicka and Joe 2009). Input (i, j), i > j, is at PackedIndex(i-1, j). The fields
// are packed lower triangles, which Constrain overwrites.
type Correlation struct {
	Factor   []float64
	Partials []float64 // tanh of each input
	LogCosh  []float64 // of each input; the LKJ density times the Jacobian is a weighted sum of these
	size     int
	// derivatives holds the derivative of each entry of Factor in its own input.
	derivatives []float64
}

// NewCorrelation allocates the transform of a size × size matrix.
func NewCorrelation(size int) *Correlation {
	newTriangle := func() []float64 { return make([]float64, PackedIndex(size, 0)) }
	return &Correlation{newTriangle(), newTriangle(), newTriangle(), size, newTriangle()}
}

// Constrain sets the fields from the inputs.
func (c *Correlation) Constrain(inputs []float64) {
	for i := range c.size {
		remainder := 1.0
		for j := range i {
			x, index := inputs[PackedIndex(i-1, j)], PackedIndex(i, j)
			partial, cosh := math.Tanh(x), math.Cosh(x)
			c.Partials[index], c.derivatives[index], c.Factor[index], c.LogCosh[index] = partial, remainder/(cosh*cosh), partial*remainder, math.Log(cosh)
			remainder /= cosh
		}
		c.Factor[PackedIndex(i, i)] = remainder
	}
}

// BackpropagateRow takes the derivatives in the entries of scale times one row of Factor. It sets those in
// the row's inputs, and returns that in scale.
func (c *Correlation) BackpropagateRow(row int, scale float64, rowAdjoints, inputAdjoints []float64) float64 {
	first := PackedIndex(row, 0)
	sum := rowAdjoints[row] * c.Factor[first+row]
	for j := row - 1; j >= 0; j-- {
		inputAdjoints[PackedIndex(row-1, j)] = scale * (rowAdjoints[j]*c.derivatives[first+j] - c.Partials[first+j]*sum)
		sum += rowAdjoints[j] * c.Factor[first+j]
	}
	return sum
}

// WriteCorrelations writes the matrix's entries below the diagonal, in the order of the inputs.
func (c *Correlation) WriteCorrelations(values []float64) {
	for i := range c.size {
		for j := range i {
			values[PackedIndex(i-1, j)] = vec.Dot(c.Factor[PackedIndex(i, 0):][:j+1], c.Factor[PackedIndex(j, 0):][:j+1])
		}
	}
}

// UnconstrainCorrelations inverts Constrain and WriteCorrelations, in place.
func (c *Correlation) UnconstrainCorrelations(values []float64) {
	for i := range c.size {
		row, remainder := c.Factor[PackedIndex(i, 0):][:i+1], 1.0
		for j := range i {
			earlier, index := c.Factor[PackedIndex(j, 0):][:j+1], PackedIndex(i-1, j)
			row[j] = (values[index] - vec.Dot(row[:j], earlier[:j])) / earlier[j]
			const maxPartial = 1 - 0x1p-53
			values[index] = math.Atanh(max(-maxPartial, min(row[j]/remainder, maxPartial)))
			remainder /= math.Cosh(values[index])
		}
		row[i] = remainder
	}
}
