package parallel

import (
	"runtime"
	"slices"
	"testing"
)

func TestForRangesVisitsEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for _, count := range []int{0, 1, RangeSize, 7*RangeSize + 1} {
		visits := make([]int, count)
		ForRanges(count, func(start, end int) {
			for i := start; i < end; i++ {
				visits[i]++
			}
		})
		if index := slices.IndexFunc(visits, func(n int) bool { return n != 1 }); index >= 0 {
			t.Errorf("index %d of %d has %d visits", index, count, visits[index])
		}
	}
}

func TestFindFirstReturnsTheLowestIndex(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	flags := make([]bool, 9*RangeSize+3)
	for _, expected := range []int{-1, len(flags) - 1, 3 * RangeSize, 3*RangeSize - 1, 0} {
		if expected >= 0 {
			flags[expected] = true
		}
		if got := FindFirst(len(flags), func(start, end int) int { return slices.Index(flags[start:end], true) }); got != expected {
			t.Errorf("got %d, expected %d", got, expected)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	defer func() {
		if cause := recover(); cause != "task failed" {
			t.Errorf("recovered %v", cause)
		}
	}()
	For(9, func(_, _ int) { panic("task failed") })
}
