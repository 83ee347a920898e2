package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// listCategoryPredictors returns the mean of each category but the reference. A formula of its own replaces the shared one.
func (s *Structure) listCategoryPredictors(r int, mean family.Parameter) (predictors []Predictor) {
	for _, category := range s.Responses[r].Categories[1:] {
		name := nameCategoryMean(category)
		predictor := s.newPredictor(r, mean, name)
		if own := s.Design.Syntax.FindPart(r, name); own >= 0 {
			predictor.Part = own
		}
		predictors = append(predictors, predictor)
	}
	return predictors
}

func nameCategoryMean(category string) string { return "mu" + design.CategoryName(category) }

// listParameterNames returns the names of response r that a formula can be for.
func (s *Structure) listParameterNames(r int) (names []string) {
	response := &s.Responses[r]
	for _, parameter := range response.Family.Choice().Parameters {
		names = append(names, parameter.Name)
	}
	if hasCategories(response.GetKind()) {
		for _, category := range response.Categories[1:] {
			names = append(names, nameCategoryMean(category))
		}
	} else if response.GetKind() == family.Ordinal && !slices.Contains(names, family.Discrimination) {
		names = append(names, family.Discrimination)
	}
	return names
}

// addDirichletPrior returns Σ a log alpha: the Dirichlet density times the Jacobian of the log odds, which
// are all of coef. It adds the gradient to grad.
func (m *Model) addDirichletPrior(coef, grad, alpha []float64) float64 {
	total := floats.Sum(m.dirichlet)
	logDensity := total * transform.ConstrainSimplex(coef, alpha)
	for k, a := range m.dirichlet[1:] {
		logDensity += a * coef[k]
		grad[k] += a - total*alpha[k+1]
	}
	return logDensity
}

func (m *Model) setDirichletCurvature(expansion *whiten.ExpansionPoint) {
	total := floats.Sum(m.dirichlet)
	for k, a := range m.dirichlet[1:] {
		expansion.PriorCurvature[k] = a * (1 - a/total)
	}
}
