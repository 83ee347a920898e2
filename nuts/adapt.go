package nuts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/vec"
)

const (
	denseLimit       = 100  // dimensions up to which all correlations are learnt
	scaleNoise       = 1.2  // a coordinate's scale is left alone if it is right within this factor
	outlyingGradient = 5    // times the median squared length, from 20 dimensions on
	directionNoise   = 1.15 // likewise for a direction
)

// A Draw is a warm-up position with its gradient, in the target's own units.
type Draw struct {
	Position, Gradient []float64
	Chain              int
	IsBlocked          bool // its trajectory ended at the edge of the support
}

// refit returns the metric that the draws suggest, and the largest factor by which it changes a scale.
// It solves M·Cov(gradient)·M = Cov(position), which is exact for a normal posterior however
// few or correlated the draws (Seyboldt et al., the estimator of nutpie). It overwrites the draws.
func (m *Metric) refit(draws []Draw, coupled []int) (Metric, float64) {
	draws = m.dropOutlierDraws(draws)
	coupled = selectCoupled(coupled, len(m.Scale), len(draws))
	correctBoundaryGradients(draws, coupled)
	next := *m
	next.Warps = fitWarps(draws, selectWarpCandidates(draws, coupled))
	for _, d := range draws {
		warpDraw(next.Warps, d.Position, d.Gradient)
	}
	next.Scale = slices.Clone(m.Scale)
	change := next.refitScales(draws)
	if basis := next.subspace(coupled); len(basis) > 1 {
		change = max(change, next.refitDirections(draws, basis))
	}
	return next, change
}

// dropOutlierDraws drops the draws whose gradient is far larger than most, as in a chain that has yet to come
// down from its start: one such draw would decide every covariance.
func (m *Metric) dropOutlierDraws(draws []Draw) []Draw {
	sizes, gradient := make([]float64, len(draws)), make([]float64, len(m.Scale))
	for i, d := range draws {
		copy(gradient, d.Gradient)
		warpDraw(m.Warps, slices.Clone(d.Position), gradient)
		m.applyTranspose(gradient)
		sizes[i] = vec.Dot(gradient, gradient)
	}
	limit := outlyingGradient * slices.Sorted(slices.Values(sizes))[len(sizes)/2]
	var kept []Draw
	for i, d := range draws {
		if sizes[i] <= limit*max(1, 20/float64(len(gradient))) {
			kept = append(kept, d)
		}
	}
	return kept
}

// whiten writes a draw, less the origin, in the metric's units.
func (m *Metric) whiten(d, origin Draw, position, gradient []float64) {
	vec.AxpyTo(position, d.Position, -1, origin.Position)
	divide(position, m.Scale)
	m.scaleDirections(position, true)
	vec.AxpyTo(gradient, d.Gradient, -1, origin.Gradient)
	m.applyTranspose(gradient)
}

// coordinateMoments accumulates the variance of each coordinate. The zero value has no draws.
type coordinateMoments struct {
	count                    float64
	sums, squares, deviation []float64
}

// add takes a draw, and a fixed origin near it that keeps the sums from cancelling.
func (c *coordinateMoments) add(x, origin []float64) {
	if c.count++; c.sums == nil {
		c.sums, c.squares, c.deviation = make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	}
	vec.Sub(c.deviation, x, origin)
	vec.Add(c.sums, c.sums, c.deviation)
	vec.AddMul(c.squares, c.deviation, c.deviation)
}

func (c *coordinateMoments) computeVariance(i int) float64 {
	return (c.squares[i] - c.sums[i]*c.sums[i]/c.count) / c.count
}

