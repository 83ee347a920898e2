package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// indexedOperands have exact products and sums. Each slice is longer than n, so that an overrun shows.
type indexedOperands struct {
	n       int
	index   []int32
	indices Indices
	x, y    [4][]float64
	table   []float64
}

func newIndexedOperands(n int) *indexedOperands {
	const limit, skipped = 7, 3
	rng, index := rand.New(rand.NewPCG(9, uint64(n))), make([]int32, skipped+n+4)
	for i := range index {
		index[i] = rng.Int32N(limit)
	}
	o := &indexedOperands{n: n, index: index[skipped:], indices: NewIndices(index, limit).Skip(skipped), table: eighths(rng, 4*limit+4)}
	for k := range o.x {
		o.x[k], o.y[k] = eighths(rng, n+4), eighths(rng, n+4)
	}
	return o
}

func (o *indexedOperands) flatten() []float64 {
	return slices.Concat(slices.Concat(o.x[:]...), slices.Concat(o.y[:]...), o.table)
}

func TestIndexedLoopsAgreeWithTheirDefinitions(t *testing.T) {
	type operands = *indexedOperands
	loops := map[string]struct {
		lanes  int
		vector func(o operands)
		scalar func(o operands, k, i, j int) // for lane k of element i, whose index is j
	}{
		"GatherAdd": {
			1, func(o operands) { GatherAdd(o.x[0][:o.n], o.table, o.indices) },
			func(o operands, _, i, j int) { o.x[0][i] += o.table[j] },
		},
		"GatherAddMul": {
			1, func(o operands) { GatherAddMul(o.x[0][:o.n], o.y[0], o.table, o.indices) },
			func(o operands, _, i, j int) { o.x[0][i] += o.y[0][i] * o.table[j] },
		},
		"ScatterAdd": {
			1, func(o operands) { ScatterAdd(o.x[0][:o.n], o.table, o.indices) },
			func(o operands, _, i, j int) { o.table[j] += o.x[0][i] },
		},
		"GatherAddMul4": {
			4, func(o operands) {
				GatherAddMul4(&[4][]float64{o.x[0][:o.n], o.x[1], o.x[2], o.x[3]}, &o.y, o.table, o.indices)
			},
			func(o operands, k, i, j int) { o.x[k][i] += o.y[k][i] * o.table[4*j+k] },
		},
		"GatherAddMul4 with one destination": {
			4, func(o operands) {
				GatherAddMul4(&[4][]float64{o.x[0][:o.n], o.x[0], o.x[0], o.x[0]}, &o.y, o.table, o.indices)
			},
			func(o operands, k, i, j int) { o.x[0][i] += o.y[k][i] * o.table[4*j+k] },
		},
		"ScatterAddMul4": {
			4, func(o operands) {
				ScatterAddMul4(&[4][]float64{o.x[0][:o.n], o.x[1], o.x[2], o.x[3]}, &o.y, o.table, o.indices)
			},
			func(o operands, k, i, j int) { o.table[4*j+k] += o.x[k][i] * o.y[k][i] },
		},
		"Axpy4": {
			4, func(o operands) { Axpy4(o.x[0][:o.n], (*[4]float64)(o.table), &o.y) },
			func(o operands, k, i, _ int) { o.x[0][i] += o.table[k] * o.y[k][i] },
		},
		"Dot4": {
			4, func(o operands) {
				dots := [4]float64{1, 2, 3, 4}
				Dot4(o.x[0][:o.n], &dots, &o.y)
				Add(o.table[:4], o.table, dots[:])
			},
			func(o operands, k, i, _ int) { o.table[k] += o.x[0][i] * o.y[k][i] },
		},
	}
	eachPath(t, func(t *testing.T) {
		for name, loop := range loops {
			for n := range 3*scatterStride + 6 {
				got, expected := newIndexedOperands(n), newIndexedOperands(n)
				loop.vector(got)
				for i := range n * loop.lanes {
					loop.scalar(expected, i/n, i%n, int(expected.index[i%n]))
				}
				if !slices.Equal(got.flatten(), expected.flatten()) {
					t.Fatalf("%s on %d elements: got %v, expected %v", name, n, got, expected)
				}
			}
		}
	})
}

func TestIndexedLoopsPanicBeforeAnOverrun(t *testing.T) {
	x, indices := make([]float64, 8), NewIndices(make([]int32, 8), 3)
	operands := &[4][]float64{x, x, x, x}
	for name, call := range map[string]func(){
		"index at the limit":      func() { NewIndices([]int32{0, 3}, 3) },
		"negative index":          func() { NewIndices([]int32{-1}, 3) },
		"short gather table":      func() { GatherAdd(x, make([]float64, 2), indices) },
		"short scatter table":     func() { ScatterAdd(x, make([]float64, 2), indices) },
		"short interleaved table": func() { ScatterAddMul4(operands, operands, make([]float64, 11), indices) },
		"too few indices":         func() { GatherAdd(x, x, indices.Skip(1)) },
		"short operand":           func() { Axpy4(x, &[4]float64{}, &[4][]float64{x, x, x, x[:7]}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("expected a panic")
				}
			}()
			call()
		})
	}
}
