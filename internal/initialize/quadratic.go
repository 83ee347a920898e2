package initialize

import (
	"math"
	"slices"

	"gpusample/internal/model"
	"gpusample/likelihood"
)

// scanQuadraticModel repeats an upward scan of a group sd with the likelihood's second-order expansion.
// Under a non-linear link, the whitening's single Newton step overshoots an outlying group's effect, and
// the exact density there says nothing about the profile.
func (c *scan) scanQuadraticModel(direction []float64, scale float64) {
	if c.IsLeastSquares() {
		return
	}
	approximate := *c
	approximate.density = c.NewDensity(c.origin.reparameterization, newQuadraticModel(c.density.Evaluator, c.Expand(c.origin.Point).Coef))
	approximate.isFree, approximate.candidates = make([]bool, len(direction)), nil
	approximate.baseline = approximate.optimize(c.origin.q, make([]float64, len(direction)), math.Inf(-1))
	approximate.scanLine(direction, scale, upwardGrid)
	for _, each := range approximate.candidates {
		c.candidates = append(c.candidates, candidate{each.Point, true})
	}
}

// fitCoefficients moves the latent values towards their mode at fixed hyperparameters.
func (s *search) fitCoefficients(from model.Point) model.Point {
	const rounds = 3
	for range rounds {
		m := s.expandAt(from, newUnitSkews(len(from.Hyper)))
		q := slices.Clone(m.q)
		lbfgs{nil, iterationsPerRound, lbfgsTolerance}.maximize(func(q, grad []float64) float64 {
			value, _ := m.density.LogDensity(q, grad)
			clear(grad[:len(from.Hyper)])
			return value
		}, q)
		from.Latent = m.density.ComputePoint(q).Latent
	}
	return from
}

// A quadraticModel is a likelihood's second-order expansion. It takes the Hessian's product with a
// vector from a finite difference of the gradient.
type quadraticModel struct {
	likelihood.Evaluator
	centre, gradient, displaced []float64
}

func newQuadraticModel(evaluator likelihood.Evaluator, centre []float64) *quadraticModel {
	m := &quadraticModel{evaluator, centre, make([]float64, len(centre)), make([]float64, len(centre))}
	_, _ = evaluator.Eval(centre, m.gradient)
	return m
}

func (m *quadraticModel) Eval(coef, grad []float64) (float64, error) {
	const step = 1e-6
	for i, centre := range m.centre {
		m.displaced[i] = centre + step*(coef[i]-centre)
	}
	_, err := m.Evaluator.Eval(m.displaced, grad)
	value := 0.0
	for i, atCentre := range m.gradient {
		grad[i] = atCentre + (grad[i]-atCentre)/step
		value += (atCentre + grad[i]) / 2 * (coef[i] - m.centre[i])
	}
	return value, err
}
