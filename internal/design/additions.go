package design

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/formula"
)

// codeAdditions codes the additions of r that are not nil.
func (c *coder) codeAdditions(r *formula.Response, coded *family.Responses) (err error) {
	isNegative, isNotPositive := func(x float64) bool { return x < 0 }, func(x float64) bool { return x <= 0 }
	if coded.Trials, err = c.codeAddition(r.Trials, "", nil); err != nil {
		return err
	}
	if coded.Weights, err = c.codeAddition(r.Weights, "weights() needs values of 0 or more", isNegative); err != nil {
		return err
	}
	if total := floats.Sum(coded.Weights); r.ScaleWeights && total > 0 {
		coded.Weights = floats.ScaleTo(make([]float64, len(c.rows)), float64(len(c.rows))/total, coded.Weights)
	}
	if coded.SE, err = c.codeAddition(r.SE, "se() needs values above 0", isNotPositive); err != nil {
		return err
	}
	if coded.Rate, err = c.codeAddition(r.Rate, "rate() needs values above 0", isNotPositive); err != nil {
		return err
	}
	if coded.Decision, err = c.codeChoices(r.Decision, &decisionCoding); err != nil {
		return err
	}
	if err := c.codeBounds(r, coded); err != nil {
		return err
	}
	return c.codeCensoring(r, coded)
}

// codeAddition returns finite values, or nil if e is nil. rule describes the values for which isInvalid is false.
func (c *coder) codeAddition(e *formula.Expr, rule string, isInvalid func(float64) bool) ([]float64, error) {
	if e == nil {
		return nil, nil
	}
	values, err := c.numbers(e)
	if err != nil || isInvalid == nil {
		return values, err
	}
	if i := findFirstValue(values, isInvalid); i >= 0 {
		return nil, c.rowError(i, "%s is %v, but %s; fix or remove the row", e, values[i], rule)
	}
	return values, nil
}

// evaluateUnchecked returns a value for each row, which may be infinite or NaN, and is defaultValue if e is nil.
func (c *coder) evaluateUnchecked(e *formula.Expr, defaultValue float64) (values []float64, err error) {
	if values = []float64{defaultValue}; e != nil {
		values, err = c.evaluate(e)
	}
	if len(values) != len(c.rows) {
		values = slices.Repeat(values, len(c.rows))
	}
	return values, err
}

func (c *coder) codeBounds(r *formula.Response, coded *family.Responses) (err error) {
	if !r.IsTruncated() {
		return nil
	}
	if coded.LowerBound, err = c.evaluateUnchecked(r.LowerBound, math.Inf(-1)); err != nil {
		return err
	}
	if coded.UpperBound, err = c.evaluateUnchecked(r.UpperBound, math.Inf(1)); err != nil {
		return err
	}
	for i, lower := range coded.LowerBound {
		if upper := coded.UpperBound[i]; !(lower < upper) {
			return c.rowError(i, "trunc() has lb = %v and ub = %v, but needs lb < ub; fix the bounds", lower, upper)
		}
	}
	return nil
}

func (c *coder) codeCensoring(r *formula.Response, coded *family.Responses) (err error) {
	if coded.Censoring, err = c.codeChoices(r.Censoring, &censoringCoding); err != nil || r.Censoring == nil {
		return err
	}
	coded.IntervalEnd = make([]float64, len(c.rows))
	first := slices.Index(coded.Censoring, family.IntervalCensored)
	if first < 0 {
		return nil
	}
	if r.IntervalEnd == nil {
		return c.rowError(first, "the row is interval-censored, but cens() has no y2; write cens(%s, y2) with the column of upper ends", r.Censoring)
	}
	ends, err := c.evaluateUnchecked(r.IntervalEnd, 0)
	if err != nil {
		return err
	}
	for i, end := range ends {
		if coded.Censoring[i] != family.IntervalCensored {
			continue
		}
		if math.IsNaN(end) || math.IsInf(end, 0) {
			return c.rowError(i, "the row is interval-censored, but its upper end %s is missing or infinite; fill it in, or mark the row as right-censored", r.IntervalEnd)
		}
		coded.IntervalEnd[i] = end
	}
	return nil
}

// checkRanges compares the response with its truncation bounds and the upper ends of its intervals.
func (c *coder) checkRanges(r *formula.Response, coded *family.Responses) error {
	y := coded.Y[0]
	for i, lower := range coded.LowerBound {
		if upper := coded.UpperBound[i]; y[i] < lower || y[i] > upper {
			return c.rowError(i, "%s is %v, outside trunc()'s lb = %v and ub = %v; fix the bounds or remove the row", r.Value, y[i], lower, upper)
		}
	}
	for i, censoring := range coded.Censoring {
		if censoring == family.IntervalCensored && !(y[i] < coded.IntervalEnd[i]) {
			return c.rowError(i, "%s is %v and %s is %v, but an interval's upper end must exceed its lower end; fix the row", r.Value, y[i], r.IntervalEnd, coded.IntervalEnd[i])
		}
	}
	return nil
}

// A choiceCoding defines an addition whose values are codes, or labels that stand for them.
type choiceCoding struct {
	codes         map[string]float64 // by label
	allowPrefixes bool
	rule          string
}

var (
	censoringCoding = choiceCoding{
		codes:         map[string]float64{"left": family.LeftCensored, "none": family.Uncensored, "right": family.RightCensored, "interval": family.IntervalCensored},
		allowPrefixes: true,
		rule:          `cens() needs "left", "none", "right" or "interval", their codes -1, 0, 1 or 2, or TRUE for right and FALSE for none`,
	}
	decisionCoding = choiceCoding{
		codes: map[string]float64{"lower": 0, "upper": 1},
		rule:  `dec() needs "lower" or "upper", their codes 0 or 1, or FALSE or TRUE`,
	}
)

// findCode returns the code of a label, a number or a logical value, or NaN.
func (coding *choiceCoding) findCode(text string) float64 {
	number, err := strconv.ParseFloat(text, 64)
	if truth := slices.Index(truths, text); truth >= 0 {
		number, err = float64(truth), nil
	}
	for label, code := range coding.codes {
		if err == nil && number == code || text == label || coding.allowPrefixes && text != "" && strings.HasPrefix(label, text) {
			return code
		}
	}
	return math.NaN()
}

// codeChoices returns each row's code, or nil if e is nil.
func (c *coder) codeChoices(e *formula.Expr, coding *choiceCoding) ([]float64, error) {
	if e == nil {
		return nil, nil
	}
	l, err := c.readChoiceLabels(e)
	if err != nil {
		return nil, err
	}
	levelCodes := make([]float64, len(l.levels))
	for k, label := range l.levels {
		levelCodes[k] = coding.findCode(label)
	}
	codes := make([]float64, len(l.codes))
	for i, level := range l.codes {
		if codes[i] = levelCodes[level]; math.IsNaN(codes[i]) {
			return nil, c.rowError(i, "%s is %q, but %s; fix the row", e, l.levels[level], coding.rule)
		}
	}
	return codes, nil
}

// readChoiceLabels is labels for an expression that may also be one label in quotes.
func (c *coder) readChoiceLabels(e *formula.Expr) (labelled, error) {
	if bare := e.Bare(); bare.Kind == formula.Quoted {
		return labelled{codes: make([]int32, len(c.rows)), levels: []string{bare.Text}}, nil
	}
	return c.labels(e)
}
