package diagnostics

import "math/bits"

// indicatorSeries holds split chains of zeros and ones as bits, so that a lagged product is a population count.
type indicatorSeries struct {
	words         []uint64 // each split chain has wordsPerChain, and ends with a word of zeros
	wordsPerChain int

	// The sum over split chains of the mean times the number of ones among the first and the last edgeLength values.
	edgeLength int
	edgeSum    float64
}

// computeESS returns the effective sample size of the series that is 1 at positions and 0 elsewhere.
// It takes its shape from s, and overwrites s.
func (b *indicatorSeries) computeESS(s *SplitChains, positions []uint32) float64 {
	b.wordsPerChain = s.length/64 + 2
	b.words = resize(b.words, s.count*b.wordsPerChain)
	clear(b.words)
	clear(s.means)
	for _, position := range positions {
		chain, index := position/uint32(s.length), position%uint32(s.length)
		b.words[int(chain)*b.wordsPerChain+int(index/64)] |= 1 << (index % 64)
		s.means[chain]++
	}
	squares, meanSquares := 0.0, 0.0
	for i, count := range s.means {
		s.means[i] = count / float64(s.length)
		squares, meanSquares = squares+count*(1-s.means[i]), meanSquares+s.means[i]*s.means[i]
	}
	s.within = squares / float64(s.count*(s.length-1))
	_, s.between = computeMeanVariance(s.means)
	b.edgeLength, b.edgeSum = 0, 0
	sumLaggedProducts := func(lag int) float64 { // of x minus its split chain's mean
		b.extendEdges(s, lag)
		return float64(b.countPairs(lag)) + b.edgeSum - meanSquares*float64(s.length+lag)
	}
	return s.computeESSFrom(sumLaggedProducts, func() {
		clear(s.values)
		for _, position := range positions {
			s.values[position] = 1
		}
		s.centre()
	})
}

// extendEdges raises edgeLength to length.
func (b *indicatorSeries) extendEdges(s *SplitChains, length int) {
	for ; b.edgeLength < length; b.edgeLength++ {
		first, last, sum := uint(b.edgeLength), uint(s.length-1-b.edgeLength), 0.0
		for i, mean := range s.means {
			words := b.words[i*b.wordsPerChain:]
			sum += mean * float64(int(words[first/64]>>(first%64)&1+words[last/64]>>(last%64)&1))
		}
		b.edgeSum += sum
	}
}

// countPairs counts the ones that have another one lag values later, in the same split chain.
func (b *indicatorSeries) countPairs(lag int) (count int) {
	wordLag, bitLag, stride := lag/64, uint(lag%64), b.wordsPerChain
	if wordLag == 0 { // the words of zeros keep the split chains apart
		stride = len(b.words)
	}
	for start := 0; start < len(b.words); start += stride {
		words := b.words[start:][:stride]
		low := words[wordLag]
		for k, high := range words[wordLag+1:] {
			count += bits.OnesCount64(words[k] & (low>>bitLag | high<<1<<(63-bitLag)))
			low = high
		}
	}
	return count
}
