package model

import (
	"math"
	"slices"

	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// Expand describes a point to the whitening.
func (m *Model) Expand(point Point) *whiten.ExpansionPoint {
	size := len(point.Latent)
	e := &whiten.ExpansionPoint{
		Latent: point.Latent, Coef: slices.Clone(point.Latent), Derivative: slices.Repeat(unitWeight, size),
		PriorGradient: make([]float64, size), PriorCurvature: make([]float64, size), QuadraturePoints: point.QuadraturePoints,
	}
	scalars := make([]transform.Result, len(m.allScalars))
	m.constrainConstants(point.Hyper, scalars, e.Coef)
	for i, t := range m.Terms {
		binding := m.terms[i].bind(scalars, point.Hyper)
		binding.Weights = make([]float64, t.WeightCount())
		t.NewPrior(binding).ComputeWeights()
		e.Weights = append(e.Weights, binding.Weights...)
	}
	e.Weights = m.appendShrinkageWeights(e.Weights, point.Hyper, scalars)
	e.Weights = append(e.Weights, m.computeRescorWeights(point)...)
	bounded := m.newBoundedResults()
	for p, population := range m.Populations {
		if population != nil {
			population.constrain(e.Coef, bounded[p])
		}
	}
	t := m.ridge.computePosition(point.Hyper)
	m.addPopulationPriors(e.Coef, e.PriorGradient, make([]float64, len(m.dirichlet)), t)
	for p, population := range m.Populations {
		if population != nil {
			population.backpropagate(e.Coef, e.PriorGradient, bounded[p])
			population.setPriorCurvature(e, bounded[p], t)
		}
	}
	if m.dirichlet != nil {
		m.setDirichletCurvature(e)
	}
	if e.QuadraturePoints == nil {
		e.QuadraturePoints = [][]float64{e.Coef}
	}
	return e
}

// minBoundedCurvature: against a bound, the log of the distance to it has about unit variance.
const minBoundedCurvature = 0.7

func (p *Population) setPriorCurvature(e *whiten.ExpansionPoint, results []transform.Result, t float64) {
	for k := range p.Priors {
		c := &p.Priors[k]
		if index := c.Indices[0]; c.Bounds == transform.Unbounded {
			if index < p.First || index >= p.End { // a threshold's prior constrains the intercept
				index = p.First
			}
			value, factor, _ := p.moveAlongRidge(c, e.Coef, t)
			factor *= c.Weights[0]
			e.PriorCurvature[index] += factor * factor * c.ComputeCurvature(value)
		}
	}
	for k := range p.bounded {
		b := &p.bounded[k]
		if b.IsConstant() {
			continue
		}
		computeScore := func(x float64) float64 {
			result := b.Bounds.Constrain(x)
			_, derivative := b.LogDensity(result.Value)
			return result.Backpropagate(derivative)
		}
		index, x := b.Indices[0], e.Latent[b.Indices[0]]
		e.Derivative[index], e.PriorCurvature[index] = results[k].Derivative, minBoundedCurvature
		if curvature := (computeScore(x-1e-3) - computeScore(x+1e-3)) / 2e-3; curvature > minBoundedCurvature && !math.IsInf(curvature, 0) {
			e.PriorCurvature[index] = curvature
		}
	}
}
