package multidevice

import (
	"cmp"
	"sync"

	"gpusample/gpu"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// partitionCells gives each device a shard: a range of the cells in proportion to the device's memory.
func partitionCells(devices []gpu.Device, cells *likelihood.Cells, chains int, open Open) (*multiBackend, error) {
	cumulativeMemory := make([]float64, len(devices)+1)
	for index, device := range devices {
		cumulativeMemory[index+1] = cumulativeMemory[index] + float64(max(device.Memory, 1))
	}
	findBoundary := func(index int) int {
		return int(float64(cells.Count) * (cumulativeMemory[index] / cumulativeMemory[len(devices)]))
	}
	b, err := openAll(len(devices), func(index int) (likelihood.Backend, error) {
		return open(devices[index], cells.Slice(findBoundary(index), findBoundary(index+1)), chains)
	})
	if err != nil {
		return nil, err
	}
	b.isSharded = true
	shared := &barrier{waiting: make([]*shardedChain, 0, chains)}
	for chain := range chains {
		b.chains = append(b.chains, newShardedChain(shared, b.backends, chain, cells.Coefficients()))
	}
	return b, nil
}

// A barrier starts the same set of chains on every shard. If each device formed its own batches, a chain could fall one
// launch behind on one of them, and from then on the devices would run alternately.
type barrier struct {
	mutex        sync.Mutex
	runningCount int // of the chains between Begin and End that are not waiting
	waiting      []*shardedChain
}

// arrive stops a chain from running, to wait or, if waiter is nil, until its next Begin. The last to arrive releases all.
func (b *barrier) arrive(waiter *shardedChain) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if waiter != nil {
		b.waiting = append(b.waiting, waiter)
	}
	if b.runningCount--; b.runningCount > 0 {
		return
	}
	for _, c := range b.waiting {
		for _, s := range c.shards {
			s.Begin()
		}
	}
	for _, c := range b.waiting {
		for _, s := range c.shards {
			go s.evaluate()
		}
	}
	b.runningCount, b.waiting = len(b.waiting), b.waiting[:0]
}

// A shardedChain is a likelihood.Evaluator that adds up the shards, in the order of the devices.
type shardedChain struct {
	barrier  *barrier
	shards   []*shard
	coef     []float64
	pending  sync.WaitGroup
	hasBegun bool
}

// A shard is one chain's evaluator on one device, with its latest result.
type shard struct {
	likelihood.Evaluator
	evaluate func() // bound once, so that starting it allocates nothing
	value    float64
	grad     []float64
	err      error
}

func newShardedChain(shared *barrier, backends []likelihood.Backend, chain, coefficientCount int) *shardedChain {
	c := &shardedChain{barrier: shared}
	for _, backend := range backends {
		s := &shard{Evaluator: backend.Chain(chain), grad: make([]float64, coefficientCount)}
		s.evaluate = func() {
			s.value, s.err = s.Eval(c.coef, s.grad)
			s.End()
			c.pending.Done()
		}
		c.shards = append(c.shards, s)
	}
	return c
}

func (c *shardedChain) Begin() {
	if !c.hasBegun {
		c.hasBegun = true
		c.barrier.mutex.Lock()
		c.barrier.runningCount++
		c.barrier.mutex.Unlock()
	}
}

func (c *shardedChain) End() {
	if c.hasBegun {
		c.hasBegun = false
		c.barrier.arrive(nil)
	}
}

// Eval outside Begin and End joins the barrier for this one call.
func (c *shardedChain) Eval(coef, grad []float64) (value float64, err error) {
	if !c.hasBegun {
		c.Begin()
		defer c.End()
	}
	c.coef = coef
	c.pending.Add(len(c.shards))
	c.barrier.arrive(c)
	c.pending.Wait()
	c.coef = nil
	clear(grad)
	for _, s := range c.shards {
		value, err = value+s.value, cmp.Or(err, s.err)
		vec.Add(grad[:len(s.grad)], grad, s.grad)
	}
	return value, err
}
