package diagnostics

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/radixsort"
	"gpusample/internal/vec"
)

// Summary describes one variable. MCSEMean and the fields after it are NaN if the variable is constant,
// if a draw is not finite, or if the chains are too short. NestedRhat is also NaN without superchains.
type Summary struct {
	Mean, SD, Q5, Q50, Q95 float64
	MCSEMean               float64
	ESSBulk, ESSTail       float64
	Rhat, NestedRhat       float64

	testStatistics testStatistics // for CheckConvergence
}

// Summariser is a workspace for one goroutine to summarise one variable after another, without allocating.
// Its methods take chains*iterations draws, chain after chain, and do not modify them.
type Summariser struct {
	chains, iterations, superchains int

	sorter    radixsort.Sorter
	series    SplitChains
	indicator indicatorSeries
	// arranged holds the draws as split chains, followed by the middle draws of chains of odd length.
	arranged, centred []float64
	foldedValues      []float64
	foldedOrder       []uint32
	normalScores      []float64 // the normal score of ties that span the ranks i to j, from 0, is at i+j
	chainMeans        []float64
	superchainMeans   []float64
}

// NewSummariser returns a workspace for draws of this shape. Superchains are as in Summarise.
func NewSummariser(chains, iterations, superchains int) *Summariser {
	size, superchains := chains*iterations, clampSuperchainCount(chains, superchains)
	return &Summariser{
		chains: chains, iterations: iterations, superchains: superchains,
		series: NewSplitChains(chains, iterations), centred: make([]float64, size), arranged: make([]float64, size),
		chainMeans: make([]float64, chains), superchainMeans: make([]float64, superchains),
	}
}

func clampSuperchainCount(chains, superchains int) int {
	if min(chains, superchains) < 2 {
		return 0
	}
	return min(chains, superchains)
}

// Estimate is the part of Summary that predictions need, at under half the cost.
// It sets quantiles[i] to the quantile at probabilities[i].
func (s *Summariser) Estimate(draws, probabilities, quantiles []float64) (mean, sd, mcseMean float64) {
	low, high := s.sorter.MinMax(draws)
	selectQuantiles(&s.sorter, draws, low, high, probabilities, quantiles)
	return s.computeMoments(draws, low, high)
}

// Summarise returns all the statistics of one variable.
func (s *Summariser) Summarise(draws []float64) Summary {
	nan := math.NaN()
	r := Summary{ESSBulk: nan, ESSTail: nan, Rhat: nan, NestedRhat: nan}
	low, high := s.sorter.MinMax(draws)
	r.Mean, r.SD, r.MCSEMean = s.computeMoments(draws, low, high)
	s.sorter.Sort(s.arrangeSplitChains(draws), low, high)
	r.Q5, r.Q50, r.Q95 = interpolateQuantile(s.sorter.Values, 0.05), interpolateQuantile(s.sorter.Values, 0.5), interpolateQuantile(s.sorter.Values, 0.95)
	if !vec.IsFinite(high-low) || low == high {
		return r
	}
	if s.superchains > 0 {
		r.NestedRhat, r.testStatistics.nestedNullVariance = s.computeNestedRhat()
	}
	if s.series.length < 2 {
		return r
	}
	values, order := s.dropMiddleDraws()
	distinct := s.rankNormalise(values, order)
	r.testStatistics.bulk = s.series.computeDispersion()
	if 10*distinct > len(values) { // a variable with few values, such as a rare event, may be constant for a whole chain
		r.testStatistics.jumpRatio = s.series.computeJumpRatio()
	}
	r.ESSBulk = s.series.computeESS()
	s.rankNormalise(s.foldAboutMedian(values, order, r.Q50))
	r.testStatistics.folded = s.series.computeDispersion()
	r.Rhat = max(r.testStatistics.bulk.rhat, r.testStatistics.folded.rhat)
	countAtMost := func(q float64) int { return sort.Search(len(values), func(k int) bool { return values[k] > q }) }
	r.ESSTail = min(s.indicator.computeESS(&s.series, order[:countAtMost(r.Q5)]), s.indicator.computeESS(&s.series, order[countAtMost(r.Q95):]))
	return r
}

// computeMoments also stores the draws, minus their mean, in centred.
func (s *Summariser) computeMoments(draws []float64, low, high float64) (mean, sd, mcseMean float64) {
	n := float64(len(draws))
	if low == high && vec.IsFinite(low) {
		return low, 0 / (n - 1), math.NaN()
	}
	mean = vec.Sum(draws) / n
	if !vec.IsFinite(mean) {
		return mean, math.NaN(), math.NaN()
	}
	vec.Shift(s.centred, -mean, draws)
	roundingError := vec.Sum(s.centred) / n
	sd = math.Sqrt(max(vec.Dot(s.centred, s.centred)-n*roundingError*roundingError, 0) / (n - 1))
	return mean + roundingError, sd, sd / math.Sqrt(s.series.EstimateESS(s.centred))
}

func (s *Summariser) arrangeSplitChains(draws []float64) []float64 {
	if s.iterations%2 == 0 || s.chains == 0 {
		return draws
	}
	s.series.split(s.arranged, draws)
	for c := range s.chains {
		s.arranged[len(s.series.values)+c] = draws[c*s.iterations+s.iterations/2]
	}
	return s.arranged
}

