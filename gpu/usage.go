package gpu

import (
	"sync"
	"sync/atomic"
	"time"

	"gpusample/internal/opencl"
	"gpusample/likelihood"
)

// A usageCounter adds up the work of all batches.
type usageCounter struct {
	gradients atomic.Int64

	mutex   sync.Mutex
	busy    time.Duration
	lastEnd time.Duration // on the device's clock
}

// addInterval counts the part of a launch that follows the launches counted so far.
func (u *usageCounter) addInterval(launch opencl.Interval) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if launch.End > u.lastEnd {
		u.busy, u.lastEnd = u.busy+launch.End-max(launch.Start, u.lastEnd), launch.End
	}
}

// ReadUsage implements likelihood.UsageReporter.
func (b *Backend) ReadUsage() likelihood.Usage {
	b.usage.mutex.Lock()
	defer b.usage.mutex.Unlock()
	return likelihood.Usage{Gradients: int(b.usage.gradients.Load()), BusySeconds: b.usage.busy.Seconds()}
}
