package family

import (
	"math"

	"gpusample/internal/vec"
)

// base is the part of a Family that does not depend on the distribution.
type base struct {
	choice  Choice
	options Options
}

func (b *base) Choice() Choice   { return b.choice }
func (b *base) Options() Options { return b.options }
func (b *base) Predictors() int  { return len(b.choice.Parameters) }

// Keys is for families whose statistics are sufficient, so that any rows may share a cell.
func (b *base) Keys(*Responses) [][]float64 { return nil }

func (b *base) link(parameter int) Link { return b.choice.Parameters[parameter].Link }

// value returns a parameter of one row.
func (b *base) value(parameter int, eta []float64) float64 {
	return b.link(parameter).Inverse(eta[parameter])
}

// Mean is for families whose mu is the mean.
func (b *base) Mean(eta []float64, _ Row, out []float64) { out[0] = b.value(0, eta) }

func (r *Responses) weight(row int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[row]
}

// check returns the first row whose first response is not valid or whose weight is not, as Check does.
func (r *Responses) check(needs string, valid func(y float64) bool) (int, string) {
	return r.checkRows(func(row int) string {
		if !valid(r.Y[0][row]) {
			return needs
		}
		return ""
	})
}

// checkRows is like check, for a function that says what a row needs, or "" if it is fine.
func (r *Responses) checkRows(needs func(row int) string) (int, string) {
	for row := range r.Y[0] {
		if text := needs(row); text != "" {
			return row, text
		}
		if w := r.weight(row); w < 0 || !vec.IsFinite(w) {
			return row, "weights of 0 or more"
		}
	}
	return -1, ""
}

// weighted returns each row's weight times term(row).
func (r *Responses) weighted(term func(row int) float64) []float64 {
	out := make([]float64, len(r.Y[0]))
	for row := range out {
		out[row] = r.weight(row) * term(row)
	}
	return out
}

// sum returns each cell's weighted sum of term(row). Rows of weight 0 are never evaluated.
func (r *Responses) sum(cellOf []int32, cells int, term func(row int) float64) []float64 {
	out := make([]float64, cells)
	for row, cell := range cellOf {
		if w := r.weight(row); w != 0 {
			out[cell] += w * term(row)
		}
	}
	return out
}

// means returns each cell's total weight and weighted mean of y, or 0 where it has no weight.
func (r *Responses) means(cellOf []int32, cells int, y []float64) (n, mean []float64) {
	n, mean = r.sum(cellOf, cells, one), make([]float64, cells)
	addMean := func() {
		rest := r.sum(cellOf, cells, func(row int) float64 { return y[row] - mean[cellOf[row]] })
		for cell, total := range n {
			if total > 0 {
				mean[cell] += rest[cell] / total
			}
		}
	}
	addMean()
	addMean() // recovers what the first sum lost to rounding, if y is far from 0
	return n, mean
}

// shared returns each cell's value of a column that is among the Keys.
func shared(cellOf []int32, cells int, column []float64) []float64 {
	out := make([]float64, cells)
	for row, cell := range cellOf {
		out[cell] = column[row]
	}
	return out
}

func one(int) float64 { return 1 }

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func isPositive(x float64) bool { return x > 0 && vec.IsFinite(x) }
func isCount(x float64) bool    { return x >= 0 && vec.IsFinite(x) && x == math.Floor(x) }
