package table

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"gpusample/internal/inputerr"
)

// separators are in order of preference, since commas also turn up inside cells.
const separators = "\t;,"

// The layout is judged from the start of the file.
const (
	sampleRows  = 500
	sampleBytes = 256 << 10
	titleRows   = 30
)

// dialect is what the file as a whole shows about how its cells are spelt.
type dialect struct {
	separator  byte
	mark       byte            // the decimal mark; 0 if it could be either
	markShown  bool            // some cell proves the mark, as 0.5 does and 1.234 does not
	quotesAll  bool            // so quotes do not set text apart
	quotesText bool            // in the column at hand, every label is quoted
	missing    map[string]bool // spellings of missing that are seen among numbers

	decimal      byte // Format.Decimal, or 0. If it differs from mark, it applies only to columns with a comma
	isStoredText bool // a typed format stores the column at hand as text
	columnRules
}

// layout says where a delimited file's columns are.
type layout struct {
	dialect
	header   []string // ends with the last named column
	unnamed  int      // further columns of the header, whose cells are ignored
	maxCells int      // in a row; those beyond the header must be empty
	sample   []record // the first data rows
	body     scanner
}

// findLayout also reports whether it reached the end of data, so that a longer prefix of the file might change the result.
func findLayout(name string, data []byte, options *Options) (l *layout, isExhausted bool, err error) {
	start := scanner{data: data, line: 1}
	candidates := separators
	if options.FittedFormat != nil {
		candidates = options.FittedFormat.resolveDelimiter() + candidates
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	skip := options.Skip
	if hint := bytes.Trim(first, "\"\r"); len(hint) > 4 && bytes.EqualFold(hint[:4], []byte("sep=")) {
		candidates, skip = string(hint[4:5]), max(skip, 1)
	}
	start.skipLines(skip)
	records, isExhausted, err := splitBest(name, start, cmp.Or(options.resolveDelimiter(), candidates))
	switch {
	case len(records) > 0:
	case err != nil:
		return nil, isExhausted, err
	case options.Skip > 0:
		return nil, isExhausted, inputerr.Errorf("%s has no header below line %d; lower the key skip", name, options.Skip)
	default:
		return nil, isExhausted, inputerr.Errorf("%s is empty; it needs a header row and rows of data", name)
	}
	at := 0
	if options.Skip == 0 {
		at = findHeader(records, options.Columns)
	}
	head := records[at]
	if len(head.cells) > maxColumns {
		return nil, isExhausted, inputerr.Errorf("%s has more columns than the limit of %d; keep only those needed", name, maxColumns)
	}
	l = &layout{sample: records[at+1:], body: head.after}
	l.separator = l.body.separator
	if l.hasRowNames(len(head.cells)) {
		l.header = []string{""}
	}
	for _, cell := range head.cells {
		l.header = append(l.header, strings.ToValidUTF8(cell, "\ufffd"))
	}
	usual, _ := commonest(l.sample, func(r record) int { return len(r.cells) })
	l.maxCells = max(len(l.header), usual)
	for len(l.header) > 1 && l.header[len(l.header)-1] == "" {
		l.header = l.header[:len(l.header)-1]
		l.unnamed++
	}
	l.body.isSingleColumn = l.maxCells == 1
	l.learnDialect()
	return l, isExhausted, nil
}

// applyDecimal sets the decimal mark that the options state. A workbook's numeric cells always have a point.
func (l *layout) applyDecimal(options *Options, isWorkbook bool) {
	switch fitted := options.FittedFormat; {
	case options.Decimal != "":
		l.decimal = options.Decimal[0]
	case fitted != nil && fitted.Decimal != "" && !l.markShown:
		l.decimal = fitted.Decimal[0]
	default:
		return
	}
	if !isWorkbook && (options.Decimal != "" || l.separator != ',') {
		l.mark = l.decimal
	}
}

// splitBest samples the file with the separator that gives most rows one width, and returns the error that cut the sample short.
func splitBest(name string, start scanner, candidates string) (best []record, isExhausted bool, err error) {
	bestScore := -1
	for i := range len(candidates) {
		start.separator = candidates[i]
		s := start
		records, sampleErr := sample(name, &s)
		isExhausted = isExhausted || errors.Is(sampleErr, errOpenQuote) || !s.skipBlankRows()
		width, score := commonest(records, func(r record) int { return len(r.cells) })
		if width < 2 || isOneColumn(records) {
			score = 0
		}
		if score > bestScore {
			best, bestScore, err = records, score, sampleErr
		}
	}
	return best, isExhausted, err
}

// isOneColumn reports whether the rows are a name above numbers, which only their commas have split.
func isOneColumn(records []record) bool {
	return len(records[0].cells) == 1 && records[0].after.separator == ',' &&
		!slices.ContainsFunc(records[1:], func(r record) bool {
			text := strings.Join(r.cells, ",")
			return r.quoted[0] || !isNumber(text) && !spellsMissing(text)
		})
}

func sample(name string, s *scanner) ([]record, error) {
	var records []record
	for len(records) < sampleRows && (s.at < sampleBytes || len(records) < 3) && s.skipBlankRows() {
		r, err := s.record()
		if err != nil {
			return records, inputerr.Errorf("%s:%d: %w", name, s.line, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// commonest returns the most frequent size, the larger on a tie, and the number of rows that have it.
func commonest(records []record, size func(record) int) (usual, rows int) {
	counts := map[int]int{}
	for _, r := range records {
		n := size(r)
		if counts[n]++; counts[n] > rows || counts[n] == rows && n > usual {
			usual, rows = n, counts[n]
		}
	}
	return usual, rows
}

// findHeader returns the position of the header, below any titles and notes.
func findHeader(records []record, wanted []string) int {
	top := records[:min(len(records), titleRows)]
	header := 0
	for i := range top {
		if !isTitle(records, i) {
			header = i
			break
		}
	}
	// The names that the model asks for outweigh the shape of the rows. Data is never skipped for them: it has numbers.
	most := countWanted(top[header].cells, wanted)
	for i, r := range top {
		n := countWanted(r.cells, wanted)
		if i > header+1 && r.hasNumbers() && n < len(wanted) {
			break
		}
		if n > most {
			header, most = i, n
		}
	}
	return header
}

func countWanted(names, wanted []string) int {
	return record{cells: wanted}.count(func(name string) bool { return slices.Contains(names, name) })
}

// isTitle reports whether a row is a comment, or fills fewer cells than a row of names soon after it.
func isTitle(records []record, i int) bool {
	if strings.HasPrefix(records[i].cells[0], "# ") && (len(records[i].cells) == 1 || records[i].filled() == 1) {
		return true
	}
	filled := records[i].filled()
	for _, r := range records[i+1 : min(len(records), titleRows)] {
		if r.filled() > filled {
			// One more cell is no evidence: R and pandas leave the column of row names unnamed.
			return !r.hasNumbers() && (r.filled() > filled+1 || filled == 1 && records[i].cells[0] != "")
		}
	}
	return false
}

// hasRowNames detects R's write.table, which gives rows one cell more than the header.
// Unquoted cells between commas do not count, as a decimal comma would give the same shape.
func (l *layout) hasRowNames(names int) bool {
	seen := map[string]bool{}
	lastFilled := false
	for _, r := range l.sample {
		if len(r.cells) != names+1 || seen[r.cells[0]] || !r.quoted[0] && l.separator == ',' {
			return false
		}
		seen[r.cells[0]] = true
		lastFilled = lastFilled || r.cells[names] != ""
	}
	return lastFilled
}

// learnDialect looks at every column, used or not, so that what a cell means does not depend on the model.
func (l *layout) learnDialect() {
	var points, commas bool
	l.quotesAll, l.missing = true, map[string]bool{}
	for j := range l.header {
		var spellings []string
		var point, comma, number, text bool
		for _, r := range l.sample {
			if j >= len(r.cells) || r.cells[j] == "" {
				continue
			}
			l.quotesAll = l.quotesAll && r.quoted[j]
			if spellsMissing(r.cells[j]) {
				spellings = append(spellings, r.cells[j])
			} else if !text {
				_, asPoint := parseNumber(r.cells[j], '.')
				_, asComma := parseNumber(r.cells[j], ',')
				number, text, point, comma = true, !asPoint && !asComma, point || !asComma, comma || !asPoint
			}
		}
		if number && !text {
			points, commas = points || point, commas || comma
			for _, spelling := range spellings {
				l.missing[spelling] = true
			}
		}
	}
	l.markShown = points != commas
	switch {
	case commas && !points && l.separator != ',':
		l.mark = ','
	case points && !commas || l.separator != ';':
		l.mark, l.markShown = '.', points && !commas
	}
}
