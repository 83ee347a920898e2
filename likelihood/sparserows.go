package likelihood

import "slices"

// SparseRows hold the inputs of some cells' linear predictors as the rows of a sparse matrix over the coefficients.
// All rows have the same number of entries. They serve evaluations of few cells in many draws.
type SparseRows struct {
	Count   int
	Ends    []int32     // per predictor: the end of its entries within a row
	Indices []int32     // [row*Width()+entry], of a coefficient
	Values  []float64   // likewise
	Stats   [][]float64 // [statistic][row], or nil

	predictors []Predictor
	unitIndex  int32
}

// NewSparseRows returns no rows yet of the predictors. An offset is the value of the coefficient unitIndex, which
// the caller must take to be 1.
func NewSparseRows(predictors []Predictor, unitIndex int) *SparseRows {
	r := &SparseRows{predictors: predictors, unitIndex: int32(unitIndex)}
	end := 0
	for _, p := range predictors {
		if end += p.FirstDense - p.First + len(p.Dense) + len(p.Indexed); p.Offset != nil {
			end++
		}
		r.Ends = append(r.Ends, int32(end))
	}
	return r
}

// Width is the number of entries in a row.
func (r *SparseRows) Width() int { return int(r.Ends[len(r.Ends)-1]) }

// Load replaces the rows by those of the given cells. It leaves Stats to the caller.
func (r *SparseRows) Load(cells []int32) {
	width, size := r.Width(), len(cells)*r.Width()
	r.Count, r.Indices, r.Values = len(cells), slices.Grow(r.Indices[:0], size)[:size], slices.Grow(r.Values[:0], size)[:size]
	entry := 0
	// A nil level stands for zeros, and a nil value for ones.
	addEntry := func(first int, level []int32, value []float64) {
		for row, cell := range cells {
			index, x := int32(first), 1.0
			if level != nil {
				index += level[cell]
			}
			if value != nil {
				x = value[cell]
			}
			r.Indices[row*width+entry], r.Values[row*width+entry] = index, x
		}
		entry++
	}
	for _, p := range r.predictors {
		if p.Intercept {
			addEntry(p.First, nil, nil)
		}
		if p.Offset != nil {
			addEntry(int(r.unitIndex), nil, p.Offset)
		}
		for k, column := range p.Dense {
			addEntry(p.FirstDense+k, nil, column)
		}
		for k, term := range p.Indexed {
			addEntry(p.FirstLevels[k], term.Level, term.Value)
		}
	}
}
