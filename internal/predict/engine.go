// Package predict evaluates a fitted model on rows, draw by draw: for predictions, poststratified means
// and leave-one-out fit. It works on a batch of rows at a time, and never holds all draws of all rows.
//
// Every random number has its own stream, named by the seed, the draw and what it is for. So a result
// depends neither on the batches nor on the cores, and a second pass repeats the first.
package predict

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/linpred"
	"gpusample/internal/model"
	"gpusample/internal/stream"
	"gpusample/likelihood"
)

// An engine computes the linear predictors of a frame's rows.
type engine struct {
	*model.Structure
	frame     *design.Frame
	layout    *model.Layout
	draws     *drawCache
	sources   *sources
	seed      uint64
	placement Placement
}

// maxCoefficients bounds a vector that each core holds.
const maxCoefficients = 1 << 26

func newEngine(s *model.Structure, draws diagnostics.Draws, frame *design.Frame, subset []int, seed uint64, placement Placement) (*engine, error) {
	return newEngineWithCache(s, newDrawCache(draws, subset), frame, seed, placement)
}

func newEngineWithCache(s *model.Structure, draws *drawCache, frame *design.Frame, seed uint64, placement Placement) (*engine, error) {
	e := &engine{Structure: s, frame: frame, layout: s.NewLayout(frame), draws: draws, seed: seed, placement: placement}
	if e.layout.Size > maxCoefficients {
		return nil, inputerr.Errorf("the rows' groups and times make %d effects, and the limit is %d; round the times, or split the rows",
			e.layout.Size, maxCoefficients)
	}
	e.sources = newSources(e)
	return e, e.draws.failure()
}

// A batch is some of the frame's rows, with the plan for the coefficients that they use.
type batch struct {
	rows  []int32
	cells likelihood.Cells
	plan  *coefficientPlan
}

func (e *engine) newBatch(rows []int32) (*batch, error) {
	b := &batch{rows: rows, cells: likelihood.Cells{Family: e.Family, Count: len(rows), Designs: likelihood.PickRows(e.layout.Designs, rows)}}
	b.plan = e.sources.planCoefficients(b.cells.Designs)
	return b, e.draws.failure()
}

// A worker is the workspace of one goroutine.
type worker struct {
	generator *stream.Generator
	coef      []float64
	batch     *batch
	scanner   *linpred.Scanner
}

func (e *engine) newWorker() *worker {
	return &worker{generator: stream.NewGenerator(e.seed), coef: make([]float64, e.layout.Size)}
}

// scan visits the linear predictors of a batch in one draw, a block at a time.
func (w *worker) scan(b *batch, draw int, visit func(from int, block *family.Block)) {
	if w.batch != b {
		w.batch, w.scanner = b, linpred.NewScanner(&b.cells)
	}
	b.plan.fill(w.coef, w.generator, draw)
	for from := 0; from < len(b.rows); from += linpred.BlockSize {
		visit(from, w.scanner.Predict(w.coef, from, min(from+linpred.BlockSize, len(b.rows))))
	}
}

// A workerPool holds a workspace per core, which is allocated on first use and reused between calls.
type workerPool[T any] []func() T

func newWorkerPool[T any](build func() T) workerPool[T] {
	c := make(workerPool[T], runtime.GOMAXPROCS(0))
	for i := range c {
		c[i] = sync.OnceValue(build)
	}
	return c
}

// runTasks runs the tasks from 0 to count-1, in any order.
func (c workerPool[T]) runTasks(ctx context.Context, count int, do func(workspace T, task int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, workspace := range c[:min(len(c), count)] {
		group.Go(func() error {
			for ctx.Err() == nil {
				task := int(next.Add(1)) - 1
				if task >= count {
					return nil
				}
				if err := do(workspace(), task); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func resize(s []float64, n int) []float64 {
	if cap(s) < n {
		return make([]float64, n)
	}
	return s[:n]
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