// dropMiddleDraws returns the sorted draws that belong to a split chain. It invalidates the sorter's quantiles.
func (s *Summariser) dropMiddleDraws() (values []float64, order []uint32) {
	values, order = s.sorter.Values, s.sorter.Order
	if len(order) == len(s.series.values) {
		return values, order
	}
	kept, firstMiddle := 0, uint32(len(s.series.values))
	for start := 0; start < len(order); {
		end := start
		for end < len(order) && order[end] < firstMiddle {
			end++
		}
		copy(values[kept:], values[start:end])
		copy(order[kept:], order[start:end])
		kept, start = kept+end-start, end+1
	}
	return values[:kept], order[:kept]
}

// rankNormalise stores the centred normal scores of sorted values in series, and counts the distinct values.
func (s *Summariser) rankNormalise(values []float64, order []uint32) (distinct int) {
	if s.normalScores == nil {
		s.normalScores = make([]float64, 2*len(values)-1)
		for i := range len(values) {
			z := distuv.UnitNormal.Quantile((float64(i)/2 + 1 - 3.0/8) / (float64(len(values)) + 1.0/4))
			s.normalScores[i], s.normalScores[len(s.normalScores)-1-i] = z, -z
		}
	}
	series, scores, order := s.series.values, s.normalScores, order[:len(values)]
	distinct = len(values)
	for k := 0; k < len(values); k++ {
		k += scoreUntilTie(series, values[k:], order[k:], scores[2*k:])
		first := k
		for k+1 < len(values) && values[k] == values[k+1] {
			k++
		}
		for _, position := range order[first : k+1] {
			series[position] = scores[first+k]
		}
		distinct -= k - first
	}
	s.series.centre()
	return distinct
}

// scoreUntilTie stores the scores of the values before the first one that is tied or last, and returns their count.
// It is a function of its own so that its variables stay in registers.
//
//go:noinline
func scoreUntilTie(series, values []float64, order []uint32, scores []float64) int {
	previous, rest := values[0], values[1:]
	order = order[:len(rest)]
	for k, value := range rest {
		if previous >= value {
			return k
		}
		series[order[k]], previous = scores[2*k], value
	}
	return len(rest)
}

// foldAboutMedian sorts the distances from the median by merging inward from both ends of the sorted values.
func (s *Summariser) foldAboutMedian(values []float64, order []uint32, median float64) ([]float64, []uint32) {
	n := len(values)
	s.foldedValues, s.foldedOrder = resize(s.foldedValues, n), resize(s.foldedOrder, n)
	offsets := s.centred[:n]             // centred is free by now
	vec.Shift(offsets, 0-median, values) // 0-median is never -0, so no offset is
	findNearest := func(count int) int {
		return sort.Search(n-count, func(left int) bool { return offsets[left]+offsets[left+count] >= 0 })
	}
	// Each step of a merge depends on the previous one, so four parts of the result are merged at the same time.
	sources, part := s.foldedOrder, n/4
	left := 0
	for k := n - 1; k >= 4*part; k-- {
		left = takeFurther(sources, offsets, left, k)
	}
	mergeQuarters(sources[:4*part], offsets, findNearest(part), findNearest(2*part), findNearest(3*part), left)
	distances := s.foldedValues[:len(sources)]
	for k, source := range sources {
		distances[k], sources[k] = math.Abs(offsets[source]), order[source]
	}
	return distances, sources
}

// mergeQuarters fills sources, given for each of its quarters the start of the offsets that it and those before it take.
func mergeQuarters(sources []uint32, offsets []float64, a, b, c, d int) {
	part := len(sources) / 4
	for k := part - 1; k >= 0; k-- {
		a = takeFurther(sources, offsets, a, k)
		b = takeFurther(sources, offsets, b, k+part)
		c = takeFurther(sources, offsets, c, k+2*part)
		d = takeFurther(sources, offsets, d, k+3*part)
	}
}

// takeFurther sets sources[k] to the index of the further end of offsets[left:left+k+1], and returns the start of
// the rest. It has no branch, which would be mispredicted half the time.
func takeFurther(sources []uint32, offsets []float64, left, k int) int {
	takeLeft := int(int64(math.Float64bits(offsets[left]+offsets[left+k])) >> 63)
	sources[k] = uint32(left + k&^takeLeft)
	return left - takeLeft
}

// computeNestedRhat returns the nested R-hat of the centred draws (Margossian et al. 2024, eqs. 6 to 8), which
// here allows superchains of unequal size. nullVariance is the expectation of its square minus 1
// under convergence, from the variance of the chain means within superchains.
func (s *Summariser) computeNestedRhat() (rhat, nullVariance float64) {
	n, within := float64(s.iterations), 0.0
	for k := range s.superchains {
		means, squares := s.chainMeans[:0], 0.0
		for c := k; c < s.chains; c += s.superchains {
			chain := s.centred[c*s.iterations:][:s.iterations]
			mean := vec.Sum(chain) / n
			means, squares = append(means, mean), squares+max(vec.Dot(chain, chain)-n*mean*mean, 0)
		}
		mean, betweenChains := computeMeanVariance(means)
		s.superchainMeans[k] = mean
		within += betweenChains + squares/max(n-1, 1)/float64(len(means))
		nullVariance += betweenChains / float64(len(means))
	}
	_, between := computeMeanVariance(s.superchainMeans)
	return math.Sqrt(1 + between*float64(s.superchains)/within), nullVariance / within
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
