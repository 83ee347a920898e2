package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// spinTimeout is how long a goroutine polls before it gives up its core. It is about the cost of waking one,
// and spans the host's work between two gradients of a small model.
const spinTimeout = 50 * time.Microsecond

// A job is the tasks that a chain offers to the workers. A goroutine reads its other fields only after it has
// claimed a task, and the chain changes them only when all tasks are complete.
type job struct {
	runTask   func(c *chain, w *workspace, task int)
	taskCount int

	unclaimed, incomplete atomic.Int64
	completion            sync.WaitGroup
}

// A workerPool runs up to one goroutine for each spare core. They start on demand and end when idle.
type workerPool struct {
	workers      []worker
	runningCount atomic.Int64
	openJobs     atomic.Int64 // with unclaimed tasks
}

type worker struct {
	workspace
	isRunning atomic.Bool
	run       func() // is kept so that starting the goroutine allocates nothing
}

func (b *Backend) createWorkers() {
	b.pool.workers = make([]worker, b.cores-1)
	for i := range b.pool.workers {
		w := &b.pool.workers[i]
		w.run = func() {
			w.allocate(b.plan)
			b.serveJobs(&w.workspace, i)
			w.isRunning.Store(false)
		}
	}
}

// runJob shares tasks with the workers, and returns when all are complete.
func (c *chain) runJob(runTask func(*chain, *workspace, int), taskCount int) {
	if taskCount == 1 {
		runTask(c, &c.workspace, 0)
		return
	}
	c.runTask, c.taskCount = runTask, taskCount
	c.completion.Add(1)
	c.incomplete.Store(int64(taskCount))
	c.backend.pool.openJobs.Add(1)
	c.unclaimed.Store(int64(taskCount))
	c.backend.startWorkers(taskCount - 1)
	for c.runNextTask(&c.workspace) {
	}
	spinUntil(func() bool { return c.incomplete.Load() == 0 })
	c.completion.Wait()
}

// runNextTask reports whether there was a task to claim.
func (c *chain) runNextTask(w *workspace) bool {
	unclaimed := c.unclaimed.Load()
	for unclaimed > 0 && !c.unclaimed.CompareAndSwap(unclaimed, unclaimed-1) {
		unclaimed = c.unclaimed.Load()
	}
	switch unclaimed {
	case 0:
		return false
	case 1:
		c.backend.pool.openJobs.Add(-1)
	}
	c.runTask(c, w, c.taskCount-int(unclaimed))
	if c.incomplete.Add(-1) == 0 {
		c.completion.Done()
	}
	return true
}

// startWorkers starts workers on spare cores, until there are enough for each active chain to offer taskCount tasks.
func (b *Backend) startWorkers(taskCount int) {
	pool, limit := &b.pool, int64(min(b.countSpareCores(), taskCount*max(int(b.active.Load()), 1)))
	for i := 0; i < len(pool.workers) && pool.runningCount.Load() < limit; i++ {
		if w := &pool.workers[i]; w.isRunning.CompareAndSwap(false, true) {
			pool.runningCount.Add(1)
			go w.run()
		}
	}
}

// serveJobs runs tasks until there are none, or until the chains need the core. It stays with one chain
// while that has tasks, since its coefficients are in the cache.
func (b *Backend) serveJobs(w *workspace, chainIndex int) {
	pool := &b.pool
	for {
		running := pool.runningCount.Load()
		switch {
		case running > int64(b.countSpareCores()):
			if pool.runningCount.CompareAndSwap(running, running-1) {
				return
			}
		case b.chains[chainIndex%len(b.chains)].runNextTask(w):
		case spinUntil(func() bool { return pool.openJobs.Load() > 0 }):
			chainIndex++
		default:
			pool.runningCount.Add(-1)
			return
		}
	}
}

// spinUntil reports whether condition became true within spinTimeout. Other goroutines may take the core meanwhile.
func spinUntil(condition func() bool) bool {
	const pollsPerYield = 2000
	if condition() {
		return true
	}
	for start := time.Now(); time.Since(start) < spinTimeout; runtime.Gosched() {
		for range pollsPerYield {
			if condition() {
				return true
			}
		}
	}
	return false
}
