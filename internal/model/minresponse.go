package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/prior"
)

// bindMinResponse gives the parameters of response r that lie below every response their bound and default prior.
// Only sampling needs those, so a Structure that is rebuilt from a saved fit lacks them.
func (s *Structure) bindMinResponse(r int, coded *family.Responses) {
	for p := s.Responses[r].First; p < s.Responses[r].End; p++ {
		if parameter := &s.Predictors[p].Parameter; parameter.IsBelowResponse && len(coded.Y[0]) > 0 {
			*parameter = parameter.BindMinResponse(floats.Min(coded.Y[0]))
		}
	}
}

// newPriorResolver returns the resolver of the statements, in which min_Y is the smallest value of a response with ndt.
func newPriorResolver(d *design.Design, frame *design.Frame, o Options) (*prior.Resolver, error) {
	minimums := map[string]float64{}
	for r, choice := range o.Families {
		if slices.ContainsFunc(choice.Parameters, func(p family.Parameter) bool { return p.IsBelowResponse }) {
			if y := frame.SelectSubset(r).Responses[r].Y[0]; len(y) > 0 {
				minimums[design.JoinNames("min_Y", "_", d.Responses[r].Suffix)] = floats.Min(y)
			}
		}
	}
	statements, err := prior.BindMinResponses(o.Priors, minimums)
	if err != nil {
		return nil, err
	}
	return prior.NewResolver(statements)
}
