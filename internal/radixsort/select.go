package radixsort

import (
	"math"

	"gpusample/internal/parallel"
)

// Select returns the value that has index k in sorted x, which holds no NaN, and the index after the last value that
// equals it. It finds the value's bits 11 at a time, by histograms on all cores, and copies nothing.
func Select(x []float64, k int) (value float64, endOfTies int) {
	const digitBits = 11
	type bin struct {
		count   int
		or, nor uint64 // of the keys; they share no bit if the keys are equal
	}
	histograms := make([][1 << digitBits]bin, parallel.CountWorkers(parallel.CountRanges(len(x))))
	var prefix, prefixMask uint64
	for countBelow, knownBits := 0, 0; ; knownBits += digitBits {
		shift := max(64-knownBits-digitBits, 0) & 63
		clear(histograms)
		parallel.For(parallel.CountRanges(len(x)), func(worker, task int) {
			histogram, prefix, prefixMask := &histograms[worker], prefix, prefixMask
			for _, v := range x[task*parallel.RangeSize : min((task+1)*parallel.RangeSize, len(x))] {
				if key := computeSortKey(v); key&prefixMask == prefix {
					b := &histogram[key>>shift%(1<<digitBits)]
					b.count, b.or, b.nor = b.count+1, b.or|key, b.nor|^key
				}
			}
		})
		var total bin
		for digit := 0; countBelow+total.count <= k; digit++ {
			countBelow, total = countBelow+total.count, bin{}
			for worker := range histograms {
				b := &histograms[worker][digit]
				total = bin{total.count + b.count, total.or | b.or, total.nor | b.nor}
			}
		}
		if total.or&total.nor == 0 {
			return math.Float64frombits(total.or ^ (uint64(int64(total.nor)>>63) | 1<<63)), countBelow + total.count
		}
		prefixMask = math.MaxUint64 << shift
		prefix = total.or & prefixMask
	}
}

// computeSortKey maps floats to unsigned integers of the same order.
func computeSortKey(v float64) uint64 {
	bits := math.Float64bits(v)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}
