package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gpusample/internal/hugepage"
	"gpusample/internal/inputerr"
	"gpusample/internal/parallel"
)

// Kind is what a column holds.
type Kind int

// The kinds of column. One with no values at all is a Number column.
const (
	Number Kind = iota
	Text
	Logical
	Date
)

// Column is one column, in a form that is the same whichever format it came from: values,
// integers, or codes into words. The slices that its methods return may be its own; do not change them.
type Column struct {
	table *Table
	name  string

	values   []float64 // NaN is missing; nil if the column holds words or integers
	integers []int32   // in place of values that are whole; see compact
	dates    bool      // values are days since 1970-01-01
	zone     string    // see Zone

	codes []int32  // -1 is missing
	words []string // each used by some row; in byte order, except in a factor

	labelType labelType
	levels    map[string]bool // labels that are distinct, however similar they look

	// source is the column that this one's rows were picked from, if any. It has the same words, and uses them all.
	source *Column

	flaw  *flaw
	twins []int // rows that spelt one number as 1.1 and as 1.10
}

// flaw is why a column cannot be used in any way.
type flaw struct {
	Row   int
	Cause string // follows `column "x" `
}

// Name returns the column's name in the header.
func (c *Column) Name() string { return c.name }

func (c *Column) rows() int { return max(c.countValues(), len(c.codes)) }

// Kind tells what the column holds. Numbers with stray words among them are an error, not Text.
func (c *Column) Kind() (Kind, error) {
	switch {
	case c.dates:
		return Date, nil
	case len(c.words) == 0:
		return Number, nil
	case c.labelType != inferredType:
		return Text, nil
	case isLogical(c.words):
		return Logical, nil
	case !slices.ContainsFunc(c.words, notDate):
		return Date, nil // declared as levels, or in an order that Times refuses
	case c.meantAsNumbers():
		_, err := c.wordValues()
		return Number, err
	}
	return Text, nil
}

// amount matches a number with a currency sign, a unit or accountants' brackets, such as "$5" or "1.5 kg".
var amount = lazyPattern(`^[-(]?\p{Sc} ?-?[\d.,]+\)?$|^\([\d.,]+\)$|^-?\d[\d.,]*(-| ?[%\p{Sc}]| [\pL°/]{1,5})$|^-?\d+[.,]\d+[\pL°/]{1,5}$`)

// meantAsNumbers reports whether half the cells are numbers, or more of them differ than a factor's labels would.
func (c *Column) meantAsNumbers() bool {
	if c.source != nil {
		return c.source.meantAsNumbers()
	}
	var cells, numericCells, numericWords int
	for i, n := range c.counts() {
		cells += n
		if word := c.words[i]; isNumber(word) {
			numericCells += n
			numericWords++
		} else if !isLetter(word[0]) && amount().MatchString(word) {
			numericWords++
		}
	}
	return 2*numericCells >= cells || numericWords > maxNumericLabels
}

// lazyPattern compiles a regular expression on first use, to keep the program's start fast.
func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// Numbers returns the column as finite numbers, with NaN for a missing cell. Logical cells are 0 and 1.
func (c *Column) Numbers() ([]float64, error) {
	if c.dates {
		row := slices.IndexFunc(c.values, isPresent)
		return nil, c.errorAt(row, "holds dates such as %s, but numbers are needed; add a column that counts the days",
			formatDate(c.values[row]))
	}
	if c.integers != nil {
		return c.getValues(0, len(c.integers)), nil
	}
	values := c.values
	if len(c.words) > 0 {
		byWord, err := c.wordValues()
		if err != nil {
			return nil, err
		}
		values = expand(c.codes, byWord)
	}
	isInfinite := func(v float64) bool { return math.Abs(v) > math.MaxFloat64 }
	if row := parallel.FindFirst(len(values), func(start, end int) int { return slices.IndexFunc(values[start:end], isInfinite) }); row >= 0 {
		return nil, c.errorAt(row, "holds an infinite number (%v); fix the cell, or empty it if the value is missing", values[row])
	}
	return values, nil
}

