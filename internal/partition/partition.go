// Package partition sorts rows into classes that agree in a set of columns.
package partition

import (
	"math"
	"slices"
	"sync/atomic"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

// A Partition numbers its classes in order of first appearance. It does not change once made.
type Partition struct {
	Rows  int
	Of    []int32 // each row's class; nil while there is at most one
	First []int32 // each class's first row
}

// TableLimit is the product of classes and levels up to which a split is a plain look-up.
const TableLimit = 1 << 22

// Whole puts all rows in one class.
func Whole(rows int) *Partition {
	return &Partition{Rows: rows, First: make([]int32, min(rows, 1))}
}

// Size is the number of classes.
func (p *Partition) Size() int { return len(p.First) }

// Class is the class of a row.
func (p *Partition) Class(row int) int32 {
	if p.Of == nil {
		return 0
	}
	return p.Of[row]
}

// Determines reports whether the column is constant within each class. A nil column is.
func Determines[T comparable](p *Partition, column []T) bool {
	if p.Size() == p.Rows {
		return true
	}
	return parallel.FindFirst(len(column), func(start, end int) int {
		for row := start; row < end; row++ {
			if column[row] != column[p.First[p.Class(row)]] {
				return row - start
			}
		}
		return -1
	}) < 0
}

// Split refines p by a factor. It returns p itself if that splits no class. The result may share level's memory.
func (p *Partition) Split(level []int32, levels int) *Partition {
	if Determines(p, level) {
		return p
	}
	if p.Size()*levels > TableLimit {
		return Group(p.Rows, Columns{Levels: [][]int32{p.Of, level}})
	}
	getKey := func(row int) int { return int(p.Class(row))*levels + int(level[row]) }
	table := make([]int32, p.Size()*levels) // MaxInt32 minus the key's first row, or 0; and later its class
	parallel.ForRanges(p.Rows, func(start, end int) {
		for row := start; row < end; row++ {
			entry, own := &table[getKey(row)], int32(math.MaxInt32-row)
			for known := atomic.LoadInt32(entry); known < own && !atomic.CompareAndSwapInt32(entry, known, own); {
				known = atomic.LoadInt32(entry)
			}
		}
	})
	next, isIdentity := &Partition{Rows: p.Rows, Of: level}, p.Of == nil
	for _, entry := range table {
		if entry > 0 {
			next.First = append(next.First, math.MaxInt32-entry)
		}
	}
	slices.Sort(next.First)
	for class, row := range next.First {
		table[getKey(int(row))], isIdentity = int32(class), isIdentity && int(level[row]) == class
	}
	if !isIdentity {
		next.Of = hugepage.Make[int32](p.Rows)
		parallel.ForRanges(p.Rows, func(start, end int) {
			for row := start; row < end; row++ {
				next.Of[row] = table[getKey(row)]
			}
		})
	}
	return next
}

// SplitValues refines p by a numeric column.
func (p *Partition) SplitValues(values []float64) *Partition {
	if Determines(p, values) {
		return p
	}
	return Group(p.Rows, Columns{[][]int32{p.Of}, [][]float64{values}})
}

// Order lists the indices of level so that equal levels are adjacent, ascending and in their old
// order; the indices of level l are order[start[l]:start[l+1]].
func Order(level []int32, levels int) (order, start []int32) {
	// Each part has a counter per level, so there are no more parts than pay for those.
	partCount := max(parallel.CountWorkers(min(parallel.CountRanges(len(level)), len(level)/(4*levels+1))), 1)
	getFirstIndex := func(part int) int { return len(level) * part / partCount }
	counters := make([][]int32, partCount)
	parallel.For(partCount, func(_, part int) {
		counts := make([]int32, levels)
		for _, l := range level[getFirstIndex(part):getFirstIndex(part+1)] {
			counts[l]++
		}
		counters[part] = counts
	})
	start = make([]int32, levels+1)
	for l := range levels {
		position := start[l]
		for _, counts := range counters {
			counts[l], position = position, position+counts[l]
		}
		start[l+1] = position
	}
	order = hugepage.Make[int32](len(level))
	parallel.For(partCount, func(_, part int) {
		next, first := counters[part], getFirstIndex(part)
		for i, l := range level[first:getFirstIndex(part+1)] {
			order[next[l]] = int32(first + i)
			next[l]++
		}
	})
	return order, start
}

// Singletons gives each row a class of its own.
func Singletons(rows int) *Partition {
	each := hugepage.Make[int32](rows)
	parallel.ForRanges(rows, func(start, end int) { fillIndices(each, start, end) })
	return &Partition{Rows: rows, Of: each, First: each}
}

func fillIndices(indices []int32, start, end int) {
	for i := start; i < end; i++ {
		indices[i] = int32(i)
	}
}

// Pick copies the given rows of a column. A nil column stays nil.
func Pick[T any](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	picked := hugepage.Make[T](len(rows))
	parallel.ForRanges(len(rows), func(start, end int) {
		part, column := picked[start:end], column
		for i, row := range rows[start:end] {
			part[i] = column[row]
		}
	})
	return picked
}
