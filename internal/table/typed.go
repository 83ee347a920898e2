package table

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gpusample/internal/hugepage"
)

// cells reads a column whose type is known, as in memory, Arrow or Parquet. Null cells are not read.
type cells[T any] struct {
	rows   int
	isNull func(row int) bool
	value  func(row int) T
}

func sliceCells[T any](s []T) cells[T] {
	return cells[T]{len(s), func(int) bool { return false }, func(row int) T { return s[row] }}
}

func convert[T, U any](in cells[T], f func(T) U) cells[U] {
	return cells[U]{in.rows, in.isNull, func(row int) U { return f(in.value(row)) }}
}

func fromSlice(slice any, rules columnRules) (*Column, bool) {
	switch s := slice.(type) {
	case []float64:
		return fromFloats(sliceCells(s)), true
	case []int:
		return fromIntegers(convert(sliceCells(s), func(n int) int64 { return int64(n) })), true
	case []int64:
		return fromIntegers(sliceCells(s)), true
	case []bool:
		return fromFormatted(convert(sliceCells(s), strconv.FormatBool)), true
	case []string:
		return fromText(sliceCells(s), rules), true
	case []time.Time:
		times, zone := sliceCells(s), ""
		times.isNull = func(row int) bool { return s[row].IsZero() }
		if first := slices.IndexFunc(s, func(t time.Time) bool { return !t.IsZero() }); first >= 0 {
			zone = formatZone(s[first])
		}
		return fromTimes(times, zone), true
	}
	return nil, false
}

func fromFloats(in cells[float64]) *Column {
	values := hugepage.Make[float64](in.rows)
	for row := range values {
		if in.isNull(row) {
			values[row] = math.NaN()
		} else {
			values[row] = canonical(in.value(row))
		}
	}
	return &Column{values: values}
}

func fromIntegers(in cells[int64]) *Column {
	c := fromFloats(convert(in, func(n int64) float64 { return float64(n) }))
	if !c.isExact() {
		return fromFormatted(convert(in, func(n int64) string { return strconv.FormatInt(n, 10) }))
	}
	return c
}

// isExact reports whether the values are below exactLimit, so that they equal the integers that they were converted from.
func (c *Column) isExact() bool {
	return !slices.ContainsFunc(c.values, func(v float64) bool { return math.Abs(v) >= exactLimit })
}

// fromTimes converts instants to the local time of zone. Without a zone they are taken as they are in UTC.
func fromTimes(in cells[time.Time], zone string) *Column {
	location, err := loadZone(zone)
	if err != nil {
		return flawed(in.rows, 0, "has the unknown time zone %q; convert it to UTC", zone)
	}
	c := fromFloats(convert(in, func(t time.Time) float64 { return localDays(t, location) }))
	if slices.ContainsFunc(c.values, isPresent) {
		c.dates, c.zone = true, zone
	}
	return c
}

// fromFormatted reads numbers or booleans that were formatted as text, so that long ids keep their digits.
func fromFormatted(in cells[string]) *Column {
	encoded := encodeStrings(in)
	return fromWords(encoded.Codes, encoded.Levels, isAlwaysLabel, dialect{mark: '.'})
}

// fromText reads a column that is stored as text.
func fromText(in cells[string], rules columnRules) *Column {
	encoded := encodeStrings(in)
	return fromEncodedText(encoded.Codes, encoded.Levels, rules)
}

func fromEncodedText(codes []int32, labels []string, rules columnRules) *Column {
	c := &Column{codes: codes, words: labels}
	c.dropUnusedLabels()
	return fromWords(c.codes, c.words, isAlwaysLabel, dialect{mark: '.', isStoredText: true, columnRules: rules})
}

// isAlwaysLabel applies to formats with nulls of their own, in which the text "NA" is a label.
func isAlwaysLabel(int) bool { return true }

// encodeStrings returns the cells as they are, with levels in order of appearance.
func encodeStrings(in cells[string]) *Labels {
	var d dictionary
	codes := make([]int32, in.rows)
	for row := range codes {
		codes[row] = -1
		if !in.isNull(row) {
			codes[row] = d.code(in.value(row))
		}
	}
	return &Labels{codes, d.cells()}
}

func newNullColumn(rows int) *Column {
	return &Column{values: slices.Repeat([]float64{math.NaN()}, rows)}
}

func newUnsupported(rows int, typeName string) *Column {
	return flawed(rows, 0, "has the type %s; convert it to numbers, text or dates", typeName)
}

// isValidDecimal rejects a damaged precision or scale, which would be formatted in full.
func isValidDecimal(precision, scale int32) bool {
	const maxDigits = 76 // of a decimal256
	return uint32(precision) <= maxDigits && scale <= maxDigits && scale >= -maxDigits
}
