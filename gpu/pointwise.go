package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"gpusample/family"
	"gpusample/internal/opencl"
	"gpusample/kernels"
	"gpusample/likelihood"
)

// ErrNoDoubles matches the errors of NewPointwise, and of a request for double precision, on a device without fp64.
var ErrNoDoubles = errors.New("it has no double precision (fp64)")

// A PointwiseSpec describes batches of likelihood.SparseRows, and the draws in which to evaluate them.
type PointwiseSpec struct {
	Family family.Family
	Ends   []int32 // as in the rows
	// StatCount above 0 asks for each row's log density, and 0 for its linear predictors.
	StatCount int
	MaxRows   int // in a batch
	// Slots maps the index of each coefficient that the rows use to its element of Series.
	Slots  []int32
	Series [][]float64 // [slot][draw]
	Stride int         // between the series of the results: a multiple of 8, and at least the number of draws
}

func (s *PointwiseSpec) getWidth() int { return int(s.Ends[len(s.Ends)-1]) }

func (s *PointwiseSpec) countOutputs() int {
	if s.StatCount > 0 {
		return 1
	}
	return len(s.Ends)
}

// A Pointwise evaluates rows in every draw on a device, in double precision.
type Pointwise struct {
	// Queues may be used concurrently, each by one goroutine at a time.
	Queues []*PointwiseQueue

	device  Device
	context *opencl.Context
	spec    PointwiseSpec
}

// A PointwiseQueue holds the memory and the commands for one batch at a time.
type PointwiseQueue struct {
	owner                  *Pointwise
	queue                  opencl.Queue
	kernel                 opencl.Kernel
	groupSize, itemsPerRow int
	slots, numbers, out    stagedBuffer
}

// A stagedBuffer is device memory with pinned host memory of the same size.
type stagedBuffer struct {
	device opencl.Buffer
	host   []byte
}

// NewPointwise builds the kernel, uploads the draws and launches once.
func NewPointwise(d Device, spec PointwiseSpec, queueCount int) (*Pointwise, error) {
	if !d.HasDouble {
		return nil, deviceError{error: fmt.Errorf("device %d (%s) cannot evaluate rows in every draw: %w", d.Index, d.Name, ErrNoDoubles)}
	}
	if err := d.check(); err != nil {
		return nil, err
	}
	if size := int64(len(spec.Series)) * int64(spec.Stride) * doubleSize; size > d.cl.MaxBuffer {
		return nil, deviceError{error: fmt.Errorf("device %d (%s) has %w: the draws need %d MB, and its largest buffer has %d MB",
			d.Index, d.Name, errMemory, size>>20, d.cl.MaxBuffer>>20)}
	}
	context, err := d.cl.Open()
	if err != nil {
		return nil, d.failed("starting", err)
	}
	p := &Pointwise{device: d, context: context, spec: spec}
	if err := p.prepare(queueCount); err != nil {
		context.Close()
		return nil, d.failed("preparing the pointwise kernel", err)
	}
	return p, nil
}

func (p *Pointwise) prepare(queueCount int) error {
	defer opencl.KeepSignals()()
	spec := &p.spec
	source, err := kernels.Pointwise(spec.Family, len(spec.Ends), spec.StatCount, p.device.Lanes)
	if err != nil {
		return err
	}
	program, buildErr := p.context.Build(source)
	queue, queueErr := p.context.Queue()
	ends, endsErr := p.context.Upload(opencl.Bytes(spec.Ends))
	if err := cmp.Or(buildErr, queueErr, endsErr); err != nil {
		return err
	}
	draws, err := p.context.Fill(queue, len(spec.Series)*spec.Stride*doubleSize, func(memory []byte) {
		for slot, series := range spec.Series {
			padded := opencl.View[float64](memory)[slot*spec.Stride:][:spec.Stride]
			clear(padded[copy(padded, series):])
		}
	})
	if err != nil {
		return err
	}
	for range queueCount {
		q, err := p.newQueue(program, draws, ends)
		if err != nil {
			return err
		}
		p.Queues = append(p.Queues, q)
	}
	return p.Queues[0].launch(1) // drivers allocate buffers, and finish compiling, at the first launch
}

func (p *Pointwise) newQueue(program opencl.Program, draws, ends opencl.Buffer) (*PointwiseQueue, error) {
	queue, err := p.context.Queue()
	if err != nil {
		return nil, err
	}
	stage := func(bytesPerRow int) stagedBuffer {
		size := max(p.spec.MaxRows*bytesPerRow, doubleSize)
		device, deviceErr := p.context.Scratch(size)
		host, hostErr := p.context.Pinned(queue, size)
		err = cmp.Or(err, deviceErr, hostErr)
		return stagedBuffer{device, host}
	}
	const indexSize = 4
	spec := &p.spec
	q := &PointwiseQueue{
		owner: p, queue: queue, slots: stage(spec.getWidth() * indexSize),
		numbers: stage((spec.getWidth() + spec.StatCount) * doubleSize), out: stage(spec.countOutputs() * spec.Stride * doubleSize),
	}
	if err != nil {
		return nil, err
	}
	vectors := spec.Stride / p.device.Lanes
	span, groupSize := vectors, 1
	if p.device.Lanes == 1 {
		span, groupSize = 1, 128
	}
	q.itemsPerRow = vectors / span
	if q.kernel, err = program.Kernel("pointwise", spec.MaxRows, vectors, span, draws, ends, q.slots.device, q.numbers.device, q.out.device); err != nil {
		return nil, err
	}
	q.groupSize, err = q.kernel.GroupSize(groupSize)
	return q, err
}

// Evaluate returns the result of a row's output in a draw at [(row*outputs+output)*Stride+draw], where the outputs are
// the log density or the linear predictors. The results are valid until the next call, or Close.
func (q *PointwiseQueue) Evaluate(rows *likelihood.SparseRows) ([]float64, error) {
	spec := &q.owner.spec
	slots, numbers, width := opencl.View[int32](q.slots.host), opencl.View[float64](q.numbers.host), spec.getWidth()
	for i, index := range rows.Indices {
		slots[i] = spec.Slots[index]
	}
	for row := range rows.Count {
		rowNumbers := numbers[row*(width+spec.StatCount):]
		copy(rowNumbers, rows.Values[row*width:][:width])
		for k, stat := range rows.Stats {
			rowNumbers[width+k] = stat[row]
		}
	}
	if err := q.launch(rows.Count); err != nil {
		return nil, q.owner.device.failed("running", err)
	}
	return opencl.View[float64](q.out.host), nil
}

func (q *PointwiseQueue) launch(rowCount int) error {
	for _, command := range []*opencl.Command{
		q.queue.Write(q.slots.device, q.slots.host),
		q.queue.Write(q.numbers.device, q.numbers.host),
		q.queue.Launch(q.kernel, rowCount*q.itemsPerRow, q.groupSize),
		q.queue.Read(q.out.device, q.out.host[:len(q.out.host)/q.owner.spec.MaxRows*rowCount]),
		q.queue.Finish(),
	} {
		if err := command.Do(); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the device.
func (p *Pointwise) Close() error {
	if err := p.context.Close(); err != nil {
		return p.device.failed("closing", err)
	}
	return nil
}
