package model

import (
	"math"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A latentScale removes the ridge of an ordinal model whose log disc has an intercept. Its likelihood is unchanged if log disc
// grows by c while the thresholds and the mean's coefficients and sds are multiplied by exp(-c). Only priors bound c, and
// the ridge is thin and curved.
//
// By parameter expansion (Liu and Wu 1999), c becomes a further hyperparameter. The other parameters are working values,
// to which that map is applied to give the variables. A normal density on the mean of the working log disc fixes their
// scale. It integrates to a constant, so the variables keep their posterior.
type latentScale struct {
	hyper     int               // the index of c
	meanDisc  LinearCombination // the mean of log disc over the rows
	precision float64           // of meanDisc; about its information in the likelihood
	dimension float64           // the number of scaled parameters that have a prior of their own, flat or not

	scaledPriors, shiftedPriors       []CoefficientPrior
	scaledScalars                     []int // in Model.allScalars
	scaledVariables, shiftedVariables []int
}

// addLatentScales expands each response that has the ridge.
func (m *Model) addLatentScales(layout *Layout) {
	predictors := likelihood.LayOut(layout.Designs)
	for _, response := range m.Responses {
		if _, isNonlinear := response.Family.(*family.Nonlinear); isNonlinear || m.HasFactors() || m.Shrinkage != nil || !response.Family.Options().HasDiscrimination {
			continue
		}
		l, disc := &latentScale{hyper: len(m.Start.Hyper), precision: float64(m.Rows)}, response.First+len(response.Categories)
		if predictors[response.First].Offset == nil && l.collectShifted(m, disc) && l.collectScaled(m, &response, disc) {
			l.meanDisc = computeMeanCombination(m.Populations[disc], predictors[disc], m.Rows)
			m.latentScales, m.Start.Hyper = append(m.latentScales, l), append(m.Start.Hyper, 0)
		}
	}
}

// collectShifted lists what a constant added to log disc changes. It reports false if no coefficients can add one.
func (l *latentScale) collectShifted(m *Model, disc int) bool {
	population, predictor := m.Populations[disc], &m.Predictors[disc]
	if population == nil || population.constant == nil || predictor.Parameter.Link != family.Log || m.Design.Syntax.Parts[predictor.Part].UsesQR {
		return false
	}
	isShifted := func(c CoefficientPrior) bool { return slices.Contains(population.constant, c.Indices[0]) }
	for _, c := range population.Priors {
		if isShifted(c) {
			l.shiftedPriors = append(l.shiftedPriors, c)
		}
	}
	if predictor.Variables.Intercept >= 0 {
		l.shiftedVariables = []int{predictor.Variables.Intercept}
	}
	for column, index := range m.Coefficients[disc].Columns {
		if slices.Contains(population.constant, index) {
			l.shiftedVariables = append(l.shiftedVariables, predictor.Variables.Columns[column])
		}
	}
	return !slices.ContainsFunc(population.bounded, isShifted)
}

// collectScaled lists the parameters of the predictors before disc. It reports false if a bound or a constant rules out
// scaling them.
func (l *latentScale) collectScaled(m *Model, response *Response, disc int) bool {
	for p := response.First; p < disc; p++ {
		if population := m.Populations[p]; population != nil {
			if slices.ContainsFunc(population.bounded, func(c CoefficientPrior) bool { return !isScaleInvariant(c.Bounds) }) {
				return false
			}
			l.scaledPriors = append(l.scaledPriors, population.Priors...)
			l.scaledVariables = append(l.scaledVariables, m.Predictors[p].Variables.Columns...)
		}
	}
	l.dimension = float64(len(l.scaledVariables))
	for _, t := range m.thresholds {
		if t.response.First != response.First {
			continue
		}
		if l.scaledVariables = append(l.scaledVariables, t.Variables...); t.spacing == equidistantSpacing {
			l.scaledScalars = append(l.scaledScalars, t.deltaScalar)
			l.dimension++
		} else {
			l.dimension += float64(len(t.Variables))
		}
	}
	if !l.collectScaledTerms(m, func(predictor int) bool { return predictor >= response.First && predictor < disc }) {
		return false
	}
	for _, index := range l.scaledScalars {
		l.scaledVariables = append(l.scaledVariables, m.allScalars[index].Variable)
	}
	l.dimension += float64(len(l.scaledScalars))
	return !slices.ContainsFunc(l.scaledScalars, func(index int) bool { return !isScaleInvariant(m.allScalars[index].Bounds) })
}

// collectScaledTerms lists the effects and their sds. Scaling both leaves the effects' prior as it is, Jacobian included.
// It reports false for a kind of term that is not known to have this property.
func (l *latentScale) collectScaledTerms(m *Model, isScaled func(predictor int) bool) bool {
	for i, t := range m.Terms {
		for k, scalar := range t.ListScalars() {
			if isScaled(t.Members()[scalar.Member].Predictor) && strings.HasPrefix(scalar.Name, "sd") {
				l.scaledScalars = append(l.scaledScalars, m.terms[i].firstScalar+k)
			}
		}
		for _, member := range t.Members() {
			if isScaled(member.Predictor) && t.Kind() != formula.GroupKind && t.Kind() != formula.RandomWalkKind {
				return false
			}
			first := m.Predictors[member.Predictor].Variables.GetFirstEffect(member)
			for effect := 0; isScaled(member.Predictor) && effect < t.ReportedCount; effect++ {
				l.scaledVariables = append(l.scaledVariables, first+effect)
			}
		}
	}
	return true
}

func isScaleInvariant(bounds transform.Interval) bool {
	return (bounds.Lower == 0 || math.IsInf(bounds.Lower, 0)) && (bounds.Upper == 0 || math.IsInf(bounds.Upper, 0))
}

// computeMeanCombination returns the mean of a predictor over the rows, without its offset.
func computeMeanCombination(population *Population, p likelihood.Predictor, rowCount int) (mean LinearCombination) {
	if p.Intercept {
		mean.add(p.First, 1)
	}
	for k := len(population.Centres); k < len(p.Dense); k++ { // the others are centred
		mean.add(p.FirstDense+k, vec.Sum(p.Dense[k])/float64(rowCount))
	}
	for k, block := range p.Indexed {
		for level, sum := range sumByLevel(block) {
			mean.add(p.FirstLevels[k]+level, sum/float64(rowCount))
		}
	}
	return mean
}

// addLogDensity returns what the expansion adds to the log density of the working values, and adds its gradient to d's:
// the normal density, the log Jacobian, and each prior at its variable less that at the working value.
func (l *latentScale) addLogDensity(d *Density) float64 {
	c, mean := d.hyper[l.hyper], l.meanDisc.Evaluate(d.coef)
	scale, logDensity, score := math.Exp(-c), -l.dimension*c-l.precision*mean*mean/2, -l.dimension
	l.meanDisc.addGradient(d.grad, -l.precision*mean)
	// replacePrior returns the derivative in x of the change. value has the derivatives inX and inC.
	replacePrior := func(evaluate func(float64) (float64, float64), x, value, inX, inC float64) float64 {
		added, addedDerivative := evaluate(value)
		removed, removedDerivative := evaluate(x)
		logDensity, score = logDensity+added-removed, score+addedDerivative*inC
		return addedDerivative*inX - removedDerivative
	}
	for k := range l.scaledPriors {
		p := &l.scaledPriors[k]
		x := p.Evaluate(d.coef)
		p.addGradient(d.grad, replacePrior(p.LogDensity, x, scale*x, scale, -scale*x))
	}
	for k := range l.shiftedPriors {
		p := &l.shiftedPriors[k]
		x := p.Evaluate(d.coef)
		p.addGradient(d.grad, replacePrior(p.LogDensity, x, x+c, 1, 1))
	}
	for _, index := range l.scaledScalars {
		x := d.scalars[index].Value
		d.scalarAdjoints[index] += replacePrior(d.model.allScalars[index].LogDensity, x, scale*x, scale, -scale*x)
	}
	d.hyperAdjoints[l.hyper] = score
	return logDensity
}

// transformValues turns working values into variables.
func (l *latentScale) transformValues(hyper, values []float64) {
	scale := math.Exp(-hyper[l.hyper])
	for _, variable := range l.scaledVariables {
		values[variable] *= scale
	}
	for _, variable := range l.shiftedVariables {
		values[variable] += hyper[l.hyper]
	}
}
