package predict

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/model"
	"gpusample/internal/vec"
)

// An Output is the values that a unit has for one response.
type Output struct {
	*model.Response
	// Labels has the category of each value, or is nil if there is just one.
	Labels        []string
	Offset, Width int // its range of a unit's values

	absent [][]float64 // [category][row]: 1 if not on offer; nil if all are
	// isPerThreshold: the values are an ordinal mean plus the cs() terms of each threshold, labelled by the category below it.
	isPerThreshold bool
	// With Options.Parameter, each value is the inverse of link at one of the model's predictors. A response that lacks
	// the parameter has no values.
	predictors []int
	link       family.Link
}

func newOutput(e *engine, r int, kind Type, offset int) Output {
	response, coded := &e.Responses[r], &e.frame.Responses[r]
	o := Output{Response: response, Offset: offset}
	switch responseKind := response.GetKind(); {
	case responseKind.HasCategoryMeans() && kind == Linear:
		o.Labels = response.Categories[1:]
	case kind == Linear && e.HasCategorySpecificEffects(r):
		o.Labels, o.isPerThreshold = response.Categories[:len(response.Categories)-1], true
		for k := range o.Labels { // without its intercept, a threshold's predictor is minus its cs() terms
			e.sources.variable[e.layout.GetThresholdCoefficient(response, 0, k)] = -1
		}
	case responseKind == family.Counts:
		o.Labels, o.absent = response.Categories, markAbsentCategories(coded.Y)
	case responseKind.HasCategoryMeans() || responseKind == family.Ordinal && kind != Linear:
		o.Labels = response.Categories
	}
	o.Width = max(1, len(o.Labels))
	return o
}

func markAbsentCategories(counts [][]float64) [][]float64 {
	if !slices.ContainsFunc(counts, func(column []float64) bool { return slices.ContainsFunc(column, math.IsNaN) }) {
		return nil
	}
	absent := make([][]float64, len(counts))
	for k, column := range counts {
		absent[k] = make([]float64, len(column))
		for row, count := range column {
			if math.IsNaN(count) {
				absent[k][row] = 1
			}
		}
	}
	return absent
}

// selectValues returns an output's part of a unit's values.
func selectValues[T any](o *Output, values []T) []T { return values[o.Offset:][:o.Width] }

// copyLinearPredictors sets the output's part of a unit's values to its means' predictors, after any non-linear formula.
func (o *Output) copyLinearPredictors(eta []float64, row family.Row, values []float64) {
	copyMeans := func(eta []float64) {
		own := selectValues(o, values)
		if copy(own, eta); o.isPerThreshold {
			vec.Fill(own, eta[0])
			vec.Sub(own, own, eta[1:])
		}
	}
	if f, isNonlinear := o.Family.(*family.Nonlinear); isNonlinear {
		f.WithInnerPredictors(eta[o.First:o.End], row, copyMeans)
	} else {
		copyMeans(eta[o.First:])
	}
}

// copyLinearSeries is copyLinearPredictors for all draws, into the output's own series.
func (o *Output) copyLinearSeries(eta [][]float64, row family.Row, series [][]float64) {
	if o.isPerThreshold {
		for k, draws := range series {
			vec.Sub(draws, eta[o.First], eta[o.First+1+k])
		}
		return
	}
	if f, isNonlinear := o.Family.(*family.Nonlinear); isNonlinear {
		f.MapSeries(eta[o.First:o.End], row, series)
		return
	}
	for k, draws := range series {
		copy(draws, eta[o.First+k])
	}
}

// expandIndex turns a simulated category, which is an index in the first value, into a 1 at that index.
func (o *Output) expandIndex(values []float64) {
	if kind := o.GetKind(); kind != family.Category && kind != family.Ordinal {
		return
	}
	index := values[0]
	if math.IsNaN(index) {
		vec.Fill(values, index)
		return
	}
	clear(values)
	values[int(index)] = 1
}
