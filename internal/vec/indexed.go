package vec

import (
	"fmt"
	"unsafe"
)

// Indices are validated once, so that the loops that take them need no bounds check per element.
type Indices struct {
	values []int32
	limit  int
}

// NewIndices panics unless all values are in [0, limit). The caller must not change them afterwards.
func NewIndices(values []int32, limit int) Indices {
	for i, v := range values {
		if v < 0 || int(v) >= limit {
			panic(fmt.Sprintf("vec: values[%d] = %d is outside [0, %d)", i, v, limit))
		}
	}
	return Indices{values[:len(values):len(values)], limit}
}

// Skip returns the indices without the first count.
func (x Indices) Skip(count int) Indices { return Indices{x.values[count:], x.limit} }

// An uncheckedTable addresses a slice by validated indices.
type uncheckedTable struct{ base unsafe.Pointer }

func newUncheckedTable(table []float64, indices Indices) uncheckedTable {
	return uncheckedTable{unsafe.Pointer(unsafe.SliceData(table[:indices.limit]))}
}

func (t uncheckedTable) at(index int32) *float64 { return (*float64)(unsafe.Add(t.base, 8*int(index))) }

// GatherAdd adds table[indices[i]] to dst[i].
func GatherAdd(dst, table []float64, indices Indices) {
	t, index := newUncheckedTable(table, indices), indices.values[:len(dst)]
	if hasSIMD {
		whole := len(dst) &^ 3
		gatherAddSIMD(dst[:whole], table, index)
		dst, index = dst[whole:], index[whole:]
	}
	for i, j := range index {
		dst[i] += *t.at(j)
	}
}

// GatherAddMul adds x[i] * table[indices[i]] to dst[i].
func GatherAddMul(dst, x, table []float64, indices Indices) {
	t, x := newUncheckedTable(table, indices), x[:len(dst)]
	for i, j := range indices.values[:len(dst)] {
		dst[i] += x[i] * *t.at(j)
	}
}

// scatterStride is the distance between the groups of four elements that a scatter visits in succession. Neighbours
// often share an index, and additions through one address cannot overlap.
const scatterStride = 32

// ScatterAdd adds x[i] to table[indices[i]].
func ScatterAdd(x, table []float64, indices Indices) {
	t, index := newUncheckedTable(table, indices), indices.values[:len(x)]
	whole := 0
	if hasSIMD {
		whole = len(x) &^ 3
		scatterAddSIMD(x[:whole], table, index)
	}
	for i := whole; i < len(x); i++ {
		*t.at(index[i]) += x[i]
	}
}

// checkLengths panics unless each slice has at least n elements.
func checkLengths(x *[4][]float64, n int) {
	if min(len(x[0]), len(x[1]), len(x[2]), len(x[3])) < n {
		panic("vec: a slice is shorter than the first")
	}
}

// GatherAddMul4 adds x[k][i] * table[4*indices[i]+k] to dst[k][i]. Elements of dst may be the same slice.
func GatherAddMul4(dst, x *[4][]float64, table []float64, indices Indices) {
	n, whole := len(dst[0]), 0
	checkLengths(dst, n)
	checkLengths(x, n)
	table, index := table[:4*indices.limit], indices.values[:n]
	if hasSIMD {
		whole = n &^ 3
		gatherAddMul4SIMD(dst, x, table, index[:whole])
	}
	for k := range dst {
		for i := whole; i < n; i++ {
			dst[k][i] += x[k][i] * table[4*int(index[i])+k]
		}
	}
}

// ScatterAddMul4 adds x[k][i] * y[k][i] to table[4*indices[i]+k].
func ScatterAddMul4(x, y *[4][]float64, table []float64, indices Indices) {
	n, whole := len(x[0]), 0
	checkLengths(x, n)
	checkLengths(y, n)
	table, index := table[:4*indices.limit], indices.values[:n]
	if hasSIMD {
		whole = n &^ 3
		scatterAddMul4SIMD(x, y, table, index[:whole])
	}
	for k := range x {
		for i := whole; i < n; i++ {
			table[4*int(index[i])+k] += x[k][i] * y[k][i]
		}
	}
}

// Axpy4 adds the sum over k of a[k] * x[k] to dst, with the same result as four calls of Axpy.
func Axpy4(dst []float64, a *[4]float64, x *[4][]float64) {
	checkLengths(x, len(dst))
	whole := 0
	if hasSIMD {
		whole = len(dst) &^ 3
		axpy4SIMD(dst[:whole], a, x)
	}
	if rest := dst[whole:]; len(rest) > 0 {
		for k := range x {
			AxpyTo(rest, rest, a[k], x[k][whole:])
		}
	}
}

// Dot4 sets dots[k] to the sum of x * y[k].
func Dot4(x []float64, dots *[4]float64, y *[4][]float64) {
	checkLengths(y, len(x))
	whole := 0
	*dots = [4]float64{}
	if hasSIMD {
		whole = len(x) &^ 7
		dot4SIMD(x[:whole], dots, y)
	}
	if rest := x[whole:]; len(rest) > 0 {
		for k := range y {
			dots[k] += Dot(rest, y[k][whole:])
		}
	}
}
