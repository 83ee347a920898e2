package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gpusample/family"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

var errAllConstant = inputerr.Errorf("every parameter has a constant() prior, so the model has nothing to estimate; give one a distribution")

func (m *Model) requireProperPriors() error {
	for _, p := range m.Priors {
		if !p.Prior.Proper() {
			return inputerr.Errorf("%s has a flat prior, which cannot be sampled without data; set one, such as --prior '%s ~ normal(0, 1)'", p.Parameter, p.Target)
		}
	}
	return nil
}

// Remedy suggests a prior for a variable that has a flat one, and otherwise returns "".
func (m *Model) Remedy(variable int) string {
	if target, isFlat := m.flatPriors[variable]; isFlat {
		return fmt.Sprintf("%s has a flat prior and the data may not bound it; set one, such as --prior '%s ~ normal(0, 1)'", m.Names[variable], target)
	}
	return ""
}

// A PopulationCoefficient is a predictor's intercept or one of its slopes.
type PopulationCoefficient struct {
	Predictor, Index int
	Variable         int     // -1 for the intercept of an ordinal mean
	Scale            float64 // as in Population.Scales
	FlatTarget       string  // the name by which its prior is set if that is flat, and otherwise ""
}

// ListPopulationCoefficients lists the intercepts and slopes of all predictors with a formula.
func (m *Model) ListPopulationCoefficients() (list []PopulationCoefficient) {
	for p, population := range m.Populations {
		if population == nil || m.dirichlet != nil {
			continue
		}
		indices, variables := &m.Coefficients[p], &m.Predictors[p].Variables
		add := func(index, variable int) {
			list = append(list, PopulationCoefficient{p, index, variable, population.Scales[index-population.First], m.flatPriors[variable]})
		}
		if indices.Intercept >= 0 {
			add(indices.Intercept, variables.Intercept)
		}
		for c, index := range indices.Columns {
			add(index, variables.Columns[c])
		}
	}
	return list
}

// SelectFlatCoefficients marks the population coefficients that nothing but the data can bound, and the
// intercepts beside them: a heavy-tailed prior on a centred intercept would only seem to.
func (m *Model) SelectFlatCoefficients() []bool {
	selected := make([]bool, len(m.Start.Latent))
	for p, population := range m.Populations {
		if population == nil || m.dirichlet != nil {
			continue
		}
		first := population.First
		for k, scale := range population.Scales {
			selected[first+k] = m.Problem.Roles[first+k] == whiten.Free && scale > 0
		}
		for _, index := range m.Coefficients[p].Columns {
			selected[index] = selected[index] && !m.hasShrinkage(p)
		}
		for _, c := range population.Priors {
			if index := c.Indices[0]; index >= first && index < population.End {
				selected[index] = false
			} else { // a threshold's
				selected[first] = false
			}
		}
		// The likelihood is flat along the ridge of a latentScale, which the intercept's prior bounds.
		isDisc := m.Predictors[p].Parameter.Name == family.Discrimination
		if !isDisc && slices.Contains(selected[first:population.End], true) && m.Coefficients[p].Intercept >= 0 && m.Problem.Roles[first] == whiten.Free {
			selected[first] = true
		}
	}
	return selected
}

// maxLogRange is the width of a 90% interval, on the log scale, that no data leave for a scale that they bound.
const maxLogRange = 8

// Runaway returns a variable with a flat prior whose draws show that the data do not bound it, or -1.
// Such a posterior can look converged, since rounding error ends its plateau somewhere.
func (m *Model) Runaway(summary []diagnostics.Summary) int {
	for _, s := range m.Scalars {
		if v := summary[s.Variable]; !s.Proper() && math.Log((v.Q95-s.Bounds.Lower)/(v.Q5-s.Bounds.Lower)) > maxLogRange {
			return s.Variable
		}
	}
	selected := m.SelectFlatCoefficients()
	for _, c := range m.ListPopulationCoefficients() {
		if c.FlatTarget == "" || !selected[c.Index] || m.Predictors[c.Predictor].Parameter.Name == "mu" {
			continue
		}
		if excess := (summary[c.Variable].Q95 - summary[c.Variable].Q5) / (2 * maxLogRange * c.Scale); excess > 1 && excess > m.computeInflation(c) {
			return c.Variable
		}
	}
	return -1
}

// computeInflation bounds the factor by which collinearity among a predictor's dense columns widens the
// posterior of one of its coefficients.
func (m *Model) computeInflation(c PopulationCoefficient) float64 {
	p := likelihood.LayOut(m.Cells.Designs)[c.Predictor]
	if c.Index >= p.FirstDense+len(p.Dense) || len(p.Dense) == 0 || m.Cells.Count < len(p.Dense) {
		return 1
	}
	columns := mat.NewDense(m.Cells.Count, len(p.Dense), nil)
	for k, column := range p.Dense {
		columns.SetCol(k, floats.ScaleTo(make([]float64, len(column)), 1/floats.Norm(column, 2), column))
	}
	extrapolation := 1.0
	if population := m.Populations[c.Predictor]; c.Index < p.FirstDense { // the reported intercept is where every column is 0
		for k, centre := range population.Centres {
			extrapolation += math.Abs(centre) * population.Scales[k+1] / population.Scales[0]
		}
	}
	return extrapolation * mat.Cond(columns, 2)
}
