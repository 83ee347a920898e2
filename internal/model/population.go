package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// A Population is the population-level coefficients of one predictor.
//
// The cells' dense columns are centred but their dummies cannot be, so the intercept's coefficient is
// neither the intercept that has the prior nor the one that is reported: both are linear combinations.
type Population struct {
	First, End int               // the predictor's coefficients, its terms' effects included
	Centred    LinearCombination // the intercept where every column is at its mean; empty if there is none
	Centres    []float64         // of the dense columns, if there is an intercept
	// Scales holds, for each population coefficient from First on, a change that moves the predictor by about one unit.
	// It holds 0 for the effects of a term with a dense basis.
	Scales []float64
	Priors []CoefficientPrior // all but the flat ones

	reported       LinearCombination  // the intercept where every column is 0
	constant       []int              // coefficients that together add a constant to the predictor
	bounded        []CoefficientPrior // and the constant ones, in the order of their transforms
	fixedIntercept *float64           // the value of reported, if its prior is constant()
	scaling        formula.Scaling    // along a scaleRidge
	bases          []locatedBasis
	baseline       *baselineHazard // that shifts the intercept, or nil
}

// A CoefficientPrior is a prior on a linear combination. If it is bounded, the combination is what the
// latent value of its first coefficient maps to.
type CoefficientPrior struct {
	LinearCombination
	prior.Scalar
}

type locatedBasis struct {
	term.Basis
	first, end int
	shifted    []int // the coefficients that gain its shift
}

func (m *Model) addPopulations(layout *Layout, priors *prior.Resolver, hasLikelihood bool) error {
	m.Populations = make([]*Population, len(m.Predictors))
	for p, located := range likelihood.LayOut(layout.Designs) {
		predictor := m.Predictors[p]
		if predictor.Parameter.Name == "" {
			m.Problem.Units = append(m.Problem.Units, 1)
			continue
		}
		guess, unit := m.getScale(p).guessValue(predictor.Parameter)
		if m.Problem.Units = append(m.Problem.Units, unit); predictor.Part < 0 {
			continue
		}
		m.Populations[p] = newPopulation(located, m.getPart(p), m.Coefficients[p].Columns, unit)
		eta := predictor.Parameter.Link.Apply(guess)
		if located.Offset != nil {
			eta -= stat.Mean(located.Offset, nil)
		}
		if predictor.Factor.Kind == NoFactor {
			m.setInitialLevel(m.Populations[p], located, eta)
		}
		m.addSlopePriors(p, priors)
		m.moveSlopePriorsToQR(p, located, priors)
		support := transform.Unbounded
		if hasLikelihood && located.Constant() && predictor.Parameter.Link == family.Identity { // the intercept is the parameter itself
			support = getRange(predictor.Parameter)
		} else if hasLikelihood && located.Constant() && predictor.Parameter.Link == family.Log { // or its log
			support.Upper = math.Log(predictor.Parameter.Upper)
		}
		m.addInterceptPrior(p, priors, support)
	}
	if m.HasProbabilities() {
		if layout.Designs[0].Offset != nil {
			return inputerr.Errorf("prior on alpha: a model with an offset has no single alpha; put a prior on Intercept instead")
		}
		m.dirichlet = priors.ResolveJoint([]string{"alpha"}, prior.New("dirichlet", slices.Repeat(unitWeight, len(m.Names))...))
	}
	return nil
}

