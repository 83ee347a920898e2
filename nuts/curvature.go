package nuts

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

const (
	lanczosSteps         = 150
	lanczosCheckInterval = 12   // steps without a new extreme direction, after which there are taken to be none
	probeLength          = 1e-2 // of the finite differences, in posterior sds
	minFirstScaleFactor  = 1.45 // the scale factor from which a direction is worth keeping
	maxFirstScaleFactor  = 30   // a flat spot at the mode says little about the posterior's width
)

// Curvature makes a first Metric for a density whose coordinates already have about unit scale. It
// finds the directions in which the Hessian at mode is far from the identity, by Lanczos iteration on
// finite differences of the gradient.
func Curvature(density Density, mode []float64, maxRank int) (*Metric, error) {
	dim := len(mode)
	metric := unitMetric(dim)
	metric.MaxRank = maxRank
	atMode, q := make([]float64, dim), make([]float64, dim)
	if _, err := density.LogDensity(mode, atMode); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 1))
	next := make([]float64, dim)
	var (
		basis                 [][]float64
		diagonal, offDiagonal []float64
		vectors               mat.Dense
		scaleFactors          []float64
	)
	for steps, found := min(dim, lanczosSteps, max(lanczosCheckInterval, 3*maxRank)), 0; len(basis) < steps; {
		length := orthonormalise(next, basis)
		if !(length > 1e-3) { // the start, or all of one invariant subspace has been seen
			for i := range next {
				next[i] = random.NormFloat64()
			}
			orthonormalise(next, basis)
			length = 0
		}
		product := make([]float64, dim)
		vec.AxpyTo(q, mode, probeLength, next)
		logDensity, err := density.LogDensity(q, product)
		if err != nil {
			return nil, err
		}
		for i := range product {
			product[i] = (atMode[i] - product[i]) / probeLength
		}
		curvature := vec.Dot(next, product)
		if sum := curvature + logDensity; math.IsNaN(sum) || math.IsInf(sum, 0) {
			break
		}
		basis, diagonal, offDiagonal = append(basis, next), append(diagonal, curvature), append(offDiagonal, length)
		next = product
		if len(basis)%lanczosCheckInterval != 0 && len(basis) < steps {
			continue
		}
		scaleFactors = computeRitzScales(diagonal, offDiagonal, &vectors)
		extremes := 0
		for _, s := range scaleFactors {
			if max(s, 1/s) > minFirstScaleFactor {
				extremes++
			}
		}
		if extremes == found || extremes > 2*maxRank {
			break
		}
		found = extremes
	}
	metric.keepExtremes(basis[:len(scaleFactors)], &vectors, scaleFactors, minFirstScaleFactor)
	return &metric, nil
}

// computeRitzScales decomposes the tridiagonal matrix, and returns for each eigenvalue the sd that it implies.
func computeRitzScales(diagonal, offDiagonal []float64, vectors *mat.Dense) []float64 {
	tridiagonal := mat.NewSymDense(len(diagonal), nil)
	for i, d := range diagonal {
		tridiagonal.SetSym(i, i, d)
		if i > 0 {
			tridiagonal.SetSym(i-1, i, offDiagonal[i])
		}
	}
	values := eigen(tridiagonal, vectors)
	for k, value := range values {
		values[k] = 1
		if value > 0 {
			values[k] = min(1/math.Sqrt(value), maxFirstScaleFactor)
		}
	}
	return values
}

// eigen returns the eigenvalues of a symmetric matrix, or nil if it holds values that are not finite.
func eigen(a mat.Symmetric, vectors *mat.Dense) []float64 {
	var e mat.EigenSym
	if sum := mat.Sum(a); math.IsNaN(sum) || math.IsInf(sum, 0) || !e.Factorize(a, true) {
		return nil
	}
	vectors.Reset()
	e.VectorsTo(vectors)
	return e.Values(nil)
}
