package design

import (
	"slices"
	"strings"

	"gpusample/internal/formula"
)

// codeTerm codes the grouping factor, the columns and the inputs of a term, of those that it has.
func (c *coder) codeTerm(f formula.GaussianTerm, parameter string) (t Term, rows TermRows, err error) {
	if f.Membership != nil {
		return c.codeMembershipTerm(f, parameter)
	}
	t = Term{Kind: f.Kind, ID: f.ID, Correlated: f.Correlated, Order: f.Order}
	if f.Factor != nil {
		if !c.groups.includes(&f) {
			return t, rows, nil
		}
		g, err := c.codeFrameGrouping(f.Factor)
		if err != nil {
			return t, rows, err
		}
		t.Factor, t.Levels, rows.Level, rows.Unseen = g.name, g.levels, g.codes, g.unseen
		if err := c.codeGroupStructure(&f, g, &t, &rows); err != nil {
			return t, rows, err
		}
	}
	if f.Intercept || len(f.Terms) > 0 {
		if t.Columns, rows.Columns, err = c.codeTermColumns(f, parameter); err != nil {
			return t, rows, err
		}
	}
	if f.Autocorrelation != nil {
		err = c.codeLatentResiduals(f.Autocorrelation, &t, &rows)
		return t, rows, err
	}
	for _, e := range f.Inputs {
		input, values, err := c.codeInput(f, e)
		if err == nil {
			err = c.claim(f.Pos, f.Kind+"("+c.formatPrefix(parameter)+JoinNames(input.Name, ", ", t.Factor)+")", plain(e))
		}
		if err != nil {
			return t, rows, err
		}
		t.Inputs, rows.Inputs = append(t.Inputs, input), append(rows.Inputs, values)
	}
	return t, rows, nil
}

func (c *coder) codeTermColumns(f formula.GaussianTerm, parameter string) (names []string, columns [][]float64, err error) {
	terms, err := c.layOut(f.Effects)
	if err != nil {
		return nil, nil, err
	}
	width := indicator(f.Intercept)
	for _, t := range terms {
		columnCount, _ := t.size()
		width += columnCount
	}
	if width > maxGroupColumns {
		return nil, nil, f.Errorf("this group term has %.0f effects per group, over the limit of %d; for a large factor f, write (1 | g:f)", width, maxGroupColumns)
	}
	if err := c.reserve(f.Pos, 0, width-indicator(f.Intercept)); err != nil {
		return nil, nil, err
	}
	var factor []string
	for _, column := range f.Factor {
		factor = append(factor, column.Text)
	}
	slices.Sort(factor) // a:b and b:a have the same groups
	if names, err = c.nameColumns(terms, f.Pos, "sd_"+coefficientName(strings.Join(factor, ":"))+"__"+c.formatPrefix(parameter), f.Intercept); err != nil {
		return nil, nil, err
	}
	columns = c.expand(terms, len(names))
	if f.Uncentred {
		columns[slices.Index(names, interceptName)] = nil
	}
	if f.Intercept {
		names, columns = slices.Insert(names, 0, interceptName), slices.Insert(columns, 0, nil)
	}
	return names, columns, nil
}

func (c *coder) codeInput(f formula.GaussianTerm, e *formula.Expr) (input Input, values []float64, err error) {
	input.Name = coefficientName(plain(e))
	if column := e.Bare(); column.Kind == formula.Name {
		if values, err = c.read(column, true); err == nil {
			err = c.checkFinite(column, values)
		}
		input.Dates = slices.Contains(c.design.DateColumns, column.Text)
	} else {
		values, err = c.numbers(e)
	}
	if err != nil || !c.learning {
		return input, values, err
	}
	input.Values = distinctValues(values)
	switch count := len(input.Values); {
	case count < 2:
		return input, nil, f.Errorf("%s() needs at least two distinct values, but %s has one; remove the term", f.Kind, e)
	case count > maxLevels:
		return input, nil, tooManyLevels(f.Pos, plain(e), count)
	}
	input.Labels, err = c.labelInput(e, input, values)
	return input, values, err
}

func (c *coder) labelInput(time *formula.Expr, input Input, rowTimes []float64) ([]string, error) {
	labels := make([]string, len(input.Values))
	if !input.Dates {
		for k, t := range input.Values {
			labels[k] = formatNumber(t)
		}
		return labels, nil
	}
	dates, err := c.labels(time)
	if err != nil {
		return nil, err
	}
	for row, t := range rowTimes { // a stored factor's levels need not be in order of time
		if k, _ := slices.BinarySearch(input.Values, t); labels[k] == "" {
			labels[k] = levelName(dates.levels[dates.codes[row]])
		}
	}
	for k := 1; k < len(labels); k++ {
		if labels[k] == labels[k-1] {
			return nil, time.Errorf("two times of %s would both be named %s; round them", time, labels[k])
		}
	}
	return labels, nil
}

// HasGroupIntercepts reports whether a part gives each level of one of its terms' factor an intercept of its own.
func (d *Design) HasGroupIntercepts(part, term int) bool {
	f := &d.Syntax.Parts[part]
	factor, factors := f.GaussianTerms[term].Factor, d.getFactors(f.Response)
	return spansGroups(factors, f.Effects, nil, factor) ||
		slices.ContainsFunc(f.GaussianTerms, func(t formula.GaussianTerm) bool { return spansGroups(factors, t.Effects, t.Factor, factor) })
}

// spansGroups reports whether effects that vary by grouping include an intercept for each combination of the columns by.
func spansGroups(factors map[string]Factor, effects formula.Effects, grouping, by []*formula.Expr) bool {
	terms := effects.Terms
	if effects.Intercept {
		terms = append(slices.Clone(terms), nil)
	}
	return slices.ContainsFunc(terms, func(t formula.Term) bool {
		var columns []string
		for _, e := range grouping {
			columns = append(columns, e.Text)
		}
		for _, v := range t {
			if _, isFactor := factors[v.String()]; !isFactor {
				return false // a slope
			}
			columns = append(columns, sourceColumn(v.Expr))
		}
		return !slices.ContainsFunc(by, func(e *formula.Expr) bool { return !slices.Contains(columns, e.Text) })
	})
}
