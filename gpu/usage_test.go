package gpu

import (
	"testing"
	"time"

	"gpusample/internal/backendtest"
	"gpusample/internal/opencl"
)

func TestUsage(t *testing.T) {
	inBothShapes(t, func(t *testing.T, d Device, o Options) {
		f := backendtest.New(t, opener(d, o), "poisson", 20_000, backendtest.Everything, 9)
		b := f.Backend.(*Backend)
		before, start := b.ReadUsage(), time.Now()
		f.Check() // two gradients per chain
		elapsed, after := time.Since(start).Seconds(), b.ReadUsage()
		if busy := after.BusySeconds - before.BusySeconds; before.Gradients != 0 || after.Gradients != 18 || !(0 < busy && busy <= elapsed) {
			t.Errorf("the usage went from %+v to %+v in %v s", before, after, elapsed)
		}
	})
}

func TestOverlappingLaunchesCountOnce(t *testing.T) {
	var u usageCounter
	for _, launch := range []opencl.Interval{{Start: 10, End: 20}, {Start: 15, End: 30}, {Start: 16, End: 25}, {Start: 40, End: 41}} {
		u.addInterval(launch)
	}
	if u.busy != 21 {
		t.Errorf("got %v, expected 21ns", u.busy)
	}
}
