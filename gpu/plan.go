package gpu

import "slices"

// A plan says how the kernel covers one tile of cells: the runs, and then the sums that turn the
// runs' rows into the gradient. Cells count from the tile's first.
type plan struct {
	first, end int // the tile
	runs       []run
	slopeRows  []int32 // [predictor]
	windows    []int32 // [run][term]
	products   []product
	sums       []sum       // the outputs in order, then the partial sums of steps
	steps      []itemRange // of sums; each is one launch
	sources    []int32
	weights    []float64
	height     int // rows in use
}

type itemRange struct{ first, end int }

// newPlan plans the cells from first to end. A CPU has a few long runs that do everything in one pass. A GPU has
// many short runs, and a second pass for what they cannot sum.
func newPlan(l *layout, first, end, block int) *plan {
	const maxGPURuns = 1 << 15
	p := &plan{first: first, end: end, height: l.inputs, sums: make([]sum, l.inputs+1)}
	if l.gpu {
		p.divide(maxGPURuns, block)
	} else {
		p.divide(countCPURuns(l, end-first), block)
	}
	windows := p.reserveRunRows(l)
	p.sumHeads(l)
	p.sumWindows(l, windows)
	if l.gpu {
		p.planSecondPass(l, block)
	}
	for k := range l.inputs + 1 {
		p.sums[k].target = int32(k)
	}
	return p
}

// countCPURuns returns a power of 2, as many runs as keep the cost of a run's own rows small beside that of its
// cells. It ignores the number of cores, so that the sums do too.
func countCPURuns(l *layout, cells int) int {
	const (
		maxRuns    = 64
		minWork    = 50_000 // about what waking another thread takes
		workPerRow = 12     // to clear it, and to add it up from another core's cache
	)
	rows := l.headRows
	for k, t := range l.terms {
		if t.sorted == 0 {
			rows += l.levels[k]
		}
	}
	// Going from r runs to 2r adds r*overhead, and saves work/2r where cores are idle.
	runs, work, overhead := 1, cells*l.estimateWork()+workPerRow*l.inputs, minWork+workPerRow*rows
	for runs < maxRuns && work > 2*runs*runs*overhead {
		runs *= 2
	}
	return runs
}

// divide splits the tile into runs of whole blocks, and gives them no rows yet.
func (p *plan) divide(runs, block int) {
	cells := p.end - p.first
	blocks := ceilDiv(cells, block)
	p.runs = make([]run, max(min(runs, blocks), 1))
	for i := range p.runs {
		p.runs[i].cell = int32(i * blocks / len(p.runs) * block)
		p.runs[i].cellEnd = int32(min((i+1)*blocks/len(p.runs)*block, cells))
	}
}

// reserveRows returns the first of count new rows.
func (p *plan) reserveRows(count int) int32 {
	p.height += count
	return int32(p.height - count)
}

// A window is the range of a factor's levels that a run meets.
type window struct{ first, end int32 }

// reserveRunRows gives each run its head rows, and a row for every level in its windows, so that a sorted term
// costs its levels once. It returns the windows as [run][term].
func (p *plan) reserveRunRows(l *layout) []window {
	windows, factorWindows := make([]window, 0, len(p.runs)*len(l.terms)), make([]window, len(l.factors))
	for i := range p.runs {
		r := &p.runs[i]
		for f, level := range l.factors {
			switch level = level[p.first:][r.cell:r.cellEnd]; {
			case len(level) == 0:
			case l.sorted[f]:
				factorWindows[f] = window{level[0], level[len(level)-1] + 1}
			case !l.gpu:
				factorWindows[f] = window{slices.Min(level), slices.Max(level) + 1}
			}
		}
		r.row = p.reserveRows(l.headRows)
		for _, t := range l.terms {
			w := factorWindows[t.factor]
			windows, p.windows = append(windows, w), append(p.windows, p.reserveRows(int(w.end-w.first))-w.first)
		}
		r.rowEnd = int32(p.height)
	}
	return windows
}

// sumHeads plans the outputs that the runs sum in their first rows, and the sequence number.
func (p *plan) sumHeads(l *layout) {
	for _, r := range p.runs {
		p.sources = append(p.sources, r.row)
	}
	p.sums[l.inputs] = sum{count: int32(len(p.runs)), weight: wideSum}
	for _, predictor := range l.predictors {
		for k := range int32(predictor.countHeadRows()) {
			p.sums[predictor.coef+k] = sum{count: int32(len(p.runs)), base: predictor.head + k, weight: absent}
		}
	}
	if p.first == 0 {
		p.sums[0] = sum{source: int32(len(p.sources)), count: 1, weight: absent}
		p.sources = append(p.sources, 0)
	}
}

// sumWindows plans each level's gradient as the sum of its rows in the runs' windows.
func (p *plan) sumWindows(l *layout, windows []window) {
	for k, t := range l.terms {
		sums := p.sums[t.coef:][:l.levels[k]]
		for i := k; i < len(windows); i += len(l.terms) {
			for level := windows[i].first; level < windows[i].end; level++ {
				sums[level].count++
			}
		}
		end := int32(len(p.sources))
		for level, s := range sums {
			sums[level] = sum{source: end, weight: absent}
			end += s.count
		}
		p.sources = slices.Grow(p.sources, int(end)-len(p.sources))[:end]
		for i := k; i < len(windows); i += len(l.terms) {
			for level := windows[i].first; level < windows[i].end; level++ {
				s := &sums[level]
				p.sources[s.source+s.count] = p.windows[i] + level
				s.count++
			}
		}
	}
}
