package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/plot"
	"gpusample/internal/vec"
)

const (
	maxSmoothCharts  = 36
	smoothPointCount = 100
)

// plotSmooths returns a chart for each smooth and Gaussian process of one input, at each level of its by variable.
func (r *report) plotSmooths() (charts []*plot.Chart, note string) {
	terms := slices.DeleteFunc(slices.Clone(r.Structure.Terms), func(t model.Term) bool {
		member := t.Members()[0]
		return member.Design.Smooth == nil || len(r.getSmooth(t).Ranges) != 1
	})
	for _, t := range terms[:min(len(terms), maxSmoothCharts)] {
		member := t.Members()[0]
		predictor, smooth := &r.Structure.Predictors[member.Predictor], member.Design.Smooth
		x, curve := r.computeCurveDraws(t)
		var bands intervals
		for _, draws := range curve {
			bands.add(newInterval(draws))
		}
		input := r.Structure.Design.Syntax.Parts[predictor.Part].Smooths[smooth.Index].Inputs[0].String()
		title := term{prefix: predictor.Prefix}.titled(design.JoinNames(smooth.Call, ": ", smooth.ByLevel))
		chart := plot.NewChart(title, halfWidth, plotHeight,
			plot.NewLinearAxis(plot.TruncateMiddle(plot.MaxLabelLength, input), plot.EmptyRange.Extend(x)), plot.NewLinearAxis("", bands.getRange()))
		addIntervalBands(chart, x, bands)
		chart.AddHorizontalLine(0)
		charts = append(charts, chart)
	}
	if len(terms) > len(charts) {
		note = Sprintf("These are %d of the %d smooths of one variable.", len(charts), len(terms))
	}
	return charts, note
}

func (r *report) getSmooth(t model.Term) *design.Smooth {
	member := t.Members()[0]
	return &r.Structure.Design.Parts[r.Structure.Predictors[member.Predictor].Part].Smooths[member.Design.Smooth.Index]
}

// computeCurveDraws returns ascending values of a term's input, and the draws of its smooth at each. An exact
// Gaussian process has its fitted points.
func (r *report) computeCurveDraws(t model.Term) (x []float64, curve [][]float64) {
	member, learnt := t.Members()[0], r.getSmooth(t)
	variables, smooth := &r.Structure.Predictors[member.Predictor].Variables, member.Design.Smooth
	coefficients := t.ComputeEffectDraws(variables.GetFirstEffect(member), r.draws)
	for _, variable := range variables.Columns[smooth.FirstUnpenalized:][:smooth.UnpenalizedCount] {
		coefficients = append(coefficients, r.draws(variable))
	}
	x = floats.Span(make([]float64, smoothPointCount), learnt.Ranges[0][0], learnt.Ranges[0][1])
	var basis [][]float64
	switch process := smooth.Process; {
	case process == nil:
		basis = learnt.Spline.Evaluate([][]float64{x})
	case process.BasisSize > 0:
		basis = process.EvaluateBasis(process.ScaleInputs([][]float64{x}))
	default:
		order := make([]int, len(coefficients))
		x = floats.ScaleTo(make([]float64, len(order)), process.Scale, process.Points[0])
		floats.Argsort(x, order)
		return x, gatherByIndex(coefficients, order)
	}
	return x, generateSlice(len(x), func(i int) []float64 {
		draws := make([]float64, len(coefficients[0]))
		for j, column := range basis {
			vec.Axpy(column[i], coefficients[j], draws)
		}
		return draws
	})
}
