package gpu

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/kernels"
	"gpusample/likelihood"
)

// These are the tables that kernels/tables.cl describes.
type (
	predictor struct {
		coef, intercept, offset, dense, denseEnd, summedEnd, term, termEnd, head int32
		reference, dither                                                        float32
	}
	term    struct{ coef, factor, value, sorted int32 }
	run     struct{ cell, cellEnd, row, rowEnd int32 }
	product struct{ cell, cellEnd, column, columnCount, slopes, row int32 }
	sum     struct{ source, count, base, weight, target int32 }
)

const (
	firstCoefficient = 1  // among the inputs, after the sequence number
	absent           = -1 // in a table: no column, no weights, no rows
	wideSum          = -2 // as a sum's weight
	wideRows         = 2  // the rows of a two-part sum
)

// A layout is a likelihood's designs flattened into the kernel's columns and tables.
type layout struct {
	gpu        bool
	mixed      bool
	cells      int
	columns    [][]float64 // the statistics first
	pooled     bool        // the column after the statistics is from poolWeights
	factors    [][]int32
	sorted     []bool // for each factor
	wideLevels bool
	predictors []predictor
	constant   []bool // for each predictor
	terms      []term
	levels     []int // for each term
	inputs     int   // the sequence number and the coefficients
	headRows   int   // a run's rows for the log-likelihood, intercepts and dense columns
}

// newLayout lays out the cells in mixed precision about e, or in double precision if e is nil.
func newLayout(cells *likelihood.Cells, e *expansion, gpu bool) *layout {
	l := &layout{
		gpu: gpu, mixed: e != nil, cells: cells.Count, columns: slices.Clone(cells.Stats),
		inputs: firstCoefficient + cells.Coefficients(), headRows: wideRows,
	}
	poolLength := math.MaxInt
	if l.mixed {
		// Each segment then has its own rounding error in the response terms, so that they average out.
		l.columns, poolLength = slices.Clone(e.stats), kernels.SegmentLength
	}
	all := likelihood.LayOut(cells.Designs)
	if first := family.FindResponseTerm(cells.Family, func(p int) bool { return all[p].Constant() }); first >= 0 {
		l.pooled = true
		l.addColumn(poolWeights(cells.Stats[first], cells.Stats[first+1], poolLength))
	}
	for predictors := all; len(predictors) > 0; predictors = predictors[predictors[0].Copies:] {
		l.addDesign(predictors[:predictors[0].Copies])
	}
	for i := range l.predictors {
		switch p := &l.predictors[i]; {
		case !l.mixed:
		case !l.constant[i]:
			p.offset = l.addColumn(e.offsets[i])
		case p.intercept != 0:
			reference := e.reference[p.coef-firstCoefficient]
			p.reference, p.dither = float32(reference), computeDither(cells.Family.Choice(), i, reference)
		}
	}
	return l
}

// poolWeights moves the weights of the cells with equal responses, among each poolLength consecutive cells, to the
// first of them, so that the kernel evaluates the family's response term once per distinct response.
func poolWeights(weights, responses []float64, poolLength int) []float64 {
	pooled, firstCells := make([]float64, len(weights)), map[float64]int{}
	for cell, response := range responses {
		if cell%poolLength == 0 {
			clear(firstCells)
		}
		if weights[cell] == 0 { // a generated density skips it
			continue
		}
		first, seen := firstCells[response]
		if !seen {
			first, firstCells[response] = cell, cell
		}
		pooled[first] += weights[cell]
	}
	return pooled
}

func (l *layout) addDesign(copies []likelihood.Predictor) {
	d := copies[0].Design
	p := predictor{offset: absent}
	if !l.mixed {
		p.offset = l.addColumn(d.Offset)
	}
	p.dense = int32(len(l.columns))
	l.columns = append(l.columns, d.Dense...)
	p.denseEnd, p.summedEnd = int32(len(l.columns)), int32(len(l.columns))
	if l.gpu && len(d.Dense) > kernels.ColumnTile { // a run would load and store a row per column for each block
		p.summedEnd = p.dense
	}
	if d.Intercept {
		p.intercept = 1
	}
	terms := make([]term, len(d.Indexed))
	for i, t := range d.Indexed {
		terms[i] = term{factor: l.addFactor(t.Level), value: l.addColumn(t.Value)}
		if l.sorted[terms[i].factor] {
			terms[i].sorted = 1
		}
		l.wideLevels = l.wideLevels || t.Levels > math.MaxUint16+1
	}
	for _, indices := range copies {
		p.coef, p.head, p.term = int32(firstCoefficient+indices.First), int32(l.headRows), int32(len(l.terms))
		l.headRows += p.countHeadRows()
		for i, t := range terms {
			t.coef = int32(firstCoefficient + indices.FirstLevels[i])
			l.terms, l.levels = append(l.terms, t), append(l.levels, d.Indexed[i].Levels)
		}
		p.termEnd = int32(len(l.terms))
		l.predictors, l.constant = append(l.predictors, p), append(l.constant, d.Constant())
	}
}

// countHeadRows counts the intercept and the dense columns whose gradients the runs sum.
func (p predictor) countHeadRows() int { return int(p.intercept + p.summedEnd - p.dense) }

// hasWindows reports whether the runs sum a term's gradient in rows of their own.
func (l *layout) hasWindows(t term) bool { return !l.gpu || t.sorted != 0 }

// storesSlopes reports whether a second pass needs the predictor's slope in each cell.
func (l *layout) storesSlopes(p predictor) bool {
	return p.summedEnd < p.denseEnd || slices.ContainsFunc(l.terms[p.term:p.termEnd], func(t term) bool { return !l.hasWindows(t) })
}

func (l *layout) addColumn(column []float64) int32 {
	if column == nil {
		return absent
	}
	l.columns = append(l.columns, column)
	return int32(len(l.columns) - 1)
}

// addFactor stores the levels once for all terms that share them.
func (l *layout) addFactor(level []int32) int32 {
	i := slices.IndexFunc(l.factors, func(known []int32) bool { return len(level) == 0 || &known[0] == &level[0] })
	if i < 0 {
		i = len(l.factors)
		l.factors, l.sorted = append(l.factors, level), append(l.sorted, slices.IsSorted(level))
	}
	return int32(i)
}

// estimateWork returns about the number of vector instructions that one cell takes.
func (l *layout) estimateWork() int {
	const perPredictor, perColumn, perTerm = 25, 2, 4
	work := perTerm * len(l.terms)
	for _, p := range l.predictors {
		work += perPredictor + perColumn*int(p.intercept+p.denseEnd-p.dense)
	}
	return work
}

// getScalarSize returns the bytes in one of the kernel's scalars.
func (l *layout) getScalarSize() int {
	if l.mixed {
		return floatSize
	}
	return doubleSize
}

// interleave packs the cells from first to end into blocks, so that a work-item reads one stream.
func interleave[To, From float32 | float64 | int32 | uint16](packed []To, columns [][]From, first, end, block int) {
	forEachRange(ceilDiv(end-first, block), func(firstBlock, endBlock int) {
		to := packed[firstBlock*block*len(columns):]
		for cell := first + firstBlock*block; cell < first+endBlock*block; cell += block {
			for _, column := range columns {
				from := column[cell:min(cell+block, end)]
				for i, x := range from {
					to[i] = To(x)
				}
				for i := len(from); i < block; i++ { // repeating the last cell keeps levels valid and sorted
					to[i] = to[i-1]
				}
				to = to[block:]
			}
		}
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
