package diagnostics

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"gpusample/internal/vec"
)

// SplitChains holds the draws of one variable with every chain split in two, and computes its basic R-hat and
// effective sample size (Vehtari et al. 2021, "Rank-normalization, folding, and localization").
type SplitChains struct {
	count, length int
	values        []float64 // split chain i is values[i*length:][:length]; chain c becomes 2c and 2c+1

	// Set by centre.
	means           []float64
	within, between float64 // the mean of the split chains' variances, and the variance of their means

	fft          *fourier.FFT
	padded       []float64
	coefficients []complex128
	power        []complex128
}

// NewSplitChains returns a workspace for draws of this shape.
func NewSplitChains(chains, iterations int) SplitChains {
	count, length := 2*chains, iterations/2
	return SplitChains{count: count, length: length, values: make([]float64, count*length), means: make([]float64, count)}
}

func (s *SplitChains) getChain(i int) []float64 { return s.values[i*s.length:][:s.length] }

// split copies draws into dst as split chains. Chains of odd length lose their middle draws.
func (s *SplitChains) split(dst, draws []float64) {
	iterations := len(draws) / (s.count / 2)
	for c := range s.count / 2 {
		chain := draws[c*iterations:][:iterations]
		copy(dst[2*c*s.length:], chain[:s.length])
		copy(dst[(2*c+1)*s.length:], chain[iterations-s.length:])
	}
}

// centre subtracts each split chain's mean from values.
func (s *SplitChains) centre() {
	for i := range s.means {
		segment := s.getChain(i)
		s.means[i] = vec.Sum(segment) / float64(s.length)
		vec.Shift(segment, -s.means[i], segment)
	}
	s.within = vec.Dot(s.values, s.values) / float64(s.count*(s.length-1))
	_, s.between = computeMeanVariance(s.means)
}

// EstimateESS returns the effective sample size of the mean of draws, which are stored chain after chain.
func (s *SplitChains) EstimateESS(draws []float64) float64 {
	s.split(s.values, draws)
	s.centre()
	return s.computeESS()
}

// computeRhat returns the R-hat for a given variance between the split chains' means.
func (s *SplitChains) computeRhat(between float64) float64 {
	return math.Sqrt(float64(s.length-1)/float64(s.length) + between/s.within)
}

// computeESS returns the effective sample size of the centred values, by Geyer's initial monotone sequence.
func (s *SplitChains) computeESS() float64 { return s.computeESSFrom(s.sumLaggedProducts, func() {}) }

// computeESSFrom takes the short lags, in ascending order, from sumLaggedProducts. It calls fillValues before it needs the centred values.
func (s *SplitChains) computeESSFrom(sumLaggedProducts func(lag int) float64, fillValues func()) float64 {
	n, size := float64(s.length), float64(len(s.values))
	variance := s.within*(n-1)/n + s.between
	if s.length < 3 || !(variance > 0 && vec.IsFinite(variance)) {
		return math.NaN()
	}
	// One FFT gives all lags for about the cost of this many dot products.
	const directLags = 512
	var products []float64
	correlation := func(lag int) float64 {
		if lag < directLags {
			return 1 - (s.within-sumLaggedProducts(lag)/size)/variance
		}
		if products == nil {
			fillValues()
			products = s.sumLaggedProductsFFT()
		}
		return 1 - (s.within-products[lag]/size)/variance
	}
	sum, minimum := 0.0, math.Inf(1)
	lag, even, odd := 0, 1.0, correlation(1)
	for lag < s.length-5 && even+odd > 0 {
		minimum = min(minimum, even+odd)
		sum += minimum
		lag += 2
		even, odd = correlation(lag), correlation(lag+1)
	}
	if lag == 0 {
		sum = 1 // as in R, where the sum over no pairs still takes lag 0
	}
	if even+odd < 0 {
		even = max(even, 0)
	}
	return size / max(2*sum-1+even, 1/math.Log10(size))
}

// sumLaggedProducts sums x[i]*x[i+lag] within the split chains.
func (s *SplitChains) sumLaggedProducts(lag int) float64 {
	sum := 0.0
	if 12*lag > s.length || lag > 12 {
		for i := range s.count {
			segment := s.getChain(i)
			sum += vec.Dot(segment[lag:], segment)
		}
		return sum
	}
	// At short lags, one long product minus the pairs that span two split chains is faster.
	for start := s.length; start < len(s.values); start += s.length {
		before := s.values[start-lag:][:lag]
		for i, x := range s.values[start:][:lag] {
			sum += x * before[i]
		}
	}
	return vec.Dot(s.values[lag:], s.values) - sum
}

// sumLaggedProductsFFT returns sumLaggedProducts at every lag.
func (s *SplitChains) sumLaggedProductsFFT() []float64 {
	if s.fft == nil {
		size := 2
		for size < 2*s.length {
			size *= 2
		}
		s.fft, s.padded = fourier.NewFFT(size), make([]float64, size)
		s.coefficients, s.power = make([]complex128, size/2+1), make([]complex128, size/2+1)
	}
	clear(s.power)
	clear(s.padded)
	for i := range s.count {
		copy(s.padded, s.getChain(i))
		for j, c := range s.fft.Coefficients(s.coefficients, s.padded) {
			s.power[j] += complex((real(c)*real(c)+imag(c)*imag(c))/float64(len(s.padded)), 0)
		}
	}
	return s.fft.Sequence(s.padded, s.power)
}

// computeMeanVariance returns the mean and the sample variance, which for one value is 0.
func computeMeanVariance(x []float64) (mean, variance float64) {
	mean = vec.Sum(x) / float64(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	return mean, variance / float64(max(len(x)-1, 1))
}
