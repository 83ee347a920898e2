package term

import "slices"

// A stencil is the result of Basis.GetStencil.
type stencil struct {
	lags    []int
	weights []float64
}

// A summand is a latent value times a weight.
type summand struct {
	latent int
	weight float64
}

// appendStencil adds factor times an effect to a sum of distinct free latent values. basis may be nil.
func appendStencil(summands []summand, basis Basis, effect int, factor float64) []summand {
	lags, weights := []int{0}, []float64{1}
	if basis != nil {
		lags, weights = basis.GetStencil(effect)
	}
	for k, lag := range lags {
		latent := effect - lag
		if index := slices.IndexFunc(summands, func(s summand) bool { return s.latent == latent }); index >= 0 {
			summands[index].weight += factor * weights[k]
		} else if latent >= 0 && (basis == nil || basis.IsFree(latent)) {
			summands = append(summands, summand{latent, factor * weights[k]})
		}
	}
	return summands
}

// visitOuterProduct visits the lower triangle of summands·summandsᵀ, with its diagonal raised by the fraction ridge.
func visitOuterProduct(summands []summand, ridge float64, visit func(row, column int, value float64)) {
	for _, a := range summands {
		for _, b := range summands {
			if a.latent > b.latent {
				visit(a.latent, b.latent, a.weight*b.weight)
			} else if a.latent == b.latent {
				visit(a.latent, b.latent, a.weight*b.weight*(1+ridge))
			}
		}
	}
}
