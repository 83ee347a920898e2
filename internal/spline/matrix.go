package spline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gpusample/internal/parallel"
	"gpusample/internal/vec"
)

func newColumns(rowCount, columnCount int) [][]float64 {
	columns := make([][]float64, columnCount)
	for j := range columns {
		columns[j] = make([]float64, rowCount)
	}
	return columns
}

func newIdentity(size int) [][]float64 {
	columns := newColumns(size, size)
	for j := range columns {
		columns[j][j] = 1
	}
	return columns
}

func hasLength(columns [][]float64, length int) bool {
	return !slices.ContainsFunc(columns, func(column []float64) bool { return len(column) != length })
}

// multiply returns the matrix product.
func multiply(left, right [][]float64) [][]float64 {
	product := newColumns(len(left[0]), len(right))
	parallel.ForRanges(len(left[0]), func(start, end int) {
		for j, factors := range right {
			for k, factor := range factors {
				vec.Axpy(factor, left[k][start:end], product[j][start:end])
			}
		}
	})
	return product
}

// transformPenalty returns Tᵀ·S·T.
func transformPenalty(penalty mat.Matrix, transform [][]float64) *mat.Dense {
	transposed := mat.NewDense(len(transform), len(transform[0]), slices.Concat(transform...))
	var product mat.Dense
	product.Product(transposed, penalty, transposed.T())
	return &product
}

// decomposeSymmetric returns the eigenvalues of a symmetric matrix in descending order, and their eigenvectors. They are
// NaN if the matrix is not finite.
func decomposeSymmetric(matrix *mat.Dense) (values []float64, vectors [][]float64) {
	size, _ := matrix.Dims()
	var eigen mat.EigenSym
	if sum := mat.Sum(matrix); sum-sum != 0 || !eigen.Factorize(mat.NewSymDense(size, mat.DenseCopyOf(matrix).RawMatrix().Data), true) {
		return slices.Repeat([]float64{math.NaN()}, size), newIdentity(size)
	}
	var dense mat.Dense
	eigen.VectorsTo(&dense)
	for j := size - 1; j >= 0; j-- {
		vectors = append(vectors, normalizeSign(mat.Col(nil, j, &dense)))
	}
	values = eigen.Values(nil)
	slices.Reverse(values)
	return values, vectors
}

// normalizeSign makes the first element of a unit vector that is clearly not 0 positive, in place.
func normalizeSign(vector []float64) []float64 {
	if i := slices.IndexFunc(vector, func(x float64) bool { return math.Abs(x) > 1e-4 }); i >= 0 && vector[i] < 0 {
		floats.Scale(-1, vector)
	}
	return vector
}

// findNullSpace returns an orthonormal basis of the vectors that are orthogonal to all constraints: the last columns of Q
// in the constraints' Householder QR factorisation, with LINPACK's signs, as in R's qr().
func findNullSpace(constraints [][]float64) [][]float64 {
	var reflectors [][]float64
	reflect := func(reflector, x []float64) { vec.Axpy(-2*vec.Dot(reflector, x), reflector, x) }
	for k, constraint := range constraints {
		v := slices.Clone(constraint)
		for _, reflector := range reflectors {
			reflect(reflector, v)
		}
		clear(v[:k])
		if norm := floats.Norm(v, 2); v[k] < -1e-9*norm { // on a symmetric grid it is 0, and rounding must not choose the sign
			v[k] -= norm
		} else {
			v[k] += norm
		}
		floats.Scale(1/floats.Norm(v, 2), v)
		reflectors = append(reflectors, v)
	}
	basis := newIdentity(len(constraints[0]))[len(constraints):]
	for _, column := range basis {
		for _, reflector := range slices.Backward(reflectors) {
			reflect(reflector, column)
		}
	}
	return basis
}

// orthogonalize removes from x its components along orthonormal vectors, and returns the norm of the rest. The second
// pass removes the rounding error of the first.
func orthogonalize(x []float64, vectors [][]float64) float64 {
	for range 2 {
		for _, v := range vectors {
			vec.Axpy(-vec.Dot(v, x), v, x)
		}
	}
	return floats.Norm(x, 2)
}

// computeMaxRowSum returns a matrix's infinity norm.
func computeMaxRowSum(columns [][]float64) float64 {
	sums := make([]float64, len(columns[0]))
	for _, column := range columns {
		for i, x := range column {
			sums[i] += math.Abs(x)
		}
	}
	return floats.Max(sums)
}

func computeWeightedProduct(weights, x, y []float64) (sum float64) {
	for i, weight := range weights {
		sum += weight * x[i] * y[i]
	}
	return sum
}

func sumColumns(columns [][]float64, weights []float64) []float64 {
	sums := make([]float64, len(columns))
	for j, column := range columns {
		sums[j] = vec.Dot(weights, column)
	}
	return sums
}

func scaleColumns(columns [][]float64, factor float64) {
	for _, column := range columns {
		floats.Scale(factor, column)
	}
}