// wordValues returns the number that each word stands for.
func (c *Column) wordValues() ([]float64, error) {
	if c.source != nil {
		return c.source.wordValues()
	}
	if isLogical(c.words) {
		values := make([]float64, len(c.words))
		for i, word := range c.words {
			if isTrue(word) {
				values[i] = 1
			}
		}
		return values, nil
	}
	var d dialect
	if c.labelType != inferredType {
		d.mark = '.'
	}
	if values, ok := readNumbers(c.words, d); ok {
		return values, nil
	}
	if row := c.firstRow(func(word string) bool { return !isNumber(word) }); row >= 0 {
		return nil, c.errorAt(row, "holds %.60q, which is not a number; fix the cell, or empty it or list it under the key na if the value is missing "+
			"(if the column holds categories, use it as a factor)", c.word(row))
	}
	unreadable := func(mark byte) int {
		return c.firstRow(func(word string) bool { _, ok := parseNumber(word, mark); return !ok })
	}
	if comma, point := unreadable('.'), unreadable(','); comma >= 0 && point >= 0 {
		row, other := max(comma, point), min(comma, point)
		return nil, c.errorAt(row, "holds %q, but %s has %q; use one decimal mark throughout",
			c.word(row), c.table.FormatLocation(other), c.word(other))
	}
	row := c.firstRow(func(word string) bool { return strings.ContainsAny(word, ".,") })
	return nil, c.errorAt(row, "holds %q, and the file does not show whether that mark is for decimals or thousands; "+
		`set the key decimal to "." or ","`, c.word(row))
}

// Times returns numbers as they are, and dates and timestamps as days since 1970-01-01 in the local time of Zone.
func (c *Column) Times() (values []float64, dates bool, err error) {
	if c.dates {
		return c.values, true, nil
	}
	if len(c.words) == 0 || c.meantAsNumbers() {
		values, err = c.Numbers()
		return values, false, err
	}
	if byLabel, ok := readDates(c.words); ok {
		return expand(c.codes, byLabel), true, nil
	}
	if c.source != nil {
		return c.source.Times() // for the error, whose row may not have been picked
	}
	const remedy = "write dates as YYYY-MM-DD"
	if row := c.firstRow(notDate); row >= 0 {
		return nil, false, c.errorAt(row, "holds %.60q, which is not a date; %s", c.word(row), remedy)
	}
	// No order suits every row, or several do. Name the row that rules out the last one.
	last := 0
	for _, order := range dateOrders {
		row := c.firstRow(func(word string) bool { _, ok := parseDate(word, order); return !ok })
		if row < 0 {
			row = c.firstRow(isAmbiguousDate)
			return nil, false, c.errorAt(row, "holds %q, and no row shows the order of day, month and year, so it is ambiguous; %s",
				c.word(row), remedy)
		}
		last = max(last, row)
	}
	return nil, false, c.errorAt(last, "holds %q, whose order of day and month differs from that of earlier rows; %s",
		c.word(last), remedy)
}

func (c *Column) word(row int) string { return c.words[c.codes[row]] }

// firstRow returns the first row whose word passes the test, or -1.
func (c *Column) firstRow(test func(word string) bool) int {
	tested := make([]bool, len(c.words))
	for row, code := range c.codes {
		if code >= 0 && !tested[code] {
			if tested[code] = true; test(c.words[code]) {
				return row
			}
		}
	}
	return -1
}

// counts returns the number of rows that hold each word.
func (c *Column) counts() []int {
	counts := make([]int, len(c.words))
	for _, code := range c.codes {
		if code >= 0 {
			counts[code]++
		}
	}
	return counts
}

func (c *Column) errorAt(row int, format string, args ...any) error {
	return inputerr.Errorf("%s: column %q %s", c.table.FormatLocation(row), c.name, fmt.Sprintf(format, args...))
}

// expand returns each row's value, given each word's.
func expand(codes []int32, byWord []float64) []float64 {
	values := hugepage.Make[float64](len(codes))
	parallel.ForRanges(len(codes), func(start, end int) {
		for row := start; row < end; row++ {
			if values[row] = math.NaN(); codes[row] >= 0 {
				values[row] = byWord[codes[row]]
			}
		}
	})
	return values
}

// recode replaces each code by its entry in to. Missing stays missing.
func recode(codes, to []int32) {
	parallel.ForRanges(len(codes), func(start, end int) {
		for row := start; row < end; row++ {
			if code := codes[row]; code >= 0 {
				codes[row] = to[code]
			}
		}
	})
}
