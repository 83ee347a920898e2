package predict

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
)

// listParameterPredictors returns the predictors of response r that are parameters, with the nu that correlated responses share.
func listParameterPredictors(s *model.Structure, r int) (indices []int) {
	for p, predictor := range s.Predictors {
		isOwn := p >= s.Responses[r].First && p < s.Responses[r].End
		isShared := s.ResidualCorrelation != nil && p == s.ResidualCorrelation.FirstPredictor+s.ResidualCorrelation.Count && predictor.Factor.Kind == model.NoFactor
		if name := predictor.Parameter.Name; (isOwn || isShared) && name != "" && name != family.BaselineWeights && predictor.Threshold == 0 {
			indices = append(indices, p)
		}
	}
	return indices
}

// listParameterNames returns the names that select a predictor of response r: that of its parameter, and those of
// its variables, such as muB or sigma_y1.
func listParameterNames(s *model.Structure, r, p int) []string {
	predictor, suffix := &s.Predictors[p], s.Responses[r].Suffix
	names := []string{predictor.Parameter.Name, design.JoinNames(predictor.Parameter.Name, "_", suffix)}
	if predictor.Prefix != suffix {
		names = append(names, predictor.Prefix, strings.TrimSuffix(predictor.Prefix, "_"+suffix))
	}
	return names
}

// newParameterOutput returns the output of the named parameter of response r.
func newParameterOutput(s *model.Structure, r int, name string, kind Type, offset int) Output {
	response := &s.Responses[r]
	o := Output{Response: response, Offset: offset, link: family.Identity}
	for _, p := range listParameterPredictors(s, r) {
		if !slices.Contains(listParameterNames(s, r, p), name) {
			continue
		}
		parameter, responseKind := s.Predictors[p].Parameter, response.GetKind()
		switch o.predictors = append(o.predictors, p); {
		case parameter.Name == "mu" && responseKind.HasCategoryMeans(): // the link maps all categories at once
			o.Labels = append(o.Labels, response.Categories[1+p-response.First])
		case parameter.Name == "mu" && responseKind == family.Ordinal: // the link applies to its distances from the thresholds
		case kind != Linear:
			o.link = parameter.Link
		}
	}
	o.Width = len(o.predictors)
	return o
}

func reportUnknownParameter(s *model.Structure, name string) error {
	var known []string
	for r := range s.Responses {
		for _, p := range listParameterPredictors(s, r) {
			known = append(known, listParameterNames(s, r, p)...)
		}
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	return inputerr.Errorf("--parameter is %q, which is neither a parameter of the family nor a non-linear parameter with a linear formula%s",
		name, cmp.Or(inputerr.Suggest(name, known), "; the model has "+strings.Join(known, ", ")))
}

// A parameterEvaluator is one goroutine's workspace for the outputs of newParameterOutput.
type parameterEvaluator struct{ inner, eta, values [][]float64 }

// computeSeries fills an output's series[value][draw] from eta[predictor][draw].
func (e *parameterEvaluator) computeSeries(o *Output, eta [][]float64, row family.Row, series [][]float64) {
	f, isNonlinear := o.Family.(*family.Nonlinear)
	for k, p := range o.predictors {
		source := eta[p]
		if index := p - o.First; isNonlinear && index < f.Inner.Predictors() {
			e.inner = resizeMatrix(e.inner, index+1, len(source))
			f.MapSeries(eta[o.First:o.End], row, e.inner)
			source = e.inner[index]
		}
		family.InvertLink(o.link, series[k], source)
	}
}

// computeValues is computeSeries for one draw. It sets the output's part of a unit's values.
func (e *parameterEvaluator) computeValues(o *Output, eta []float64, row family.Row, values []float64) {
	e.eta, e.values = slices.AppendSeq(e.eta[:0], slices.Chunk(eta, 1)), slices.AppendSeq(e.values[:0], slices.Chunk(selectValues(o, values), 1))
	e.computeSeries(o, e.eta, row, e.values)
}
