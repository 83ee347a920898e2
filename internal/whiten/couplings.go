package whiten

import (
	"math"
	"slices"
)

// roundingMargin is the relative error allowed in the information of a cell, whose rank may be 1.
const roundingMargin = 1.01

// boundCouplings keeps a cell's information between two predictors within the geometric mean of their own. That fails
// in the tails of a family that is not log-concave, such as dirichlet, whose factorisation would then be NaN.
func (c *curvature) boundCouplings(offset, count int) {
	for a, row := range c.between {
		for b, weights := range row {
			if weights == nil || a == b || row[a] == nil || c.between[b] == nil || c.between[b][b] == nil {
				continue
			}
			for i := offset; i < offset+count; i++ {
				if product := row[a][i] * c.between[b][b][i]; weights[i]*weights[i] > roundingMargin*product {
					weights[i] = math.Copysign(math.Sqrt(product), weights[i])
				}
			}
		}
	}
}

// shrinkIndefiniteCouplings halves a cell's couplings until its information is positive semidefinite. Among three or more
// predictors, the bounds on pairs do not ensure that.
func (c *curvature) shrinkIndefiniteCouplings(offset, count int) {
	var coupled []int
	for a, row := range c.between {
		for b, weights := range row {
			if weights != nil && a != b && row[a] != nil && c.between[b] != nil && c.between[b][b] != nil {
				coupled = append(coupled, a, b)
			}
		}
	}
	slices.Sort(coupled)
	if coupled = slices.Compact(coupled); len(coupled) < 3 {
		return
	}
	factor := make([]float64, len(coupled)*len(coupled))
	for i := offset; i < offset+count; i++ {
		// The bounded couplings are diagonally dominant once they are divided by the number of predictors.
		for divisor := 1; divisor < len(coupled) && !c.isSemidefinite(coupled, i, factor); divisor *= 2 {
			for k, a := range coupled {
				for _, b := range coupled[:k] {
					if weights := c.between[a][b]; weights != nil {
						weights[i] /= 2
					}
				}
			}
		}
	}
}

// isSemidefinite tries a Cholesky factorisation of a cell's information about some predictors. factor is square scratch.
func (c *curvature) isSemidefinite(predictors []int, cell int, factor []float64) bool {
	size := len(predictors)
	for k, a := range predictors {
		row, pivot := factor[k*size:][:k+1], roundingMargin*c.between[a][a][cell]
		for j, b := range predictors[:k] {
			entry := 0.0
			if weights := c.between[a][b]; weights != nil {
				entry = weights[cell]
			}
			for m, earlier := range factor[j*size:][:j] {
				entry -= row[m] * earlier
			}
			row[j] = entry * factor[j*size+j]
			pivot -= row[j] * row[j]
		}
		if pivot < 0 {
			return false
		}
		if row[k] = 0; pivot > 0 {
			row[k] = 1 / math.Sqrt(pivot)
		}
	}
	return true
}
