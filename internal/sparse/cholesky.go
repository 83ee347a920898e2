package sparse

import (
	"math"

	"gpusample/internal/vec"
)

// longColumn is the length from which vector instructions repay their call.
const longColumn = 12

// isConsecutive reports whether a long column's rows have no gaps.
func isConsecutive(rows []int32) bool {
	return len(rows) >= longColumn && int(rows[len(rows)-1]-rows[0]) == len(rows)-1
}

// Factor factorises a system in position. A matrix that is not positive definite gives NaN.
func (p *Pattern) Factor(system []float64) {
	diagonal, below, h := p.split(system)
	for i := range p.levelSets {
		p.levelSets[i].factor(diagonal, below, h)
	}
	target := p.target
	for j := p.scheduled; j < p.N; j++ {
		inverse := 1 / math.Sqrt(diagonal[j])
		y := h[j] * inverse
		diagonal[j], h[j] = inverse, y
		rows, column := p.column(j), below[p.start[j]:p.start[j+1]]
		for a := range column {
			column[a] *= inverse
		}
		for a, k := range rows {
			l, rest := column[a], column[a+1:]
			diagonal[k] -= l * l
			h[k] -= l * y
			switch whole := below[p.start[k]:p.start[k+1]]; {
			case len(whole) != len(rest):
				for b, at := range target[:len(rest)] {
					below[at] -= l * rest[b]
				}
				target = target[len(rest):]
			case len(rest) >= longColumn:
				vec.Axpy(-l, rest, whole)
			default:
				for b, m := range rest {
					whole[b] -= l * m
				}
			}
		}
	}
}

// Solve replaces x by L⁻¹x.
func (p *Pattern) Solve(factor, x []float64) {
	inverse, below, _ := p.split(factor)
	for i := range p.levelSets {
		p.levelSets[i].solve(inverse, below, x)
	}
	for j := p.scheduled; j < p.N; j++ {
		y := x[j] * inverse[j]
		x[j] = y
		rows, column := p.column(j), below[p.start[j]:p.start[j+1]]
		if isConsecutive(rows) {
			vec.Axpy(-y, column, x[rows[0]:][:len(rows)])
			continue
		}
		for a, k := range rows {
			x[k] -= column[a] * y
		}
	}
}

// SolveTransposed replaces x by L⁻ᵀx.
func (p *Pattern) SolveTransposed(factor, x []float64) {
	inverse, below, _ := p.split(factor)
	for j := p.N - 1; j >= p.scheduled; j-- {
		sum, rows, column := x[j], p.column(j), below[p.start[j]:p.start[j+1]]
		if isConsecutive(rows) {
			sum -= vec.Dot(column, x[rows[0]:])
		} else {
			for a, k := range rows {
				sum -= column[a] * x[k]
			}
		}
		x[j] = sum * inverse[j]
	}
	for i := len(p.levelSets) - 1; i >= 0; i-- {
		p.levelSets[i].solveTransposed(inverse, below, x)
	}
}

// MultiplyTransposed replaces x by Lᵀx.
func (p *Pattern) MultiplyTransposed(factor, x []float64) {
	inverse, below, _ := p.split(factor)
	for j := range p.N {
		x[j] /= inverse[j]
		for a, k := range p.column(j) {
			x[j] += below[p.position(j, a)] * x[k]
		}
	}
}

// Differentiate sets adjoint to the derivative, in each entry of the system before it was factorised, of
// f(x) - log det L at x = L⁻ᵀ(L⁻¹h + z) with z held fixed. It takes w = L⁻¹∇f, the derivative in z.
func (p *Pattern) Differentiate(factor, x, w, adjoint []float64) {
	inverse, below, y := p.split(factor)
	diagonalAdjoint, belowAdjoint, v := p.split(adjoint) // v = L⁻ᵀw is the derivative in h
	target := p.target
	for j := p.N - 1; j >= p.scheduled; j-- {
		rows := p.column(j)
		column, columnAdjoint := below[p.start[j]:p.start[j+1]], belowAdjoint[p.start[j]:p.start[j+1]]
		sum, pivotAdjoint := w[j], 0.0
		for a := len(rows) - 1; a >= 0; a-- {
			k, l, rest, restAdjoint := rows[a], column[a], column[a+1:], columnAdjoint[a+1:]
			sum -= l * v[k]
			lAdjoint := -x[k]*w[j] - v[k]*y[j] - 2*l*diagonalAdjoint[k]
			switch whole := belowAdjoint[p.start[k]:p.start[k+1]]; {
			case len(whole) != len(rest):
				for b, at := range target[len(target)-len(rest):] {
					lAdjoint -= belowAdjoint[at] * rest[b]
					restAdjoint[b] -= belowAdjoint[at] * l
				}
				target = target[:len(target)-len(rest)]
			case len(rest) >= longColumn:
				lAdjoint -= vec.Dot(whole, rest)
				vec.Axpy(-l, whole, restAdjoint)
			default:
				for b, qAdjoint := range whole {
					lAdjoint -= qAdjoint * rest[b]
					restAdjoint[b] -= qAdjoint * l
				}
			}
			columnAdjoint[a] = lAdjoint
		}
		for a, l := range column {
			columnAdjoint[a] *= inverse[j]
			pivotAdjoint -= columnAdjoint[a] * l
		}
		v[j] = sum * inverse[j]
		diagonalAdjoint[j] = (pivotAdjoint - x[j]*w[j] - v[j]*y[j] - inverse[j]) * inverse[j] / 2
	}
	for i := len(p.levelSets) - 1; i >= 0; i-- {
		p.levelSets[i].differentiate(p, factor, x, w, adjoint)
	}
}
