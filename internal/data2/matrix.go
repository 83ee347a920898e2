// Package data2 reads and validates the matrices that a formula names, as in car(W) and gr(cov = A).
package data2

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Matrix is a symmetric matrix with named rows. Entry k is Values[k], at the indices Rows[k] and Columns[k] into
// Levels. Entries that are not listed are 0. Those off the diagonal are listed either all once, or all in both triangles.
type Matrix struct {
	Levels  []string  `json:"levels"`
	Rows    []int32   `json:"rows"`
	Columns []int32   `json:"columns"`
	Values  []float64 `json:"values"`
}

// MaxCovarianceSize bounds the levels of a covariance matrix, whose inverse is dense.
const MaxCovarianceSize = 2000

const (
	symmetryTolerance = 1e-7 // relative to the largest entry
	maxCondition      = 1e12
)

func (m *Matrix) appendEntry(row, column int32, value float64) {
	m.Rows, m.Columns, m.Values = append(m.Rows, row), append(m.Columns, column), append(m.Values, value)
}

func (m *Matrix) formatEntry(row, column int32) string {
	return fmt.Sprintf("[%q, %q]", m.Levels[row], m.Levels[column])
}

func (m *Matrix) checkEntries() error {
	if len(m.Rows) != len(m.Values) || len(m.Columns) != len(m.Values) {
		return fmt.Errorf("it has %d Rows, %d Columns and %d Values; make them equally long", len(m.Rows), len(m.Columns), len(m.Values))
	}
	sorted := slices.Sorted(slices.Values(m.Levels))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two rows are named %q; rename one", sorted[i])
		}
	}
	for k, value := range m.Values {
		if min(m.Rows[k], m.Columns[k]) < 0 || int(max(m.Rows[k], m.Columns[k])) >= len(m.Levels) {
			return fmt.Errorf("entry %d has the indices %d and %d, but there are %d Levels", k, m.Rows[k], m.Columns[k], len(m.Levels))
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("the entry %s is missing or not finite; write 0 where two levels are unrelated", m.formatEntry(m.Rows[k], m.Columns[k]))
		}
	}
	return nil
}

// Normalize validates m and returns its canonical form: the levels sorted, and the non-zero entries of the lower
// triangle in row-major order. Two spellings of one matrix have equal canonical forms.
func (m *Matrix) Normalize() (*Matrix, error) {
	if err := m.checkEntries(); err != nil {
		return nil, err
	}
	normalized := &Matrix{Levels: slices.Sorted(slices.Values(m.Levels))}
	ranks := make([]int32, len(m.Levels))
	for i, level := range m.Levels {
		rank, _ := slices.BinarySearch(normalized.Levels, level)
		ranks[i] = int32(rank)
	}
	type entry struct {
		row, column int32
		isUpper     bool
		value       float64
	}
	entries, tolerance := make([]entry, len(m.Values)), 0.0
	for k, value := range m.Values {
		row, column := ranks[m.Rows[k]], ranks[m.Columns[k]]
		entries[k], tolerance = entry{max(row, column), min(row, column), row < column, value}, max(tolerance, symmetryTolerance*math.Abs(value))
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column), cmp.Compare(a.value, b.value))
	})
	var unpaired *entry
	hasPairs := false
	for start, end := 0, 0; start < len(entries); start = end {
		first, isPaired := entries[start], false
		for end = start; end < len(entries) && entries[end].row == first.row && entries[end].column == first.column; end++ {
			isPaired = isPaired || entries[end].isUpper != first.isUpper
		}
		last := entries[end-1]
		if last.value-first.value > tolerance {
			if isPaired {
				return nil, fmt.Errorf("it is not symmetric: %s is both %g and %g, in its two triangles", normalized.formatEntry(first.row, first.column), first.value, last.value)
			}
			return nil, fmt.Errorf("the entry %s is listed as both %g and %g; remove one", normalized.formatEntry(first.row, first.column), first.value, last.value)
		}
		if hasPairs = hasPairs || isPaired; last.value == 0 {
			continue
		}
		if !isPaired && first.row != first.column && unpaired == nil {
			unpaired = &first
		}
		normalized.appendEntry(first.row, first.column, last.value)
	}
	if hasPairs && unpaired != nil {
		if unpaired.isUpper {
			unpaired.row, unpaired.column = unpaired.column, unpaired.row
		}
		return nil, fmt.Errorf("it is not symmetric: it lists %s but not %s, and other pairs in both orders; list every pair once, or every pair twice",
			normalized.formatEntry(unpaired.row, unpaired.column), normalized.formatEntry(unpaired.column, unpaired.row))
	}
	return normalized, nil
}

// Permute returns m with the given level names, in which its level i has the index indices[i].
func (m *Matrix) Permute(levels []string, indices []int32) *Matrix {
	permuted := &Matrix{Levels: levels}
	for k, value := range m.Values {
		row, column := indices[m.Rows[k]], indices[m.Columns[k]]
		permuted.appendEntry(max(row, column), min(row, column), value)
	}
	return permuted
}

// BuildDense returns a normalized matrix in full.
func (m *Matrix) BuildDense() *mat.SymDense {
	dense := mat.NewSymDense(len(m.Levels), nil)
	for k, value := range m.Values {
		dense.SetSym(int(m.Rows[k]), int(m.Columns[k]), value)
	}
	return dense
}

// CheckCovariance refuses a normalized matrix that is not positive definite.
func (m *Matrix) CheckCovariance() error {
	if len(m.Levels) > MaxCovarianceSize {
		return fmt.Errorf("it has %d levels, and the limit for a covariance matrix is %d; remove those that have no rows", len(m.Levels), MaxCovarianceSize)
	}
	dense := m.BuildDense()
	for i := range int32(len(m.Levels)) {
		if variance := dense.At(int(i), int(i)); variance <= 0 {
			return fmt.Errorf("it is not positive definite: the variance %s is %g; cov needs covariances, not distances or neighbours", m.formatEntry(i, i), variance)
		}
	}
	var cholesky mat.Cholesky
	if cholesky.Factorize(dense) && cholesky.Cond() < maxCondition {
		return nil
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(dense, false) {
		return fmt.Errorf("it is not positive definite, and the eigenvalues of its %d rows cannot be computed", len(m.Levels))
	}
	values := eigen.Values(nil)
	return fmt.Errorf("it is not positive definite: its eigenvalues range from %.3g to %.3g; check its entries, or if it is only singular or rounded, add a small constant to its diagonal",
		values[0], values[len(values)-1])
}

// CheckAdjacency refuses a normalized matrix that describes no graph.
func (m *Matrix) CheckAdjacency() error {
	for k, value := range m.Values {
		switch {
		case m.Rows[k] == m.Columns[k]:
			return fmt.Errorf("the entry %s is %g, but a region is not its own neighbour; set the diagonal to 0", m.formatEntry(m.Rows[k], m.Columns[k]), value)
		case value < 0:
			return fmt.Errorf("the entry %s is %g; write 1 for neighbours and 0 for others", m.formatEntry(m.Rows[k], m.Columns[k]), value)
		}
	}
	if len(m.Values) == 0 {
		return fmt.Errorf("none of its %d regions has a neighbour; write 1 for neighbours", len(m.Levels))
	}
	return nil
}
