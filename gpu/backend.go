package gpu

import (
	"math"
	"sync"
	"sync/atomic"

	"gpusample/cpu"
	"gpusample/internal/inputerr"
	"gpusample/internal/opencl"
	"gpusample/kernels"
	"gpusample/likelihood"
)

// MaxChains is the most chains that a backend serves.
const MaxChains = 1024

// A Backend is a likelihood.Backend on a device, and a likelihood.PrecisionSwitcher and UsageReporter.
type Backend struct {
	device      Device
	cells       *likelihood.Cells
	sources     []int // see likelihood.Cells.SeparateAliases; nil without aliases
	options     Options
	chains      []*chain
	hostBackend func() *cpu.Backend   // for the points that fp32 cannot represent
	failure     atomic.Pointer[error] // the first, of any batch
	usage       usageCounter

	// These belong to the current precision.
	context *opencl.Context
	batches []*batch
	isMixed bool
	// logLikelihoodShift makes mixed precision exact at its reference. It is NaN if that is out of fp32's range.
	logLikelihoodShift float64
}

// New builds the kernel, uploads the cells and launches once, so that no cost is left to the first Eval.
func New(d Device, cells *likelihood.Cells, chains int, o Options) (*Backend, error) {
	if chains < 1 || chains > MaxChains {
		return nil, inputerr.Errorf("a device runs 1 to %d chains, not %d", MaxChains, chains)
	}
	if cells.Serial != nil {
		return nil, inputerr.Errorf("a device cannot evaluate correlated residuals; use the CPU")
	}
	if err := d.check(); err != nil {
		return nil, err
	}
	cells, sources := cells.SeparateAliases()
	b := &Backend{device: d, cells: cells, sources: sources, options: o, hostBackend: sync.OnceValue(func() *cpu.Backend { return cpu.New(cells, chains) })}
	for i := range chains {
		b.chains = append(b.chains, &chain{index: i, done: make(chan error, 1)})
	}
	var reference []float64
	if !d.HasDouble {
		reference = make([]float64, cells.Coefficients())
	}
	if err := b.open(reference); err != nil {
		_ = b.Close() // err is the cause
		return nil, err
	}
	return b, nil
}

// SupportsDouble implements likelihood.PrecisionSwitcher.
func (b *Backend) SupportsDouble() bool { return b.device.HasDouble }

// SetReference implements likelihood.PrecisionSwitcher. The device holds the cells in one precision at a time, so
// a failure ends the backend. If the log-likelihood at reference is not finite in fp32, Eval returns NaN everywhere.
func (b *Backend) SetReference(reference []float64) error {
	if err := b.err(); err != nil || reference == nil && !b.isMixed {
		return err
	}
	if reference == nil && !b.SupportsDouble() {
		return b.device.failed("changing its precision", ErrNoDoubles)
	}
	if reference != nil && b.sources != nil {
		reference = gatherCoefficients(make([]float64, len(b.sources)), reference, b.sources)
	}
	err := b.closeContext()
	if err == nil {
		err = b.open(reference)
	}
	if err != nil {
		b.fail(err)
	}
	return err
}

// open prepares the device for mixed precision about reference, or for double precision if that is nil.
func (b *Backend) open(reference []float64) error {
	var e *expansion
	if b.isMixed = reference != nil; b.isMixed {
		e = newExpansion(b.cells, reference)
	}
	d := b.device
	s, err := newShape(d, newLayout(b.cells, e, d.GPU || b.options.GPUShape), len(b.chains), b.options)
	if err != nil {
		return d.failed("laying out the model", err)
	}
	if b.context, err = d.cl.Open(); err != nil {
		return d.failed("starting", err)
	}
	defer opencl.KeepSignals()()
	program, err := b.buildProgram(s)
	if err != nil {
		return d.failed("building the kernel", err)
	}
	tiles, err := upload(b.context, s)
	if err != nil {
		return d.failed("uploading the data", err)
	}
	s.columns = nil // some are copies as long as the cells
	b.batches = nil
	remaining := b.chains
	for _, size := range s.batchSizes {
		l, err := newLauncher(b.context, program, s, tiles, size, d.cl.SharesMemory && !s.gpu)
		if err != nil {
			return d.failed("preparing the chains", err)
		}
		batch := &batch{backend: b, launcher: l, slots: newSlots(l, e), chains: remaining[:size], waiting: make([]*chain, 0, size)}
		b.batches, remaining = append(b.batches, batch), remaining[size:]
		for _, c := range batch.chains {
			c.batch = batch
		}
	}
	return b.launchFirst(e)
}

func (b *Backend) buildProgram(s *shape) (opencl.Program, error) {
	source, err := kernels.Evaluate(kernels.Spec{
		Family: b.cells.Family, Stats: len(b.cells.Stats), Constant: s.constant, Pooled: s.pooled,
		GPU: s.gpu, Mixed: s.mixed, Lanes: s.width, Block: s.block, WideLevels: s.wideLevels,
	})
	if err != nil {
		return opencl.Program{}, err
	}
	return b.context.Build(source)
}

// launchFirst launches each batch, since drivers allocate buffers and finish compiling only then, and sets logLikelihoodShift.
func (b *Backend) launchFirst(e *expansion) error {
	coef, grad := make([]float64, b.cells.Coefficients()), make([]float64, b.cells.Coefficients())
	if e != nil {
		coef = e.reference
	}
	b.logLikelihoodShift = 0
	for _, batch := range b.batches {
		logp, isFinite, err := batch.chains[0].evaluateOnDevice(coef, grad)
		switch {
		case err != nil:
			return err
		case e == nil:
		case isFinite && !math.IsInf(e.logLikelihood, 0):
			b.logLikelihoodShift = e.logLikelihood - logp
		default:
			b.logLikelihoodShift = math.NaN()
		}
	}
	return nil
}

// Chain returns the evaluator of a chain.
func (b *Backend) Chain(index int) likelihood.Evaluator {
	if b.sources != nil {
		return newAliasedChain(b.chains[index], b.sources)
	}
	return b.chains[index]
}

// Close waits for launches in flight and frees the device. Waiting and later calls of Eval fail.
func (b *Backend) Close() error {
	b.fail(errClosed)
	b.abandon()
	return b.closeContext()
}

func (b *Backend) closeContext() error {
	if b.context == nil {
		return nil
	}
	if err := b.context.Close(); err != nil {
		return b.device.failed("closing", err)
	}
	return nil
}

func (b *Backend) abandon() {
	for _, batch := range b.batches {
		batch.abandon()
	}
}

func (b *Backend) fail(err error) { b.failure.CompareAndSwap(nil, &err) }

func (b *Backend) err() error {
	if err := b.failure.Load(); err != nil {
		return *err
	}
	return nil
}
