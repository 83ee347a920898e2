package design

import (
	"slices"

	"gpusample/internal/formula"
)

// FindLevels reports whether the model takes only a column's fitted values, as it does for a factor. levels are in the
// model's order, with the reference first, or nil if the model has no order for them.
func (d *Design) FindLevels(column string) (levels []string, isDiscrete bool) {
	for r := range d.Responses {
		for _, e := range formula.ListPredictors(d.Syntax.ListParts(r), true) {
			if factor, isFactor := d.getFactors(r)[e.String()]; isFactor && sourceColumn(e) == column {
				return factor.Levels, true
			}
			isDiscrete = isDiscrete || readsAsLabels(e, column)
		}
	}
	for _, grouping := range d.Groupings {
		if len(grouping.Columns) == 1 && grouping.Columns[0] == column {
			levels = grouping.Labels[0]
		}
		isDiscrete = isDiscrete || slices.Contains(grouping.Columns, column) || slices.Contains(grouping.Members, column)
	}
	for _, call := range d.Syntax.ListParameterCalls("mo") {
		if x := call.Arg("x"); sourceColumn(x) == column {
			return d.Orderings[x.String()].Levels, true
		}
	}
	return levels, isDiscrete
}

// readsAsLabels reports whether e has a call such as factor(column).
func readsAsLabels(e *formula.Expr, column string) bool {
	if makesFactor(e) && sourceColumn(e.Arg("x")) == column {
		return true
	}
	return slices.ContainsFunc(e.Args, func(argument *formula.Expr) bool { return readsAsLabels(argument, column) })
}

// RemoveAutocorrelation returns a copy of the design without the autocorrelation of its residuals, so that rows need no
// series. Latent residuals stay, as they are effects.
func (d *Design) RemoveAutocorrelation() *Design {
	changed := *d
	changed.Syntax = new(*d.Syntax)
	changed.Syntax.Parts = slices.Clone(d.Syntax.Parts)
	for i := range changed.Syntax.Parts {
		changed.Syntax.Parts[i].Autocorrelation = nil
	}
	return &changed
}
