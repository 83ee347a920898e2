package model

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
)

// addResponse builds the family of response r, and appends its predictors.
func (s *Structure) addResponse(r int, choice family.Choice) error {
	f, err := s.linkFixedParameters(r, choice).New(s.Design.BuildFamilyOptions(r))
	if err != nil {
		return err
	}
	s.Responses = append(s.Responses, Response{Response: &s.Design.Responses[r], Family: f, First: len(s.Predictors)})
	predictors := s.listPredictors(r)
	s.Predictors = append(s.Predictors, predictors...)
	if err := s.addNonlinearParameters(r); err != nil {
		return err
	}
	s.Responses[r].End = len(s.Predictors)
	return cmp.Or(s.checkFixedParameters(r), s.checkParts(r))
}

// listPredictors returns the predictors of response r, in its family's order.
func (s *Structure) listPredictors(r int) (predictors []Predictor) {
	response := &s.Responses[r]
	for _, parameter := range response.Family.Choice().Parameters {
		switch {
		case parameter.Name != "mu":
			predictors = append(predictors, s.newPredictor(r, parameter, parameter.Name))
		case hasCategories(response.GetKind()):
			predictors = s.listCategoryPredictors(r, parameter)
		case response.GetKind() == family.Ordinal:
			predictors = s.listOrdinalPredictors(s.newPredictor(r, parameter, ""))
		default:
			predictors = append(predictors, s.newPredictor(r, parameter, ""))
		}
	}
	return append(predictors, s.newBaselinePredictors(r)...)
}

// newPredictor returns the predictor of a parameter of response r. name is its Prefix in a model of one response.
func (s *Structure) newPredictor(r int, parameter family.Parameter, name string) Predictor {
	return Predictor{
		Response: r, Parameter: parameter, Prefix: design.JoinNames(name, "_", s.Responses[r].Suffix),
		Part: s.Design.Syntax.FindPart(r, parameter.Name), Variables: Indices{Intercept: -1}, FixedValue: s.findFixedValue(r, parameter.Name),
	}
}

// checkParts refuses a formula of response r that no predictor uses.
func (s *Structure) checkParts(r int) error {
	choice, known := s.Responses[r].Family.Choice(), s.listParameterNames(r)
	for i, part := range s.Design.Parts {
		if part.Response == r && part.Parameter != "mu" && !s.Design.Syntax.IsNonlinearParameter(r, part.Parameter) && !slices.ContainsFunc(s.Predictors, func(p Predictor) bool { return p.Part == i }) {
			return inputerr.Errorf("formula: %q has a formula, but this %s model has no such parameter; it has %s%s",
				part.Parameter, choice.Name, strings.Join(known, ", "), inputerr.Suggest(part.Parameter, known))
		}
	}
	if choice.Kind == family.Ordinal && !s.getPart(s.Responses[r].First).Intercept {
		return inputerr.Errorf("formula: the thresholds of a %s model are its intercepts, and cannot be removed; drop the 0 +", choice.Name)
	}
	return nil
}
