// Package parallel runs loops on all cores. A task's extent never depends on the number of cores,
// so results that are combined in task order do not either.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// RangeSize is the number of indices in a task of ForRanges, enough to amortise its scheduling.
const RangeSize = 1 << 16

// CountWorkers returns the number of goroutines that run taskCount tasks.
func CountWorkers(taskCount int) int { return min(runtime.GOMAXPROCS(0), taskCount) }

// For calls run once for each task in [0, taskCount), starting them in ascending order. Calls with the same
// worker, which is below CountWorkers, never overlap. A panic in run is raised again in the caller.
func For(taskCount int, run func(worker, task int)) {
	workerCount := CountWorkers(taskCount)
	if workerCount <= 1 {
		for task := range taskCount {
			run(0, task)
		}
		return
	}
	var nextTask atomic.Int64
	var firstPanic atomic.Pointer[any]
	var group sync.WaitGroup
	for worker := range workerCount {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					firstPanic.CompareAndSwap(nil, &cause)
				}
			}()
			for task := int(nextTask.Add(1)) - 1; task < taskCount; task = int(nextTask.Add(1)) - 1 {
				run(worker, task)
			}
		})
	}
	group.Wait()
	if cause := firstPanic.Load(); cause != nil {
		panic(*cause)
	}
}

// CountRanges returns the number of tasks of ForRanges.
func CountRanges(count int) int { return (count + RangeSize - 1) / RangeSize }

// ForRanges calls run for the ranges of RangeSize indices that cover [0, count).
func ForRanges(count int, run func(start, end int)) {
	if count > 0 && count <= RangeSize {
		run(0, count)
		return
	}
	For(CountRanges(count), func(_, task int) { run(task*RangeSize, min((task+1)*RangeSize, count)) })
}

// FindFirst returns the lowest index in [0, count) that search finds, or -1. search returns an offset from start, or -1.
func FindFirst(count int, search func(start, end int) int) int {
	var first atomic.Int64
	first.Store(int64(count))
	ForRanges(count, func(start, end int) {
		if int64(start) > first.Load() {
			return
		}
		if offset := search(start, end); offset >= 0 {
			StoreMin(&first, int64(start+offset))
		}
	})
	if index := int(first.Load()); index < count {
		return index
	}
	return -1
}

// StoreMin lowers target to value, unless it is lower already.
func StoreMin(target *atomic.Int64, value int64) {
	for current := target.Load(); value < current && !target.CompareAndSwap(current, value); {
		current = target.Load()
	}
}
