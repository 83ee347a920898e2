package cpu

import (
	"gpusample/internal/linpred"
	"gpusample/internal/parallel"
	"gpusample/likelihood"
)

// A chunk must amortise its scheduling, and the adding of the coefficients that it shares with other chunks.
// Chunks beyond commonChunks only balance many cores, and so may add less to the work of a few.
const (
	minChunkNanoseconds       = 40_000
	nanosecondsPerCoefficient = 10
	commonChunks, maxChunks   = 64, 256
	extraChunkCostFactor      = 5
)

// A plan is what all chains of one likelihood share. It does not change.
type plan struct {
	*linpred.Plan
	chunks       []chunk // at least one
	supportSize  int     // the sum of the lengths of the chunks' supports
	segmentCount int     // of the coefficients, in which the chunks' gradients are added
}

// A chunk is the cells in [from, end).
type chunk struct {
	from, end int
	support   []linpred.Range // of its gradient
	offset    int             // of that gradient, among those of all chunks end to end
}

func newPlan(cells *likelihood.Cells) *plan {
	p := &plan{Plan: linpred.NewOptimizedPlan(cells)}
	nanoseconds := float64(cells.Count) * (cells.Family.Traits().Cost + p.EstimateCellNanoseconds())
	chooseChunkCount := func(sharedCoefficients int) int {
		count := nanoseconds / max(minChunkNanoseconds, float64(sharedCoefficients)*nanosecondsPerCoefficient)
		count = max(1, min(count, commonChunks), min(count/extraChunkCostFactor, maxChunks))
		return min(int(count), max(countBlocks(cells.Count), 1))
	}
	p.cutChunks(cells.Count, chooseChunkCount(0))
	if count := len(p.chunks); count > 1 {
		if fewer := chooseChunkCount((p.supportSize - countIndices(p.ListSupport(0, cells.Count))) / (count - 1)); fewer < count {
			p.cutChunks(cells.Count, fewer)
		}
	}
	const minValuesPerSegment, minSegmentLength = 1 << 15, 512
	p.segmentCount = max(1, min(p.supportSize/minValuesPerSegment, p.ExtendedWidth()/minSegmentLength, maxChunks))
	return p
}

func countBlocks(cellCount int) int { return (cellCount + linpred.BlockSize - 1) / linpred.BlockSize }

func countIndices(ranges []linpred.Range) (count int) {
	for _, r := range ranges {
		count += r.End - r.Start
	}
	return count
}

func (p *plan) cutChunks(cellCount, chunkCount int) {
	getFirstCell := func(chunk int) int { return min(chunk*countBlocks(cellCount)/chunkCount*linpred.BlockSize, cellCount) }
	p.chunks, p.supportSize = make([]chunk, chunkCount), 0
	parallel.For(chunkCount, func(_, i int) {
		from, end := getFirstCell(i), getFirstCell(i+1)
		p.chunks[i] = chunk{from: from, end: end, support: p.ListSupport(from, end)}
	})
	for i := range p.chunks {
		p.chunks[i].offset = p.supportSize
		p.supportSize += countIndices(p.chunks[i].support)
	}
}
