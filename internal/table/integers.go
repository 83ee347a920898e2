package table

import (
	"math"
	"slices"
	"sync/atomic"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

// missingInteger is NaN among a column's integers.
const missingInteger = math.MinInt32

func fitsInteger(v float64) bool {
	return v == float64(int32(v)) && v != missingInteger || math.IsNaN(v)
}

func areIntegers(values []float64) bool { return findNonInteger(values) < 0 }

func findNonInteger(values []float64) int {
	return slices.IndexFunc(values, func(v float64) bool { return !fitsInteger(v) })
}

func narrowToIntegers(integers []int32, values []float64) {
	for row, v := range values {
		if integers[row] = missingInteger; isPresent(v) {
			integers[row] = int32(v)
		}
	}
}

func widenIntegers(values []float64, integers []int32) {
	for row, n := range integers {
		if values[row] = float64(n); n == missingInteger {
			values[row] = math.NaN()
		}
	}
}

// compact stores whole numbers, such as ids and counts, in half the memory.
func (c *Column) compact() {
	values := c.values
	if c.dates || len(values) == 0 || parallel.FindFirst(len(values), func(start, end int) int { return findNonInteger(values[start:end]) }) >= 0 {
		return
	}
	c.values, c.integers = nil, hugepage.Make[int32](len(values))
	parallel.ForRanges(len(values), func(start, end int) { narrowToIntegers(c.integers[start:end], values[start:end]) })
}

// getValues returns the rows in [start, end) of a column without words. They may be the column's own.
func (c *Column) getValues(start, end int) []float64 {
	if c.integers == nil {
		return c.values[start:end]
	}
	values, integers := hugepage.Make[float64](end-start), c.integers[start:end]
	parallel.ForRanges(len(values), func(start, end int) { widenIntegers(values[start:end], integers[start:end]) })
	return values
}

func (c *Column) countValues() int { return max(len(c.values), len(c.integers)) }

// VisitMissing calls visit, in ascending order, for each missing row of a column of Kind Number. It fails as Numbers does.
func (c *Column) VisitMissing(visit func(row int)) error {
	if c.integers != nil {
		for row, n := range c.integers {
			if n == missingInteger {
				visit(row)
			}
		}
		return nil
	}
	values, err := c.Numbers()
	for row, v := range values {
		if math.IsNaN(v) {
			visit(row)
		}
	}
	return err
}

// encodeIntegers codes integers with neither hashing nor sorting. It fails if they lie too far apart for a table.
func encodeIntegers(integers []int32) (codes []int32, distinct []float64, ok bool) {
	if len(integers) == 0 {
		return nil, nil, false
	}
	lows, highs := make([]int32, parallel.CountRanges(len(integers))), make([]int32, parallel.CountRanges(len(integers)))
	parallel.ForRanges(len(integers), func(start, end int) {
		low, high := int32(math.MaxInt32), int32(missingInteger)
		for _, n := range integers[start:end] {
			if n != missingInteger {
				low, high = min(low, n), max(high, n)
			}
		}
		lows[start/parallel.RangeSize], highs[start/parallel.RangeSize] = low, high
	})
	low, high := int(slices.Min(lows)), int(slices.Max(highs))
	if low > high || high-low > 4*len(integers) {
		return nil, nil, false
	}
	rank := make([]int32, high-low+1)
	parallel.ForRanges(len(integers), func(start, end int) {
		for _, n := range integers[start:end] {
			if n != missingInteger && atomic.LoadInt32(&rank[int(n)-low]) == 0 {
				atomic.StoreInt32(&rank[int(n)-low], 1)
			}
		}
	})
	for offset, isUsed := range rank {
		if isUsed == 1 {
			rank[offset] = int32(len(distinct))
			distinct = append(distinct, float64(low+offset))
		}
	}
	codes = hugepage.Make[int32](len(integers))
	parallel.ForRanges(len(integers), func(start, end int) {
		for row := start; row < end; row++ {
			if codes[row] = -1; integers[row] != missingInteger {
				codes[row] = rank[int(integers[row])-low]
			}
		}
	})
	return codes, distinct, true
}
