package table

import (
	"slices"
	"unicode/utf8"
)

// labelType is what a file states about a column of labels. Its values appear in saved tables.
type labelType string

const (
	inferredType  labelType = ""        // the kind follows from the cells
	textType      labelType = "text"    // labels, even if they look like numbers
	factorType    labelType = "factor"  // text whose level order is stored
	orderedFactor labelType = "ordered" // a factor whose levels are ranked
)

// IsFactor reports whether the file stores the order of the column's levels.
func (c *Column) IsFactor() bool { return c.labelType == factorType || c.IsOrdered() }

// IsOrdered reports whether the file stores the column as an ordered factor.
func (c *Column) IsOrdered() bool { return c.labelType == orderedFactor }

// newFactor builds a factor from codes into levels, and takes over both slices.
// Levels may repeat, as each chunk of a file has its own dictionary. Unused levels are dropped.
func newFactor(codes []int32, levels []string, ordered bool, rules columnRules) *Column {
	var distinct dictionary
	distinct.code("") // code 0, which becomes -1
	mapping := make([]int32, len(levels))
	for code, level := range levels {
		if utf8.ValidString(level) {
			level = normalizeText(level)
		}
		if rules.isListedNA(level) {
			level = ""
		}
		mapping[code] = distinct.code(level) - 1
	}
	recode(codes, mapping)
	c := &Column{codes: codes, words: distinct.cells()[1:], labelType: factorType}
	if ordered {
		c.labelType = orderedFactor
	}
	if c.dropUnusedLabels(); len(c.words) == 0 {
		return &Column{values: expand(codes, nil)}
	}
	if invalid := c.checkUTF8(); invalid != nil {
		return invalid
	}
	return c
}

func (c *Column) dropUnusedLabels() {
	mapping := make([]int32, len(c.words))
	used := c.words[:0]
	for code, rowCount := range c.counts() {
		if rowCount > 0 {
			mapping[code], used = int32(len(used)), append(used, c.words[code])
		}
	}
	recode(c.codes, mapping)
	c.words = used
}

// factorLabels returns the labels of a factor whose levels are not stored as text, or else an unusable column.
func (c *Column) factorLabels(rowCount int) (labels *Labels, unusable *Column) {
	if c.flaw != nil {
		return nil, flawed(rowCount, 0, "%s", c.flaw.Cause)
	}
	newTable("", nil).add("", c, columnRules{}) // an error of Labels needs a table
	labels, err := c.Labels()
	if err != nil {
		return nil, flawed(rowCount, 0, "is a factor whose levels cannot be exact labels; store them as text")
	}
	return labels, nil
}

// The limits within which numerals beside other labels are categories, not measurements.
const (
	maxNumericLabels = 10
	maxClassRange    = 20
)

// classPattern matches an open-ended or ranged class, such as "3+", "4 or more", "<2", "under 5" or "3-5".
var classPattern = lazyPattern(`(?i)^(\d+ ?(\+|plus)|\d+ ?(-|–|to) ?\d+|([<>]=?|[≤≥]) ?\d+|` +
	`\d+ (or|and|&) (more|over|above|up|older|higher|greater|less|fewer|under|below)|(over|under|above|below|at least|at most|up to|(more|less|fewer) than) \d+)$`)

// isCategoryScale reports whether the column has a few whole numbers beside labels that continue their scale,
// as in 0, 1, 2, 3+. If the file quotes the numerals as text, the other labels may be any.
func (c *Column) isCategoryScale(quoted bool) bool {
	var numbers []float64
	onlyClasses := true
	for _, label := range c.words {
		value, ok := parseNumber(label, '.')
		switch {
		case ok && isDigits(label):
			numbers = append(numbers, value)
		case isNumber(label):
			return false
		case onlyClasses:
			onlyClasses = classPattern().MatchString(label)
		}
	}
	if len(numbers) == 0 || len(numbers) == len(c.words) {
		return false
	}
	return onlyClasses && slices.Max(numbers)-slices.Min(numbers) <= maxClassRange || quoted && len(c.words) <= maxNumericLabels
}
