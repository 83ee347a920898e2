package sparse

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// An Entry is a summand of a symmetric matrix's entry, in either triangle.
type Entry struct {
	Row, Column int32
	Value       float64
}

// A Matrix is an information matrix H with its linear term, ready for an Elimination.
type Matrix struct {
	*Elimination
	columns  [][]Entry // of the lower triangle, by position
	linear   []float64 // per variable
	summands []weightedMatrix
}

// A Factorization is the numeric Cholesky factor of H + P, with the Schur complements of H that it met on the way.
type Factorization struct {
	*Elimination
	// Information holds the pivot blocks without P, as a system of Pivots.
	Information []float64

	inverse, factor, solution []float64 // by position: 1/diag(L); the rest of L, like fill.row; L⁻¹h
	coupling, linear          []float64 // like factor and solution, before the pivot block's own updates
}

// Factorize is a left-looking Cholesky factorisation of the matrix plus prior, which is a system of Pivots.
func (m *Matrix) Factorize(prior []float64) *Factorization {
	e, columns, linear := m.Elimination, m.columns, m.linear
	n := len(e.variable)
	f := &Factorization{
		Elimination: e, inverse: make([]float64, n), solution: make([]float64, n), linear: make([]float64, n),
		factor: make([]float64, len(e.fill.row)), coupling: make([]float64, len(e.fill.row)), Information: make([]float64, e.Pivots.Len()),
	}
	u := newUpdater(f)
	column := u.column
	var earlierBlocks, sameBlock []int32
	for block := range e.BlockCount() {
		for j := e.blockStart[block]; j < e.blockStart[block+1]; j++ {
			variable := e.variable[j]
			for _, entry := range columns[j] {
				column[entry.Row] += entry.Value
			}
			for _, summand := range m.summands {
				for _, entry := range summand.columns[j] {
					column[entry.Row] += summand.weight * entry.Value
				}
			}
			earlierBlocks, sameBlock = earlierBlocks[:0], sameBlock[:0]
			for k := u.head[j]; k >= 0; k = u.next[k] {
				if k < e.blockStart[block] {
					earlierBlocks = append(earlierBlocks, k)
				} else {
					sameBlock = append(sameBlock, k)
				}
			}
			rhs := linear[variable] - u.applyUpdates(earlierBlocks)
			rows, first := e.fill.column(int(j)), e.fill.start[j]
			for a, row := range rows {
				if row >= e.blockStart[block+1] {
					f.coupling[int(first)+a] = column[row]
				}
			}
			f.linear[j], f.Information[variable] = rhs, column[j]
			rhs, column[j] = rhs+prior[e.Pivots.Vector()+int(variable)], column[j]+prior[variable]
			for _, entry := range e.getInner(j) {
				f.Information[entry.index] = column[e.position[entry.row]]
				column[e.position[entry.row]] += prior[entry.index]
			}
			rhs -= u.applyUpdates(sameBlock)
			f.inverse[j] = 1 / math.Sqrt(column[j])
			f.solution[j], column[j] = rhs*f.inverse[j], 0
			for a, row := range rows {
				f.factor[int(first)+a], column[row] = column[row]*f.inverse[j], 0
			}
			u.enlistColumn(j)
		}
	}
	return f
}

// An updater subtracts the finished columns of a factor from the current one.
type updater struct {
	*Factorization
	column []float64 // dense
	// Each finished column is in the linked list of the next row in which it has an entry.
	head, next, cursor []int32
	// The columns of a supernode have the same rows, so their updates are summed by vector loops and scattered once.
	supernodes []int32
	sumOf      []int32 // per supernode: 1 + the index in sums, or 0
	sums       []supernodeSum
}

type supernodeSum struct {
	supernode int32
	rows      []int32
	values    []float64
}

