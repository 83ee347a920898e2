package term

import "slices"

// An additiveBasis adds to each of the first latent values some others, which are earlier ones or beyond its length.
type additiveBasis [][]summand

func (b additiveBasis) IsFree(int) bool { return true }

func (b additiveBasis) GetStencil(effect int) (lags []int, weights []float64) {
	lags, weights = []int{0}, []float64{1}
	if effect < len(b) {
		for _, s := range b[effect] {
			lags, weights = append(lags, effect-s.latent), append(weights, s.weight)
		}
	}
	return lags, weights
}

func (b additiveBasis) Apply(values []float64) (shift float64) {
	for i, summands := range slices.Backward(b) {
		for _, s := range summands {
			values[i] += s.weight * values[s.latent]
		}
	}
	return 0
}

func (b additiveBasis) ApplyTranspose(gradient []float64, _ float64) {
	for i, summands := range b {
		for _, s := range summands {
			gradient[s.latent] += s.weight * gradient[i]
		}
	}
}

func (b additiveBasis) applyInverse(values []float64) {
	for i, summands := range b {
		for _, s := range summands {
			values[i] -= s.weight * values[s.latent]
		}
	}
}

func (b additiveBasis) applyInverseTranspose(gradient []float64) {
	for i, summands := range slices.Backward(b) {
		for _, s := range summands {
			gradient[s.latent] -= s.weight * gradient[i]
		}
	}
}
