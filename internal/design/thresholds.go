package design

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
)

// maxThresholds limits the thresholds of all groups of thres(gr = ).
const maxThresholds = 10_000

// checkOrdinalSyntax refuses thres() and cs() where the family has no such thresholds.
func checkOrdinalSyntax(f *formula.Model, response int, kind family.Kind) error {
	const families = "cumulative, sratio, cratio or acat"
	r, specific := &f.Responses[response], f.FindPart(response, formula.CategorySpecific)
	switch {
	case kind != family.Ordinal && (r.ThresholdCount != nil || r.ThresholdGroup != nil):
		return r.Value.Errorf("thres() is for an ordinal family; remove it, or choose %s", families)
	case kind != family.Ordinal && specific >= 0:
		return f.Parts[specific].Errorf("cs() is for an ordinal family; remove it, or choose %s", families)
	case r.ThresholdGroup != nil && specific >= 0:
		return f.Parts[specific].Errorf("cs() cannot be combined with thres(gr = ); remove one")
	}
	return nil
}

// hasDiscrimination reports whether the disc of an ordinal response has a formula or a value.
func (d *Design) hasDiscrimination(response int) bool {
	_, isFixed := d.Syntax.Responses[response].FixedParameters[family.Discrimination]
	return d.Responses[response].Kind == kindNames[family.Ordinal] && (isFixed || d.Syntax.FindPart(response, family.Discrimination) >= 0)
}

// NameThresholdGroup returns a group of thres(gr = ) as the names of variables spell it.
func (r *Response) NameThresholdGroup(group int) string {
	return coefficientName(r.ThresholdGroups[group])
}

// codeThresholds codes thres(), after the response's values.
func (c *coder) codeThresholds(r *formula.Response, coded *family.Responses) (err error) {
	if r.ThresholdGroup != nil {
		if coded.ThresholdGroup, err = c.codeThresholdGroups(r.ThresholdGroup); err != nil {
			return err
		}
	}
	if !c.learning || r.ThresholdCount == nil && r.ThresholdGroup == nil {
		return nil
	}
	counts, err := c.learnThresholdCounts(r, coded)
	if err != nil {
		return err
	}
	if r.ThresholdGroup != nil {
		c.response.ThresholdCounts = counts
	}
	categories, count := c.response.Categories, slices.Max(counts)+1
	switch {
	case len(counts)*(count-1) > maxThresholds:
		return r.ThresholdGroup.Errorf("%s has %d groups of up to %d thresholds, over the limit of %d in all; write (cs(1) | %[1]s) for many groups",
			r.ThresholdGroup, len(counts), count-1, maxThresholds)
	case !c.response.Labelled:
		categories = numbered(count)
	case count > len(categories):
		return r.ThresholdCount.Errorf("thres() asks for %d thresholds, but %s has only %d categories; list all %d, lowest first, as levels under [columns.NAME] in the model file",
			count-1, r.Value, len(categories), count)
	}
	return c.setCategories(r.Value, categories[:count])
}

func (c *coder) codeThresholdGroups(e *formula.Expr) ([]float64, error) {
	labels, err := c.labels(e)
	if err != nil {
		return nil, err
	}
	if c.learning {
		if c.response.ThresholdGroups, err = c.learnLevels(labels); err != nil {
			return nil, err
		}
	}
	return c.codeKnownLabels(labels, c.response.ThresholdGroups)
}

// learnThresholdCounts returns each group's number of thresholds: the one given, or else the one that its highest response
// needs. A declared group without rows has the largest.
func (c *coder) learnThresholdCounts(r *formula.Response, coded *family.Responses) ([]int, error) {
	isInvalid := func(x float64) bool { return x < 1 || x >= maxCategories || x != math.Floor(x) }
	given, err := c.codeAddition(r.ThresholdCount, "thres() needs whole numbers from 1 to "+formatNumber(maxCategories-1), isInvalid)
	if err != nil {
		return nil, err
	}
	counts := make([]int, max(1, len(c.response.ThresholdGroups)))
	for i, y := range coded.Y[0] {
		count := &counts[0]
		if coded.ThresholdGroup != nil {
			count = &counts[int(coded.ThresholdGroup[i])]
		}
		switch {
		case given == nil:
			*count = max(*count, int(y), 1)
		case *count != 0 && *count != int(given[i]):
			return nil, c.rowError(i, "%s is %v, but %d in an earlier row; thres() needs one number for all rows, or for each group of gr", r.ThresholdCount, given[i], *count)
		case y > given[i]:
			return nil, c.rowError(i, "%s is in category %v, but thres() allows only %v; raise its number of thresholds", r.Value, y+1, given[i]+1)
		default:
			*count = int(given[i])
		}
	}
	largest := slices.Max(counts)
	for group, count := range counts {
		if count == 0 {
			counts[group] = largest
		}
	}
	return counts, nil
}