func newUpdater(f *Factorization) *updater {
	n := f.fill.N
	return &updater{
		Factorization: f, column: make([]float64, n), supernodes: f.fill.findSupernodes(), sumOf: make([]int32, n),
		head: slices.Repeat([]int32{-1}, n), next: make([]int32, n), cursor: slices.Clone(f.fill.start[:n]),
	}
}

// findSupernodes returns for each column the last of the chain of its ancestors that add no rows, or -1 if no other
// column shares that.
func (f *Fill) findSupernodes() []int32 {
	supernodes := slices.Repeat([]int32{-1}, f.N)
	for j := f.N - 1; j >= 0; j-- {
		if rows := f.column(j); len(rows) > 0 && len(rows) == len(f.column(int(rows[0])))+1 {
			if parent := rows[0]; supernodes[parent] < 0 {
				supernodes[parent] = parent
			}
			supernodes[j] = supernodes[rows[0]]
		}
	}
	return supernodes
}

func (u *updater) enlistColumn(k int32) {
	if u.cursor[k] < u.fill.start[k+1] {
		row := u.fill.row[u.cursor[k]]
		u.head[row], u.next[k] = k, u.head[row]
	}
}

// applyUpdates subtracts the given columns, and returns their part of the forward substitution.
func (u *updater) applyUpdates(columns []int32) (substitution float64) {
	for _, k := range columns {
		rows, values := u.fill.row[u.cursor[k]:u.fill.start[k+1]], u.factor[u.cursor[k]:u.fill.start[k+1]]
		substitution += values[0] * u.solution[k]
		switch supernode := u.supernodes[k]; {
		case isConsecutive(rows):
			vec.Axpy(-values[0], values, u.column[rows[0]:])
		case supernode < 0 || len(rows) < longColumn:
			vec.ScatterAxpy(u.column, rows, -values[0], values)
		case u.sumOf[supernode] > 0:
			vec.Axpy(values[0], values, u.sums[u.sumOf[supernode]-1].values)
		default:
			u.sums = slices.Grow(u.sums, 1)[:len(u.sums)+1] // with the storage of an earlier sum
			sum := &u.sums[len(u.sums)-1]
			*sum, u.sumOf[supernode] = supernodeSum{supernode, rows, slices.Grow(sum.values[:0], len(rows))[:len(rows)]}, int32(len(u.sums))
			vec.Scale(sum.values, values[0], values)
		}
		u.cursor[k]++
		u.enlistColumn(k)
	}
	for _, sum := range u.sums {
		vec.ScatterAxpy(u.column, sum.rows, -1, sum.values)
		u.sumOf[sum.supernode] = 0
	}
	u.sums = u.sums[:0]
	return substitution
}

// NewMatrix returns the sum of the entries, which it uses up.
func (e *Elimination) NewMatrix(entries []Entry, linear []float64) *Matrix {
	counts := make([]int, len(e.variable))
	for k := range entries {
		entry := &entries[k]
		i, j := e.position[entry.Row], e.position[entry.Column]
		entry.Row, entry.Column = max(i, j), min(i, j)
		counts[entry.Column]++
	}
	columns, storage := make([][]Entry, len(counts)), make([]Entry, len(entries))
	for j, count := range counts {
		columns[j], storage = storage[:0:count], storage[count:]
	}
	for _, entry := range entries {
		columns[entry.Column] = append(columns[entry.Column], entry)
	}
	return &Matrix{Elimination: e, columns: columns, linear: linear}
}

// solveTransposed replaces x by L⁻ᵀx; or with pivotsOnly, does so for the pivot blocks of L alone.
func (f *Factorization) solveTransposed(x []float64, pivotsOnly bool) {
	for j := len(x) - 1; j >= 0; j-- {
		rows := f.fill.column(j)
		if pivotsOnly {
			rows = rows[:f.innerStart[j+1]-f.innerStart[j]]
		}
		x[j] = (x[j] - vec.GatherDot(x, rows, f.factor[f.fill.start[j]:])) * f.inverse[j]
	}
}
