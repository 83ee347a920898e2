package gpu

import (
	"cmp"
	"math"
	"math/bits"
	"time"

	"gpusample/internal/opencl"
	"gpusample/kernels"
)

// Limits measures how fast the device reads its memory, and how fast it takes exp as the kernels do,
// in fp64 if it has that.
func (d Device) Limits() (bytesPerSecond, expsPerSecond float64, err error) {
	if err := d.check(); err != nil {
		return 0, 0, err
	}
	if bytesPerSecond, expsPerSecond, err = d.measure(); err != nil {
		return 0, 0, d.failed("being measured", err)
	}
	return bytesPerSecond, expsPerSecond, nil
}

func (d Device) measure() (bytesPerSecond, expsPerSecond float64, err error) {
	defer opencl.KeepSignals()()
	source, err := kernels.Limits(d.Lanes, !d.HasDouble)
	if err != nil {
		return 0, 0, err
	}
	c, err := d.cl.Open()
	if err != nil {
		return 0, 0, err
	}
	defer c.Close()
	queue, queueErr := c.Queue()
	program, err := c.Build(source)
	if err = cmp.Or(queueErr, err); err != nil {
		return 0, 0, err
	}

	// The data must be far larger than any cache. A CPU reads it in stretches, a GPU interleaved.
	items, group, size, exps := 1024, 1, 256<<20, 4096
	if d.GPU {
		items, group, size = 1<<20, 128, 1<<30
	}
	itemSize := d.Lanes * doubleSize
	if !d.HasDouble {
		itemSize = d.Lanes * floatSize
	}
	const unrolled = 4
	reads := max(min(size, int(d.cl.MaxBuffer))/(items*itemSize*unrolled), 1) * unrolled
	start, step := reads, 1
	if d.GPU {
		start, step = 1, items
	}
	data, dataErr := c.Fill(queue, items*reads*itemSize, func(memory []byte) { clear(memory) })
	out, err := c.Scratch(items * itemSize)
	if err = cmp.Or(dataErr, err); err != nil {
		return 0, 0, err
	}
	seconds := func(name string, args ...any) (float64, error) {
		kernel, err := program.Kernel(name, args...)
		if err != nil {
			return 0, err
		}
		group, err := kernel.GroupSize(group)
		const tries = 6
		best := math.Inf(1)
		for try := 0; try < tries && err == nil; try++ {
			began := time.Now()
			// A power of 2 divides the items, so that no work-item reads past the data.
			err = cmp.Or(queue.Launch(kernel, items, 1<<(bits.Len(uint(group))-1)).Do(), queue.Finish().Do())
			best = min(best, time.Since(began).Seconds())
		}
		return best, err
	}
	reading, readErr := seconds("stream", data, reads, start, step, out)
	computing, err := seconds("exps", data, exps, out)
	return float64(items*reads*itemSize) / reading, float64(items*exps*d.Lanes) / computing, cmp.Or(readErr, err)
}
