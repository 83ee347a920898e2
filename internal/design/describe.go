package design

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpusample/family"
)

// maxDescribedContrasts limits the length of a note on sum contrasts.
const maxDescribedContrasts = 30

// DescribeCodings passes note a sentence on each coding that the coefficients' names do not show: the label that
// a binary response counts as 1, and the levels behind the numbers of sum contrasts.
func (d *Design) DescribeCodings(note func(string)) {
	for _, r := range d.Responses {
		if r.Kind == kindNames[family.Binary] && r.Labelled {
			note(fmt.Sprintf("The response %s is 1 for %q and 0 for %q.", r.Name, r.Categories[1], r.Categories[0]))
		}
	}
	d.describeContrasts(d.Factors, note)
	for _, r := range d.Responses {
		d.describeContrasts(r.Factors, note)
	}
}

func (d *Design) describeContrasts(factors map[string]Factor, note func(string)) {
	for _, expression := range slices.Sorted(maps.Keys(factors)) {
		factor, name := factors[expression], coefficientName(strings.ReplaceAll(expression, "`", ""))
		if factor.Contrasts == sumToZero && d.hasColumnContaining(name+"1") {
			note(describeSumContrasts(name, factor.Levels))
		}
	}
}

// hasColumnContaining searches the names of the population-level and group-level columns.
func (d *Design) hasColumnContaining(text string) bool {
	contains := func(columns []string) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return strings.Contains(column, text) })
	}
	return slices.ContainsFunc(d.Parts, func(part Part) bool {
		return contains(part.Columns) || slices.ContainsFunc(part.Terms, func(t Term) bool { return contains(t.Columns) })
	})
}

func describeSumContrasts(name string, levels []string) string {
	last := len(levels) - 1
	var meanings []string
	for k, level := range levels[:min(last, maxDescribedContrasts)] {
		meanings = append(meanings, fmt.Sprintf("%s%d is %q", name, k+1, level))
	}
	if last > maxDescribedContrasts {
		meanings = append(meanings, "and so on in the order of the levels in design.json")
	}
	return fmt.Sprintf("Sum contrasts compare a level with the mean of all levels: %s; %q is minus their sum.",
		strings.Join(meanings, ", "), levels[last])
}
