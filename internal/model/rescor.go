package model

import (
	"gpusample/family"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// A ResidualCorrelation locates the correlations between the responses' residuals. Its predictors are constants:
// the inputs of a transform.Correlation, whose outputs are its variables.
type ResidualCorrelation struct {
	FirstPredictor, FirstVariable, Count int
}

func (s *Structure) addResidualPredictors(sharedNu *family.Parameter) {
	s.ResidualCorrelation = &ResidualCorrelation{FirstPredictor: len(s.Predictors), Count: transform.PackedIndex(len(s.Responses)-1, 0)}
	for range s.ResidualCorrelation.Count {
		s.Predictors = append(s.Predictors, Predictor{Part: -1, Variables: Indices{Intercept: -1}})
	}
	if sharedNu != nil {
		s.Predictors = append(s.Predictors, Predictor{Parameter: *sharedNu, Prefix: sharedNu.Name, Part: -1})
	}
}

func (s *Structure) nameResidualCorrelations() {
	if s.ResidualCorrelation == nil {
		return
	}
	s.ResidualCorrelation.FirstVariable = len(s.Names)
	for j, second := range s.Responses {
		for _, first := range s.Responses[:j] {
			s.addVariable("rescor__" + first.Suffix + "__" + second.Suffix)
		}
	}
}

// rescorParameters are the hyperparameters of a ResidualCorrelation, which are also its coefficients.
type rescorParameters struct {
	firstHyper int
	priorArgs  []float64
}

func (m *Model) addResidualCorrelation(priors *prior.Resolver) {
	if rescor := m.ResidualCorrelation; rescor != nil {
		m.rescor = rescorParameters{len(m.Start.Hyper), priors.ResolveJoint([]string{"rescor"}, prior.New("lkj", 1))}
		m.Start.Hyper = append(m.Start.Hyper, make([]float64, rescor.Count)...)
		m.Problem.Residual = &whiten.Residual{
			FirstCoefficient: m.Coefficients[rescor.FirstPredictor].Intercept, WeightCount: term.CountCorrelationWeights(len(m.Responses)),
		}
	}
}

// selectRescor returns the parts of vectors like the hyperparameters and the coefficients that belong to the residual
// correlations. They are empty without those.
func (m *Model) selectRescor(hyper, coef []float64) (ownHyper, ownCoef []float64) {
	if m.ResidualCorrelation == nil {
		return nil, nil
	}
	count := m.ResidualCorrelation.Count
	return hyper[m.rescor.firstHyper:][:count], coef[m.Problem.Residual.FirstCoefficient:][:count]
}

// appendRescorPrior appends the prior of the residual correlations, if there are any, to d.priors.
func (d *Density) appendRescorPrior() {
	if m := d.model; m.ResidualCorrelation != nil {
		binding := term.Binding{VectorPriorArgs: m.rescor.priorArgs}
		binding.Vector, _ = m.selectRescor(d.hyper, d.coef)
		binding.VectorAdjoints, _ = m.selectRescor(d.hyperAdjoints, d.grad)
		binding.Weights, binding.WeightAdjoints = d.whitening.GetResidualWeights()
		d.priors = append(d.priors, term.NewCorrelationPrior(len(m.Responses), binding))
	}
}

// computeRescorWeights returns the weights of the whiten.Residual, if there is one.
func (m *Model) computeRescorWeights(point Point) []float64 {
	if m.ResidualCorrelation == nil {
		return nil
	}
	binding := term.Binding{VectorPriorArgs: m.rescor.priorArgs, Weights: make([]float64, m.Problem.Residual.WeightCount)}
	binding.Vector, _ = m.selectRescor(point.Hyper, point.Latent)
	term.NewCorrelationPrior(len(m.Responses), binding).ComputeWeights()
	return binding.Weights
}
