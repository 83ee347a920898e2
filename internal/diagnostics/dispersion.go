package diagnostics

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// testStatistics holds the inputs of CheckConvergence that Summary does not export.
type testStatistics struct {
	bulk, folded       dispersion // of the normal scores of x, and of |x - median|
	nestedNullVariance float64
	jumpRatio          float64
}

// dispersion compares the between-chain differences with the within-chain sampling variance.
// All fields but rhat are in units of the standard deviation within a split chain, or of its square.
type dispersion struct {
	rhat float64
	// nullVariance is the variance of a split chain's mean under the hypothesis of convergence. It is estimated within
	// chains, not from the ESS: disagreement between chains lowers the ESS enough to make it insignificant.
	nullVariance float64
	drift        float64 // half the mean difference between each chain's second and first split
	offset       float64 // largest distance from the pooled mean, among the chains that never cross it
}

// computeBatchCount returns the batches per split chain: about 100 in total, for a precise variance estimate.
func computeBatchCount(chains, iterations int) int {
	const targetBatchCount, minBatchLength = 48, 5
	return max(1, min(ceilDiv(targetBatchCount, chains), iterations/2/minBatchLength))
}

// computeDegreesOfFreedom returns the degrees of freedom of dispersion.nullVariance: the batch count,
// minus one mean per chain and the drift between and within split chains.
func computeDegreesOfFreedom(chains, iterations int) int {
	batches := computeBatchCount(chains, iterations)
	return chains*(2*batches-1) - min(batches, 2)
}

// computeDispersion requires centred values.
func (s *SplitChains) computeDispersion() dispersion {
	chains, sd := s.count/2, math.Sqrt(s.within)
	mean, drift := vec.Sum(s.means)/float64(s.count), 0.0
	for c := range chains {
		drift += (s.means[2*c+1] - s.means[2*c]) / float64(s.count)
	}
	var offset, betweenSplits float64
	for c := range chains {
		first, second := s.means[2*c]-mean, s.means[2*c+1]-mean
		if distance := (first + second) / 2; s.hasConstantSign(2*c, first, distance) && s.hasConstantSign(2*c+1, second, distance) {
			offset = max(offset, math.Abs(distance))
		}
		change := (second-first)/2 - drift
		betweenSplits += 2 * change * change
	}
	return dispersion{rhat: s.computeRhat(s.between), nullVariance: s.estimateNullVariance(betweenSplits), drift: math.Abs(drift) / sd, offset: offset / sd}
}

// hasConstantSign reports whether every value of split chain i, plus offset, has the sign of side.
// That distinguishes a chain in another mode from one on a long excursion into a heavy tail.
func (s *SplitChains) hasConstantSign(i int, offset, side float64) bool {
	return !slices.ContainsFunc(s.getChain(i), func(x float64) bool { return (x+offset)*side <= 0 })
}

// estimateNullVariance uses batch means, given the sum of squares of the split means about their chain means and the drift.
func (s *SplitChains) estimateNullVariance(betweenSplits float64) float64 {
	chains := s.count / 2
	batches := computeBatchCount(chains, 2*s.length)
	var withinSplits, trend, timeSquares float64
	for b := 0; b < batches && batches > 1; b++ {
		start, end := b*s.length/batches, (b+1)*s.length/batches
		size, time := float64(end-start), float64(start+end-s.length)
		var total, squares float64
		for i := range s.count {
			sum := vec.Sum(s.values[i*s.length+start : i*s.length+end])
			total, squares = total+sum, squares+sum*sum
		}
		withinSplits, trend = withinSplits+squares/size, trend+total*time
		timeSquares += float64(s.count) * size * time * time
	}
	withinBatches := s.within - withinSplits/float64(len(s.values))
	if batches > 1 { // remove the linear trend, which would inflate the estimate
		withinSplits = max(withinSplits-trend*trend/timeSquares, 0) / float64(s.length)
	}
	nullVariance := (betweenSplits + withinSplits) / float64(computeDegreesOfFreedom(chains, 2*s.length))
	// Batches that are not much longer than the autocorrelation are correlated, and underestimate the variance.
	// This bounds the shortfall for AR(1) chains, by the ratio of the variances between and within batches.
	return nullVariance * (1 + 2*nullVariance*float64(batches)/withinBatches) / s.within
}

// computeJumpRatio returns the mean squared jump distance of all chains, divided by the minimum over chains.
func (s *SplitChains) computeJumpRatio() float64 {
	total, minimum := 0.0, math.Inf(1)
	for c := range s.count / 2 {
		steps := 0.0
		for _, segment := range [][]float64{s.getChain(2 * c), s.getChain(2*c + 1)} {
			first, last := segment[0], segment[len(segment)-1]
			steps += 2*(vec.Dot(segment, segment)-vec.Dot(segment[1:], segment)) - first*first - last*last
		}
		total, minimum = total+steps, min(minimum, max(steps, 0))
	}
	return total / float64(s.count/2) / minimum
}
