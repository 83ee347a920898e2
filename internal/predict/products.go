package predict

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/vec"
)

// addFactors derives the coefficients of mo() from their simplexes, and takes the logs of the latent values that need it.
func (s *sources) addFactors(e *engine) {
	for _, simplex := range e.Simplexes {
		sum := s.zeros
		for k := range simplex.Size {
			sum = slices.Clone(sum)
			vec.Axpy(float64(simplex.Size), s.draws.series(simplex.FirstVariable+k), sum)
			s.derived[e.layout.Coefficients[simplex.Predictor].Terms[0][0]+k+1] = sum
		}
	}
	e.VisitLogLatents(func(predictor, firstVariable, count int) {
		first := e.layout.Coefficients[predictor].Terms[0][0]
		for k := 0; first >= 0 && k < count; k++ {
			logs := slices.Clone(s.draws.series(firstVariable + k))
			for draw, value := range logs {
				logs[draw] = math.Log(value)
			}
			s.variable[first+k], s.derived[first+k] = -1, logs
		}
	})
}

// A productSeries adds the products of mo(), me() and mi() to the series of one row's predictors.
type productSeries struct{ eta, buffers [][]float64 }

// addProducts does not change eta. Its result is valid until the next call.
func (s *productSeries) addProducts(products []family.Product, eta [][]float64) [][]float64 {
	if products == nil {
		return eta
	}
	for len(s.buffers) < len(products) {
		s.buffers = append(s.buffers, make([]float64, len(eta[0])))
	}
	s.eta = append(s.eta[:0], eta...)
	family.AddProductSeries(products, s.eta, s.buffers)
	return s.eta
}
