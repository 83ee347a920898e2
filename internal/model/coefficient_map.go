package model

// A coefficientMap changes the whitened values of some coefficients, once their stage's bounds have been applied. It is
// the identity at the expansion point, whose coefficients each method is given.
type coefficientMap interface {
	// getTarget returns a predictor of its stage.
	getTarget() int
	// apply turns working values into coefficients, in latent too unless that is nil, and returns the log Jacobian.
	apply(coef, latent, expansion []float64) float64
	// invert turns the latent values of coef into working values.
	invert(latent, coef, expansion []float64)
	// backpropagate follows apply. It turns a gradient in the coefficients into one in the working values, with the log Jacobian's.
	backpropagate(coef, grad, expansion []float64)
}

// newCoefficientMaps allocates the maps for one chain.
func (m *Model) newCoefficientMaps() (maps []coefficientMap) {
	for _, shift := range m.monotonicShifts {
		maps = append(maps, shift)
	}
	for _, s := range m.latentScalings {
		size := len(s.priorPrecisions)
		s.precisions, s.expansionPrecisions, s.ratios, s.work = make([]float64, size), make([]float64, size), make([]float64, size), make([]float64, size)
		maps = append(maps, &s)
	}
	return maps
}
