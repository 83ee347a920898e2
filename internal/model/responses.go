package model

import (
	"fmt"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/likelihood"
)

// joinFamilies sets Family, once all responses are added. sharedNu is that of correlated student responses, or nil.
func (s *Structure) joinFamilies(sharedNu *family.Parameter) {
	var families []family.Family
	for _, response := range s.Responses {
		families = append(families, response.Family)
	}
	switch {
	case len(families) == 1:
		s.Family = families[0]
	case !s.Design.HasResidualCorrelation:
		s.Family = family.NewJoint(families)
	default:
		s.Family = family.NewCorrelatedJoint(families, sharedNu)
		s.addResidualPredictors(sharedNu)
	}
}

// JoinResponses returns a frame's left-hand sides as Family takes them.
func (s *Structure) JoinResponses(frame *design.Frame) *family.Responses {
	var components []*family.Responses
	for _, coded := range frame.Responses {
		components = append(components, &coded)
	}
	s.moveImputedResponses(components)
	if joint, isJoint := s.ResponseFamily.(*family.Joint); isJoint {
		return joint.JoinResponses(components)
	}
	return components[0]
}

// restrictToSubsets returns a layout in which each design has only the rows of its response's subset.
func (s *Structure) restrictToSubsets(layout *Layout, frame *design.Frame) *Layout {
	restricted, predictor := *layout, 0
	restricted.Designs = slices.Clone(layout.Designs)
	for i, d := range layout.Designs {
		if rows := frame.ListSubsetRows(s.Predictors[predictor].Response); rows != nil {
			restricted.Designs[i] = likelihood.PickRows(layout.Designs[i:i+1], rows)[0]
		}
		predictor += d.Copies
	}
	return &restricted
}

// listClassTargets returns the prior targets of a class, such as b, that cover a predictor: that of its parameter in
// all responses, that in its own response, and that of its own category.
func (s *Structure) listClassTargets(class string, p int) []prior.Target {
	predictor := &s.Predictors[p]
	own := design.JoinNames(class, "_", predictor.Prefix)
	if predictor.Parameter.Name != "mu" {
		return prior.NewResponseTargets(class+"_"+predictor.Parameter.Name, own)
	}
	targets := prior.NewResponseTargets(class, design.JoinNames(class, "_", s.getResponse(p).Suffix))
	return slices.Compact(append(targets, prior.NewClassTargets(own)...))
}

// CheckRows refuses a row that the response's family cannot take. rows has the table's row for each row of coded.
func (r *Response) CheckRows(coded *family.Responses, rows []int32, locate func(row int) string) error {
	row, requirement := r.Family.Check(coded)
	if row < 0 {
		return nil
	}
	var values []float64
	for _, column := range coded.Y {
		values = append(values, column[row])
	}
	text := fmt.Sprint(values)
	if len(values) == 1 {
		text = fmt.Sprint(values[0])
	}
	if r.GetKind() == family.Successes {
		text += fmt.Sprintf(" of %v", coded.Trials[row])
	}
	return inputerr.Errorf("%s: the response %s is %s, but %s needs %s; fix the row or change the family",
		locate(int(rows[row])), r.Name, text, r.Family.Choice().Name, requirement)
}
