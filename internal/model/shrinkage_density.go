package model

import (
	"math"
	"slices"

	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// A shrinkageDensity is the term.Prior of a shrinkage prior, for one chain.
type shrinkageDensity struct {
	*shrinkageParameters
	density                            *Density
	logUnit                            float64
	logVariances, precisions, adjoints []float64 // per slope
}

func (s *shrinkageParameters) newDensity(d *Density) *shrinkageDensity {
	count := len(s.indices)
	return &shrinkageDensity{s, d, 0, make([]float64, count), make([]float64, count), make([]float64, count)}
}

// computePrecisions returns half the log determinant of the precision, plus the hyperparameters' log prior.
func (s *shrinkageDensity) computePrecisions(hyper []float64, scalars []transform.Result) float64 {
	if s.logUnit = s.fixedLogUnit; s.sigma >= 0 {
		s.logUnit = math.Log(scalars[s.sigma].Value)
	}
	logPrior := s.ComputeLogVariances(hyper[s.firstHyper:s.endHyper], s.logUnit, s.logVariances)
	vec.Scale(s.precisions, -1, s.logVariances)
	vec.Exp(s.precisions, s.precisions)
	return logPrior - vec.Sum(s.logVariances)/2
}

// appendShrinkageWeights appends the weights of all shrinkage priors' blocks.
func (m *Model) appendShrinkageWeights(weights, hyper []float64, scalars []transform.Result) []float64 {
	for i := range m.shrinkage {
		s := m.shrinkage[i].newDensity(nil)
		s.computePrecisions(hyper, scalars)
		for _, slope := range slices.Concat(s.blocks...) {
			weights = append(weights, s.precisions[slope])
		}
	}
	return weights
}

func (s *shrinkageDensity) ComputeWeights() float64 {
	logDensity := s.computePrecisions(s.density.hyper, s.density.scalars)
	for b, slopes := range s.blocks {
		weights, _ := s.density.whitening.GetBlockWeights(s.firstBlock + b)
		for k, slope := range slopes {
			weights[k] = s.precisions[slope]
		}
	}
	return logDensity
}

func (s *shrinkageDensity) AddQuadraticForm() (logDensity float64) {
	coef, grad := s.density.coef, s.density.grad
	for slope, index := range s.indices {
		score := s.precisions[slope] * coef[index]
		grad[index], logDensity = grad[index]-score, logDensity-score*coef[index]/2
		s.adjoints[slope] = (score*coef[index] - 1) / 2
	}
	return logDensity
}

func (s *shrinkageDensity) Backpropagate() {
	d := s.density
	for b, slopes := range s.blocks {
		_, weightAdjoints := d.whitening.GetBlockWeights(s.firstBlock + b)
		for k, slope := range slopes {
			s.adjoints[slope] -= weightAdjoints[k] * s.precisions[slope]
		}
	}
	unitAdjoint := s.Mixture.Backpropagate(d.hyper[s.firstHyper:s.endHyper], s.logUnit, s.logVariances, s.adjoints, d.hyperAdjoints[s.firstHyper:s.endHyper])
	if s.sigma >= 0 {
		d.scalarAdjoints[s.sigma] += unitAdjoint / d.scalars[s.sigma].Value
	}
}

// WriteVector takes all of the model's variables.
func (s *shrinkageDensity) WriteVector(values []float64) {
	globals := s.ComputeGlobals(s.density.hyper[s.firstHyper:s.endHyper], s.logUnit)
	copy(values[s.FirstGlobal:], globals[:])
	sds := values[s.FirstSD:][:len(s.indices)]
	vec.Scale(sds, 0.5, s.logVariances)
	vec.Exp(sds, sds)
}
