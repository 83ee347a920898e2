package design

import (
	"slices"
)

// OmitResponses returns a frame in which the responses that isOmitted selects have weight 0. It shares all else with f.
func (f *Frame) OmitResponses(isOmitted func(response, row int) bool) *Frame {
	omitted := *f
	omitted.Responses = slices.Clone(f.Responses)
	for r := range omitted.Responses {
		weights := slices.Clone(f.Responses[r].Weights)
		if weights == nil {
			weights = slices.Repeat([]float64{1}, len(f.Rows))
		}
		for row := range weights {
			if isOmitted(r, row) {
				weights[row] = 0
			}
		}
		omitted.Responses[r].Weights = weights
	}
	return &omitted
}

// IsImputed reports whether mi() imputes a response in a row.
func (f *Frame) IsImputed(response, row int) bool {
	observedRows, hasMissing := f.ObservedRows[response]
	_, isObserved := slices.BinarySearch(observedRows, int32(row))
	return hasMissing && !isObserved
}

// HoldOut returns a frame without the likelihood of the observed responses in rows, which are ascending indices of
// f.Rows. An imputed response keeps its density, which is the prior of its value.
func (f *Frame) HoldOut(rows []int32) *Frame {
	return f.OmitResponses(func(response, row int) bool {
		_, isHeldOut := slices.BinarySearch(rows, int32(row))
		return isHeldOut && !f.IsImputed(response, row)
	})
}
