package backend

import (
	"cmp"
	"runtime"

	"gpusample/gpu"
	"gpusample/internal/model"
)

// ShouldUseDevice reports whether a gradient in pure Go is slow enough for a device to amortise its start-up, its
// launches, and the host's work for the further gradients that its larger number of chains takes.
func (s Selector) ShouldUseDevice(m *model.Model) bool {
	const nanosecondsPerCore, nanosecondsPerParameter = 15_000, 12
	return m.GradientCost() >= float64(nanosecondsPerCore*s.countUsableCores()+nanosecondsPerParameter*m.Parameters())
}

// prefersMixed reports whether a device should run a model in mixed precision, provided that is accurate. Under Auto,
// the kernel must take long enough beside its launch to repay a second build and upload.
func prefersMixed(m *model.Model, requested string, hasDouble bool) bool {
	const breakEvenNanoseconds = 3e4
	return requested == Mixed || requested != Double && (!hasDouble || m.GradientCost() >= breakEvenNanoseconds)
}

// countUsableCores returns the number of cores that a small model keeps busy in pure Go, with a chain on each.
func (s Selector) countUsableCores() int {
	return min(cmp.Or(s.AssumedCores, runtime.GOMAXPROCS(0)), 8)
}

// chooseDeviceChains fills a CPU's vectors. A GPU serves many chains for the price of a few, until the host's
// work per parameter or the device's memory traffic dominates.
func chooseDeviceChains(d *gpu.Device, m *model.Model, precision string) int {
	switch {
	case !d.GPU && prefersMixed(m, precision, d.HasDouble):
		return 2 * d.Lanes
	case !d.GPU:
		return max(4, d.Lanes)
	case m.Parameters() > 2000 || m.Cells.Count > 2e6:
		return 16
	}
	return 32
}
