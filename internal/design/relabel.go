package design

import (
	"slices"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// setsLevels reports whether e is a call such as factor(x, levels =, labels =), whose levels are not those of x.
func setsLevels(e *formula.Expr) bool {
	return makesFactor(e) && (e.Arg("levels") != nil || e.Arg("labels") != nil)
}

// listLabels returns the elements of a vector in the formula, spelled as the levels of a column are.
func listLabels(vector *formula.Expr) ([]string, error) {
	literals, err := vector.ListLiterals()
	labels := make([]string, len(literals))
	for i, literal := range literals {
		if labels[i] = literal.Text; literal.Kind == formula.Number {
			labels[i] = formatNumber(literal.Value)
		}
	}
	return labels, err
}

// relabel returns the values of a call for which setsLevels holds.
func (c *coder) relabel(call *formula.Expr) (labelled, error) {
	inner, err := c.labels(call.Arg("x"))
	if err != nil {
		return inner, err
	}
	levels, err := c.listCallLevels(call, inner)
	if err != nil {
		return inner, err
	}
	codes, err := c.recodeWithin(inner, levels, "the levels of "+call.String())
	if err != nil || call.Arg("labels") == nil {
		return labelled{source: call, codes: codes, levels: levels}, err
	}
	labels, err := listLabels(call.Arg("labels"))
	if err != nil {
		return inner, err
	}
	if len(labels) == 1 && len(levels) > 1 { // a prefix
		prefix := labels[0]
		labels = numbered(len(levels))
		for k := range labels {
			labels[k] = prefix + labels[k]
		}
	}
	if len(labels) != len(levels) {
		return inner, call.Errorf("%s() has %d labels for %d levels (%s); give one for each", call.Text, len(labels), len(levels), list(levels))
	}
	result, mergedCodes := labelled{source: call}, make([]int32, len(labels))
	for k, label := range labels { // levels with one label are merged
		if !slices.Contains(result.levels, label) {
			result.levels = append(result.levels, label)
		}
		mergedCodes[k] = int32(slices.Index(result.levels, label))
	}
	result.codes = partition.Pick(mergedCodes, codes)
	return result, nil
}

// listCallLevels returns the argument levels, or else the levels that the argument x had in the fitted rows.
func (c *coder) listCallLevels(call *formula.Expr, inner labelled) ([]string, error) {
	if call.Arg("levels") == nil {
		key := &formula.Expr{Kind: formula.Call, Text: "levels", Args: []*formula.Expr{call.Arg("x")}}
		factor, err := remember(c, c.design.getFactors(c.responseIndex), key, func() (Factor, error) {
			levels, err := c.learnLevels(inner)
			return Factor{Levels: levels}, err
		})
		return factor.Levels, err
	}
	levels, err := listLabels(call.Arg("levels"))
	if err == nil && len(slices.Compact(slices.Sorted(slices.Values(levels)))) < len(levels) {
		err = call.Errorf("%s has a level twice; remove one", call)
	}
	return levels, err
}

// evaluateMembership evaluates x %in% c(...).
func (c *coder) evaluateMembership(e *formula.Expr) ([]float64, error) {
	subject, vector := e.Args[0], e.Args[1]
	if kind, err := c.kindOf(subject); err != nil || kind == table.Text {
		return c.matchLabels(subject, vector)
	}
	literals, err := vector.ListLiterals()
	if err != nil {
		return nil, err
	}
	values := []float64{0}
	for _, literal := range literals {
		matches, err := c.operate(&formula.Expr{Pos: e.Pos, Kind: formula.Operator, Text: "==", Args: []*formula.Expr{subject, literal}})
		if err != nil {
			return nil, err
		}
		values = zip(values, matches, formula.Logic["|"])
	}
	return values, nil
}

func (c *coder) matchLabels(subject, vector *formula.Expr) ([]float64, error) {
	members, err := listLabels(vector)
	if err != nil {
		return nil, err
	}
	l, err := c.labels(subject)
	if err != nil {
		return nil, err
	}
	if c.learning && !slices.ContainsFunc(members, func(label string) bool { return l.find(l.levels, label) >= 0 }) {
		return nil, vector.Errorf("%s is never any of %s%s", subject, list(members), hint(members[0], l.levels))
	}
	codes, _, err := c.recode(l, members)
	values := make([]float64, len(codes))
	for i, code := range codes {
		values[i] = indicator(int(code) < len(members))
	}
	return values, err
}

// addFormulaLevels adds the levels that calls within e list, by column, so that the reader keeps them as labels.
func addFormulaLevels(levels map[string][]string, e *formula.Expr) {
	if vector := e.Arg("levels"); vector != nil && makesFactor(e) {
		labels, _ := listLabels(vector) // checked by formula.Parse
		column := sourceColumn(e.Arg("x"))
		levels[column] = slices.Concat(levels[column], labels)
	}
	for _, argument := range e.Args {
		addFormulaLevels(levels, argument)
	}
}
