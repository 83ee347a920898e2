// Package cpu evaluates a likelihood in pure Go. It is the fall-back where there is no OpenCL device,
// and the reference for every kernel.
//
// The cells are cut into chunks, and those into blocks that fit the first-level cache. The cuts
// depend on the model alone and the chunks are added in order, so the result is the same
// whichever cores did the work.
package cpu

import (
	"runtime"
	"slices"
	"sync/atomic"

	"gpusample/internal/linpred"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A Backend is a likelihood.Backend whose chains never wait for each other. The cores that have no chain
// take chunks of any chain.
type Backend struct {
	plan   *plan
	chains []chain
	cores  int
	active atomic.Int64 // chains between Begin and End
	pool   workerPool

	serialChains []serialChain // replace all of the above if the cells have a Serial
}

// New returns a backend for a number of chains.
func New(cells *likelihood.Cells, chains int) *Backend {
	return newBackend(cells, chains, runtime.GOMAXPROCS(0))
}

func newBackend(cells *likelihood.Cells, chains, cores int) *Backend {
	if cells.Serial != nil {
		return &Backend{serialChains: slices.Repeat([]serialChain{{cells: cells}}, chains)}
	}
	b := &Backend{plan: newPlan(cells), chains: make([]chain, chains), cores: cores}
	for i := range b.chains {
		b.chains[i].backend = b
	}
	b.createWorkers()
	return b
}

// Chain returns the evaluator of a chain.
func (b *Backend) Chain(index int) likelihood.Evaluator {
	if b.serialChains != nil {
		return &b.serialChains[index]
	}
	return &b.chains[index]
}

// Close does nothing: the backend holds only memory, and its workers end when they are idle.
func (b *Backend) Close() error { return nil }

func (b *Backend) countSpareCores() int { return b.cores - max(int(b.active.Load()), 1) }

// A workspace serves one goroutine.
type workspace struct {
	scanner *linpred.Scanner
	grad    []float64 // of one chunk; 0 between chunks
}

func (w *workspace) allocate(p *plan) {
	if w.scanner == nil {
		w.scanner = p.NewScanner()
	}
	if w.grad == nil && len(p.chunks) > 1 {
		w.grad = make([]float64, p.ExtendedWidth())
	}
}

// A chain makes its buffers when it first needs them.
type chain struct {
	backend *Backend
	workspace
	extendedCoef, extendedGrad []float64 // see linpred.Plan

	// The current evaluation, as the workers see it.
	job
	coef, totalGrad []float64
	chunkLogPs      []float64
	chunkGrads      []float64 // each chunk's support, end to end
}

func (c *chain) Begin() { c.backend.active.Add(1) }
func (c *chain) End()   { c.backend.active.Add(-1) }

func (c *chain) Eval(coef, grad []float64) (float64, error) {
	c.allocate(c.backend.plan)
	if c.backend.plan.ExtendedWidth() == len(coef) {
		return c.sumChunks(coef, grad), nil
	}
	if c.extendedCoef == nil {
		width := c.backend.plan.ExtendedWidth()
		c.extendedCoef, c.extendedGrad = make([]float64, width), make([]float64, width)
	}
	c.scanner.Extend(c.extendedCoef, coef)
	logP := c.sumChunks(c.extendedCoef, c.extendedGrad)
	c.scanner.Backpropagate(grad, c.extendedGrad)
	return logP, nil
}

// sumChunks is Eval for the plan's extended coefficients.
func (c *chain) sumChunks(coef, grad []float64) float64 {
	chunks := c.backend.plan.chunks
	if len(chunks) > 1 && c.backend.countSpareCores() > 0 {
		return c.sumChunksInParallel(coef, grad)
	}
	clear(grad)
	logP := c.scanner.AddLikelihood(chunks[0].from, chunks[0].end, coef, grad)
	for _, chunk := range chunks[1:] {
		logP += c.scanner.AddLikelihood(chunk.from, chunk.end, coef, c.grad)
		for _, r := range chunk.support {
			vec.Add(grad[r.Start:r.End], grad[r.Start:r.End], c.grad[r.Start:r.End])
			clear(c.grad[r.Start:r.End])
		}
	}
	return logP
}

func (c *chain) sumChunksInParallel(coef, grad []float64) float64 {
	p := c.backend.plan
	if c.chunkLogPs == nil {
		c.chunkLogPs, c.chunkGrads = make([]float64, len(p.chunks)), make([]float64, p.supportSize)
	}
	c.coef, c.totalGrad = coef, grad
	c.runJob((*chain).evalChunk, len(p.chunks))
	c.runJob((*chain).addSegment, p.segmentCount)
	c.coef, c.totalGrad = nil, nil
	logP := c.chunkLogPs[0]
	for _, chunkLogP := range c.chunkLogPs[1:] {
		logP += chunkLogP
	}
	return logP
}

func (c *chain) evalChunk(w *workspace, index int) {
	chunk := &c.backend.plan.chunks[index]
	c.chunkLogPs[index] = w.scanner.AddLikelihood(chunk.from, chunk.end, c.coef, w.grad)
	offset := chunk.offset
	for _, r := range chunk.support {
		offset += copy(c.chunkGrads[offset:], w.grad[r.Start:r.End])
		clear(w.grad[r.Start:r.End])
	}
}

// addSegment adds one segment of the chunks' gradients, in the order of the chunks.
func (c *chain) addSegment(_ *workspace, index int) {
	p, grad := c.backend.plan, c.totalGrad
	first, last := index*len(grad)/p.segmentCount, (index+1)*len(grad)/p.segmentCount
	clear(grad[first:last])
	offset := 0
	for i := range p.chunks {
		for _, r := range p.chunks[i].support {
			if start, end := max(r.Start, first), min(r.End, last); start < end {
				vec.Add(grad[start:end], grad[start:end], c.chunkGrads[offset+start-r.Start:][:end-start])
			}
			offset += r.End - r.Start
		}
	}
}
