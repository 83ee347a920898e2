package initialize

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"gpusample/cpu"
	"gpusample/likelihood"
)

const (
	maxWorkers = 16 // few steps have more independent evaluations
	// minParallelCost is the time of a gradient, in nanoseconds, from which it repays waking another core.
	minParallelCost = 40_000
)

// A workerPool evaluates the likelihood on several chains of a backend at once. No result depends on their number.
// Its evaluators never fail: once the context has ended they return NaN, so callers ignore a density's error and
// check the context. A failure of the backend ends the context, as its cause.
type workerPool struct {
	ctx       context.Context
	fail      context.CancelCauseFunc
	workers   []*worker
	gradients atomic.Int64
}

func newWorkerPool(ctx context.Context, backend likelihood.Backend, chains int, gradientCost float64) *workerPool {
	count := min(maxWorkers, chains)
	if _, isHost := backend.(*cpu.Backend); isHost {
		if count = min(count, runtime.GOMAXPROCS(0)); gradientCost < minParallelCost {
			count = 1
		}
	}
	p := &workerPool{}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	for chain := range count {
		p.workers = append(p.workers, &worker{Evaluator: backend.Chain(chain), pool: p})
	}
	return p
}

// runTasks calls run for each task from 0 to count-1, in any order, and waits for them.
func (p *workerPool) runTasks(count int, run func(worker, task int)) {
	workers := p.workers[:min(count, len(p.workers))]
	for _, w := range workers { // all before any runs, so that a device serves them in one launch
		w.Begin()
		w.isRunningTasks = true
	}
	var next atomic.Int64
	var running sync.WaitGroup
	for index, w := range workers {
		work := func() {
			for task := int(next.Add(1)) - 1; task < count; task = int(next.Add(1)) - 1 {
				run(index, task)
			}
			w.isRunningTasks = false
			w.End()
		}
		if index < len(workers)-1 {
			running.Go(work)
		} else {
			work()
		}
	}
	running.Wait()
}

// A worker is an evaluator that counts its gradients.
type worker struct {
	likelihood.Evaluator
	pool           *workerPool
	isRunningTasks bool
}

func (w *worker) Eval(coef, grad []float64) (float64, error) {
	if w.pool.ctx.Err() != nil {
		return math.NaN(), nil
	}
	w.pool.gradients.Add(1)
	if !w.isRunningTasks {
		w.Begin()
		defer w.End()
	}
	logLikelihood, err := w.Evaluator.Eval(coef, grad)
	if err != nil {
		w.pool.fail(err)
		return math.NaN(), nil
	}
	return logLikelihood, nil
}
