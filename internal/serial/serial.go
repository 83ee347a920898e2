// Package serial evaluates likelihoods whose gaussian or student residuals are correlated within series: those of ar(),
// ma(), arma(), cosy() and unstr(). The cells are single rows, series after series, in order of time.
package serial

import (
	"iter"
	"slices"

	"gpusample/family"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

// Kind is the form of a response's dependence.
type Kind int

// The kinds. All but ConditionalARMA give each series a multivariate normal or Student t distribution.
const (
	ConditionalARMA  Kind = iota // earlier residuals move the mean; those before a series' start are 0
	StationaryARMA               // of order 1 at most; sigma is the sd of the innovations
	CompoundSymmetry             // one correlation for all pairs of rows
	Unstructured                 // a correlation for each pair of times
)

// A Process is the dependence between the residuals of one response. Its parameters are the autoregressive and then
// the moving-average coefficients; or the one correlation; or the inputs of a transform.Correlation.
type Process struct {
	Kind             Kind
	AROrder, MAOrder int
	TimeCount        int // of Unstructured
}

// CountParameters returns the number of the process's parameters.
func (p Process) CountParameters() int {
	switch p.Kind {
	case CompoundSymmetry:
		return 1
	case Unstructured:
		return transform.PackedIndex(p.TimeCount-1, 0)
	default:
		return p.AROrder + p.MAOrder
	}
}

// DescribeParameter returns the prior's class of a parameter, and its lag or 0.
func (p Process) DescribeParameter(index int) (class string, lag int) {
	switch {
	case p.Kind == CompoundSymmetry:
		return "cosy", 0
	case p.Kind == Unstructured:
		return "cortime", 0
	case index < p.AROrder:
		return "ar", index + 1
	}
	return "ma", index - p.AROrder + 1
}

// A Response is one that has a process. Its mean has the identity link.
type Response struct {
	Process
	Family         family.Family
	FirstPredictor int               // that of its mean, among those of the cells' family
	Rows           *family.Responses // per cell; a response that is NaN can only be simulated
}

// A Model is a likelihood.Serial.
type Model struct {
	Responses []Response
	Starts    []int     // the first cell of each series, and then the number of cells
	Times     []float64 // per cell; for Unstructured, an index from 0
	// Stats replace those of the cells. They give no weight to a response with a multivariate distribution, and are
	// nil if that leaves none.
	Stats [][]float64
}

// CountParameters implements likelihood.Serial.
func (m *Model) CountParameters() (count int) {
	for _, r := range m.Responses {
		count += r.CountParameters()
	}
	return count
}

// NewEvaluator implements likelihood.Serial.
func (m *Model) NewEvaluator(cells *likelihood.Cells) likelihood.SerialEvaluator {
	return NewEvaluator(m, cells)
}

// FindBandwidth returns the number of lags that Decorrelate reads, up to limit.
func (m *Model) FindBandwidth(limit int) (bandwidth int) {
	for start, end := range m.iterateSeries() {
		bandwidth = max(bandwidth, end-start-1)
	}
	if !slices.ContainsFunc(m.Responses, func(r Response) bool { return r.AROrder == 0 || r.MAOrder > 0 || r.Rows.SE != nil }) {
		bandwidth = min(bandwidth, slices.MaxFunc(m.Responses, func(a, b Response) int { return a.AROrder - b.AROrder }).AROrder)
	}
	return min(bandwidth, limit)
}

// iterateSeries yields the range of cells of each series.
func (m *Model) iterateSeries() iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for k, end := range m.Starts[1:] {
			if !yield(m.Starts[k], end) {
				return
			}
		}
	}
}

// getValue reads a column that has length 1 if it is constant.
func getValue(column []float64, cell int) float64 { return column[min(cell, len(column)-1)] }
