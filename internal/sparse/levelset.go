package sparse

import "gpusample/internal/vec"

// A levelSet is a range of columns of one length that do not depend on each other, such as the levels of a
// group term. It stores their first entries together, then their second entries, and so on, so that each
// step of eliminating a column is one vector operation for them all.
type levelSet struct {
	first, size int
	at          int        // among the entries below the diagonal
	rows        []indexMap // per entry of a column
	targets     []indexMap // per pair of entries (a, b > a), in order: the entry that their product updates
}

// An indexMap gives a position for each column of a levelSet: all the same, consecutive, or listed.
type indexMap struct {
	first, stride int
	positions     []int32
}

func newIndexMap(size int, position func(k int) int) indexMap {
	x := indexMap{first: position(0), stride: position(size-1) - position(0)}
	x.stride = max(0, min(1, x.stride))
	regular, positions := true, make([]int32, size)
	for k := range positions {
		positions[k] = int32(position(k))
		regular = regular && int(positions[k]) == x.first+k*x.stride
	}
	if !regular {
		x.positions = positions
	}
	return x
}

// scatter subtracts a[k]·b[k] from dst at position k.
func (x *indexMap) scatter(dst, a, b []float64) {
	switch {
	case x.positions != nil:
		a, b = a[:len(x.positions)], b[:len(x.positions)]
		for k, position := range x.positions {
			dst[position] -= a[k] * b[k]
		}
	case x.stride == 0:
		dst[x.first] -= vec.Dot(a, b)
	default:
		vec.SubMul(dst[x.first:][:len(a)], a, b)
	}
}

// gather subtracts a[k] times src at position k from dst[k].
func (x *indexMap) gather(dst, a, src []float64) {
	switch {
	case x.positions != nil:
		dst, a = dst[:len(x.positions)], a[:len(x.positions)]
		for k, position := range x.positions {
			dst[k] -= a[k] * src[position]
		}
	case x.stride == 0:
		vec.Axpy(-src[x.first], a, dst)
	default:
		vec.SubMul(dst, a, src[x.first:])
	}
}

func (w *levelSet) connect(p *Pattern) {
	row := func(k, a int) int { return int(p.column(w.first + k)[a]) }
	length := len(p.column(w.first))
	for a := range length {
		w.rows = append(w.rows, newIndexMap(w.size, func(k int) int { return row(k, a) }))
		for b := a + 1; b < length; b++ {
			w.targets = append(w.targets, newIndexMap(w.size, func(k int) int { return p.At(row(k, b), row(k, a)) - p.N }))
		}
	}
}

func (w *levelSet) slice(vector []float64) []float64 { return vector[w.first:][:w.size] }

func (w *levelSet) entry(below []float64, a int) []float64 { return below[w.at+a*w.size:][:w.size] }

func (w *levelSet) factor(diagonal, below, h []float64) {
	inverse := w.slice(diagonal)
	vec.InvSqrt(inverse, inverse)
	for a := range w.rows {
		vec.Mul(w.entry(below, a), w.entry(below, a), inverse)
	}
	w.solve(diagonal, below, h)
	pair := 0
	for a := range w.rows {
		l := w.entry(below, a)
		w.rows[a].scatter(diagonal, l, l)
		for b := a + 1; b < len(w.rows); b++ {
			w.targets[pair].scatter(below, l, w.entry(below, b))
			pair++
		}
	}
}

func (w *levelSet) solve(inverse, below, x []float64) {
	vec.Mul(w.slice(x), w.slice(x), w.slice(inverse))
	for a := range w.rows {
		w.rows[a].scatter(x, w.entry(below, a), w.slice(x))
	}
}

func (w *levelSet) solveTransposed(inverse, below, x []float64) {
	for a := range w.rows {
		w.rows[a].gather(w.slice(x), w.entry(below, a), x)
	}
	vec.Mul(w.slice(x), w.slice(x), w.slice(inverse))
}

func (w *levelSet) differentiate(p *Pattern, factor, x, zAdjoint, adjoint []float64) {
	inverse, below, y := p.split(factor)
	diagonalAdjoint, belowAdjoint, v := p.split(adjoint)
	copy(w.slice(v), w.slice(zAdjoint))
	w.solveTransposed(inverse, below, v)
	clear(belowAdjoint[w.at:][:len(w.rows)*w.size])
	pivotAdjoint, pair := w.slice(diagonalAdjoint), 0
	copy(pivotAdjoint, w.slice(inverse))
	for a := range w.rows {
		l, lAdjoint, rows := w.entry(below, a), w.entry(belowAdjoint, a), &w.rows[a]
		rows.gather(lAdjoint, w.slice(zAdjoint), x)
		rows.gather(lAdjoint, w.slice(y), v)
		rows.gather(lAdjoint, l, diagonalAdjoint) // twice, as the update was l²
		rows.gather(lAdjoint, l, diagonalAdjoint)
		for b := a + 1; b < len(w.rows); b++ {
			w.targets[pair].gather(lAdjoint, w.entry(below, b), belowAdjoint)
			w.targets[pair].gather(w.entry(belowAdjoint, b), l, belowAdjoint)
			pair++
		}
		vec.Mul(lAdjoint, lAdjoint, w.slice(inverse))
		vec.AddMul(pivotAdjoint, lAdjoint, l)
	}
	vec.AddMul(pivotAdjoint, w.slice(x), w.slice(zAdjoint))
	vec.AddMul(pivotAdjoint, w.slice(v), w.slice(y))
	vec.Mul(pivotAdjoint, pivotAdjoint, w.slice(inverse))
	vec.Scale(pivotAdjoint, -0.5, pivotAdjoint)
}
