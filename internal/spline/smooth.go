package spline

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

// A Smooth is a smooth term in the form of a mixed model: blocks of columns whose coefficients are independent with one
// sd per block, and then the unpenalised columns.
type Smooth struct {
	Margins []Basis `json:"margins"`
	// Transform holds, for each column, a coefficient per product of the margins' functions. The last margin varies fastest.
	Transform  [][]float64 `json:"transform"`
	BlockSizes []int       `json:"block_sizes"`
}

// A Sample holds the distinct points of the fitted rows.
type Sample struct {
	Inputs [][]float64
	Counts []float64 // of the rows at each point
	// ByWeights holds each point's sum of the squares of the by variable, or of the indicator of its first level.
	ByWeights []float64
	// IsCentred asks for a smooth that sums to zero over the rows.
	IsCentred bool
}

// Learn builds the smooth of s().
func Learn(spec Spec, sample Sample) (*Smooth, error) {
	b, err := learnBasis(spec, sample.Inputs, sample.Counts)
	if err != nil {
		return nil, err
	}
	// mgcv scales a penalty so that its 1-norm is the square of the design matrix's infinity norm.
	b.penalty.Scale(math.Pow(computeMaxRowSum(b.columns), 2)/mat.Norm(b.penalty, 1), b.penalty)
	constrained := newIdentity(len(b.columns))
	if sample.IsCentred {
		constrained = findNullSpace([][]float64{sumColumns(b.columns, sample.Counts)})
	}
	rank := min(b.rank, len(constrained))
	penalty := transformPenalty(b.penalty, constrained)
	transform := multiply(constrained, diagonalizePenalty(penalty, rank))
	if isScalar := rank == 1 && mat.Norm(penalty, 1) <= (1+1e-12)*penalty.At(0, 0); !isScalar { // mgcv leaves that of k = 3 as it is
		scaleNullSpace(transform, b.columns, rank, sample.ByWeights)
	}
	return newSmooth([]Basis{b.Basis}, transform, []int{rank})
}

func newSmooth(margins []Basis, transform [][]float64, blockSizes []int) (*Smooth, error) {
	if sum := floats.Sum(slices.Concat(transform...)); sum-sum != 0 {
		return nil, errors.New("its basis is singular at the fitted rows; lower k, or remove a variable that is constant or a function of the others")
	}
	return &Smooth{margins, transform, blockSizes}, nil
}

// diagonalizePenalty returns a basis in which the penalty is the identity on the first rank vectors and 0 on the others.
func diagonalizePenalty(penalty *mat.Dense, rank int) [][]float64 {
	values, vectors := decomposeSymmetric(penalty)
	// Rounding error determines the eigenvectors of a null space. The projections of the first unit vectors replace them,
	// which is what LAPACK gives where its tridiagonal form splits.
	nullSpace, basis := vectors[rank:], slices.Clone(vectors[:rank])
	for i := 0; i < len(values) && len(basis) < len(values); i++ {
		projection := make([]float64, len(values))
		for _, vector := range nullSpace {
			vec.Axpy(vector[i], vector, projection)
		}
		if norm := orthogonalize(projection, basis[rank:]); norm > 1e-4 {
			basis = append(basis, floats.ScaleTo(projection, 1/norm, projection))
		}
	}
	for j, vector := range basis[:rank] {
		floats.Scale(1/math.Sqrt(values[j]), vector)
	}
	return basis
}

// scaleNullSpace gives each column of basis·transform from rank on the mean sum of squares of those before, and returns that.
func scaleNullSpace(transform, basis [][]float64, rank int, weights []float64) (meanSquares float64) {
	for j, column := range multiply(basis, transform) {
		if squares := computeWeightedProduct(weights, column, column); j < rank {
			meanSquares += squares / float64(rank)
		} else {
			floats.Scale(math.Sqrt(meanSquares/squares), transform[j])
		}
	}
	return meanSquares
}

// IsValid reports whether a smooth that was read from a file can be evaluated at points of a dimension.
func (s *Smooth) IsValid(dimension int) bool {
	size := 1
	for _, margin := range s.Margins {
		if !margin.isValid() {
			return false
		}
		size, dimension = size*margin.countFunctions(), dimension-len(margin.Knots)
	}
	return dimension == 0 && hasLength(s.Transform, size) && s.CountUnpenalized() >= 0 && len(s.BlockSizes) > 0 && slices.Min(s.BlockSizes) > 0
}

// CountUnpenalized returns the number of columns after the blocks.
func (s *Smooth) CountUnpenalized() int {
	count := len(s.Transform)
	for _, blockSize := range s.BlockSizes {
		count -= blockSize
	}
	return count
}

// Evaluate returns the columns at some points.
func (s *Smooth) Evaluate(inputs [][]float64) [][]float64 {
	var products [][]float64
	for _, margin := range s.Margins {
		dimension := len(margin.Knots)
		products, inputs = multiplyRowwise(products, margin.evaluate(inputs[:dimension])), inputs[dimension:]
	}
	return multiply(products, s.Transform)
}
