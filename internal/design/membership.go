package design

import (
	"slices"

	"gpusample/internal/formula"
)

// codeMembershipTerm is codeTerm for mm(). The term's rows hold the first member, and their Members the others. Each
// member's columns are multiplied by its weights.
func (c *coder) codeMembershipTerm(f formula.GaussianTerm, parameter string) (t Term, rows TermRows, err error) {
	t = Term{Kind: f.Kind, ID: f.ID, Correlated: f.Correlated}
	if !c.groups.includes(&f) {
		return t, rows, nil
	}
	g, codes, err := c.codeMemberColumns(f)
	if err != nil {
		return t, rows, err
	}
	weights, err := c.codeMemberWeights(f)
	if err != nil {
		return t, rows, err
	}
	t.Factor, t.Levels = g.name, g.levels
	named := f
	named.Factor = []*formula.Expr{{Kind: formula.Name, Text: g.name}}
	members := make([]TermRows, len(codes))
	for k := range members {
		if err := c.selectMemberCovariates(f.Effects, k); err != nil {
			return t, rows, err
		}
		owners := c.owners
		if k > 0 { // the first member has claimed the names
			c.owners = map[string]string{}
		}
		member := TermRows{Level: codes[k], Unseen: g.unseen}
		t.Columns, member.Columns, err = c.codeTermColumns(named, parameter)
		if c.owners = owners; err != nil {
			return t, rows, err
		}
		for j, column := range member.Columns {
			if member.Columns[j] = weights[k]; column != nil {
				member.Columns[j] = zip(column, weights[k], formula.Arithmetic["*"])
			}
		}
		members[k] = member
	}
	rows, rows.Members = members[0], members[1:]
	return t, rows, nil
}

// selectMemberCovariates gives each mmc() among the effects the values of one member.
func (c *coder) selectMemberCovariates(effects formula.Effects, member int) error {
	for _, v := range slices.Concat(effects.Terms...) {
		if v.Calls("mmc") {
			values, err := c.numbers(v.Args[member])
			if err != nil {
				return err
			}
			c.variables[v.Expr] = &variable{name: plain(v.Expr), columns: [][]float64{values}}
		}
	}
	return nil
}

// codeMemberColumns returns the grouping of mm(), and the codes of each column in all the frame's rows. As in brms, the
// levels are those of the first column, and then those that each further column adds.
func (c *coder) codeMemberColumns(f formula.GaussianTerm) (g *grouping, codes [][]int32, err error) {
	subsetRows := c.rows
	defer func() { c.rows = subsetRows }()
	c.rows = c.frameRows
	if err := c.keepRowsWithValues(f.Factor...); err != nil {
		return nil, nil, err
	}
	g = &grouping{name: coefficientName(f.NameMembership())}
	for _, column := range f.Factor {
		g.columns = append(g.columns, column.Text)
	}
	saved, isKnown := c.design.Groupings[g.name]
	var levels []string
	switch {
	case isKnown && !slices.Equal(saved.Members, g.columns):
		return nil, nil, f.Errorf("two grouping factors would both be named %s; rename a column", g.name)
	case !c.learning && len(saved.Labels) != 1:
		return nil, nil, damaged(g.name)
	case !c.learning:
		levels = saved.Labels[0]
	}
	for _, name := range f.Factor {
		column, err := c.groupingColumn(name, levels)
		if err == nil && c.learning && levels != nil {
			column, err = c.mergeLevels(labelled{source: name, codes: column.codes, levels: column.levels}, levels)
		}
		if err != nil {
			return nil, nil, err
		}
		levels, codes = column.levels, append(codes, column.codes)
	}
	if c.learning {
		saved = Grouping{Columns: []string{g.name}, Labels: [][]string{levels}, Members: g.columns}
		c.design.Groupings[g.name], c.groupings[g.name] = saved, g
	}
	fittedCount := len(saved.Labels[0])
	g.unseen, c.unseen[g.name] = len(levels)-fittedCount, collectUnseenMembers(codes, levels, fittedCount)
	if len(c.rows) < len(c.frameRows) {
		sources, _ := c.locateInFrame()
		for k := range codes {
			codes[k] = expandColumn(append([]int32{}, codes[k]...), sources)
		}
	}
	return g, codes, g.nameLevels(f.Pos, saved.Labels)
}

// mergeLevels codes a column by the known levels, followed by those that it adds.
func (c *coder) mergeLevels(column labelled, known []string) (labelled, error) {
	column, err := c.alignLabels(column, known)
	if err != nil {
		return column, err
	}
	codes, added, err := c.recode(column, known)
	return labelled{codes: codes, levels: slices.Concat(known, added)}, err
}

func collectUnseenMembers(codes [][]int32, levels []string, fittedCount int) (unseen UnseenGroups) {
	for _, label := range levels[fittedCount:] {
		unseen.Labels = append(unseen.Labels, []string{label})
	}
	for row := range codes[0] {
		if slices.ContainsFunc(codes, func(column []int32) bool { return int(column[row]) >= fittedCount }) {
			unseen.RowCount++
		}
	}
	return unseen
}

// codeMemberWeights returns [member][row].
func (c *coder) codeMemberWeights(f formula.GaussianTerm) (weights [][]float64, err error) {
	if f.Membership.Weights == nil {
		for range f.Factor {
			weights = append(weights, slices.Repeat([]float64{1 / float64(len(f.Factor))}, len(c.rows)))
		}
		return weights, nil
	}
	sums := make([]float64, len(c.rows))
	for _, e := range f.Membership.Weights {
		column, err := c.numbers(e)
		if err != nil {
			return nil, err
		}
		if row := slices.IndexFunc(column, func(weight float64) bool { return weight < 0 }); row >= 0 && f.Membership.IsScaled {
			return nil, c.rowError(row, "the weight %s of mm() is %v, but must be 0 or more unless scale = FALSE", e, column[row])
		}
		weights, sums = append(weights, column), zip(sums, column, formula.Arithmetic["+"])
	}
	if !f.Membership.IsScaled {
		return weights, nil
	}
	if row := slices.Index(sums, 0); row >= 0 {
		return nil, c.rowError(row, "all weights of mm() are 0, so they cannot be scaled to a sum of 1; fix the row, or write scale = FALSE")
	}
	for k, column := range weights {
		weights[k] = zip(column, sums, formula.Arithmetic["/"])
	}
	return weights, nil
}
