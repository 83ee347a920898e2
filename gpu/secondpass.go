package gpu

import (
	"slices"

	"gpusample/kernels"
)

// fanIn is the most rows that one work-item of a GPU adds.
const fanIn = 128

// planSecondPass plans the gradients that a GPU computes from the slopes of the cells: those of many dense columns
// as a matrix product, and that of an unsorted factor's level as a sum over the list of its cells.
func (p *plan) planSecondPass(l *layout, block int) {
	// Terms share the lists of their factor, and copies of a term its weights.
	starts, sources := make([][]int32, len(l.factors)), make([]int32, len(l.factors))
	weights := map[int32]int32{}
	for _, predictor := range l.predictors {
		slopes := int32(absent)
		if l.storesSlopes(predictor) {
			slopes = p.reserveRows(ceilDiv(p.end-p.first, block) * block)
		}
		p.slopeRows = append(p.slopeRows, slopes)
		p.planProducts(predictor, slopes)
		for _, t := range l.terms[predictor.term:predictor.termEnd] {
			if l.hasWindows(t) {
				continue
			}
			if starts[t.factor] == nil {
				sources[t.factor] = int32(len(p.sources))
				starts[t.factor] = p.listCells(l.factors[t.factor][p.first:p.end])
			}
			if _, isListed := weights[t.value]; !isListed && t.value != absent {
				weights[t.value] = int32(len(p.weights))
				for _, cell := range p.sources[sources[t.factor]:][:p.end-p.first] {
					p.weights = append(p.weights, l.columns[t.value][p.first+int(cell)])
				}
			}
			start := starts[t.factor]
			for level := range int32(len(start) - 1) {
				s := sum{source: sources[t.factor] + start[level], count: start[level+1] - start[level], base: slopes, weight: absent}
				if t.value != absent {
					s.weight = weights[t.value] + start[level]
				}
				p.sums[t.coef+level] = s
			}
		}
	}
	p.shortenSums()
}

// planProducts tiles the dense columns that the runs do not sum. The tiles of one range of cells are neighbours, so
// that all but the first read its slopes from the cache.
func (p *plan) planProducts(predictor predictor, slopes int32) {
	const maxRanges = 4096
	columnCount, cellCount := predictor.denseEnd-predictor.summedEnd, p.end-p.first
	if columnCount == 0 {
		return
	}
	rangeLength, source := fanIn*ceilDiv(cellCount, fanIn*maxRanges), int32(len(p.sources))
	for cell := 0; cell < cellCount; cell += rangeLength {
		row := p.reserveRows(int(columnCount))
		p.sources = append(p.sources, row)
		for k := int32(0); k < columnCount; k += kernels.ColumnTile {
			p.products = append(p.products, product{
				cell: int32(cell), cellEnd: int32(min(cell+rangeLength, cellCount)),
				column: predictor.dense + k, columnCount: min(kernels.ColumnTile, columnCount-k), slopes: slopes, row: row + k,
			})
		}
	}
	for k := range columnCount {
		p.sums[predictor.coef+predictor.intercept+k] = sum{source: source, count: int32(len(p.sources)) - source, base: k, weight: absent}
	}
}

// listCells appends the cells to the sources in order of level, and returns where each level up to
// the highest starts among them, and then their end.
func (p *plan) listCells(level []int32) []int32 {
	if len(level) == 0 {
		return []int32{0}
	}
	start := make([]int32, slices.Max(level)+2)
	for _, k := range level {
		start[k+1]++
	}
	for k := range start[1:] {
		start[k+1] += start[k]
	}
	next := slices.Clone(start)
	p.sources = slices.Grow(p.sources, len(level))[:len(p.sources)+len(level)]
	list := p.sources[len(p.sources)-len(level):]
	for cell, k := range level {
		list[next[k]] = int32(cell)
		next[k]++
	}
	return start
}

// shortenSums turns each long sum into a tree, with a step for each depth.
func (p *plan) shortenSums() {
	outputs := len(p.sums)
	for {
		first := len(p.sums)
		for k := range outputs {
			long := p.sums[k]
			if long.count <= fanIn {
				continue
			}
			p.sums[k] = sum{source: int32(len(p.sources)), count: int32(ceilDiv(int(long.count), fanIn)), weight: absent}
			targetRows := 1
			if long.weight == wideSum {
				p.sums[k].weight, targetRows = wideSum, wideRows
			}
			for j := int32(0); j < long.count; j += fanIn {
				partial := sum{long.source + j, min(fanIn, long.count-j), long.base, long.weight, p.reserveRows(targetRows)}
				if long.weight >= 0 {
					partial.weight += j
				}
				p.sums, p.sources = append(p.sums, partial), append(p.sources, partial.target)
			}
		}
		if len(p.sums) == first {
			return
		}
		p.steps = append(p.steps, itemRange{first, len(p.sums)})
	}
}
