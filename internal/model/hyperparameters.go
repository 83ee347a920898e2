package model

import (
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

func (d *Density) constrainHyper() float64 {
	logDensity := d.model.constrainConstants(d.hyper, d.scalars, d.coef)
	for _, p := range d.priors {
		logDensity += p.ComputeWeights()
	}
	return logDensity
}

// constrainConstants maps the scalars, sets the coefficients of constant predictors, and returns the log Jacobian.
func (m *Model) constrainConstants(hyper []float64, scalars []transform.Result, coef []float64) float64 {
	m.setFixedCoefficients(coef)
	logJacobian, hyperIndex := 0.0, 0
	for i := range m.allScalars {
		s := &m.allScalars[i]
		if s.IsConstant() {
			scalars[i] = s.Constrain(0)
		} else {
			scalars[i] = s.Constrain(hyper[hyperIndex])
			hyperIndex++
		}
		if m.ridge != nil && i == m.ridge.pivot {
			m.ridge.fixPivot(scalars)
		}
		logJacobian += scalars[i].LogJacobian
		if s.Predictor >= 0 {
			coef[m.Coefficients[s.Predictor].Intercept] = m.Predictors[s.Predictor].Parameter.Link.Apply(scalars[i].Value)
		}
	}
	for _, t := range m.thresholds {
		logJacobian += t.constrain(hyper, scalars, coef)
	}
	for _, b := range m.baselines {
		logJacobian += b.constrain(hyper, coef)
	}
	for i := range m.simplexes {
		logJacobian += m.simplexes[i].constrain(hyper, coef)
	}
	m.setProcessCoefficients(hyper, scalars, coef)
	rescorHyper, rescorCoef := m.selectRescor(hyper, coef)
	copy(rescorCoef, rescorHyper)
	return logJacobian
}

// backpropagateHyper sets hyperAdjoints, and returns the scalars' log prior. t is the position on a scaleRidge, and
// tScore the derivative in it so far.
func (d *Density) backpropagateHyper(t, tScore float64) float64 {
	m, logDensity := d.model, 0.0
	for _, p := range d.priors {
		p.Backpropagate()
	}
	d.backpropagateProcesses()
	for _, t := range m.thresholds {
		t.backpropagate(d.hyper, d.grad, d.hyperAdjoints, d.scalarAdjoints)
	}
	for _, b := range m.baselines {
		b.backpropagate(d.coef, d.grad, d.hyperAdjoints)
	}
	hyperIndex := 0
	for i := range m.allScalars {
		s := &m.allScalars[i]
		if s.IsConstant() {
			continue
		}
		factor := computeScaleFactor(s.power, t)
		logPrior, adjoint := s.LogDensity(factor * d.scalars[i].Value)
		adjoint *= factor
		tScore += s.power * adjoint * d.scalars[i].Value
		if s.Predictor >= 0 {
			index := m.Coefficients[s.Predictor].Intercept
			adjoint += d.grad[index] / m.Predictors[s.Predictor].Parameter.Link.Slope(d.coef[index])
		}
		logDensity, d.hyperAdjoints[hyperIndex] = logDensity+logPrior, d.scalars[i].Backpropagate(adjoint+d.scalarAdjoints[i])
		hyperIndex++
	}
	for i := range m.simplexes {
		m.simplexes[i].backpropagate(d.hyper, d.coef, d.grad, d.hyperAdjoints)
	}
	rescorAdjoints, rescorGrad := m.selectRescor(d.hyperAdjoints, d.grad)
	vec.Add(rescorAdjoints, rescorAdjoints, rescorGrad)
	if m.ridge != nil {
		derivative := m.computeRidgeJacobian()
		logDensity, d.hyperAdjoints[m.ridge.pivotHyper] = logDensity+derivative*t, tScore+derivative
	}
	return logDensity
}
