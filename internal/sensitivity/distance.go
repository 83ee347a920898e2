package sensitivity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/vec"
)

// A Measure is the sensitivity of a posterior to the power of the prior, or of the likelihood.
type Measure struct {
	// Value is the derivative of the cumulative Jensen-Shannon distance in the base-2 logarithm of the power, at 1.
	Value float64
	// Noise is the root mean square Value that Monte Carlo error alone would give.
	Noise float64
}

// A logDensitySeries holds the centred draws of a log density twice over, so that each rotation is a subslice.
type logDensitySeries []float64

func newLogDensitySeries(draws []float64) logDensitySeries {
	series := slices.Concat(draws, draws)
	vec.Shift(series, -draws[0], series) // so that a constant becomes exactly 0
	vec.Shift(series, -stat.Mean(series, nil), series)
	return series
}

// A distribution is the empirical distribution function P of one variable.
//
// Raising a density with logarithm L to the power 1 + δ moves P(x) by δ·C(x), where C(x) = Cov(1[θ ≤ x], L). To first
// order in δ, the cumulative Jensen-Shannon distance (Nguyen and Vreeken 2015) per log2(1 + δ) is then the root of
// ln 2/8 · ∫C²/P dx / ∫P dx. This limit needs no importance weights, which degenerate in large models.
type distribution struct {
	order []int // the draws, ascending
	// weights[side][i] multiplies the squared sum of L over the first i+1 draws. Side 1 is for -θ, with 1 - P for P.
	weights [2][]float64
}

func newDistribution(draws []float64) *distribution {
	count := len(draws)
	d, sorted := &distribution{order: make([]int, count)}, slices.Clone(draws)
	floats.Argsort(sorted, d.order)
	for side := range d.weights {
		weights, integral := make([]float64, count-1), 0.0
		for i := range weights {
			probability := float64(i+1) / float64(count)
			if side == 1 {
				probability = 1 - probability
			}
			width := sorted[i+1] - sorted[i]
			weights[i], integral = width/probability, integral+width*probability
		}
		if integral > 0 { // a constant has no sensitivity
			vec.Scale(weights, math.Ln2/8/integral/float64(count)/float64(count), weights)
		}
		d.weights[side] = weights
	}
	return d
}

// computeSquaredDistance takes the larger of the distances for θ and -θ, as Kallioinen et al. (2023) do.
func (d *distribution) computeSquaredDistance(logDensity []float64) float64 {
	var sum, lower, upper float64
	for i, draw := range d.order[:len(d.order)-1] {
		sum += logDensity[draw]
		lower, upper = lower+d.weights[0][i]*sum*sum, upper+d.weights[1][i]*sum*sum
	}
	return max(lower, upper)
}

// measureSensitivity estimates the noise from rotations of the log density, which keep its autocorrelation and break
// its relation to the variable.
func (d *distribution) measureSensitivity(series logDensitySeries) Measure {
	const rotationCount = 16
	if series == nil {
		return Measure{math.NaN(), math.NaN()}
	}
	count, sum := len(d.order), 0.0
	for k := range rotationCount {
		sum += d.computeSquaredDistance(series[(k+1)*count/(rotationCount+1):])
	}
	return Measure{math.Sqrt(d.computeSquaredDistance(series)), math.Sqrt(sum / rotationCount)}
}
