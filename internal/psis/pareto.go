package psis

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// paretoFit is a workspace for fitting a generalised Pareto distribution (Zhang and Stephens 2009).
type paretoFit struct {
	thetas, shapes, weights, terms []float64
	logMidpoints                   []float64 // log(j + 1/2)
}

// fit returns the shape and the scale for exceedances x, largest first. As in R's loo,
// the shape is shrunk toward 1/2 by ten pseudo-observations. It is not finite if the fit fails.
func (f *paretoFit) fit(x []float64) (k, sigma float64) {
	n := float64(len(x))
	grid, quartile := 30+int(math.Sqrt(n)), x[len(x)-int(n/4+0.5)]
	if quartile <= 0 {
		return math.Inf(1), 0
	}
	f.thetas, f.shapes, f.weights = resize(f.thetas, grid), resize(f.shapes, grid), resize(f.weights, grid)
	thetas, shapes, weights := f.thetas, f.shapes, f.weights
	for j := range thetas {
		thetas[j] = 1/x[0] + (1-math.Sqrt(float64(grid)/(float64(j)+0.5)))/(3*quartile)
		shapes[j] = vec.MultiplyComplements(x, thetas[j])
	}
	// One logarithm of a product replaces a sum of logarithms, unless the product overflows, underflows or loses precision.
	// The factors all lie on one side of 1, so an overflow or underflow shows in the result.
	vec.Log(shapes, shapes)
	for j, sum := range shapes {
		if size := math.Abs(sum); !(size > 0.01 && size < 700) {
			sum = f.sumLogFactors(thetas[j], x)
		}
		shapes[j], weights[j] = sum/n, -thetas[j]*n/sum
	}
	vec.Log(weights, weights)
	vec.Sub(weights, weights, shapes)
	vec.Shift(weights, -slices.Max(weights), weights)
	vec.Scale(weights, n, weights)
	vec.Exp(weights, weights)
	theta := vec.Dot(thetas, weights) / vec.Sum(weights)
	k = f.sumLogFactors(theta, x) / n
	return (k*n + 10*0.5) / (n + 10), -k / theta
}

func (f *paretoFit) sumLogFactors(theta float64, x []float64) float64 {
	f.terms = resize(f.terms, len(x))
	vec.Scale(f.terms, -theta, x)
	vec.Log1p(f.terms, f.terms)
	return vec.Sum(f.terms)
}

// computeQuantiles fills dst with the quantiles at evenly spaced probabilities, largest first.
func (f *paretoFit) computeQuantiles(dst []float64, k, sigma float64) {
	for j := len(f.logMidpoints); j < len(dst); j++ {
		f.logMidpoints = append(f.logMidpoints, math.Log(float64(j)+0.5))
	}
	vec.Shift(dst, -math.Log(float64(len(dst))), f.logMidpoints)
	if math.Abs(k) < 1e-8 { // the exponential limit, whose error here equals the rounding error of exp(x) - 1
		vec.Scale(dst, -sigma, dst)
		return
	}
	vec.Scale(dst, -k, dst)
	vec.Exp(dst, dst)
	vec.Shift(dst, -1, dst)
	vec.Scale(dst, sigma/k, dst)
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
