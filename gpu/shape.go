package gpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpusample/kernels"
)

// Options override what New would choose for the device. The zero value suits every fit.
type Options struct {
	GPUShape  bool  // launch as on a GPU: scalars, many short runs, pinned transfers
	Lanes     int   // chains in a vector on a CPU driver: 1, 2, 4, 8 or 16
	MaxBuffer int64 // bytes; lowers the device's limit on one buffer
}

// A shape is how one likelihood and its chains are laid over a device.
type shape struct {
	*layout
	columnCount int
	width       int // chains in a lane
	block       int // cells that a work-item handles together
	batchSizes  []int
	pitch       int // numbers that each chain has in a transfer
	plans       []*plan
	height      int // rows of one lane
}

const (
	doubleSize = 8
	floatSize  = 4
	cacheLine  = 64
	// maxScratch bounds the rows of one batch, unless the coefficients alone need more.
	maxScratch = 1 << 30
	// maxWork bounds a GPU's launch to a fraction of the 2 s after which a desktop resets it.
	maxWork = 1 << 33
)

func newShape(d Device, l *layout, chains int, o Options) (*shape, error) {
	s := &shape{layout: l, columnCount: len(l.columns)}
	scalarSize := l.getScalarSize()
	s.width = cmp.Or(o.Lanes, d.Lanes*doubleSize/scalarSize)
	// A block's predictors should fit in a CPU's first-level cache, and in a GPU's registers.
	const cache, registers = 16 << 10, 16
	s.block = 16
	room := cache / (s.width * scalarSize)
	if s.gpu {
		s.width, s.block, room = 1, 8, registers
	}
	for s.block > 2 && s.block*len(l.predictors) > room {
		s.block /= 2
	}
	// An odd number of cache lines keeps the chains in different cache sets.
	s.pitch = (ceilDiv((l.inputs+wideRows)*scalarSize, cacheLine) | 1) * cacheLine / scalarSize

	maxBuffer := int(min(d.cl.MaxBuffer, cmp.Or(o.MaxBuffer, math.MaxInt64), math.MaxInt32))
	s.splitChains(chains, maxBuffer)
	if err := s.splitCells(0, l.cells, maxBuffer, min(maxScratch, int(d.Memory)/4/len(s.batchSizes))); err != nil {
		return nil, err
	}
	need := len(s.batchSizes) * s.padded() * (s.height + 2*s.pitch) * scalarSize
	for _, p := range s.plans {
		for _, size := range s.listBufferSizes(p) {
			need += size
		}
	}
	if int64(need) > d.Memory {
		return nil, fmt.Errorf("%w: %d chains of this model need %d MB, and it has %d MB", errMemory, chains, need>>20, d.Memory>>20)
	}
	return s, nil
}

// splitChains makes two batches where each still fills a vector or a memory transaction, so that the
// host works on one while the device runs the other, and more where the coefficients outgrow a buffer.
func (s *shape) splitChains(chains, maxBuffer int) {
	const minLanesOnGPU = 4
	const rowsPerInput = 4 // leaves room for the sums
	lanes := ceilDiv(chains, s.width)
	if !s.gpu || lanes >= 2*minLanesOnGPU {
		lanes = ceilDiv(lanes, 2)
	}
	size := s.width * max(min(lanes, maxBuffer/(rowsPerInput*s.pitch*s.width*s.getScalarSize())), 1)
	for ; chains > 0; chains -= size {
		s.batchSizes = append(s.batchSizes, min(size, chains))
	}
}

// padded is the number of chains in the largest batch, in whole lanes.
func (s *shape) padded() int { return ceilDiv(s.batchSizes[0], s.width) * s.width }

// splitCells plans the cells from first to end as one tile if that fits, or else as several.
func (s *shape) splitCells(first, end, maxBuffer, scratch int) error {
	cells, rowSize := end-first, s.padded()*s.getScalarSize()
	maxRows := min(maxBuffer/rowSize, max(scratch/rowSize, 8*s.inputs))
	p := &plan{first: first, end: end}
	tiles := ceilDiv(slices.Max(s.listBufferSizes(p)), maxBuffer) // what shows without planning
	if s.gpu {
		tiles = max(tiles, ceilDiv(cells*s.estimateWork()*s.padded(), maxWork), ceilDiv(cells*s.countSlopeRows(), max(maxRows, 1)))
	}
	if tiles <= 1 || cells <= s.block {
		p = newPlan(s.layout, first, end, s.block)
		tiles = max(ceilDiv(slices.Max(s.listBufferSizes(p)), maxBuffer), ceilDiv(p.height, max(maxRows, 1)), ceilDiv((s.pitch+kernels.HeaderLength)*rowSize, maxBuffer))
		if tiles <= 1 {
			s.plans, s.height = append(s.plans, p), max(s.height, p.height)
			return nil
		}
		if cells <= s.block || s.inputs >= maxRows {
			return fmt.Errorf("%w: the model's %d coefficients do not fit in its largest buffer, of %d kB", errMemory, s.inputs-1, maxBuffer>>10)
		}
	}
	length := ceilDiv(ceilDiv(cells, s.block), tiles) * s.block
	for ; first < end; first += length {
		if err := s.splitCells(first, min(first+length, end), maxBuffer, scratch); err != nil {
			return err
		}
	}
	return nil
}

// countSlopeRows returns the rows that a GPU stores for each cell.
func (s *shape) countSlopeRows() int {
	count := 0
	for _, p := range s.predictors {
		if s.storesSlopes(p) {
			count++
		}
	}
	return count
}
