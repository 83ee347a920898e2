// Package spline builds the bases of smooth terms as mgcv defines them, and those of R's bs() and ns(). See Wood (2017),
// Generalized Additive Models, chapter 5.
//
// Points and design matrices are slices of columns.
package spline

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/parallel"
)

// The kinds of Basis, by mgcv's names.
const (
	ThinPlate   = "tp"
	Cubic       = "cr"
	CyclicCubic = "cc"
	PSpline     = "ps"
)

// MaxSize is the maximum number of basis functions of one smooth.
const MaxSize = 1000

// A Spec selects a basis.
type Spec struct {
	Kind      string `json:"kind"`
	Dimension int    `json:"dimension"`        // the number of inputs
	Size      int    `json:"size,omitempty"`   // mgcv's k, or 0 for the default
	Orders    []int  `json:"orders,omitempty"` // mgcv's m, or nil for the default
}

// A Basis is a set of functions, before any constraint.
type Basis struct {
	Kind  string      `json:"kind"`
	Knots [][]float64 `json:"knots"` // per input
	// Order is a B-spline's degree plus 1, or the order of the derivatives in a thin plate's penalty.
	Order int `json:"order,omitempty"`
	// Shifts are subtracted from a thin plate's inputs.
	Shifts []float64 `json:"shifts,omitempty"`
	// Weights holds, for each function of a thin plate, a coefficient per knot and then per monomial.
	Weights [][]float64 `json:"weights,omitempty"`
}

// A penalizedBasis is a basis with its penalty, and its values at the fitted points.
type penalizedBasis struct {
	Basis
	penalty *mat.Dense
	rank    int
	columns [][]float64
}

// learnBasis takes the number of rows at each point in counts.
func learnBasis(spec Spec, inputs [][]float64, counts []float64) (b *penalizedBasis, err error) {
	if spec.Kind == ThinPlate {
		return learnThinPlate(spec, inputs, counts)
	}
	values := slices.Compact(slices.Sorted(slices.Values(inputs[0])))
	switch spec.Kind {
	case Cubic:
		b, err = learnCubic(Cubic, max(cmp.Or(spec.Size, defaultSize), 3), values)
	case CyclicCubic:
		b, err = learnCubic(CyclicCubic, max(cmp.Or(spec.Size, defaultSize), 4), values)
	default:
		b, err = learnPSpline(spec, values)
	}
	if err == nil {
		b.columns = b.evaluate(inputs)
	}
	return b, err
}

const defaultSize = 10

func newPointCountError(size, pointCount int) error {
	return fmt.Errorf("a basis with k = %d needs at least as many distinct values, but the rows have %d; lower k, or use a linear term", size, pointCount)
}

func (b *Basis) countFunctions() int {
	switch b.Kind {
	case ThinPlate:
		return len(b.Weights)
	case CyclicCubic:
		return len(b.Knots[0]) - 1
	}
	return len(b.Knots[0]) - b.Order
}

// isValid reports whether evaluate can index a basis that was read from a file.
func (b *Basis) isValid() bool {
	if len(b.Knots) == 0 || b.Order < 0 || b.Order > MaxOrder+2 || !hasLength(b.Knots, len(b.Knots[0])) {
		return false
	}
	if b.Kind == ThinPlate {
		return 2*b.Order > len(b.Knots) && len(b.Shifts) == len(b.Knots) && len(b.Weights) > 0 && hasLength(b.Weights, len(b.Knots[0])+len(listMonomials(len(b.Knots), b.Order)))
	}
	return len(b.Knots) == 1 && (b.Kind == PSpline) == (b.Order > 0) && b.countFunctions() >= max(b.Order, 2)
}

func (b *Basis) evaluate(inputs [][]float64) [][]float64 {
	switch b.Kind {
	case ThinPlate:
		return b.evaluateThinPlate(inputs)
	case PSpline:
		return bSplines{b.Knots[0], b.Order}.evaluate(inputs[0], true)
	}
	return newCubicSplines(b.Knots[0], b.Kind == CyclicCubic).evaluate(inputs[0])
}

// tabulate returns the matrix whose rows fillRow writes. Each goroutine calls newFiller once, and row starts as zeros.
func tabulate(rowCount, columnCount int, newFiller func() (fillRow func(index int, row []float64))) [][]float64 {
	columns := newColumns(rowCount, columnCount)
	parallel.ForRanges(rowCount, func(start, end int) {
		fillRow, row := newFiller(), make([]float64, columnCount)
		for i := start; i < end; i++ {
			clear(row)
			fillRow(i, row)
			for j, value := range row {
				columns[j][i] = value
			}
		}
	})
	return columns
}

// computeQuantiles returns count equally spaced quantiles of sorted values, of R's type 7, from the minimum to the maximum.
func computeQuantiles(sorted []float64, count int) []float64 {
	quantiles := make([]float64, count)
	for k := range quantiles {
		index, remainder := k*(len(sorted)-1)/(count-1), k*(len(sorted)-1)%(count-1)
		if quantiles[k] = sorted[index]; remainder > 0 {
			quantiles[k] += (sorted[index+1] - sorted[index]) * float64(remainder) / float64(count-1)
		}
	}
	return quantiles
}

// findInterval returns the index of the last knot that is at most x, limited to [first, last].
func findInterval(knots []float64, x float64, first, last int) int {
	count, _ := slices.BinarySearchFunc(knots, x, func(knot, x float64) int { return cmp.Or(cmp.Compare(knot, x), -1) })
	return min(max(count-1, first), last)
}
