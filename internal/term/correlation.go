package term

import (
	"slices"

	"gpusample/internal/transform"
)

// A correlationPrior is a covariancePrior with sds of 1 and no effects.
type correlationPrior struct{ covariancePrior }

// CountCorrelationWeights returns the number of weights of a NewCorrelationPrior.
func CountCorrelationWeights(size int) int { return transform.PackedIndex(size, size) }

// NewCorrelationPrior returns the LKJ prior of a size × size correlation matrix. It uses the vectors and weights of
// binding. The weights start with the packed lower triangle of the matrix's inverse.
func NewCorrelationPrior(size int, binding Binding) Prior {
	binding.Scalars, binding.ScalarAdjoints = slices.Repeat([]transform.Result{{Value: 1}}, size), make([]float64, size)
	return &correlationPrior{newCovariancePrior(binding, 0)}
}

func (p *correlationPrior) AddQuadraticForm() float64 { return 0 }
