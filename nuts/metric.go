package nuts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

// A Metric is the linear map A under which the posterior is about standard normal; the inverse mass
// matrix is A·Aᵀ. A rescales a few orthonormal directions, and then scales each coordinate.
type Metric struct {
	Scale        []float64
	Directions   [][]float64
	ScaleFactors []float64 // per direction
	MaxRank      int       // the most directions that are worth their cost per gradient
	// Warps are applied to single coordinates of the result. Warm-up fits them.
	Warps []Warp
}

const defaultMaxRank = 100

func unitMetric(dim int) Metric {
	return Metric{Scale: slices.Repeat([]float64{1}, dim), MaxRank: defaultMaxRank}
}

// apply sets dst to A·x; they may be the same.
func (m *Metric) apply(dst, x []float64) {
	if len(m.Directions) > 0 {
		copy(dst, x)
		m.scaleDirections(dst, false)
		x = dst
	}
	vec.Mul(dst, x, m.Scale)
}

// applyTranspose turns a gradient into the metric's units: x becomes Aᵀ·x.
func (m *Metric) applyTranspose(x []float64) {
	vec.Mul(x, x, m.Scale)
	m.scaleDirections(x, false)
}

// solveTranspose undoes applyTranspose.
func (m *Metric) solveTranspose(x []float64) {
	m.scaleDirections(x, true)
	divide(x, m.Scale)
}

// scaleDirections scales x along the directions, or undoes that.
func (m *Metric) scaleDirections(x []float64, undo bool) {
	getWeight := func(k int) float64 {
		if undo {
			return 1/m.ScaleFactors[k] - 1
		}
		return m.ScaleFactors[k] - 1
	}
	k := 0
	for ; k+4 <= len(m.Directions); k += 4 { // one pass over x serves four
		var weights [4]float64
		directions := (*[4][]float64)(m.Directions[k:])
		vec.Dot4(x, &weights, directions)
		for j := range weights {
			weights[j] *= getWeight(k + j)
		}
		vec.Axpy4(x, &weights, directions)
	}
	for ; k < len(m.Directions); k++ {
		vec.Axpy(getWeight(k)*vec.Dot(m.Directions[k], x), m.Directions[k], x)
	}
}

// keepExtremes sets the directions to those eigenvectors whose scale factor is furthest from 1, and further
// than the factor threshold. The eigenvectors are the columns of vectors, in the given orthonormal basis.
func (m *Metric) keepExtremes(basis [][]float64, vectors *mat.Dense, scaleFactors []float64, threshold float64) {
	size := func(k int) float64 { return math.Abs(math.Log(scaleFactors[k])) }
	var order []int
	for k := range scaleFactors {
		if size(k) > math.Log(threshold) && !math.IsInf(size(k), 0) {
			order = append(order, k)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	m.Directions, m.ScaleFactors = nil, nil
	for _, k := range order[:min(len(order), m.MaxRank)] {
		direction := make([]float64, len(m.Scale))
		for j, b := range basis {
			vec.Axpy(vectors.At(j, k), b, direction)
		}
		m.Directions, m.ScaleFactors = append(m.Directions, direction), append(m.ScaleFactors, scaleFactors[k])
	}
}

// orthonormalise removes the basis from x, scales x to length 1 and returns the length that was left.
func orthonormalise(x []float64, basis [][]float64) float64 {
	for range 2 { // a second pass removes what rounding left
		for _, b := range basis {
			vec.Axpy(-vec.Dot(b, x), b, x)
		}
	}
	length := math.Sqrt(vec.Dot(x, x))
	for i := range x {
		x[i] /= length
	}
	return length
}

func divide(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}
