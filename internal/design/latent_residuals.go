package design

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
)

func hasNaturalResiduals(choice family.Choice) bool {
	return choice.Name == "gaussian" || choice.Name == "student"
}

// convertLatentResiduals rewrites an autocorrelation term as a Gaussian term, in a family that has no residuals of its own. The
// design must own its syntax's parts.
func (d *Design) convertLatentResiduals(choices []family.Choice) error {
	for i := range d.Syntax.Parts {
		part := &d.Syntax.Parts[i]
		a, choice := part.Autocorrelation, choices[part.Response]
		switch {
		case a == nil || hasNaturalResiduals(choice):
			continue
		case !a.IsCovariance && a.MAOrder > 0:
			return a.Errorf("in family %s, %s() needs cov = TRUE, as in brms", choice.Name, a.Function)
		case a.AROrder > 1:
			return a.Errorf("in family %s, %s() has latent residuals, which are supported only with p = 1; lower p", choice.Name, a.Function)
		case a.Time == nil:
			return a.Errorf("in family %s, %s() has a latent residual for each row, and needs a time column to identify it; add one", choice.Name, a.Function)
		case part.Nonlinear != nil || choice.Kind.HasCategoryMeans() || d.Syntax.Responses[part.Response].Subset != nil:
			return a.Errorf("the latent residuals of %s() are not supported with a non-linear formula, a mean for each category, or subset()", a.Function)
		}
		latent := formula.GaussianTerm{Pos: a.Pos, Kind: formula.LatentResidualKind, Inputs: []*formula.Expr{a.Time}, Factor: a.Group, Autocorrelation: a}
		part.Autocorrelation, part.GaussianTerms = nil, append(slices.Clip(part.GaussianTerms), latent)
	}
	return nil
}

// codeLatentResiduals codes the times of a term whose groups are coded. The fitted occasions must be distinct.
func (c *coder) codeLatentResiduals(a *formula.Autocorrelation, t *Term, rows *TermRows) error {
	terms, err := c.listAutocorrelations()
	if err != nil {
		return err
	}
	times, err := c.codeSeriesTimes(terms)
	if rows.Inputs = [][]float64{times}; err != nil || !c.learning {
		return err
	}
	if t.Process = &a.Process; a.Function == "unstr" {
		t.TimeLabels = c.design.SeriesTimes
	}
	series := &SeriesRows{Group: rows.Level, Time: rows.Inputs[0]}
	if series.Group == nil {
		series.Group = make([]int32, len(c.rows))
	}
	for _, row := range series.SortRows() {
		t.Occasions = append(t.Occasions, Occasion{series.Group[row], series.Time[row]})
	}
	return c.checkSeries(series, []*formula.Autocorrelation{a})
}

// findLatentAutocorrelation returns the source of a response's latent residuals, or nil.
func (d *Design) findLatentAutocorrelation(response int) *formula.Autocorrelation {
	for _, t := range d.Syntax.Parts[d.Syntax.FindPart(response, "mu")].GaussianTerms {
		if t.Autocorrelation != nil {
			return t.Autocorrelation
		}
	}
	return nil
}

// An Occasion is a time within a series.
type Occasion struct {
	Level int32   `json:"level"`
	Time  float64 `json:"time"`
}
