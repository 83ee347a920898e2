package model

import (
	"math"
	"slices"

	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// termParameters locate a term's parameters.
type termParameters struct {
	firstEffects             []int // per member, in the coefficient vector
	firstScalar, scalarCount int   // among the hyperparameters
	firstVector, vectorCount int
	vectorPriorArgs          []float64
}

// bind selects the term's hyperparameters.
func (t *termParameters) bind(scalars []transform.Result, hyper []float64) term.Binding {
	return term.Binding{Scalars: scalars[t.firstScalar:][:t.scalarCount], Vector: hyper[t.firstVector:][:t.vectorCount], VectorPriorArgs: t.vectorPriorArgs}
}

// initialEffectSize is the effects' initial sd, in units of their predictor.
const initialEffectSize = 0.4

func (m *Model) addTerms(layout *Layout, priors *prior.Resolver) {
	predictors := likelihood.LayOut(layout.Designs)
	for _, t := range m.Terms {
		scalars := t.ListScalars()
		own := termParameters{firstScalar: len(m.allScalars), scalarCount: len(scalars)}
		for _, member := range t.Members() {
			own.firstEffects = append(own.firstEffects, layout.GetFirstEffect(member))
			m.addEffects(t, member.Predictor, layout.GetFirstEffect(member))
		}
		for i, scalar := range scalars {
			p := t.Members()[scalar.Member].Predictor
			guess := initialEffectSize * m.Problem.Units[p] / computeDesignRMS(&predictors[p], own.firstEffects[scalar.Member], t.EffectCount()) / scalar.EffectScale
			variable, byDefault := t.HyperVariables[i], m.getScale(p).getSDPrior
			if scalar.DefaultPrior != nil {
				guess, byDefault = scalar.InitialValue, func() prior.Prior { return *scalar.DefaultPrior }
			}
			m.addScalar(Scalar{Scalar: m.resolvePrior(priors, variable, scalar.Targets, byDefault, scalar.Bounds), Variable: variable, Predictor: -1, unit: scalar.Unit}, guess)
		}
		m.terms = append(m.terms, own)
	}
	for i, t := range m.Terms {
		own, vector := &m.terms[i], t.DescribeVector()
		if own.firstVector, own.vectorCount = len(m.Start.Hyper), len(vector.Names); own.vectorCount > 0 {
			own.vectorPriorArgs = priors.ResolveJoint(vector.Targets, vector.DefaultPrior)
			m.Start.Hyper = append(m.Start.Hyper, make([]float64, own.vectorCount)...)
		}
	}
}

// computeDesignRMS returns the root mean square of a member's part of its predictor, for independent standard normal
// effects. first is the index of its first effect.
func computeDesignRMS(p *likelihood.Predictor, first, effectCount int) float64 {
	if !p.IsDense(first) {
		return computeRMS(p.FindIndexed(first).Value)
	}
	rms := 0.0
	for _, column := range p.Dense[first-p.FirstDense:][:effectCount] {
		rms = math.Hypot(rms, computeRMS(column))
	}
	return rms
}

// addEffects registers the latent values of one member.
func (m *Model) addEffects(t Term, predictor, first int) {
	basis := t.Basis()
	for latent := range t.EffectCount() {
		if basis == nil || basis.IsFree(latent) {
			m.Problem.Roles[first+latent] = whiten.Free
		}
	}
	if population := m.Populations[predictor]; basis != nil {
		shifted := population.constant
		if slices.ContainsFunc(shifted, func(index int) bool { return m.Problem.Roles[index] != whiten.Free }) {
			shifted = nil
		}
		population.bases = append(population.bases, locatedBasis{basis, first, first + t.EffectCount(), shifted})
	}
}

// standardizeEffects converts the effects of a term.Standardized among the variables, given its scalars there.
func (m *Model) standardizeEffects(t Term, values []float64) {
	if standardized, ok := t.Term.(term.Standardized); ok {
		var scalars []float64
		for _, variable := range t.HyperVariables {
			scalars = append(scalars, values[variable])
		}
		member := t.Members()[0]
		standardized.StandardizeEffects(scalars, values[m.Predictors[member.Predictor].Variables.GetFirstEffect(member):][:t.ReportedCount])
	}
}

// ComputeEffectDraws returns the draws of each effect of the member whose variables start at firstVariable.
func (t Term) ComputeEffectDraws(firstVariable int, getDraws func(variable int) []float64) (effects [][]float64) {
	for effect := range t.ReportedCount {
		effects = append(effects, slices.Clone(getDraws(firstVariable+effect)))
	}
	standardized, ok := t.Term.(term.Standardized)
	if !ok {
		return effects
	}
	var series [][]float64
	for _, variable := range t.HyperVariables {
		series = append(series, getDraws(variable))
	}
	series = append(series, effects...)
	values, scalarCount := make([]float64, len(series)), len(t.HyperVariables)
	for draw := range series[0] {
		for i := range series {
			values[i] = series[i][draw]
		}
		standardized.RestoreEffects(values[:scalarCount], values[scalarCount:])
		for effect, value := range values[scalarCount:] {
			effects[effect][draw] = value
		}
	}
	return effects
}

// listConfounded lists the population coefficients that a member's effects are deviations from: the
// intercept, and the column of the same name.
func (m *Model) listConfounded(member term.Member) []int {
	indices := m.listCoupledIntercepts(member)
	if constant := m.Populations[member.Predictor].constant; len(constant) > 0 {
		indices = append(indices, constant[0])
	}
	if smooth := member.Design.Smooth; smooth != nil {
		indices = append(indices, m.Coefficients[member.Predictor].Columns[smooth.FirstUnpenalized:][:smooth.UnpenalizedCount]...)
	}
	if column := slices.Index(m.getPart(member.Predictor).Columns, member.ColumnName()); column >= 0 {
		indices = append(indices, m.Coefficients[member.Predictor].Columns[column])
	}
	return indices
}
