package gpu

import (
	"math"
	"sync"
	"sync/atomic"
)

// A batch is the chains that share launches. The chain that completes it launches, holding the lock.
type batch struct {
	backend  *Backend
	launcher *launcher
	slots    slots
	chains   []*chain

	mutex     sync.Mutex
	running   int          // chains between Begin and End that are not waiting
	waiting   []*chain     // in Eval, with their coefficients in a slot
	slotCount atomic.Int64 // slots taken for the next launch

	// memory is held for reading while a chain uses its slot in the driver's memory.
	memory sync.RWMutex
}

// A chain is a likelihood.Evaluator. For each launch it takes the next free slot of its batch.
type chain struct {
	batch *batch
	index int
	begun bool
	done  chan error
}

func (c *chain) Begin() {
	if c.begun {
		return
	}
	c.begun = true
	c.batch.mutex.Lock() // and so no launch is reading a slot when Eval writes it
	c.batch.running++
	c.batch.mutex.Unlock()
}

func (c *chain) End() {
	if c.begun {
		c.begun = false
		c.batch.pause(nil)
	}
}

// Eval outside Begin and End joins the batch for this one call.
func (c *chain) Eval(coef, grad []float64) (float64, error) {
	b := c.batch.backend
	logp, isFinite, err := c.evaluateOnDevice(coef, grad)
	switch {
	case err != nil:
		return math.NaN(), err
	case b.isMixed && !isFinite && !math.IsNaN(b.logLikelihoodShift):
		// The point may only be out of fp32's range, and rejecting it would truncate the posterior.
		return b.hostBackend().Chain(c.index).Eval(coef, grad)
	}
	b.usage.gradients.Add(1)
	return logp + b.logLikelihoodShift, nil
}

func (c *chain) evaluateOnDevice(coef, grad []float64) (logp float64, isFinite bool, err error) {
	if !c.begun {
		c.Begin()
		defer c.End()
	}
	b := c.batch
	slot := int(b.slotCount.Add(1)) - 1
	if err := b.accessMemory(func() { b.slots.writeCoefficients(slot, coef) }); err != nil {
		return 0, false, err
	}
	b.pause(c)
	if err := <-c.done; err != nil {
		return 0, false, err
	}
	err = b.accessMemory(func() { logp, isFinite = b.slots.readResult(slot, grad) })
	return logp, isFinite, err
}

// accessMemory calls access, unless the backend has failed or freed the driver's memory.
func (b *batch) accessMemory(access func()) error {
	b.memory.RLock()
	defer b.memory.RUnlock()
	err := b.backend.err()
	if err == nil {
		access()
	}
	return err
}

// pause stops a chain from running, to wait for a result or, if nil, until its next Begin. The last one launches.
func (b *batch) pause(waiter *chain) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.running--
	if waiter != nil {
		b.waiting = append(b.waiting, waiter)
	}
	if b.backend.err() == nil {
		if b.running > 0 || len(b.waiting) == 0 {
			return
		}
		if err := b.launch(); err != nil {
			b.backend.fail(b.backend.device.failed("running", err))
			go b.backend.abandon() // taking other batches' locks here could deadlock
		}
	}
	b.release()
}

func (b *batch) launch() error {
	count := int(b.slotCount.Swap(0))
	b.slots.beginLaunch(count)
	interval, err := b.launcher.launch(count)
	if err != nil {
		return err
	}
	if !b.slots.hasFreshResults(count) {
		return errStale
	}
	b.backend.usage.addInterval(interval)
	return nil
}

// release wakes the waiting chains.
func (b *batch) release() {
	err := b.backend.err()
	b.running += len(b.waiting)
	for _, c := range b.waiting {
		c.done <- err
	}
	b.waiting = b.waiting[:0]
}

// abandon, after a failure, wakes the waiting chains and returns once none uses the driver's memory.
func (b *batch) abandon() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.memory.Lock()
	defer b.memory.Unlock()
	b.release()
}
