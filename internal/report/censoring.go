package report

import (
	"math"
	"math/rand/v2"

	"gpusample/family"
)

// imputeCensored replaces each censored row's observed value by one of its simulated values within its range, so that
// the data of a correct model are distributed like a replicate. Omitting those rows would select on the response. A row
// without such a value gets the nearest one in its range, which shows the misfit.
func (r *replicates) imputeCensored(rng *rand.Rand, coded *family.Responses, isCount bool) {
	for row, censoring := range coded.Censoring {
		y := coded.Y[0][row]
		lower, upper := math.Nextafter(y, math.Inf(1)), math.Inf(1)
		if isCount {
			lower = y + 1
		}
		switch censoring {
		case family.Uncensored:
			continue
		case family.LeftCensored:
			lower, upper = math.Inf(-1), y
		case family.IntervalCensored:
			if upper = coded.IntervalEnd[row]; isCount {
				upper = math.Floor(upper)
			}
		}
		r.censoredCount++
		minDistance := math.Inf(1)
		for _, draw := range rng.Perm(len(r.simulated)) {
			value := r.simulated[draw][0][row]
			if nearest := min(max(value, lower), upper); math.Abs(nearest-value) < minDistance {
				r.observed[0][row], minDistance = nearest, math.Abs(nearest-value)
			}
		}
	}
}
