package savedfit

import (
	"slices"

	"gpusample/family"
)

// ListMainVariableClasses returns a class for each main variable: "b" for population coefficients and category
// probabilities, a hyperparameter's most general prior target, or the name of an auxiliary parameter.
func (f *Fit) ListMainVariableClasses() ([]string, error) {
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	classes := slices.Repeat([]string{"b"}, s.MainVariables)
	for _, t := range s.Terms {
		scalars, vector := t.ListScalars(), t.DescribeVector()
		for i, variable := range t.HyperVariables {
			if i < len(scalars) {
				classes[variable] = scalars[i].Targets[0].Name
			} else {
				classes[variable] = vector.Targets[0]
			}
		}
	}
	for _, predictor := range s.Predictors {
		if predictor.IsScalar() {
			classes[predictor.Variables.Intercept] = predictor.Parameter.Name
		}
	}
	for _, response := range s.Responses {
		for _, predictor := range s.ListBaselinePredictors(&response) {
			classes[predictor.Variables.Intercept] = family.BaselineWeights
		}
		for _, thresholds := range response.Thresholds {
			if thresholds.Delta >= 0 {
				classes[thresholds.Delta] = "delta"
			}
		}
	}
	for _, own := range s.Shrinkage {
		classes[own.FirstGlobal], classes[own.FirstGlobal+1] = own.Name, own.Name
	}
	for _, simplex := range s.Simplexes {
		copy(classes[simplex.FirstVariable:], slices.Repeat([]string{"simo"}, simplex.Size))
	}
	for _, process := range s.Processes {
		for k := range process.CountParameters() {
			classes[process.FirstVariable+k], _ = process.DescribeParameter(k)
		}
	}
	if rescor := s.ResidualCorrelation; rescor != nil {
		copy(classes[rescor.FirstVariable:], slices.Repeat([]string{"rescor"}, rescor.Count))
	}
	return classes, nil
}
