package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/vec"
)

// These draws give NaN for a parameter outside its range, where gonum's would panic or never
// return. New rows can reach such values under an identity link.

// largestCount is where a count's noise is drawn as normal: its skewness is then about 1e-5, and
// the lgamma differences of a rejection sampler are losing their digits.
const largestCount = 1e10

func drawPoisson(rng *rand.Rand, rate float64) float64 {
	switch {
	case rate < 0 || !vec.IsFinite(rate):
		return math.NaN()
	case rate > largestCount:
		return math.Round(rate + math.Sqrt(rate)*rng.NormFloat64())
	}
	return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
}

// drawBinomial halves the trials at the median of their uniforms, which is a beta, until few are
// left (Devroye 1986, section X.4.3).
func drawBinomial(rng *rand.Rand, trials, p float64) float64 {
	if !isCount(trials) || math.IsNaN(p) {
		return math.NaN()
	}
	successes := 0.0
	for trials > 16 && p > 0 && p < 1 {
		rank := math.Ceil(trials / 2)
		if median := (distuv.Beta{Alpha: rank, Beta: trials + 1 - rank, Src: rng}).Rand(); median < p {
			successes, trials, p = successes+rank, trials-rank, (p-median)/(1-median)
		} else {
			trials, p = rank-1, p/median
		}
	}
	if p <= 0 || p >= 1 {
		return successes + trials*indicator(p >= 1)
	}
	for range int(trials) {
		successes += indicator(rng.Float64() < p)
	}
	return successes
}

// drawLogGamma draws the log of a gamma with rate 1, since for a small shape the gamma itself underflows.
func drawLogGamma(rng *rand.Rand, shape float64) float64 {
	if shape < 0 || !vec.IsFinite(shape) {
		return math.NaN()
	}
	return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: rng}.Rand()) - rng.ExpFloat64()/shape
}

// drawUnitGamma draws a gamma with mean 1.
func drawUnitGamma(rng *rand.Rand, shape float64) float64 {
	return math.Exp(drawLogGamma(rng, shape) - math.Log(shape))
}

// drawCategory draws an index below categories.
func drawCategory(rng *rand.Rand, categories int, probability func(k int) float64) float64 {
	u := rng.Float64()
	for k := range categories - 1 {
		if u -= probability(k); u < 0 {
			return float64(k)
		}
	}
	if math.IsNaN(u) {
		return u
	}
	return float64(categories - 1)
}

// nonNegative returns x, or NaN if it is below 0.
func nonNegative(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	return x
}