// newPopulation measures the columns over the original rows. columnIndices has each population column's coefficient.
func newPopulation(p likelihood.Predictor, part *design.Part, columnIndices []int, unit float64) *Population {
	population := &Population{First: p.First, End: p.End}
	denseClasses := map[int]string{} // of the population columns among p.Dense
	for column, index := range columnIndices {
		if k := index - p.FirstDense; k < len(p.Dense) {
			denseClasses[k] = part.GetColumnClass(column)
		}
	}
	if p.Intercept {
		population.Centred.add(p.First, 1)
		population.reported.add(p.First, 1)
		population.constant, population.Scales = []int{p.First}, []float64{unit}
	}
	for k, values := range p.Dense {
		size := computeRMS(values)
		if denseClasses[k] == "" { // a term's basis
			size = math.Inf(1)
		}
		if p.Intercept && denseClasses[k] != design.OrdinaryClass {
			population.Centres = append(population.Centres, 0)
		} else if p.Intercept {
			mean, sd := stat.PopMeanStdDev(values, nil)
			if sd > 1e-14*math.Abs(mean) {
				size = sd
			} else {
				mean = values[0] // so that a constant column is exactly 0
			}
			population.Centres = append(population.Centres, mean)
			population.reported.add(p.FirstDense+k, -mean)
		}
		population.Scales = append(population.Scales, unit/size)
	}
	for k, remaining := 0, len(columnIndices)-len(denseClasses); remaining > 0; k++ {
		factor := p.Indexed[k]
		sums := sumByLevel(factor)
		coversAllRows := population.constant == nil && factor.Value == nil && sums[factor.Levels-1] == 0
		for level, sum := range sums[:factor.Levels-1] {
			if p.Intercept {
				population.Centred.add(p.FirstLevels[k]+level, sum/float64(len(factor.Level)))
			} else if coversAllRows {
				population.constant = append(population.constant, p.FirstLevels[k]+level)
			}
		}
		population.Scales = append(population.Scales, slices.Repeat([]float64{unit / computeRMS(factor.Value)}, factor.Levels)...)
		remaining -= factor.Levels - 1
	}
	return population
}

func sumByLevel(block likelihood.Indexed) []float64 {
	sums := make([]float64, block.Levels)
	for row, level := range block.Level {
		if block.Value == nil {
			sums[level]++
		} else {
			sums[level] += block.Value[row]
		}
	}
	return sums
}

// setInitialLevel starts a predictor at about eta.
func (m *Model) setInitialLevel(population *Population, p likelihood.Predictor, eta float64) {
	for _, index := range population.constant {
		m.Start.Latent[index] = eta
	}
	if population.constant != nil {
		return
	}
	for k, values := range p.Dense {
		if slices.Min(values) > 0 && population.Scales[k] > 0 {
			m.Start.Latent[p.FirstDense+k] = eta / stat.Mean(values, nil)
			return
		}
	}
}

func (m *Model) centreColumns(designs []likelihood.Design) {
	predictor := 0
	for _, d := range designs {
		if population := m.Populations[predictor]; population != nil {
			for k, centre := range population.Centres {
				vec.Shift(d.Dense[k], -centre, d.Dense[k])
			}
		}
		predictor += d.Copies
	}
}

// listSlopeTargets lists the targets of a predictor's column, from the most general to its own name.
func (m *Model) listSlopeTargets(p, column int) []prior.Target {
	part, targets := m.getPart(p), m.listClassTargets("b", p)
	for _, classTarget := range targets {
		if classTarget.SpansResponses {
			continue
		}
		class := classTarget.Name
		targets = append(targets,
			prior.Target{Name: class + "_" + part.ColumnTerms[column], Scope: prior.TermScope},
			prior.Target{Name: class + "_" + part.Columns[column], Scope: prior.CoefficientScope})
	}
	if part.GetColumnClass(column) != design.OrdinaryClass {
		return append(targets, prior.Target{Name: m.Names[m.Predictors[p].Variables.Columns[column]], Scope: prior.CoefficientScope})
	}
	if m.Predictors[p].Threshold > 0 {
		return m.extendCategorySpecificTargets(targets, p, column)
	}
	return targets
}

func (m *Model) addSlopePriors(p int, priors *prior.Resolver) {
	if m.hasShrinkage(p) {
		return
	}
	for c, variable := range m.Predictors[p].Variables.Columns {
		own := m.resolvePrior(priors, variable, m.listSlopeTargets(p, c), func() prior.Prior { return prior.Flat }, transform.Unbounded)
		m.addPrior(p, CoefficientPrior{SelectCoefficient(m.Coefficients[p].Columns[c]), own})
	}
}

