package design

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// A GroupSelection says which of the terms that have a grouping factor are coded. The zero value has them all.
type GroupSelection struct {
	isPartial bool
	factors   []string // as nameFactor spells them
}

// NoGroups selects no term that has a grouping factor.
var NoGroups = GroupSelection{isPartial: true}

func selectAllGroups(isSelected bool) GroupSelection { return GroupSelection{isPartial: !isSelected} }

// nameFactor returns the columns of a term's grouping factor, joined by ":", or brms's name of mm().
func nameFactor(term *formula.GaussianTerm) string {
	if term.Membership != nil {
		return term.NameMembership()
	}
	var columns []string
	for _, column := range term.Factor {
		columns = append(columns, column.Text)
	}
	return strings.Join(columns, ":")
}

// SelectGroups selects the terms of the named grouping factors. a:b and b:a are one factor.
func (d *Design) SelectGroups(names []string) (GroupSelection, error) {
	var known []string
	for _, part := range d.Syntax.Parts {
		for _, term := range slices.Concat(part.GaussianTerms, part.ProductGroups) {
			if name := nameFactor(&term); name != "" && !slices.Contains(known, name) {
				known = append(known, name)
			}
		}
	}
	if known == nil {
		return NoGroups, inputerr.Errorf("the model has no grouping factor; leave out --groups")
	}
	sortColumns := func(name string) []string { return slices.Sorted(strings.SplitSeq(name, ":")) }
	selection := NoGroups
	for _, name := range names {
		count := len(selection.factors)
		for _, factor := range known {
			if slices.Equal(sortColumns(factor), sortColumns(name)) {
				selection.factors = append(selection.factors, factor)
			}
		}
		if len(selection.factors) == count {
			return NoGroups, inputerr.Errorf("--groups has %q, which is no grouping factor of the model%s", name, cmp.Or(inputerr.Suggest(name, known), "; it has "+list(known)))
		}
	}
	return selection, nil
}

func (s GroupSelection) includes(term *formula.GaussianTerm) bool {
	return !s.isPartial || term.Factor == nil || slices.Contains(s.factors, nameFactor(term))
}

// ListPredictors is formula.ListPredictors for the selected terms.
func (s GroupSelection) ListPredictors(parts []formula.Part) []*formula.Expr {
	removeUnselected := func(terms []formula.GaussianTerm) []formula.GaussianTerm {
		return slices.DeleteFunc(slices.Clone(terms), func(term formula.GaussianTerm) bool { return !s.includes(&term) })
	}
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].GaussianTerms, parts[i].ProductGroups = removeUnselected(parts[i].GaussianTerms), removeUnselected(parts[i].ProductGroups)
	}
	return formula.ListPredictors(parts, true)
}
