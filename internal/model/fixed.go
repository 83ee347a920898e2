package model

import (
	"maps"
	"slices"

	"gpusample/family"
	"gpusample/internal/inputerr"
)

// findFixedValue returns the value that the formula gives a parameter of response r, or nil.
func (s *Structure) findFixedValue(r int, parameter string) *float64 {
	if value, isFixed := s.Design.Syntax.Responses[r].FixedParameters[parameter]; isFixed {
		return &value
	}
	return nil
}

// linkFixedParameters gives the fixed parameters of response r the identity link, which reaches the ends of their ranges.
func (s *Structure) linkFixedParameters(r int, choice family.Choice) family.Choice {
	choice.Parameters = slices.Clone(choice.Parameters)
	for i, parameter := range choice.Parameters[1:] {
		if s.findFixedValue(r, parameter.Name) != nil {
			choice.Parameters[1+i].Link = family.Identity
		}
	}
	return choice
}

func (s *Structure) checkFixedParameters(r int) error {
	choice, fixed := s.Responses[r].Family.Choice(), s.Design.Syntax.Responses[r].FixedParameters
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		var known []string
		for _, parameter := range choice.Parameters {
			if parameter.Name == name && (fixed[name] < parameter.Lower || fixed[name] > parameter.Upper) {
				return inputerr.Errorf("formula: %s = %v is outside its range, from %v to %v", name, fixed[name], parameter.Lower, parameter.Upper)
			}
			if parameter.Name != "mu" {
				known = append(known, parameter.Name)
			}
		}
		if !slices.Contains(known, name) {
			return inputerr.Errorf("formula: bf(%s = ) is no option of bf(), and no parameter that this %s model can fix%s", name, choice.Name, inputerr.Suggest(name, known))
		}
	}
	return nil
}

// IsScalar reports whether the predictor is a family's parameter that has neither a formula nor a fixed value.
func (p *Predictor) IsScalar() bool {
	return p.Part < 0 && p.Parameter.Name != "" && p.FixedValue == nil
}

func (m *Model) setFixedCoefficients(coef []float64) {
	for p := range m.Predictors {
		if value := m.Predictors[p].FixedValue; value != nil {
			coef[m.Coefficients[p].Intercept] = *value
		}
	}
}