func (m *Metric) refitScales(draws []Draw) float64 {
	dim := len(m.Scale)
	position, gradient, zeros := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	var positions, gradients coordinateMoments
	for _, d := range draws {
		m.whiten(d, draws[0], position, gradient)
		positions.add(position, zeros)
		gradients.add(gradient, zeros)
	}
	// A coordinate that lies much within the directions is theirs to scale.
	leverage := make([]float64, dim)
	for _, direction := range m.Directions {
		vec.AddMul(leverage, direction, direction)
	}
	change := 1.0
	for i := range m.Scale {
		factor := math.Sqrt(math.Sqrt(positions.computeVariance(i) / gradients.computeVariance(i)))
		size := max(factor, 1/factor)
		if size > scaleNoise && !math.IsInf(size, 0) && (leverage[i] < 0.2 || size > 3) {
			m.Scale[i] *= factor
			change = max(change, size)
		}
	}
	return change
}

// selectCoupled returns the coordinates whose joint distribution can be learnt from a number of draws.
func selectCoupled(coupled []int, dim, drawCount int) []int {
	if dim <= denseLimit && 3*dim <= drawCount {
		coupled = make([]int, dim)
		for i := range coupled {
			coupled[i] = i
		}
	}
	return coupled[:min(len(coupled), denseLimit, drawCount/3)]
}

// subspace extends the metric's directions to an orthonormal basis of the space worth refitting.
func (m *Metric) subspace(coupled []int) [][]float64 {
	dim, basis := len(m.Scale), slices.Clone(m.Directions)
	for _, i := range coupled {
		axis := make([]float64, dim)
		axis[i] = 1
		if orthonormalise(axis, basis) > 1e-6 {
			basis = append(basis, axis)
		}
	}
	return basis
}

func (m *Metric) refitDirections(draws []Draw, basis [][]float64) float64 {
	size := len(basis)
	position, gradient := make([]float64, len(m.Scale)), make([]float64, len(m.Scale))
	positions, gradients := mat.NewDense(len(draws), size, nil), mat.NewDense(len(draws), size, nil)
	for i, d := range draws {
		m.whiten(d, draws[0], position, gradient)
		for k, b := range basis {
			positions.Set(i, k, vec.Dot(b, position))
			gradients.Set(i, k, vec.Dot(b, gradient))
		}
	}
	// With G the gradients' covariance, the solution is G^-½ (G^½ Cov(position) G^½)^½ G^-½.
	g := shrunkCovariance(gradients)
	update := sandwich(power(g, -0.5), power(sandwich(power(g, 0.5), shrunkCovariance(positions)), 0.5))
	var vectors mat.Dense
	changes := eigen(update, &vectors)
	if changes == nil || changes[0] <= 0 {
		return 1
	}
	before := slices.Repeat([]float64{1}, size)
	copy(before, m.ScaleFactors)
	scaleFactors := eigen(sandwich(mat.NewDiagDense(size, before), update), &vectors)
	for k, variance := range scaleFactors {
		scaleFactors[k] = math.Sqrt(variance)
	}
	m.keepExtremes(basis, &vectors, scaleFactors, directionNoise)
	if len(m.Directions) == m.MaxRank { // what does not fit would count as a change for ever
		return 1
	}
	return math.Sqrt(max(changes[size-1], 1/changes[0]))
}

// shrunkCovariance adds a few draws' worth of the identity, which stands for the current metric.
func shrunkCovariance(rows *mat.Dense) *mat.SymDense {
	n, size := rows.Dims()
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, rows, nil)
	for k := range size {
		covariance.SetSym(k, k, covariance.At(k, k)+(1+0.5*float64(size))/float64(n))
	}
	return &covariance
}

// sandwich is outer·inner·outer.
func sandwich(outer, inner mat.Symmetric) *mat.SymDense {
	var product mat.Dense
	product.Product(outer, inner, outer)
	return mat.NewSymDense(outer.SymmetricDim(), product.RawMatrix().Data)
}

// power raises a positive definite matrix to a power; any other matrix gives the identity.
func power(a *mat.SymDense, exponent float64) mat.Symmetric {
	var result mat.SymDense
	if sum := mat.Sum(a); math.IsNaN(sum) || math.IsInf(sum, 0) || result.PowPSD(a, exponent) != nil {
		return mat.NewDiagDense(a.SymmetricDim(), slices.Repeat([]float64{1}, a.SymmetricDim()))
	}
	return &result
}
