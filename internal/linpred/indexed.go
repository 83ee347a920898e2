package linpred

import (
	"gpusample/internal/vec"
)

// A factor is the level of each cell, with the structure that makes gathering from it cheaper.
type factor struct {
	indices    vec.Indices
	levels     []int32
	levelCount int
	isIdentity bool    // cell i has level i
	runs       []run   // nil where they are short
	firstRun   []int32 // for each block, the run of its first cell
}

type run struct{ level, end int32 }

func newFactor(levels []int32, levelCount int) *factor {
	f := &factor{indices: vec.NewIndices(levels, levelCount), levels: levels, levelCount: levelCount, isIdentity: true}
	for cell, level := range levels {
		if int(level) != cell {
			f.isIdentity = false
			break
		}
	}
	if estimateRunCost(countRuns(levels), len(levels)) >= indexedCost {
		return f
	}
	for cell, level := range levels {
		if cell == 0 || level != levels[cell-1] {
			f.runs = append(f.runs, run{level: level})
		}
		f.runs[len(f.runs)-1].end = int32(cell + 1)
		if cell%BlockSize == 0 {
			f.firstRun = append(f.firstRun, int32(len(f.runs)-1))
		}
	}
	return f
}

func countRuns(levels []int32) int {
	count := min(len(levels), 1)
	for cell := 1; cell < len(levels); cell++ {
		if levels[cell] != levels[cell-1] {
			count++
		}
	}
	return count
}

// needsIndices reports whether a pass over the factor reads a level for each cell.
func (f *factor) needsIndices() bool { return f.runs == nil && !f.isIdentity }

// visitRuns visits the runs within the n cells that start at from, with bounds that count from there.
func (f *factor) visitRuns(from, n int, visit func(level int32, start, end int)) {
	for start, r := 0, f.firstRun[min(from/BlockSize, len(f.firstRun)-1)]; start < n; r++ {
		if end := min(int(f.runs[r].end)-from, n); end > start {
			visit(f.runs[r].level, start, end)
			start = end
		}
	}
}

// A column is some columns of a design matrix: one for each level of its factor, or a dense one if that is nil.
type column struct {
	*factor
	values []float64 // [cell], or nil for ones
	first  int       // the index of its first coefficient
}

// gather adds an indexed column to the predictor of the cells that start at from.
func (c *column) gather(eta, coef []float64, from int) {
	effects := coef[c.first:][:c.levelCount]
	switch {
	case c.runs != nil:
		c.visitRuns(from, len(eta), func(level int32, start, end int) {
			if part := eta[start:end]; c.values == nil {
				vec.Shift(part, effects[level], part)
			} else {
				vec.AxpyTo(part, part, effects[level], c.values[from+start:])
			}
		})
	case c.isIdentity && c.values == nil:
		vec.Add(eta, eta, effects[from:])
	case c.isIdentity:
		vec.AddMul(eta, effects[from:], c.values[from:])
	case c.values == nil:
		vec.GatherAdd(eta, effects, c.indices.Skip(from))
	default:
		vec.GatherAddMul(eta, c.values[from:], effects, c.indices.Skip(from))
	}
}

// scatter is the transpose of gather. It may overwrite scratch.
func (c *column) scatter(grad, score, scratch []float64, from int) {
	grad = grad[c.first:][:c.levelCount]
	if c.runs != nil {
		c.visitRuns(from, len(score), func(level int32, start, end int) {
			if part := score[start:end]; c.values == nil {
				grad[level] += vec.Sum(part)
			} else {
				grad[level] += vec.Dot(part, c.values[from+start:])
			}
		})
		return
	}
	if c.values != nil {
		scratch = scratch[:len(score)]
		vec.Mul(scratch, score, c.values[from:])
		score = scratch
	}
	if c.isIdentity {
		vec.Add(grad[from:][:len(score)], grad[from:], score)
	} else {
		vec.ScatterAdd(score, grad, c.indices.Skip(from))
	}
}
