package spline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"gpusample/internal/vec"
)

// learnThinPlate truncates the thin plate spline to the leading eigenvectors of its kernel matrix (Wood 2003). The choice
// of each basis vector is mgcv's, since the scale of the penalty depends on it.
func learnThinPlate(spec Spec, inputs [][]float64, counts []float64) (*penalizedBasis, error) {
	dimension := len(inputs)
	b := &penalizedBasis{Basis: Basis{Kind: ThinPlate, Order: (dimension+1)/2 + 1}}
	if spec.Orders != nil && 2*spec.Orders[0] > dimension {
		b.Order = spec.Orders[0]
	}
	monomialCount := combin.Binomial(b.Order+dimension-1, dimension)
	size := max(cmp.Or(spec.Size, monomialCount+[]int{8, 27, 100}[min(dimension, 3)-1]), monomialCount+1)
	if size > MaxSize {
		return nil, fmt.Errorf("the basis has %d functions, over the limit of %d; use fewer variables, or lower m", size, MaxSize)
	}
	for _, input := range inputs {
		b.Shifts = append(b.Shifts, stat.Mean(input, counts))
	}
	b.Knots = selectKnots(inputs, b.Shifts)
	knotCount := len(b.Knots[0])
	if knotCount < size {
		return nil, newPointCountError(size, knotCount)
	}
	monomials := listMonomials(dimension, b.Order)
	kernel, squares, point := newColumns(knotCount+monomialCount, knotCount), make([]float64, knotCount), make([]float64, dimension)
	for i, row := range kernel {
		for d, knots := range b.Knots {
			point[d] = knots[i]
		}
		b.fillKernelRow(row, squares, point, monomials)
	}
	values, vectors := findDominantEigenvectors(kernel, size)

	// The knots' coefficients must be orthogonal to the monomials. mgcv reflects each constraint onto the last element.
	constraints := newColumns(size, monomialCount)
	for k, constraint := range constraints {
		for j, vector := range vectors {
			for i, row := range kernel {
				constraint[size-1-j] += row[knotCount+k] * vector[i]
			}
		}
	}
	transform := findNullSpace(constraints)
	slices.Reverse(transform)
	for _, column := range transform {
		slices.Reverse(column)
	}
	b.rank, b.Weights = len(transform), newColumns(knotCount+monomialCount, size)
	for j, column := range multiply(vectors, transform) {
		copy(b.Weights[j], column)
	}
	for k := range monomialCount {
		b.Weights[b.rank+k][knotCount+k] = 1
	}
	b.columns = b.evaluate(inputs)
	for j, column := range b.columns {
		factor := math.Sqrt(vec.Sum(counts) / computeWeightedProduct(counts, column, column))
		scaleColumns([][]float64{column, b.Weights[j]}, factor)
		if j < b.rank {
			floats.Scale(factor, transform[j])
		}
	}
	b.penalty = transformPenalty(mat.NewDiagDense(size, values), append(transform, newColumns(size, monomialCount)...))
	return b, nil
}

// listMonomials returns the powers of the monomials whose degree is below order. The first input's varies fastest.
func listMonomials(dimension, order int) (monomials [][]int) {
	if dimension == 0 {
		return [][]int{nil}
	}
	for power := range order {
		for _, others := range listMonomials(dimension-1, order-power) {
			monomials = append(monomials, append(others, power))
		}
	}
	return monomials
}

// computeRadialSign returns the sign of Wood (2003), equation 2.
func (b *Basis) computeRadialSign() float64 { return float64((2*b.Order-len(b.Knots))/2%2*2 - 1) }

