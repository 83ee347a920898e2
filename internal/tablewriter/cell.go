package tablewriter

import (
	"math"
	"strconv"
)

type kind uint8

const (
	label kind = iota
	count
	estimate
	fixed
)

// A Cell is one entry of a row. The kinds of number differ only in how text rounds them.
type Cell struct {
	text  string
	value float64
	scale float64 // an estimate's uncertainty, or a fixed number's decimals
	kind  kind
}

// Label is text, such as a name from the user's data.
func Label(text string) Cell { return Cell{text: text} }

// Count is an integer.
func Count(n int) Cell { return Cell{value: float64(n), kind: count} }

// Number is shown in text to three significant digits, or to the unit if it has more.
func Number(value float64) Cell { return Estimate(value, value) }

// Estimate is shown in text down to the third significant digit of sd, however large it is.
func Estimate(value, sd float64) Cell { return Cell{value: value, scale: sd, kind: estimate} }

// Fixed is shown in text with the given number of decimals.
func Fixed(value float64, decimals int) Cell {
	return Cell{value: value, scale: float64(decimals), kind: fixed}
}

// appendExact appends the shortest number that reads back as the same value, in R's notation.
func (c Cell) appendExact(line []byte) []byte {
	switch {
	case math.IsNaN(c.value):
		return append(line, "NA"...)
	case math.IsInf(c.value, 1):
		return append(line, "Inf"...)
	case c.kind == count:
		return strconv.AppendInt(line, int64(c.value), 10)
	}
	return strconv.AppendFloat(line, c.value, 'g', -1, 64)
}

func (c Cell) isFinite() bool { return !math.IsNaN(c.value) && !math.IsInf(c.value, 0) }

// appendRounded appends a number as a text table shows it.
func (c Cell) appendRounded(line []byte) []byte {
	if !c.isFinite() || c.kind == count {
		return c.appendExact(line)
	}
	if c.kind == fixed {
		return appendFixed(line, c.value, int(c.scale))
	}
	const displayDigits, maxDigits = 3, 17 // significant digits: of the scale, and of a float64
	scale := math.Abs(c.scale)
	if scale == 0 || math.IsNaN(scale) || math.IsInf(scale, 0) {
		return strconv.AppendFloat(line, c.value, 'g', 10, 64)
	}
	last := computeExponent(scale) - displayDigits + 1 // the power of ten of the last digit shown
	first := computeExponent(max(math.Abs(c.value), scale))
	digits := min(first-last+1, maxDigits)
	if first < -5 || first >= maxDigits-2 {
		return strconv.AppendFloat(line, c.value, 'e', digits-1, 64)
	}
	return appendFixed(line, c.value, max(digits-first-1, 0))
}

func computeExponent(x float64) int { return int(math.Floor(math.Log10(x))) }

func appendFixed(line []byte, value float64, decimals int) []byte {
	if math.Abs(value) < 0.5*math.Pow10(-decimals) {
		value = 0 // not "-0.00"
	}
	return strconv.AppendFloat(line, value, 'f', decimals, 64)
}

// String formats the cell as a text table does, for results that are not tables.
func (c Cell) String() string {
	if c.kind == label {
		return EscapeControlCharacters(c.text)
	}
	return string(c.appendRounded(nil))
}
