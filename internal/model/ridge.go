package model

import (
	"math"
	"slices"

	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A scaleRidge is a family of transformations that keeps the likelihood. In exp(a) * b, multiplying b's coefficients
// and sds by exp(t) and subtracting t from a changes only the priors. That ridge is long and curved, and the whitening
// could not follow it.
//
// So the model's coefficients and sds are those at the point of the ridge where one sd, the pivot, has its initial
// value. The pivot's hyperparameter then gives t, which enters only the priors and the variables.
type scaleRidge struct {
	pivot, pivotHyper int // indices in allScalars and in Point.Hyper
	origin            float64
}

// maxRidgeParameters bounds the search, which tries each parameter with each of ridgeScalings.
const maxRidgeParameters = 6

// minPivotLevels keeps out an sd that may be near 0, which would stretch all other coefficients. With fewer levels the
// ridge is also wide enough for the sampler.
const minPivotLevels = 20

var ridgeScalings = []formula.Scaling{{}, {Power: 1}, {Power: -1}, {Shift: -1}, {Shift: 1}}

// findScaleRidge looks for a ridge among the non-linear parameters. Of several it takes the one whose pivot has most levels.
func (m *Model) findScaleRidge(layout *Layout) {
	var predictors []int
	for p, predictor := range m.Predictors {
		if predictor.IsNonlinear {
			predictors = append(predictors, p)
		}
	}
	if len(predictors) == 0 || len(predictors) > maxRidgeParameters || m.HasFactors() {
		return
	}
	located, scalings := likelihood.LayOut(layout.Designs), make([]formula.Scaling, len(m.Predictors))
	var best []formula.Scaling
	pivot, maxLevels := -1, minPivotLevels-1
	var search func(remaining []int)
	search = func(remaining []int) {
		if len(remaining) == 0 {
			if scalar, levels := m.choosePivot(scalings); levels > maxLevels && m.isInvariant(scalings) {
				best, pivot, maxLevels = slices.Clone(scalings), scalar, levels
			}
			return
		}
		for _, scalings[remaining[0]] = range ridgeScalings {
			if p := remaining[0]; m.allowsScaling(p, scalings[p], &located[p]) {
				search(remaining[1:])
			}
		}
	}
	if search(predictors); best == nil {
		return
	}
	for _, p := range predictors {
		m.Populations[p].scaling = best[p]
		m.visitTermScalars(p, func(_ Term, scalar int) { m.allScalars[scalar].power = best[p].Power })
	}
	hyper := slices.IndexFunc(m.Scalars, func(s Scalar) bool { return s.Variable == m.allScalars[pivot].Variable })
	m.ridge = &scaleRidge{pivot, hyper, m.Start.Hyper[hyper]}
}

// visitTermScalars visits the index in allScalars of each hyperparameter of a predictor's effects.
func (m *Model) visitTermScalars(predictor int, visit func(t Term, scalar int)) {
	for i, t := range m.Terms {
		for k, scalar := range t.ListScalars() {
			if t.Members()[scalar.Member].Predictor == predictor {
				visit(t, m.terms[i].firstScalar+k)
			}
		}
	}
}

// allowsScaling reports whether the transformation maps a predictor's parameters onto themselves, within their bounds.
func (m *Model) allowsScaling(p int, scaling formula.Scaling, located *likelihood.Predictor) bool {
	population := m.Populations[p]
	if scaling.Shift != 0 {
		return located.Intercept && !slices.ContainsFunc(population.bounded, func(c CoefficientPrior) bool { return c.Indices[0] == population.First })
	}
	isScaleFree := func(s prior.Scalar) bool { return !s.IsConstant() && s.Bounds == transform.Positive }
	isAllowed := located.Offset == nil && !m.hasShrinkage(p) && !slices.ContainsFunc(population.bounded, func(c CoefficientPrior) bool { return !isScaleFree(c.Scalar) })
	m.visitTermScalars(p, func(t Term, scalar int) {
		isAllowed = isAllowed && isScaleFree(m.allScalars[scalar].Scalar) && (t.Kind() == formula.GroupKind || t.Kind() == formula.RandomWalkKind)
	})
	return isAllowed || scaling.Power == 0
}

func (m *Model) choosePivot(scalings []formula.Scaling) (pivot, levels int) {
	for p, scaling := range scalings {
		if scaling.Power == 1 {
			m.visitTermScalars(p, func(t Term, scalar int) {
				if t.EffectCount() > levels {
					pivot, levels = scalar, t.EffectCount()
				}
			})
		}
	}
	return pivot, levels
}

func (m *Model) isInvariant(scalings []formula.Scaling) bool {
	for r, response := range m.Responses {
		byName := map[string]formula.Scaling{}
		for p := response.First; p < response.End; p++ {
			byName[m.Predictors[p].Parameter.Name] = scalings[p]
		}
		if !m.Design.Syntax.IsInvariant(r, byName) {
			return false
		}
	}
	return true
}

// computePosition returns t, which is 0 without a ridge.
func (r *scaleRidge) computePosition(hyper []float64) float64 {
	if r == nil {
		return 0
	}
	return hyper[r.pivotHyper] - r.origin
}

// fixPivot gives the pivot its initial value.
func (r *scaleRidge) fixPivot(scalars []transform.Result) {
	scalars[r.pivot] = transform.Positive.Constrain(r.origin)
	scalars[r.pivot].Derivative, scalars[r.pivot].LogJacobianDerivative = 0, 0
}

// computeScaleFactor returns exp(power t), at no cost off a ridge.
func computeScaleFactor(power, t float64) float64 {
	if power == 0 {
		return 1
	}
	return math.Exp(power * t)
}

// moveAlongRidge returns the actual value of a prior's combination, and its derivatives in the combination and in t.
func (p *Population) moveAlongRidge(c *CoefficientPrior, coef []float64, t float64) (value, factor, tDerivative float64) {
	factor = computeScaleFactor(p.scaling.Power, t)
	value = factor * c.Evaluate(coef)
	if p.scaling.Shift != 0 && c.Indices[0] == p.First {
		return value + p.scaling.Shift*t, 1, p.scaling.Shift
	}
	return value, factor, p.scaling.Power * value
}

// computeRidgeJacobian returns the derivative in t of the log Jacobian of the population coefficients and the sds. That
// of the effects cancels against their priors.
func (m *Model) computeRidgeJacobian() (derivative float64) {
	for _, p := range m.Problem.Nonlinear {
		count := len(m.Coefficients[p].Columns)
		if m.Coefficients[p].Intercept >= 0 {
			count++
		}
		derivative += m.Populations[p].scaling.Power * float64(count)
	}
	for i := range m.allScalars {
		derivative += m.allScalars[i].power
	}
	return derivative
}

// moveVariables turns the variables at the ridge's origin into the actual ones.
func (m *Model) moveVariables(values []float64, t float64) {
	for _, p := range m.Problem.Nonlinear {
		scaling, variables := m.Populations[p].scaling, &m.Predictors[p].Variables
		factor := computeScaleFactor(scaling.Power, t)
		if variables.Intercept >= 0 {
			values[variables.Intercept] = factor*values[variables.Intercept] + scaling.Shift*t
		}
		for _, variable := range variables.Columns {
			values[variable] *= factor
		}
	}
	for i := range m.allScalars {
		values[m.allScalars[i].Variable] *= computeScaleFactor(m.allScalars[i].power, t)
	}
	for _, term := range m.Terms {
		for _, member := range term.Members() {
			effects := values[m.Predictors[member.Predictor].Variables.GetFirstEffect(member):][:term.ReportedCount]
			vec.Scale(effects, computeScaleFactor(m.Populations[member.Predictor].scaling.Power, t), effects)
		}
	}
}
