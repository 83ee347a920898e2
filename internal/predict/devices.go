package predict

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"gpusample/gpu"
)

// A DeviceSelector applies the user's device choice. backend.Selector is one.
type DeviceSelector interface {
	// ChoosePointwiseDevices returns the devices for valueCount values that take hostNanoseconds each, or none for pure Go.
	ChoosePointwiseDevices(valueCount, hostNanoseconds float64) ([]gpu.Device, error)
	// PermitsFallback reports whether pure Go may replace a device that fails.
	PermitsFallback() bool
}

// A Placement says where rows are evaluated. The zero value is pure Go.
type Placement struct {
	Selector DeviceSelector
	Note     func(string) // if set, told when the CPU replaces a device
}

func (p Placement) noteFallback(cause error) {
	if p.Note != nil {
		p.Note(fmt.Sprintf("Using the CPU: %v", cause))
	}
}

// A deviceSession holds a job's draws on its devices. A nil session leaves every batch to the host.
type deviceSession struct {
	placement   Placement
	names       []string
	kernels     []*gpu.Pointwise
	workerCount atomic.Int64
	hasFailed   atomic.Bool
}

// estimateHostNanoseconds returns the time of one row in one draw in pure Go.
func (j *seriesJob) estimateHostNanoseconds() float64 {
	const entryNanoseconds = 0.2
	cost := entryNanoseconds * float64(j.newSparseRows().Width())
	if j.statCount > 0 {
		cost += j.Family.Traits().Cost
	}
	return cost
}

// openDevices returns nil if the job runs in pure Go. Since that gives the same results, it also replaces a device
// that the user named but that lacks fp64 or the memory for the draws.
func openDevices(job *seriesJob, rowCount int) (*deviceSession, error) {
	placement := job.placement
	if placement.Selector == nil || rowCount == 0 {
		return nil, nil
	}
	valueCount := float64(rowCount) * float64(job.draws.count*job.countOutputs())
	devices, err := placement.Selector.ChoosePointwiseDevices(valueCount, job.estimateHostNanoseconds()/float64(job.countOutputs()))
	if len(devices) == 0 {
		return nil, err
	}
	spec := job.buildPointwiseSpec()
	if err := job.draws.failure(); err != nil {
		return nil, err
	}
	s := &deviceSession{placement: placement}
	for _, device := range devices {
		kernel, err := gpu.NewPointwise(device, spec, runtime.GOMAXPROCS(0))
		if err != nil {
			s.close()
			if !placement.Selector.PermitsFallback() && !errors.Is(err, gpu.ErrNoDoubles) && !gpu.IsOutOfMemory(err) {
				return nil, err
			}
			placement.noteFallback(err)
			return nil, nil
		}
		s.names, s.kernels = append(s.names, device.Name), append(s.kernels, kernel)
	}
	return s, nil
}

// buildPointwiseSpec lists the series of the coefficients that the frame's rows use and the fit has.
func (j *seriesJob) buildPointwiseSpec() gpu.PointwiseSpec {
	spec := gpu.PointwiseSpec{
		Family: j.Family, Ends: j.newSparseRows().Ends, StatCount: j.statCount, MaxRows: j.batchRows, Stride: j.draws.stride,
		Slots: make([]int32, j.layout.Size+1), Series: [][]float64{j.sources.findSeries(j.layout.Size)}, // slot 0 is that of the offsets
	}
	visitUsedCoefficients(j.predictors, func(index int) {
		if spec.Slots[index] != 0 {
			return
		}
		if series := j.sources.findSeries(index); series != nil {
			spec.Slots[index], spec.Series = int32(len(spec.Series)), append(spec.Series, series)
		}
	})
	return spec
}

func (s *deviceSession) takeQueueIndex() int {
	if s == nil {
		return 0
	}
	return int(s.workerCount.Add(1)) - 1
}

// evaluate sets w.batchResults, unless the batch is left to the host.
func (s *deviceSession) evaluate(w *seriesWorker, batchIndex int) (err error) {
	if s == nil || s.hasFailed.Load() || w.queueIndex >= len(s.kernels[0].Queues) { // GOMAXPROCS can grow
		return nil
	}
	device := batchIndex % len(s.kernels)
	if w.batchResults, err = s.kernels[device].Queues[w.queueIndex].Evaluate(w.rows); err == nil {
		err = verifyLastRow(w, s.names[device])
	}
	if err == nil || !s.placement.Selector.PermitsFallback() {
		return err
	}
	if w.batchResults = nil; !s.hasFailed.Swap(true) {
		s.placement.noteFallback(err)
	}
	return nil
}

// verifyLastRow compares one row of a launch with the host, which exposes a wrong kernel and stale results. The tolerance
// leaves room for a residual that is the difference of two large numbers.
func verifyLastRow(w *seriesWorker, deviceName string) error {
	const tolerance = 1e-3
	row, draws := w.rows.Count-1, w.job.draws
	for output, expected := range w.computeOutputs(row) {
		got := w.batchResults[(row*len(w.outputs)+output)*draws.stride:]
		for draw, x := range expected {
			if isFinite := math.Abs(x) <= math.MaxFloat64; isFinite && !(math.Abs(got[draw]-x) <= tolerance*(1+math.Abs(x))) {
				return fmt.Errorf("%w: %s returned %v for a value that is %v on the CPU; update its driver, or use --device cpu", gpu.ErrDevice, deviceName, got[draw], x)
			}
		}
	}
	return nil
}

// close ignores errors, since the results no longer depend on the devices.
func (s *deviceSession) close() {
	if s != nil {
		for _, kernel := range s.kernels {
			_ = kernel.Close()
		}
	}
}
