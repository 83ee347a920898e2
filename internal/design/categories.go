package design

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

// single reads a response of one column.
func (c *coder) single(y *formula.Expr) ([]float64, error) {
	if c.learning {
		labelled, err := c.isLabelled(y)
		if err != nil {
			return nil, err
		}
		c.response.Labelled = labelled
	}
	if c.response.Labelled {
		return c.labelled(y)
	}
	values, err := c.numbers(y)
	if err != nil || c.kind != family.Ordinal {
		return values, err
	}
	return c.ranks(y, values)
}

func (c *coder) isLabelled(y *formula.Expr) (bool, error) {
	if c.kind != family.Binary && c.kind != family.Ordinal {
		return c.kind == family.Category, nil
	}
	declared := c.declared[sourceColumn(y)]
	if c.kind == family.Ordinal && declared.Reference != "" {
		return false, y.Errorf("the ordinal response %s has no reference; under [columns.%s], give only its levels, lowest first", y, sourceColumn(y))
	}
	if declared.Levels != nil || declared.Reference != "" || c.isOrdered(y) {
		return true, nil
	}
	kind, err := c.kindOf(y)
	if err == nil && kind == table.Text && c.kind == family.Ordinal {
		err = y.Errorf("%s holds labels, whose order is unknown; list them, lowest first, as levels under [columns.%s] in the model file, or use whole numbers from 1",
			y, sourceColumn(y))
	}
	return kind == table.Text, err
}

func (c *coder) labelled(y *formula.Expr) ([]float64, error) {
	labels, err := c.labels(y)
	if err != nil {
		return nil, err
	}
	if c.learning {
		levels, err := c.learnLevels(labels)
		if err == nil {
			levels, err = c.applyReferenceLabel(labels, levels)
		}
		if err != nil {
			return nil, err
		}
		if err := c.setCategories(y, levels); err != nil {
			return nil, err
		}
	}
	return c.codeKnownLabels(labels, c.response.Categories)
}

// codeKnownLabels returns each row's index into known.
func (c *coder) codeKnownLabels(labels labelled, known []string) ([]float64, error) {
	codes, err := c.recodeKnown(labels, known)
	values := make([]float64, len(codes))
	for i, code := range codes {
		values[i] = float64(code)
	}
	return values, err
}

// ranks turns the numbers 1 to K into indices.
func (c *coder) ranks(y *formula.Expr, values []float64) ([]float64, error) {
	if i := findFirstValue(values, func(x float64) bool { return x < 1 || x != math.Floor(x) }); i >= 0 {
		return nil, c.rowError(i, "%s is %v, but an ordinal response needs whole numbers from 1; recode it, or list its levels under [columns.NAME] in the model file", y, values[i])
	}
	if c.learning {
		highest := slices.Max(values)
		if highest > maxCategories {
			return nil, tooManyCategories(y, highest)
		}
		if err := c.setCategories(y, numbered(int(highest))); err != nil {
			return nil, err
		}
	}
	highest := float64(len(c.response.Categories))
	if i := findFirstValue(values, func(x float64) bool { return x > highest }); i >= 0 {
		return nil, c.rowError(i, "%s is %v, but the fit has only %v categories; fix or remove the row", y, values[i], highest)
	}
	return zip(values, []float64{1}, formula.Arithmetic["-"]), nil
}

func (c *coder) setCategories(y *formula.Expr, categories []string) error {
	switch n := len(categories); {
	case n < 2:
		return y.Errorf("the response %s has only the category %q; add rows, or list its levels under [columns.NAME] in the model file", y, categories[0])
	case n > 2 && c.kind == family.Binary:
		return y.Errorf("the response %s has %d labels (%s), but bernoulli takes two; fix them, or choose categorical", y, n, list(categories))
	case n > maxCategories:
		return tooManyCategories(y, float64(n))
	}
	c.response.Categories = categories
	if !c.kind.HasCategoryMeans() {
		return nil
	}
	owners := map[string]string{}
	for _, category := range categories[1:] {
		name := CategoryName(category)
		if other, taken := owners[name]; taken {
			return y.Errorf("the categories %q and %q would both be named mu%s; rename one", other, category, name)
		}
		if category == categories[0] {
			return y.Errorf("the response has the category %q twice; remove one", category)
		}
		owners[name] = category
	}
	return nil
}

func tooManyCategories(y *formula.Expr, categories float64) error {
	return y.Errorf("the response has %.15g categories, over the limit of %d; merge some, or choose another family", categories, maxCategories)
}
