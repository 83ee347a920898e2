package design

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
)

// kindNames spell the kinds in a saved design.
var kindNames = map[family.Kind]string{
	family.Number: "number", family.Binary: "binary", family.Successes: "successes",
	family.Counts: "counts", family.Category: "category", family.Ordinal: "ordinal", family.Proportions: "proportions",
}

// findKind returns the kind of a saved response, or -1.
func findKind(name string) family.Kind {
	for kind, kindName := range kindNames {
		if kindName == name {
			return kind
		}
	}
	return -1
}

// BuildFamilyOptions returns what the family of a response must know of the formula and the data.
func (d *Design) BuildFamilyOptions(response int) family.Options {
	r, syntax := &d.Responses[response], &d.Syntax.Responses[response]
	return family.Options{
		Categories: len(r.Categories), SE: r.SE, SEAndSigma: r.SEAndSigma,
		Censored: syntax.Censoring != nil, Truncated: syntax.IsTruncated(), HasRate: syntax.Rate != nil,
		HasDiscrimination: d.hasDiscrimination(response), ThresholdCounts: r.ThresholdCounts, BaselineKnots: r.BaselineKnots,
	}
}

// leftSide is what is read of a left-hand side; the rest is nil.
type leftSide struct {
	formula.Response
	values   []*formula.Expr
	optional bool // a row may lack all counts, as trials gives its total
}

// listRequired returns the additions that a complete row has a value of.
func (left *leftSide) listRequired() []*formula.Expr {
	return slices.DeleteFunc(left.ListExpressions(), func(e *formula.Expr) bool {
		return e == left.Value || e == left.IntervalEnd || e == left.MeasurementError || e == left.Subset
	})
}

// selectLeftSide returns what need asks for of r.
func (c *coder) selectLeftSide(r formula.Response, need Need) (leftSide, error) {
	if need == Everything {
		return leftSide{Response: r, values: r.Values()}, nil
	}
	var left leftSide
	if need >= Conditions {
		left.LowerBound, left.UpperBound, left.Rate, left.ThresholdGroup = r.LowerBound, r.UpperBound, r.Rate, r.ThresholdGroup
	}
	if need < Totals {
		return left, nil
	}
	if left.Trials, left.SE = r.Trials, r.SE; !r.Value.Calls("cbind") || c.kind == family.Proportions {
		return left, nil
	}
	present := func(name *formula.Expr) bool { return c.table.Has(name.Text) }
	absent := func(name *formula.Expr) bool { return !present(name) }
	hasCounts := slices.ContainsFunc(r.Value.Columns(), present)
	switch hasTrials := r.Trials != nil && !slices.ContainsFunc(r.Trials.Columns(), absent); {
	case hasTrials && hasCounts && c.kind == family.Counts:
		left.values, left.optional = r.Values(), true
	case hasTrials || r.Trials != nil && !hasCounts:
	case !hasCounts:
		return left, r.Value.Errorf("%s lacks the columns of %s, whose sum is each row's number of trials; add them", c.table.Name(), r.Value)
	default:
		left.values, left.Trials = r.Values(), nil
	}
	return left, nil
}

// codeResponse codes the left-hand side of the current response.
func (c *coder) codeResponse(left leftSide, need Need) (*family.Responses, error) {
	coded := &family.Responses{}
	if err := c.codeAdditions(&left.Response, coded); err != nil {
		return nil, err
	}
	if err := c.codeValues(left, need, coded); err != nil {
		return nil, err
	}
	if err := c.codeThresholds(&left.Response, coded); err != nil {
		return nil, err
	}
	if err := c.learnBaselineKnots(&left.Response, coded); err != nil {
		return nil, err
	}
	if need == Everything {
		return coded, c.checkRanges(&left.Response, coded)
	}
	return coded, nil
}

func (c *coder) codeValues(left leftSide, need Need, coded *family.Responses) error {
	switch len(left.values) {
	case 0:
		return nil
	case 1:
		if left.IsImputed {
			_, filled, err := c.readImputedValues(left.Value)
			coded.Y = [][]float64{filled}
			return err
		}
		y, err := c.single(left.Value)
		coded.Y = [][]float64{y}
		return err
	}
	if c.learning && c.kind.HasCategoryColumns() {
		if err := c.setCategories(left.Value, nameColumnCategories(left.values)); err != nil {
			return err
		}
	}
	return c.counts(left, need, coded)
}

// counts reads the columns of cbind().
func (c *coder) counts(left leftSide, need Need, coded *family.Responses) error {
	sums := make([]float64, len(c.rows))
	for _, value := range left.values {
		read := c.numbers
		if c.kind == family.Counts && value.Kind == formula.Name {
			read = c.evaluate // keeps the NaN of an empty count
		}
		counts, err := read(value)
		if err != nil {
			return err
		}
		for i, count := range counts {
			if !math.IsNaN(count) {
				sums[i] += count
			}
		}
		coded.Y = append(coded.Y, counts)
	}
	switch {
	case c.kind == family.Proportions: // it has no trials
	case coded.Trials == nil:
		coded.Trials = sums
	case need == Totals:
		offerAllWhereEmpty(coded.Y)
	default:
		for i, trials := range coded.Trials {
			if trials != sums[i] {
				return c.rowError(i, "the counts add up to %v, but %s is %v; fix the row, or give cbind() a column for every outcome", sums[i], left.Trials, trials)
			}
		}
	}
	if c.kind == family.Successes {
		coded.Y = coded.Y[:1]
	}
	return nil
}

// offerAllWhereEmpty takes a new row with no counts at all for one whose result is not yet known.
func offerAllWhereEmpty(y [][]float64) {
	for k := range y {
		y[k] = slices.Clone(y[k])
	}
	for i := range y[0] {
		if !slices.ContainsFunc(y, func(counts []float64) bool { return !math.IsNaN(counts[i]) }) {
			for _, counts := range y {
				counts[i] = 0
			}
		}
	}
}
