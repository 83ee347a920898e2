package model

import (
	"math"

	"gpusample/family"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// hasBoundedProbability reports whether the mean is a probability whose link does not keep it below 1.
func (r *Response) hasBoundedProbability() bool {
	link := r.Family.Choice().Parameters[0].Link
	return (r.GetKind() == family.Binary || r.GetKind() == family.Successes) && (link == family.Identity || link == family.Log)
}

// rescaleToProportion gives r the moments of a success in one trial, so that a bounded probability starts within
// its support. The default priors keep the scale of the counts, as in brms, which does not scale them by labels.
func (r *responseScale) rescaleToProportion(response *Response, rows *family.Responses) {
	if !response.hasBoundedProbability() {
		return
	}
	trialCount := float64(len(rows.Y[0]))
	if rows.Trials != nil {
		trialCount = vec.Sum(rows.Trials)
	}
	r.mean = transform.Interval{Upper: 1}.Clamp(vec.Sum(rows.Y[0])/trialCount, 0.5/(trialCount+1))
	r.sd = math.Sqrt(r.mean * (1 - r.mean))
	if response.Categories != nil {
		r.defaultScale = func(family.Link) (float64, float64) { return 0, minPriorScale }
	}
}
