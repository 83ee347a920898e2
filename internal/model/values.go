package model

import (
	"slices"

	"gpusample/internal/transform"
)

// Values writes the variables at q, in the order of the model's Names.
func (d *Density) Values(q, values []float64) {
	if !slices.Equal(q, d.lastQ) { // a draw is often the end of its trajectory
		d.forward(q, nil)
	}
	m, coef := d.model, d.coef
	if m.dirichlet != nil {
		transform.ConstrainSimplex(coef, values)
		return
	}
	for p, population := range m.Populations {
		if population == nil {
			continue
		}
		variables := &m.Predictors[p].Variables
		if variables.Intercept >= 0 {
			values[variables.Intercept] = population.evaluateIntercept(coef)
		}
		for c, variable := range variables.Columns {
			values[variable] = coef[m.Coefficients[p].Columns[c]]
		}
	}
	for _, t := range m.thresholds {
		for k, reported := range t.reported {
			values[t.Variables[k]] = reported.Evaluate(coef)
		}
	}
	for _, b := range m.baselines {
		copy(values[b.firstVariable:], b.selectWeights(coef))
	}
	d.writeTimeCorrelations(values)
	if rescor := m.ResidualCorrelation; rescor != nil {
		d.priors[len(m.Terms)].WriteVector(values[rescor.FirstVariable:])
	}
	for i := range m.allScalars {
		values[m.allScalars[i].Variable] = d.scalars[i].Value
	}
	for i, t := range m.Terms {
		if own := &m.terms[i]; own.vectorCount > 0 {
			d.priors[i].WriteVector(values[t.HyperVariables[own.scalarCount]:])
		}
		for k, member := range t.Members() {
			copy(values[m.Predictors[member.Predictor].Variables.GetFirstEffect(member):], coef[m.terms[i].firstEffects[k]:][:t.ReportedCount])
		}
		m.standardizeEffects(t, values)
	}
	for _, p := range d.priors[len(d.priors)-len(m.shrinkage):] {
		p.WriteVector(values)
	}
	for i := range m.simplexes {
		m.simplexes[i].writeVariables(d.hyper, values)
	}
	m.transformLogLatents(values)
	if m.ridge != nil {
		m.moveVariables(values, m.ridge.computePosition(d.hyper))
	}
	for _, l := range m.latentScales {
		l.transformValues(d.hyper, values)
	}
}
