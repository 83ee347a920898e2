package design

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/mspline"
)

// learnBaselineKnots sets the knots of a cox response from its times, censored ones included.
func (c *coder) learnBaselineKnots(r *formula.Response, coded *family.Responses) error {
	if !c.learning {
		return nil
	}
	if c.choices[c.responseIndex].Name != family.Cox {
		if r.BaselineSize != 0 {
			return r.Value.Errorf("bhaz() is for the cox family; choose it, or remove bhaz()")
		}
		return nil
	}
	times := coded.Y[0]
	if i := findFirstValue(times, func(time float64) bool { return time < 0 }); i >= 0 {
		return c.rowError(i, "%s is %v, but cox needs times of 0 or more; fix or remove the row", r.Value, times[i])
	}
	first, last := slices.Min(times), slices.Max(slices.Concat(times, coded.IntervalEnd))
	margin := (last - first) / 50
	knots := placeKnots(times, max(first-margin, 0), last+margin, cmp.Or(r.BaselineSize, formula.DefaultBaselineSize))
	if !knots.IsValid() {
		return r.Value.Errorf("%s is %v in every row, but cox needs different times to estimate its baseline hazard", r.Value, first)
	}
	c.response.BaselineKnots = knots
	return nil
}

// placeKnots returns the knots of a basis of the given size, as R's splines2 does: the interior ones are quantiles of
// times, or are evenly spaced if those would coincide.
func placeKnots(times []float64, lower, upper float64, size int) mspline.Knots {
	count := size - mspline.MinSize + 2
	probabilities := floats.Span(make([]float64, count), 0, 1)
	knots := mspline.Knots(diagnostics.Quantiles(times, probabilities))
	if knots[0], knots[count-1] = lower, upper; !knots.IsValid() {
		floats.Span(knots, lower, upper)
	}
	return knots
}
