// Package radixsort sorts float64 values and returns their permutation, without allocating.
package radixsort

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gpusample/internal/vec"
)

// Sorter sorts by rounding each value to a grid, ordering the grid points with two radix passes,
// and comparing only the few values that share a point.
type Sorter struct {
	Values []float64 // ascending
	Order  []uint32  // Values[k] is the input at index Order[k]

	keys, scratch []uint64 // coarse digit << 48 | fine digit << 32 | index
	inversions    []int    // indices of Values that are smaller than their predecessor
	positions     []uint32 // of the candidates, which SortRanks selects
	candidates    []float64
	counts        [2][1 << maxDigitBits]uint32
	lanes         [2][128]float64
}

const (
	maxDigitBits = 12
	digitMask    = 1<<maxDigitBits - 1
)

// MinMax returns the minimum and maximum of x. Both are NaN if x is empty or holds a NaN.
func (s *Sorter) MinMax(x []float64) (low, high float64) {
	if len(x) == 0 || math.IsNaN(vec.Dot(x, x)) {
		return math.NaN(), math.NaN()
	}
	width := min(len(x), len(s.lanes[0]))
	lows, highs := s.lanes[0][:width], s.lanes[1][:width]
	copy(lows, x)
	copy(highs, x)
	for start := width; start < len(x); start += width {
		chunk := x[min(start, len(x)-width):]
		vec.Min(lows, lows, chunk)
		vec.Max(highs, highs, chunk)
	}
	low, high = lows[0], highs[0]
	for i := range lows {
		if lows[i] < low {
			low = lows[i]
		}
		if highs[i] > high {
			high = highs[i]
		}
	}
	return low, high
}

// Sort orders x, whose values lie from low to high. It does not modify x.
func (s *Sorter) Sort(x []float64, low, high float64) {
	n := len(x)
	s.Values, s.Order, s.keys, s.scratch = resize(s.Values, n), resize(s.Order, n), resize(s.keys, n), resize(s.scratch, n)
	values, order, keys := s.Values[:n], s.Order[:n], s.keys[:n]
	s.sortGrid(x, low, high)
	previous := math.Inf(-1)
	for k, key := range keys {
		value := x[uint32(key)]
		if order[k], values[k] = uint32(key), value; !(previous <= value) {
			s.inversions = append(s.inversions, k)
		}
		previous = value
	}
	end := 0
	for _, k := range s.inversions {
		if k >= end {
			end = s.sortGridPoint(x, k)
		}
	}
	s.inversions = s.inversions[:0]
}

// sortGridPoint sorts the values that share a grid point with Values[k], and returns the index after their last.
func (s *Sorter) sortGridPoint(x []float64, k int) int {
	first, end, point := k, k+1, s.keys[k]>>32
	for first > 0 && s.keys[first-1]>>32 == point {
		first--
	}
	for end < len(x) && s.keys[end]>>32 == point {
		end++
	}
	slices.SortFunc(s.Order[first:end], func(a, b uint32) int { return cmp.Compare(x[a], x[b]) })
	for j := first; j < end; j++ {
		s.Values[j] = x[s.Order[j]]
	}
	return end
}

// sortGrid fills keys in the order of their grid points.
func (s *Sorter) sortGrid(x []float64, low, high float64) {
	digitBits := min(max(bits.Len(uint(len(x)))-2, 1), maxDigitBits) & 15
	keys, scratch := s.keys[:len(x)], s.scratch
	scale := float64(uint64(1)<<(2*digitBits)-1) / (high - low)
	if !(scale > 0 && scale <= math.MaxFloat64) { // no grid fits, so all values share one point
		for i := range keys {
			keys[i] = uint64(i)
		}
		return
	}
	fine, coarse := &s.counts[0], &s.counts[1]
	digitCount := 1 << digitBits
	clear(fine[:digitCount])
	clear(coarse[:digitCount])
	for i, v := range x {
		point := uint64(int64((v - low) * scale))
		coarseDigit, fineDigit := point>>digitBits&digitMask, point&uint64(digitCount-1)&digitMask
		keys[i] = coarseDigit<<48 | fineDigit<<32 | uint64(i)
		fine[fineDigit]++
		coarse[coarseDigit]++
	}
	var fineStart, coarseStart uint32
	for d := range min(digitCount, len(fine)) {
		fine[d], fineStart = fineStart, fineStart+fine[d]
		coarse[d], coarseStart = coarseStart, coarseStart+coarse[d]
	}
	distribute(scratch, keys, fine, 32)
	distribute(keys, scratch, coarse, 48)
}

// distribute copies keys to dst in the order of their digit at shift, given each digit's first index in dst.
func distribute(dst, keys []uint64, starts *[1 << maxDigitBits]uint32, shift int) {
	for _, key := range keys {
		next := &starts[key>>shift&digitMask]
		index := *next
		*next = index + 1
		dst[index] = key
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
