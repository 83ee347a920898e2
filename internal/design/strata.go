package design

import (
	"slices"
	"strings"

	"gpusample/internal/formula"
)

// Strata partition the levels of a grouping factor, as in gr(g, by = ). Each has its own sds and correlations.
type Strata struct {
	Names   []string `json:"names"`   // the column's name followed by each label, as in variable names
	Indices []int32  `json:"indices"` // per level of the grouping factor, into Names
}

// codeStrata returns the stratum of each level of g, the unseen ones included. fitted is nil while learning.
func (c *coder) codeStrata(f *formula.GaussianTerm, g *grouping, fitted *Strata) (*Strata, error) {
	by, err := c.codeFrameGrouping([]*formula.Expr{f.By})
	if err != nil {
		return nil, err
	}
	labels := c.design.Groupings[by.name].Labels[0]
	if by.unseen > 0 {
		label := c.unseen[by.name].Labels[0][0]
		return nil, f.Errorf("%s is %q, a level for which the fit has no sd%s", f.By, label, hint(label, labels))
	}
	strata := &Strata{Indices: slices.Repeat([]int32{-1}, len(g.levels)+g.unseen)}
	for _, label := range labels {
		strata.Names = append(strata.Names, by.name+strings.Join(strings.Fields(label), ""))
	}
	if fitted != nil {
		copy(strata.Indices, fitted.Indices)
	}
	// The rows outside the response's subset() may lack either column, so they only fill what the others leave open.
	sources, isInSubset := c.locateInFrame()
	for _, membership := range [2]float64{1, 0} {
		for row, level := range g.codes {
			switch earlier := strata.Indices[level]; {
			case isInSubset[row] != membership:
			case earlier < 0:
				strata.Indices[level] = by.codes[row]
			case earlier != by.codes[row] && membership == 1:
				return nil, c.rowError(int(sources[row]), "%s is %q, but this level of %s also has %q; gr(by = ) needs one value per level",
					f.By, labels[by.codes[row]], g.name, labels[earlier])
			}
		}
	}
	if level := slices.Index(strata.Indices, -1); level >= 0 {
		return nil, f.Errorf("the level %q of %s has no row that gives its %s; add one, or remove the level", g.levels[level], g.name, f.By)
	}
	return strata, nil
}

// codeGroupStructure codes the matrix and the strata of a term, of those that it has.
func (c *coder) codeGroupStructure(f *formula.GaussianTerm, g *grouping, t *Term, rows *TermRows) (err error) {
	if t.CARType = f.CARType; f.Matrix != "" {
		t.Matrix, err = c.codeMatrix(f, g)
	}
	if f.By != nil {
		if t.Strata, err = c.codeStrata(f, g, c.findFittedStrata(f)); err == nil {
			rows.Strata = t.Strata.Indices
		}
	}
	return err
}

func (c *coder) findFittedStrata(f *formula.GaussianTerm) *Strata {
	for p, part := range c.design.Syntax.Parts {
		for i := range min(len(part.GaussianTerms), len(c.design.Parts[p].Terms)) {
			if other := &part.GaussianTerms[i]; other.By == f.By && slices.Equal(other.Factor, f.Factor) {
				return c.design.Parts[p].Terms[i].Strata
			}
		}
	}
	return nil
}
