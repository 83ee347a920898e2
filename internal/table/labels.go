package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// MaxLabels is the most levels that a factor may have.
const MaxLabels = 5_000_000

var tooManyLabels = fmt.Sprintf("has more distinct values than the limit of %d for a factor; merge some", MaxLabels)

// Labels is a column as a factor. Levels are sorted as R would sort them: text in byte order,
// numbers and dates by value, false before true. A stored factor keeps its order.
type Labels struct {
	Codes  []int32 // positions in Levels; -1 is missing
	Levels []string
}

// Labels returns a column of any kind as a factor. Labels that may be two spellings of one are an error.
func (c *Column) Labels() (*Labels, error) {
	if len(c.twins) == 2 {
		return nil, c.errorAt(c.twins[1], "holds the number of %s with one more zero, as in 1.10 and 1.1; "+
			"write them alike if they are one label, or list both as levels under [columns.NAME] if they are two", c.table.FormatLocation(c.twins[0]))
	}
	if len(c.words) == 0 {
		return c.valueLabels()
	}
	labels := &Labels{c.codes, c.words}
	if c.IsFactor() {
		return labels, nil
	}
	if err := c.checkLookalikes(); err != nil {
		return nil, err
	}
	if c.labelType == textType {
		return labels, nil
	}
	if isLogical(c.words) || !slices.ContainsFunc(c.words, func(word string) bool { return !isNumber(word) }) {
		if values, err := c.wordValues(); err == nil {
			return labels.sortedBy(values), nil
		}
	}
	return labels, nil
}

// NormalizeLabels spells labels as a text file's column of them would be spelled: numbers in their shortest form,
// ids with all their digits, and dates as YYYY-MM-DD. If they are neither all numbers nor all dates, it returns labels.
func NormalizeLabels(labels []string) (normalized []string, areDates bool) {
	values, areNumbers := readNumbers(labels, dialect{mark: '.'})
	if !areNumbers {
		if values, areDates = readDates(labels); !areDates {
			return labels, false
		}
	}
	normalized = slices.Clone(labels)
	for i, value := range values {
		if areDates {
			normalized[i] = formatDate(value)
		} else if !isID(labels[i], value) {
			normalized[i] = formatNumber(value)
		}
	}
	return normalized, areDates
}

// sortedBy returns a copy with the levels in order of value. Ids too long for a float64 to tell apart keep their order.
func (l *Labels) sortedBy(values []float64) *Labels {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	sorted := &Labels{slices.Clone(l.Codes), make([]string, len(order))}
	to := make([]int32, len(order))
	for rank, i := range order {
		to[i], sorted.Levels[rank] = int32(rank), l.Levels[i]
	}
	recode(sorted.Codes, to)
	return sorted
}

func (c *Column) checkLookalikes() error {
	if c.source != nil {
		return c.source.checkLookalikes()
	}
	var seen dictionary
	var firstCodes []int32 // by code in seen
	for code, word := range c.words {
		key := int(seen.code(likeness(word)))
		if key == len(firstCodes) {
			firstCodes = append(firstCodes, int32(code))
		} else if other := firstCodes[key]; !c.levels[word] || !c.levels[c.words[other]] {
			a, b := slices.Index(c.codes, other), slices.Index(c.codes, int32(code))
			row, earlier := max(a, b), min(a, b)
			return c.errorAt(row, "holds %.60q, but %s has %.60q, which differs only in case, spacing or spelling of characters and zeros; "+
				"write them alike if they are one label, or list both as levels under [columns.NAME] if they are two", c.word(row), c.table.FormatLocation(earlier), c.word(earlier))
		}
	}
	return nil
}

// likeness is equal for labels that a reader would take for the same.
func likeness(word string) string {
	key := strings.ToLower(norm.NFKC.String(word))
	if strings.ContainsAny(key, " \t\r\n") {
		key = strings.Join(strings.Fields(key), "")
	}
	if whole := strings.TrimSuffix(key, ".0"); isDigits(whole) {
		return strings.TrimLeft(whole, "0")
	}
	return key
}

func (c *Column) valueLabels() (*Labels, error) {
	codes, distinct, isEncoded := encodeIntegers(c.integers)
	if !isEncoded {
		values := c.getValues(0, c.countValues())
		if row := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) >= exactLimit }); row >= 0 {
			return nil, c.errorAt(row, "holds %v, too large a number to be an exact label; save such ids as text, with all their digits", values[row])
		}
		codes, distinct = encodeScattered(values)
	}
	if len(distinct) > MaxLabels {
		return nil, c.errorAt(slices.Index(codes, MaxLabels), "%s", tooManyLabels)
	}
	format := formatNumber
	if c.dates {
		format = formatDate
	}
	levels := make([]string, len(distinct))
	for i, v := range distinct {
		levels[i] = format(v)
	}
	return &Labels{codes, levels}, nil
}

// encodeScattered stops at the first value beyond MaxLabels.
func encodeScattered(values []float64) (codes []int32, distinct []float64) {
	codes = make([]int32, len(values))
	seen := map[uint64]int32{}
	for row, v := range values {
		if math.IsNaN(v) {
			codes[row] = -1
			continue
		}
		code, ok := seen[math.Float64bits(v)]
		if !ok {
			code = int32(len(distinct))
			seen[math.Float64bits(v)] = code
			distinct = append(distinct, v)
		}
		if codes[row] = code; code == MaxLabels {
			return codes, distinct
		}
	}
	slices.Sort(distinct)
	rank := make([]int32, len(distinct))
	for i, v := range distinct {
		rank[seen[math.Float64bits(v)]] = int32(i)
	}
	recode(codes, rank)
	return codes, distinct
}
