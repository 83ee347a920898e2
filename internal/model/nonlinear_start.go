package model

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/linpred"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// addNonlinearInterceptPrior gives the intercept of a non-linear parameter's formula the prior of a slope, as brms does.
func (m *Model) addNonlinearInterceptPrior(p int, priors *prior.Resolver) {
	class := "b_" + m.Predictors[p].Prefix
	targets := append(prior.NewClassTargets(class), prior.Target{Name: class + "_Intercept", Scope: prior.CoefficientScope})
	own := m.resolvePrior(priors, m.Predictors[p].Variables.Intercept, targets, func() prior.Prior { return prior.Flat }, transform.Unbounded)
	m.addPrior(p, CoefficientPrior{m.Populations[p].reported, own})
}

// startDisplacement moves the start off the priors' centres, in their scales: a product such as a * b has a saddle at 0.
const startDisplacement = 0.1

// startNonlinearParameters starts each non-linear parameter near its priors' centre, and measures its unit there.
func (m *Model) startNonlinearParameters(layout *Layout, frame *design.Frame) {
	for p, predictor := range m.Predictors {
		if predictor.IsNonlinear {
			m.startAtPriors(p)
		}
	}
	for r, response := range m.Responses {
		if f, isNonlinear := response.Family.(*family.Nonlinear); isNonlinear {
			m.measureUnits(f, &response, layout, &frame.Responses[r])
		}
	}
}

// startAtPriors also sets the predictor's unit to the scale of its proper priors, or else to 1.
func (m *Model) startAtPriors(p int) {
	population, unit := m.Populations[p], 0.0
	// Most formulas are finite and not stationary where a parameter with a flat prior is 1.
	population.setLatent(m.Start.Latent, 1, func(c *CoefficientPrior) float64 {
		centre, scale := c.Typical()
		unit = max(unit, scale/population.Scales[c.Indices[0]-population.First]*m.Problem.Units[p])
		return centre + startDisplacement*min(scale, 1+math.Abs(centre))
	})
	m.setUnit(p, cmp.Or(unit, 1))
}

// DrawNonlinearStart sets the non-linear parameters' population coefficients to a draw from their priors, shrunk towards
// the centre by a random factor: the data often lie well within a vague prior.
func (m *Model) DrawNonlinearStart(latent []float64, random *rand.Rand) {
	for _, p := range m.Problem.Nonlinear {
		flatValue := math.Copysign(math.Exp(3*random.NormFloat64()), random.Float64()-0.25)
		m.Populations[p].setLatent(latent, flatValue, func(c *CoefficientPrior) float64 {
			centre, _ := c.Typical()
			return centre + (c.Draw(random)-centre)*min(1, 2*random.Float64())
		})
	}
}

// setLatent gives each coefficient with a proper prior the value that choose returns. Of the others, those that add a
// constant get flatValue, and the rest 0.
func (p *Population) setLatent(latent []float64, flatValue float64, choose func(c *CoefficientPrior) float64) {
	clear(latent[p.First:p.End])
	for _, index := range p.constant {
		latent[index] = flatValue
	}
	coef := slices.Clone(latent[:p.End])
	for k := range p.Priors { // the intercept's is last, as it depends on the slopes
		c := &p.Priors[k]
		index := c.Indices[0]
		value := c.Bounds.Clamp(coef[index], math.Abs(flatValue))
		if c.Proper() {
			_, scale := c.Typical()
			value = c.Bounds.Clamp(choose(c), scale/100)
		}
		coef[index] = value - c.dropFirst().Evaluate(coef)
		if latent[index] = coef[index]; c.Bounds != transform.Unbounded {
			latent[index] = c.Bounds.Unconstrain(value)
		}
	}
}

func (m *Model) setUnit(p int, unit float64) {
	scales := m.Populations[p].Scales
	vec.Scale(scales, unit/m.Problem.Units[p], scales)
	m.Problem.Units[p] = unit
}

// measureUnits lowers each non-linear parameter's unit to the change that moves the family's predictors by one of theirs.
func (m *Model) measureUnits(f *family.Nonlinear, response *Response, layout *Layout, responses *family.Responses) {
	rows := make([]int32, min(m.Rows, linpred.BlockSize))
	for i := range rows {
		rows[i] = int32(i * m.Rows / len(rows))
	}
	coef := slices.Clone(m.Start.Latent)
	for p, results := range m.newBoundedResults() {
		if m.Populations[p] != nil {
			m.Populations[p].constrain(coef, results)
		}
	}
	sample := &likelihood.Cells{Family: m.Family, Count: len(rows), Designs: likelihood.PickRows(layout.Designs, rows)}
	m.centreColumns(sample.Designs)
	block := linpred.NewScanner(sample).Predict(coef, 0, len(rows))

	const relativeStep = 1e-4
	innerCount, units := f.Inner.Predictors(), m.Problem.Units[response.First:response.End]
	eta, base, squares := make([]float64, len(units)), make([]float64, innerCount), make([]float64, len(units))
	var row family.Row
	for i, index := range rows {
		responses.FillRow(int(index), &row)
		for p, column := range block.Eta[response.First:response.End] {
			eta[p] = column[min(i, len(column)-1)]
		}
		f.WithInnerPredictors(eta, row, func(innerEta []float64) { copy(base, innerEta) })
		for p := innerCount; p < len(eta); p++ {
			displaced := slices.Clone(eta)
			displaced[p] += relativeStep * units[p]
			f.WithInnerPredictors(displaced, row, func(innerEta []float64) {
				for k, value := range innerEta {
					change := (value - base[k]) / (relativeStep * units[k])
					squares[p] += change * change / float64(len(rows))
				}
			})
		}
	}
	for p := innerCount; p < len(units); p++ {
		if sensitivity := math.Sqrt(squares[p]); sensitivity > 1 && !math.IsInf(sensitivity, 0) {
			m.setUnit(response.First+p, units[p]/sensitivity)
		}
	}
}

// describeNonlinearParameters tells the whitening of them.
func (m *Model) describeNonlinearParameters() {
	for p, predictor := range m.Predictors {
		if predictor.IsNonlinear {
			m.Problem.Nonlinear = append(m.Problem.Nonlinear, p)
		}
	}
}

// MatchPopulations sets the latent values of the population coefficients to those of coef. It reports whether they
// are within their bounds.
func (m *Model) MatchPopulations(latent, coef []float64) bool {
	for _, population := range m.Populations {
		if population == nil {
			continue
		}
		copy(latent[population.First:][:len(population.Scales)], coef[population.First:])
		for _, c := range population.bounded {
			value := c.Evaluate(coef)
			if !(value > c.Bounds.Lower && value < c.Bounds.Upper) {
				return false
			}
			latent[c.Indices[0]] = c.Bounds.Unconstrain(value)
		}
	}
	return true
}
