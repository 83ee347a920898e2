package backendtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample/family"
	"gpusample/likelihood"
)

// censoredFamilies use every special function of a CDF between them.
var censoredFamilies = []string{"weibull", "shifted_lognormal", "gamma", "negbinomial", "student", "skew_normal", "zero_inflated_beta_binomial", "hurdle_poisson"}

// maxCensoredDistance is how far a censored family's predictors after the first are moved. A growing scale narrows every
// interval, and the relative error of a difference of CDFs is inversely proportional to its width.
const maxCensoredDistance = 3

// splitTerms returns the statistics of each term of a truncated family alone, since the density and its normalising
// constant cancel. Any other family has one part.
func splitTerms(cells *likelihood.Cells) (parts [][][]float64) {
	composite, isComposite := cells.Family.(family.Composite)
	if !isComposite || !cells.Family.Options().Truncated {
		return [][][]float64{cells.Stats}
	}
	zeros := make([]float64, cells.Count)
	for _, kept := range composite.ListTerms() {
		stats := slices.Clone(cells.Stats)
		for _, term := range composite.ListTerms() {
			if term != kept {
				stats[term.FirstStatistic] = zeros
			}
		}
		parts = append(parts, stats)
	}
	return parts
}

// checkCensoring tries cens() and trunc() together.
func checkCensoring(t *testing.T, open Open) {
	for _, name := range censoredFamilies {
		t.Run("censored and truncated "+name, func(t *testing.T) {
			shape := Everything
			shape.Options = family.Options{Censored: true, Truncated: true}
			New(t, open, name, 203, shape, 2).Check()
			New(t, open, name, 30, shape, len(distances)).tails()
		})
	}
}

// drawBounds gives a row of a truncated family each kind of bounds with equal probability, and appends them to r.
func drawBounds(rng *rand.Rand, f family.Family, eta []float64, row *family.Row, r *family.Responses) {
	if !f.Options().Truncated {
		return
	}
	row.LowerBound, row.UpperBound = math.Inf(-1), math.Inf(1)
	draws := make([]float64, 5)
	for k := range draws {
		f.Simulate(rng, eta, *row, draws[k:])
	}
	if rng.IntN(2) == 0 {
		row.LowerBound = slices.Min(draws)
	}
	if rng.IntN(2) == 0 {
		row.UpperBound = slices.Max(draws)
	}
	r.LowerBound, r.UpperBound = append(r.LowerBound, row.LowerBound), append(r.UpperBound, row.UpperBound)
}

// observe appends a row's decision and censoring to r, and moves its response y above every ndt of a Point.
func observe(rng *rand.Rand, f family.Family, row family.Row, y []float64, r *family.Responses) {
	if choice := f.Choice(); choice.HasParameter("ndt") {
		y[0]++
		r.Decision = append(r.Decision, float64(rng.IntN(2)))
		if f.Options().Truncated {
			r.UpperBound[len(r.UpperBound)-1]++
		}
	}
	if f.Options().Censored {
		censoring := float64(family.LeftCensored + rng.IntN(4))
		if f.Choice().Kind == family.Successes && y[0] == row.Trials || f.Options().Truncated && y[0] == r.UpperBound[len(r.UpperBound)-1] { // no count is larger
			censoring = family.Uncensored
		}
		r.Censoring, r.IntervalEnd = append(r.Censoring, censoring), append(r.IntervalEnd, y[0]+1+math.Abs(y[0])/2)
	}
}
