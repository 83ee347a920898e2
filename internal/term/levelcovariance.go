package term

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/data2"
	"gpusample/internal/vec"
)

// A levelCovariance is a known covariance matrix between the levels of a factor. A nil one is the identity.
type levelCovariance struct {
	size         int
	meanVariance float64
	getCholesky  func() *mat.Cholesky
	getPrecision func() *mat.Dense
}

// newLevelCovariance takes a positive definite matrix, or nil. It factorises on first use, since most readers of a
// saved fit need only names.
func newLevelCovariance(matrix *data2.Matrix) *levelCovariance {
	if matrix == nil {
		return nil
	}
	c := &levelCovariance{size: len(matrix.Levels)}
	for k, value := range matrix.Values {
		if matrix.Rows[k] == matrix.Columns[k] {
			c.meanVariance += value / float64(c.size)
		}
	}
	c.getCholesky = sync.OnceValue(func() *mat.Cholesky {
		var cholesky mat.Cholesky
		cholesky.Factorize(matrix.BuildDense())
		return &cholesky
	})
	c.getPrecision = sync.OnceValue(func() *mat.Dense {
		var inverse mat.SymDense
		_ = c.getCholesky().InverseTo(&inverse) // the design has checked the condition number
		return mat.DenseCopyOf(&inverse)
	})
	return c
}

func (c *levelCovariance) getTypicalSD() float64 {
	if c == nil {
		return 1
	}
	return math.Sqrt(c.meanVariance)
}

// minPartialCorrelation separates the rounding errors from the entries of a sparse inverse, such as a pedigree's.
const minPartialCorrelation = 1e-10

// visitPrecision visits both triangles of the inverse, for levelCount levels.
func (c *levelCovariance) visitPrecision(levelCount int, visit func(row, column int, value float64)) {
	for row := range levelCount {
		if c == nil {
			visit(row, row, 1)
			continue
		}
		precision := c.getPrecision()
		for column, value := range precision.RawRowView(row) {
			if value*value > minPartialCorrelation*minPartialCorrelation*precision.At(row, row)*precision.At(column, column) {
				visit(row, column, value)
			}
		}
	}
}

// multiplyPrecision returns the inverse times x, which has the same number of consecutive values for each level.
// The result is product, or x itself for the identity.
func (c *levelCovariance) multiplyPrecision(product, x []float64) []float64 {
	if c == nil {
		return x
	}
	precision, width := c.getPrecision(), len(x)/c.size
	for row := range c.size {
		if width == 1 {
			product[row] = vec.Dot(precision.RawRowView(row), x)
			continue
		}
		sum := product[row*width:][:width]
		clear(sum)
		for column, value := range precision.RawRowView(row) {
			vec.Axpy(value, x[column*width:][:width], sum)
		}
	}
	return product
}