// fillKernelRow writes the radial function of each knot at a shifted point, and then the monomials. The radial function
// is r^(2m-d), times log r if d is even. Its constant factor has no effect. squares is scratch, with an element per knot.
func (b *Basis) fillKernelRow(row, squares, point []float64, monomials [][]int) {
	radial, dimension := row[:len(squares)], len(point)
	vec.Fill(squares, 0x1p-500) // r^(2m-d) log r is then negligible at a knot, and not NaN
	for d, knots := range b.Knots {
		vec.Shift(radial, -point[d], knots)
		vec.AddMul(squares, radial, radial)
	}
	if dimension%2 == 1 {
		vec.InvSqrt(radial, squares)
		vec.Mul(radial, radial, squares)
	} else {
		vec.Log(radial, squares)
	}
	vec.Scale(radial, b.computeRadialSign(), radial)
	for range (2*b.Order - dimension) / 2 {
		vec.Mul(radial, radial, squares)
	}
	for k, powers := range monomials {
		row[len(radial)+k] = 1
		for d, power := range powers {
			row[len(radial)+k] *= math.Pow(point[d], float64(power))
		}
	}
}

func (b *Basis) evaluateThinPlate(inputs [][]float64) [][]float64 {
	if len(inputs) == 1 {
		return b.evaluateThinPlateLine(inputs[0])
	}
	monomials := listMonomials(len(inputs), b.Order)
	return tabulate(len(inputs[0]), len(b.Weights), func() func(int, []float64) {
		kernelRow, squares, point := make([]float64, len(b.Weights[0])), make([]float64, len(b.Knots[0])), make([]float64, len(inputs))
		return func(i int, row []float64) {
			for d, input := range inputs {
				point[d] = input[i] - b.Shifts[d]
			}
			b.fillKernelRow(kernelRow, squares, point, monomials)
			for j, weights := range b.Weights {
				row[j] = vec.Dot(kernelRow, weights)
			}
		}
	})
}

// findDominantEigenvectors returns the count eigenvalues of greatest magnitude in descending order, and their
// eigenvectors, by the Lanczos iteration with full reorthogonalisation. It ignores the elements of rows beyond the square.
func findDominantEigenvectors(rows [][]float64, count int) (values []float64, vectors [][]float64) {
	size, next := len(rows), make([]float64, len(rows))
	var basis [][]float64
	var diagonal, offDiagonal []float64
	for nextCheck := 2*count + 20; ; {
		norm := orthogonalize(next, basis)
		if stepCount := len(basis); stepCount == size || stepCount == nextCheck {
			values, vectors = selectRitzPairs(diagonal, offDiagonal[1:], count)
			tolerance := 1e-14 * floats.Norm(values, math.Inf(1))
			if stepCount == size || !slices.ContainsFunc(vectors, func(v []float64) bool { return norm*math.Abs(v[stepCount-1]) > tolerance }) {
				break
			}
			nextCheck += nextCheck / 2
		}
		if offDiagonal = append(offDiagonal, norm); norm == 0 { // at the start, or in an invariant subspace
			for i := range next {
				next[i] = math.Sin(float64((i + 1) * (i + 1 + len(basis))))
			}
			norm = orthogonalize(next, basis)
		}
		vector := floats.ScaleTo(make([]float64, size), 1/norm, next)
		for i, row := range rows {
			next[i] = vec.Dot(vector, row[:size])
		}
		basis, diagonal = append(basis, vector), append(diagonal, vec.Dot(vector, next))
	}
	vectors = multiply(basis, vectors)
	for _, vector := range vectors {
		normalizeSign(vector)
	}
	return values, vectors
}

// selectRitzPairs returns the count eigenvalues of greatest magnitude of a tridiagonal matrix, and their eigenvectors.
func selectRitzPairs(diagonal, offDiagonal []float64, count int) (values []float64, vectors [][]float64) {
	matrix := mat.DenseCopyOf(mat.NewTridiag(len(diagonal), offDiagonal, diagonal, offDiagonal))
	values, vectors = decomposeSymmetric(matrix)
	for len(values) > count {
		k := slices.Index(values, slices.MinFunc(values, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }))
		k = max(k, 0) // NaN has no index
		values, vectors = slices.Delete(values, k, k+1), slices.Delete(vectors, k, k+1)
	}
	return values, vectors
}