// addInterceptPrior also bounds the intercept by the support of the likelihood, so that no trajectory meets its edge.
func (m *Model) addInterceptPrior(p int, priors *prior.Resolver, support transform.Interval) {
	predictor, population := m.Predictors[p], m.Populations[p]
	if !m.getPart(p).Intercept {
		return
	}
	if predictor.IsNonlinear {
		m.addNonlinearInterceptPrior(p, priors)
		return
	}
	if predictor.Threshold > 0 {
		m.prepareCategorySpecific(p)
		return
	}
	if m.HasProbabilities() || m.isOrdinalMean(p) {
		m.Problem.Roles[population.First] = whiten.Free
		return
	}
	targets, byDefault := m.listClassTargets("Intercept", p), m.getScale(p).makeSigmaPrior(predictor.Parameter.Link)
	if predictor.Parameter.Name == "mu" {
		byDefault = m.getScale(p).getInterceptPrior
	}
	// A prior on the reported name means what it says, and replaces that on the centred intercept.
	combination, variable := population.Centred, predictor.Variables.Intercept
	if priors.HasStatement(m.Names[variable]) {
		combination, targets = population.reported, append(targets, prior.Target{Name: m.Names[variable], Scope: prior.CoefficientScope})
	}
	byDefault = prior.NewDefault(predictor.Parameter.InterceptPrior, byDefault)
	resolved := m.resolvePrior(priors, variable, targets, byDefault, transform.Unbounded)
	if lower, upper := max(resolved.Bounds.Lower, support.Lower), min(resolved.Bounds.Upper, support.Upper); lower < upper {
		resolved.Bounds = transform.Interval{Lower: lower, Upper: upper}
	}
	if resolved.IsConstant() && resolved.Assignment.Parameter == m.Names[variable] {
		population.fixedIntercept = &resolved.Args[0]
	}
	m.addPrior(p, CoefficientPrior{combination, resolved})
}

func (m *Model) addPrior(p int, c CoefficientPrior) {
	population, index := m.Populations[p], c.Indices[0]
	if c.IsConstant() { // its role stays Unused
		population.bounded = append(population.bounded, c)
		return
	}
	m.Problem.Roles[index] = whiten.Free
	if c.Name != prior.Flat.Name {
		population.Priors = append(population.Priors, c)
	}
	if c.Bounds != transform.Unbounded {
		m.Problem.Roles[index] = whiten.Bounded
		population.bounded = append(population.bounded, c)
		m.Start.Latent[index] = c.Bounds.Unconstrain(c.Bounds.Clamp(m.Start.Latent[index], population.Scales[index-population.First]/10))
	}
}

// evaluateIntercept returns the intercept where every column is 0. A constant one has no rounding error, which the
// diagnostics would take for draws.
func (p *Population) evaluateIntercept(coef []float64) float64 {
	if p.fixedIntercept != nil {
		return *p.fixedIntercept
	}
	return p.reported.Evaluate(coef)
}

// constrain turns latent values into coefficients in place, and returns the log Jacobian.
func (p *Population) constrain(coef []float64, results []transform.Result) float64 {
	p.baseline.shiftIntercept(coef)
	for _, basis := range p.bases {
		shift := basis.Apply(coef[basis.first:basis.end])
		for _, index := range basis.shifted {
			coef[index] += shift
		}
	}
	logJacobian := 0.0
	for k := range p.bounded {
		b := &p.bounded[k]
		results[k] = b.Constrain(coef[b.Indices[0]])
		coef[b.Indices[0]] = results[k].Value - b.dropFirst().Evaluate(coef)
		logJacobian += results[k].LogJacobian
	}
	return logJacobian
}

// backpropagate turns a gradient in the coefficients into one in the latent values, in place.
func (p *Population) backpropagate(coef, grad []float64, results []transform.Result) {
	for k := len(p.bounded) - 1; k >= 0; k-- {
		b := &p.bounded[k]
		b.dropFirst().addGradient(grad, -grad[b.Indices[0]])
		grad[b.Indices[0]] = results[k].Backpropagate(grad[b.Indices[0]])
	}
	for _, basis := range p.bases {
		shiftAdjoint := 0.0
		for _, index := range basis.shifted {
			shiftAdjoint += grad[index]
		}
		basis.ApplyTranspose(grad[basis.first:basis.end], shiftAdjoint)
	}
	p.baseline.backpropagateShift(coef, grad)
}

// addLogPrior returns the log prior density and its derivative in a scaleRidge's t, and adds its gradient to grad.
func (p *Population) addLogPrior(coef, grad []float64, t float64) (sum, tScore float64) {
	for k := range p.Priors {
		c := &p.Priors[k]
		value, factor, tDerivative := p.moveAlongRidge(c, coef, t)
		logDensity, derivative := c.LogDensity(value)
		c.addGradient(grad, factor*derivative)
		sum, tScore = sum+logDensity, tScore+derivative*tDerivative
	}
	return sum, tScore
}
