package report

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/plot"
)

// A densityEstimator computes Gaussian kernel density estimates on a grid.
type densityEstimator struct {
	start, step float64
	pointCount  int
	kernel      []float64 // per step, of odd length
}

// newDensityEstimator takes the bandwidth from sample, by Silverman's rule.
func newDensityEstimator(span plot.Range, pointCount int, sample []float64) *densityEstimator {
	step, q := (span.Max-span.Min)/float64(pointCount), newInterval(sample)
	kernel := distuv.Normal{Sigma: 1}
	if bandwidth := 0.9 * (q.q75 - q.q25) / 1.34 * math.Pow(float64(len(sample)), -0.2) / step; bandwidth > 1 {
		kernel.Sigma = min(bandwidth, float64(pointCount))
	}
	radius := int(4 * kernel.Sigma)
	return &densityEstimator{span.Min, step, pointCount, generateSlice(2*radius+1, func(i int) float64 { return kernel.Prob(float64(i - radius)) })}
}

func (e *densityEstimator) listPoints() []float64 {
	return generateSlice(e.pointCount, func(i int) float64 { return e.start + (float64(i)+0.5)*e.step })
}

// estimate returns the weight per unit at each point. Its histogram extends past the grid, so the ends are unbiased.
func (e *densityEstimator) estimate(values, weights []float64) []float64 {
	radius := len(e.kernel) / 2
	totals := computeHistogram(values, weights, e.pointCount+2*radius, func(x float64) float64 { return (x-e.start)/e.step + float64(radius) })
	return generateSlice(e.pointCount, func(i int) float64 { return floats.Dot(e.kernel, totals[i:][:len(e.kernel)]) / e.step })
}

// computeHistogram sums the weights in each of binCount bins. It omits values whose bin is outside those.
func computeHistogram(values, weights []float64, binCount int, findBin func(x float64) float64) []float64 {
	totals := make([]float64, binCount)
	for i, x := range values {
		if bin := findBin(x); bin >= 0 && bin < float64(binCount) {
			totals[int(bin)] += weights[i]
		}
	}
	return totals
}
