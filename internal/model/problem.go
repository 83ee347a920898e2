package model

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// describeProblem tells the whitening what the cells' columns are.
func (m *Model) describeProblem() {
	problem, columnOf := &m.Problem, make([]int, len(m.Problem.Roles))
	problem.Cells = m.Cells
	for p, predictor := range likelihood.LayOut(m.Cells.Designs) {
		if m.Predictors[p].Part < 0 {
			continue
		}
		addColumn := func(first int, column likelihood.Indexed) {
			for level := 0; level < column.Levels && column.AliasOffset == 0; level++ {
				columnOf[first+level] = len(problem.Columns)
			}
			problem.Columns = append(problem.Columns, whiten.DesignColumn{Predictor: p, First: first, Indexed: column})
		}
		if predictor.Intercept {
			addColumn(predictor.First, likelihood.Indexed{Levels: 1})
		}
		for k, values := range predictor.Dense {
			addColumn(predictor.FirstDense+k, likelihood.Indexed{Levels: 1, Value: values})
		}
		for k, column := range predictor.Indexed {
			addColumn(predictor.FirstLevels[k], column)
		}
	}
	for i, t := range m.Terms {
		block := whiten.Block{Name: t.Name(), Precision: t.Term, HasCoupledLevels: t.Members()[0].Design.Matrix != nil}
		block.NeedsOrdering = t.Members()[0].Design.Process != nil && t.EffectCount() > t.ReportedCount
		if basis := t.Basis(); basis != nil {
			block.Stencil = basis.GetStencil
		}
		for k, member := range t.Members() {
			first := m.terms[i].firstEffects[k]
			for column := columnOf[first]; column <= columnOf[first+t.EffectCount()-1]; column++ { // a dense basis has one per effect
				block.Columns = append(block.Columns, column)
			}
			for _, index := range m.listConfounded(member) {
				block.Confounded = append(block.Confounded, columnOf[index])
			}
		}
		problem.Blocks = append(problem.Blocks, block)
	}
	m.describeShrinkage(columnOf)
	m.describeResponses()
	m.describeSeries()
}

// describeResponses tells the whitening of each response's dispersion, and of the means that are coupled.
func (m *Model) describeResponses() {
	var allMeans []int
	for r := range m.Responses {
		dispersion := m.describeDispersion(&m.Responses[r])
		m.Problem.Dispersions, allMeans = append(m.Problem.Dispersions, dispersion), append(allMeans, dispersion.Means...)
		if hasCategories(m.Responses[r].GetKind()) || m.couplesThresholds(r) {
			m.Problem.Coupled = append(m.Problem.Coupled, dispersion.Means)
		}
	}
	if m.ResidualCorrelation != nil {
		m.Problem.Coupled = [][]int{allMeans}
	}
}

// describeDispersion counts non-linear parameters as means. Their information follows a dispersion only if they enter
// nothing but the mean.
func (m *Model) describeDispersion(response *Response) whiten.Dispersion {
	d := whiten.Dispersion{Predictor: -1, IsQuadratic: response.Family.Traits().LeastSquares}
	canFollow := !response.SE
	for p := response.First; p < response.End; p++ {
		switch predictor := &m.Predictors[p]; {
		case predictor.IsNonlinear || predictor.Parameter.Name == "mu":
			d.Means = append(d.Means, p)
		case predictor.Part >= 0 && m.Design.Syntax.Parts[predictor.Part].Nonlinear != nil:
			canFollow = false
		case predictor.Parameter.PrecisionPower != 0 && predictor.FixedValue == nil:
			d.Predictor, d.Power, d.Log = p, predictor.Parameter.PrecisionPower, predictor.Parameter.Link == family.Log
		}
	}
	if !canFollow {
		d.Predictor = -1
	}
	return d
}

// IsLeastSquares reports whether every response is normal, with a mean that is linear in its coefficients.
func (s *Structure) IsLeastSquares() bool {
	return s.Design.Latents == nil && !slices.ContainsFunc(s.Responses, func(r Response) bool { return !r.Family.Traits().LeastSquares })
}

// HasDistributionalFormula reports whether a parameter other than a mean has a formula.
func (s *Structure) HasDistributionalFormula() bool {
	return slices.ContainsFunc(s.Design.Parts, func(part design.Part) bool { return part.Parameter != "mu" })
}
