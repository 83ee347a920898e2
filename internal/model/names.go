package model

import (
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/term"
)

// addVariable returns the index of a new variable.
func (s *Structure) addVariable(name string) int {
	s.Names = append(s.Names, name)
	return len(s.Names) - 1
}

func (s *Structure) nameProbabilities() error {
	part := s.Design.Parts[0]
	if len(s.Responses) > 1 || !hasCategories(s.Responses[0].GetKind()) || !part.Intercept || len(part.Columns)+len(s.Terms)+len(s.Products) > 0 ||
		len(s.Design.Parts) > 1 || s.Responses[0].Family.Choice().ReferenceCategory != "" || s.Family.Choice().HasParameter("phi") {
		return inputerr.Errorf("prior on alpha: only a multinomial or categorical model with the formula ~ 1 and no refcat has alpha; put priors on Intercept and b instead")
	}
	s.addArray(term.NewVector("alpha", s.Responses[0].Categories...))
	s.MainVariables = len(s.Names)
	return nil
}

// nameVariables gives the variables brms's names, in brms's order.
func (s *Structure) nameVariables() {
	s.namePopulation()
	s.nameCategorySpecificEffects()
	for i := range s.Terms {
		for _, scalar := range s.Terms[i].ListScalars() {
			s.Terms[i].HyperVariables = append(s.Terms[i].HyperVariables, s.addScalarVariable(scalar))
		}
	}
	for i := range s.Terms {
		for _, name := range s.Terms[i].DescribeVector().Names {
			s.Terms[i].HyperVariables = append(s.Terms[i].HyperVariables, s.addVariable(name))
		}
	}
	s.nameResidualProcesses()
	for p := range s.Predictors {
		if predictor := &s.Predictors[p]; predictor.IsScalar() {
			predictor.Variables.Intercept = s.addVariable(predictor.Prefix)
		}
	}
	s.nameDeltas()
	s.nameBaselineWeights()
	s.nameSimplexes()
	s.nameResidualCorrelations()
	s.nameShrinkageGlobals()
	s.MainVariables = len(s.Names)
	s.nameShrinkageSDs()
	for _, kind := range term.ListKinds() {
		for k, t := range s.Terms {
			for i, member := range t.Members() {
				if t.Kind() == kind {
					first := s.addArray(t.DescribeEffects(i))
					s.Predictors[member.Predictor].Variables.Terms[member.Term][member.Column] = first
					s.Terms[k].ReportedCount = len(s.Names) - first
				}
			}
		}
	}
}

func (s *Structure) namePopulation() {
	for p := range s.Predictors {
		switch predictor := &s.Predictors[p]; {
		case s.isOrdinalMean(p):
			s.nameThresholds(s.getResponse(p))
		case predictor.Threshold == 0 && predictor.Part >= 0 && s.getPart(p).Intercept:
			predictor.Variables.Intercept = s.addVariable("b_" + design.JoinNames(predictor.Prefix, "_", "Intercept"))
		}
	}
	for p := range s.Predictors {
		if predictor := &s.Predictors[p]; predictor.Part >= 0 && predictor.Threshold == 0 {
			for c, column := range s.getPart(p).Columns {
				name := s.getPart(p).GetColumnClass(c) + "_" + design.JoinNames(predictor.Prefix, "_", column)
				predictor.Variables.Columns = append(predictor.Variables.Columns, s.addVariable(name))
			}
		}
	}
}

func (s *Structure) checkNames() error {
	if len(s.Names) == 0 {
		return inputerr.Errorf("formula: the model has nothing to estimate; add an intercept or a predictor")
	}
	seen := make(map[string]bool, s.MainVariables)
	for _, name := range s.Names[:s.MainVariables] { // the effects' names are distinct if their hyperparameters' are
		if seen[name] {
			return inputerr.Errorf("formula: two variables would both be called %s; rename one of the columns", name)
		}
		seen[name] = true
	}
	return nil
}
