package table

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// exactLimit is where a float64 stops holding every whole number.
const exactLimit = 1 << 53

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// scanShort reads a decimal of up to 15 digits at data[p:] and returns the position after it.
// Its digits and its power of ten are both exact in a float64, so one division rounds correctly
// (Clinger 1990). A leading zero, as in the id 007, is left to slower code.
func scanShort(data []byte, p int, mark byte) (value float64, end int, ok bool) {
	var minus uint64
	if p < len(data) {
		if data[p] == '-' {
			minus = 1
		}
		p += int(minus)
	}
	start := p
	var n int64
	for ; p < len(data) && data[p]-'0' < 10; p++ {
		n = n*10 + int64(data[p]-'0')
	}
	whole, decimals := p-start, 0
	if whole == 0 || whole > 1 && data[start] == '0' {
		return 0, p, false
	}
	if p < len(data) && data[p] == mark {
		p++
		for start = p; p < len(data) && data[p]-'0' < 10; p++ {
			n = n*10 + int64(data[p]-'0')
		}
		decimals = p - start
	}
	if whole+decimals >= len(powersOfTen) {
		return 0, p, false
	}
	n = (n ^ -int64(minus)) + int64(minus) // negates without a branch, and turns -0 into 0
	return float64(n) / powersOfTen[decimals], p, true
}

// parsePlain reads a number without thousands separators.
func parsePlain(s string, mark byte) (float64, bool) {
	for i := range len(s) {
		if b := s[i]; !isDigit(b) && b != mark && b != '-' && b != '+' && b != 'e' && b != 'E' {
			return 0, false
		}
	}
	if mark == ',' {
		s = strings.Replace(s, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(s, 64)
	return canonical(v), err == nil || errors.Is(err, strconv.ErrRange)
}

// parseNumber reads a number whose decimal mark is given, with or without separators between its thousands.
func parseNumber(s string, mark byte) (float64, bool) {
	if s != "" && isLetter(s[0]) && s[0]|0x20 != 'i' { // only inf starts with a letter
		return 0, false
	}
	if v, ok := parsePlain(s, mark); ok {
		return v, true
	}
	sign := 1.0
	for _, minus := range []string{"-", "\u2212"} {
		if rest, ok := strings.CutPrefix(s, minus); ok {
			s, sign = rest, -1
			break
		}
	}
	if strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") {
		return math.Inf(int(sign)), true
	}
	if s == "" || !isDigit(s[0]) {
		return 0, false
	}
	whole, fraction, _ := strings.Cut(s, string(mark))
	if thousands().MatchString(whole) && (fraction == "" || isDigits(fraction)) {
		s = strings.Map(keepDigit, whole) + string(mark) + fraction
	}
	v, ok := parsePlain(s, mark)
	return canonical(sign * v), ok
}

var thousands = lazyPattern(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+|([ \x{a0}\x{202f}]\d{3})+|(['’]\d{3})+)$`)

func isNumber(s string) bool {
	_, ok := parseNumber(s, '.')
	if !ok {
		_, ok = parseNumber(s, ',')
	}
	return ok
}

// readNumbers reads all the words with one decimal mark. It fails if neither mark suits them all,
// or if both do, with different values, and neither the file nor the model decides between them.
func readNumbers(words []string, d dialect) ([]float64, bool) {
	hasComma := slices.ContainsFunc(words, func(s string) bool { return strings.Contains(s, ",") })
	if d.decimal != 0 && (d.decimal == d.mark || hasComma) {
		return parseAll(words, func(s string) (float64, bool) { return parseNumber(s, d.decimal) })
	}
	point, pointOK := parseAll(words, func(s string) (float64, bool) { return parseNumber(s, '.') })
	comma, commaOK := parseAll(words, func(s string) (float64, bool) { return parseNumber(s, ',') })
	switch {
	case !pointOK:
		return comma, commaOK
	case !commaOK || slices.Equal(point, comma):
		return point, true
	case d.mark == '.' && (d.markShown || !hasComma):
		return point, true
	case d.mark == ',' && (d.separator == ';' || hasComma):
		return comma, true
	case d.isCount && hasComma:
		return point, true
	case d.isCount && slices.ContainsFunc(words, func(s string) bool { return !strings.HasSuffix(s, ".000") }): // not "%.3f"
		return comma, true
	}
	return nil, false
}

func parseAll(words []string, parse func(string) (float64, bool)) ([]float64, bool) {
	var values []float64
	for _, word := range words {
		v, ok := parse(word)
		if !ok {
			return nil, false
		}
		values = append(values, v)
	}
	return values, true
}

// isID reports whether a number's spelling says more than its value: 007, or more digits than a float64 keeps.
func isID(s string, value float64) bool {
	digits := strings.TrimPrefix(s, "-")
	return isDigits(digits) && (len(digits) > 1 && digits[0] == '0' || math.Abs(value) >= exactLimit)
}

// decimalShape reports whether a number ends as 1.1 does, or as 1.10 does.
func decimalShape(number []byte) (tenths, padded bool) {
	n := len(number)
	isMark := func(b byte) bool { return b|2 == '.' } // a point or a comma
	return n > 2 && isMark(number[n-2]), n > 3 && number[n-1] == '0' && isMark(number[n-3]) && number[n-2] != '0'
}

// canonical gives zero and NaN one bit pattern each, for labels and fingerprints.
func canonical(v float64) float64 {
	switch {
	case v == 0:
		return 0
	case math.IsNaN(v):
		return math.NaN()
	}
	return v
}

func isPresent(v float64) bool { return !math.IsNaN(v) }

func formatNumber(v float64) string {
	if size := math.Abs(v); size != 0 && size < 1e-4 || size >= exactLimit {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return keepDigit(r) < 0 })
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
