package design

import (
	"cmp"
	"slices"

	"gpusample/internal/formula"
)

// nameColumnCategories returns the category of each argument of cbind().
func nameColumnCategories(values []*formula.Expr) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = cmp.Or(value.Key, plain(value))
	}
	return names
}

func moveToFront[T any](list []T, index int) []T {
	return slices.Concat(list[index:index+1], list[:index], list[index+1:])
}

func reportUnknownReference(y *formula.Expr, reference string, categories []string) error {
	return y.Errorf("refcat = %q is no category of %s%s", reference, y, hint(reference, categories))
}

// applyReferenceColumn moves the argument of cbind() that refcat names to the front, in the design's own syntax.
func (d *Design) applyReferenceColumn(response int, reference string) error {
	y := d.Syntax.Responses[response].Value
	if reference == "" || !y.Calls("cbind") {
		return nil
	}
	names := nameColumnCategories(y.Args)
	index := slices.Index(names, reference)
	if index < 0 {
		return reportUnknownReference(y, reference, names)
	}
	reordered := *y
	reordered.Args = moveToFront(y.Args, index)
	d.Syntax = new(*d.Syntax)
	d.Syntax.Responses = slices.Clone(d.Syntax.Responses)
	d.Syntax.Responses[response].Value = &reordered
	return nil
}

// applyReferenceLabel moves the level of the current response that refcat names to the front.
func (c *coder) applyReferenceLabel(l labelled, levels []string) ([]string, error) {
	reference := c.choices[c.responseIndex].ReferenceCategory
	if reference == "" {
		return levels, nil
	}
	index := l.find(levels, reference)
	if index < 0 {
		return nil, reportUnknownReference(l.source, reference, levels)
	}
	return moveToFront(levels, index), nil
}
