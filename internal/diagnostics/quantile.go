package diagnostics

import (
	"math"
	"slices"

	"gpusample/internal/parallel"
	"gpusample/internal/radixsort"
	"gpusample/internal/vec"
)

// Quantiles returns the quantiles of draws by R's default rule, type 7. They are NaN if a draw is.
func Quantiles(draws, probabilities []float64) []float64 {
	var s radixsort.Sorter
	low, high := s.MinMax(draws)
	quantiles := make([]float64, len(probabilities))
	selectQuantiles(&s, draws, low, high, probabilities, quantiles)
	return quantiles
}

// selectQuantiles fills quantiles. For a few of them it sorts only the draws around each.
func selectQuantiles(s *radixsort.Sorter, draws []float64, low, high float64, probabilities, quantiles []float64) {
	const maxSelections = 6
	canSelect := len(probabilities) <= maxSelections && vec.IsFinite(high-low)
	if !canSelect {
		s.Sort(draws, low, high)
	}
	for i, p := range probabilities {
		if !canSelect || !(p >= 0 && p <= 1) {
			quantiles[i] = interpolateQuantile(s.Values, p)
			continue
		}
		rank, fraction := locateQuantile(len(draws), p)
		firstRank := s.SortRanks(draws, low, high, rank, min(rank+1, len(draws)-1))
		quantiles[i] = interpolateRanks(s.Values[rank-firstRank:], fraction)
	}
}

// ComputeMedian is the 50% quantile of many values, on all cores and without a copy. It is NaN if a value is.
func ComputeMedian(x []float64) float64 {
	if len(x) < parallel.RangeSize || slices.ContainsFunc(x, math.IsNaN) {
		return Quantiles(x, []float64{0.5})[0]
	}
	lower, endOfTies := radixsort.Select(x, (len(x)-1)/2)
	if len(x)/2 < endOfTies {
		return lower
	}
	upper, _ := radixsort.Select(x, len(x)/2)
	return interpolateQuantile([]float64{lower, upper}, 0.5)
}

// interpolateQuantile rounds exactly as R does, since ties with the result decide ranks and indicators.
func interpolateQuantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 || math.IsNaN(sorted[0]) || !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	rank, fraction := locateQuantile(len(sorted), p)
	return interpolateRanks(sorted[rank:], fraction)
}

// locateQuantile returns the rank, from 0, at or below a quantile, and the fraction of the way to the next.
func locateQuantile(count int, p float64) (rank int, fraction float64) {
	whole, fraction := math.Modf(1 + float64(float64(count-1)*p))
	return int(whole) - 1, fraction
}

func interpolateRanks(sorted []float64, fraction float64) float64 {
	if fraction == 0 || sorted[1] == sorted[0] {
		return sorted[0]
	}
	return float64((1-fraction)*sorted[0]) + float64(fraction*sorted[1])
}
