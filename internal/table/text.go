package table

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gpusample/internal/hugepage"
	"gpusample/internal/inputerr"
	"gpusample/internal/parallel"
)

// readText streams the text at least twice: to count its rows, and to parse them into columns of that size.
func readText(name string, text source, options *Options, isWorkbook bool) (*Table, error) {
	l, err := readLayout(name, text, options)
	if err != nil {
		return nil, err
	}
	l.applyDecimal(options, isWorkbook)
	if l.header[0] == "" {
		l.header[0] = options.RowNamesColumn
	}
	t := newTable(name, l.header)
	t.isDelimited = !isWorkbook
	pending := t.selected(options.Columns)
	asText := func(j int) bool {
		return l.showsText(j) || slices.ContainsFunc(options.Levels[l.header[j]], needsSpelling)
	}
	hasMultilineCells := false
	chunks, capacity, err := l.listChunks(name, text, hasMultilineCells)
	for err == nil {
		if err := checkSize(name, int64(capacity), len(pending)); err != nil {
			return nil, err
		}
		pass := newTextPass(l, chunks, capacity, pending, asText)
		err = pass.parse(name, text)
		if errors.Is(err, errOpenQuote) && !hasMultilineCells { // a chunk may have ended inside a cell of several lines
			hasMultilineCells = true
			chunks, capacity, err = l.listChunks(name, text, hasMultilineCells)
		} else if err == nil {
			if pending = pass.addColumns(t, options); len(pending) == 0 {
				err = checkTotals(t, pass.findLastRow())
				break
			}
			asText = func(int) bool { return true }
		}
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// showsText reports whether the sample already rules out plain numbers in a column.
func (l *layout) showsText(j int) bool {
	return slices.ContainsFunc(l.sample, func(r record) bool {
		if j >= len(r.cells) {
			return false
		}
		_, ok := plainValue(r.cells[j], l.mark)
		return !ok
	})
}

// needsSpelling reports whether a level could not be recovered from its value.
func needsSpelling(level string) bool {
	value, ok := parsePlain(level, '.')
	return !ok || formatNumber(value) != level
}

// plainValue reads a cell that is missing, or a number whose spelling need not be kept.
func plainValue(s string, mark byte) (float64, bool) {
	if spellsMissing(s) {
		return math.NaN(), true
	}
	v, ok := parsePlain(s, mark)
	return v, ok && !isID(s, v)
}

// A textPass parses some columns of all chunks, on all cores.
type textPass struct {
	*layout
	chunks  []chunk
	parsers []parser
	columns []columnBuffer
}

// A columnBuffer has a part for each chunk. A part of numbers goes to integers if it can, and otherwise to values.
type columnBuffer struct {
	position    int // in the header
	codes       []int32
	getIntegers func() []int32
	getValues   func() []float64
}

// A columnPart describes one chunk's part of a columnBuffer.
type columnPart struct {
	isInteger          bool
	firstCode, endCode int32 // the cells that the chunk added to its parser's dictionary
}

func newTextPass(l *layout, chunks []chunk, capacity int, positions []int, asText func(int) bool) *textPass {
	pass := &textPass{layout: l, chunks: slices.Clone(chunks), parsers: make([]parser, parallel.CountWorkers(len(chunks)))}
	for _, position := range positions {
		column := columnBuffer{
			position:    position,
			getIntegers: sync.OnceValue(func() []int32 { return hugepage.Make[int32](capacity) }),
			getValues:   sync.OnceValue(func() []float64 { return hugepage.Make[float64](capacity) }),
		}
		if asText(position) {
			column.codes = hugepage.Make[int32](capacity)
		}
		pass.columns = append(pass.columns, column)
	}
	return pass
}

// parse returns the first error in the text.
func (pass *textPass) parse(name string, text source) error {
	stream, err := pass.openBody(name, text)
	if err != nil {
		return err
	}
	var streamMutex sync.Mutex
	var hasFailed atomic.Bool
	nextChunk := 0
	readNextChunk := func(p *parser) *chunk {
		streamMutex.Lock()
		defer streamMutex.Unlock()
		if hasFailed.Load() {
			return nil
		}
		c := &pass.chunks[nextChunk]
		nextChunk++
		p.scanner = scanner{data: resize(p.data, c.byteCount), separator: pass.separator, line: c.firstLine, isSingleColumn: pass.body.isSingleColumn}
		if _, err := io.ReadFull(stream, p.data); err != nil {
			c.err = reportChange(name, err)
			hasFailed.Store(true)
			return nil
		}
		return c
	}
	parallel.For(len(pass.chunks), func(worker, _ int) {
		p := &pass.parsers[worker]
		if c := readNextChunk(p); c != nil {
			c.worker = worker
			if err := pass.parseChunk(p, c); err != nil {
				c.err = inputerr.Errorf("%s:%d: %w", name, p.line, err)
				hasFailed.Store(true)
			}
		}
	})
	for i := range pass.chunks {
		if err := pass.chunks[i].err; err != nil {
			return err
		}
	}
	return nil
}

func (pass *textPass) parseChunk(shared *parser, c *chunk) error {
	p := *shared // neighbouring parsers share cache lines
	defer func() { *shared = p }()
	if p.fields == nil {
		p.fields = make([]field, len(pass.header))
	}
	c.parts = make([]columnPart, len(pass.columns))
	for k, column := range pass.columns {
		if f := &p.fields[column.position]; column.codes != nil {
			f.codes, c.parts[k].firstCode = column.codes[c.offset:][:c.capacity], int32(f.cells.len())
		} else {
			f.values = resize(f.values, c.capacity)
		}
	}
	if err := p.parseChunk(pass.layout, c); err != nil {
		return err
	}
	for k, column := range pass.columns {
		switch f, part := &p.fields[column.position], &c.parts[k]; {
		case column.codes != nil:
			part.endCode = int32(f.cells.len())
		case areIntegers(f.values[:c.rowCount]):
			part.isInteger = true
			narrowToIntegers(column.getIntegers()[c.offset:], f.values[:c.rowCount])
		default:
			copy(column.getValues()[c.offset:], f.values[:c.rowCount])
		}
	}
	return nil
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// addColumns joins the chunks' parts into t's columns, and returns the positions of those to read again as text.
func (pass *textPass) addColumns(t *Table, options *Options) (again []int) {
	t.from.Count, t.from.Runs = 0, nil
	for _, c := range pass.chunks {
		for _, r := range c.runs {
			t.from.appendRun(run{t.from.Count + r.Row, r.Line})
		}
		t.from.Count += c.rowCount
	}
	columns, dialects := make([]*Column, len(pass.columns)), make([]dialect, len(pass.columns))
	parallel.For(len(columns), func(_, k int) {
		dialects[k] = pass.dialect
		dialects[k].columnRules = options.rulesFor(pass.header[pass.columns[k].position])
		if pass.columns[k].codes != nil {
			columns[k] = pass.joinCells(k, dialects[k])
		} else {
			columns[k] = pass.joinNumbers(k)
		}
	})
	for k, column := range columns {
		if position := pass.columns[k].position; column == nil {
			again = append(again, position)
		} else {
			t.add(pass.header[position], column, dialects[k].columnRules)
		}
	}
	return again
}

// joinNumbers returns nil if the column must be read as text.
func (pass *textPass) joinNumbers(k int) *Column {
	column := &pass.columns[k]
	var failed, tenths, padded bool
	for _, p := range pass.parsers {
		if p.fields != nil {
			f := &p.fields[column.position]
			failed, tenths, padded = failed || f.failed, tenths || f.tenths, padded || f.padded
		}
	}
	if failed || tenths && padded {
		return nil
	}
	if !slices.ContainsFunc(pass.chunks, func(c chunk) bool { return !c.parts[k].isInteger }) {
		integers := closeGaps(column.getIntegers(), pass.chunks)
		switch {
		case len(integers) == 0:
			return &Column{values: []float64{}}
		case !slices.ContainsFunc(integers, func(n int32) bool { return n != missingInteger }): // with no number beside it, "NA" may be a label
			return nil
		}
		return &Column{integers: integers}
	}
	for _, c := range pass.chunks {
		if c.parts[k].isInteger {
			widenIntegers(column.getValues()[c.offset:], column.getIntegers()[c.offset:][:c.rowCount])
		}
	}
	return &Column{values: closeGaps(column.getValues(), pass.chunks)}
}

// joinCells merges the parsers' dictionaries in the order of the chunks, which numbers the cells by first appearance.
func (pass *textPass) joinCells(k int, d dialect) *Column {
	column, merged := &pass.columns[k], &dictionary{}
	if len(pass.parsers) == 1 {
		merged = &pass.parsers[0].fields[column.position].cells
		return fromCells(closeGaps(column.codes, pass.chunks), merged.cells(), d)
	}
	mergedCodes := make([][]int32, len(pass.parsers))
	for _, c := range pass.chunks {
		own := &pass.parsers[c.worker].fields[column.position].cells
		for code := c.parts[k].firstCode; code < c.parts[k].endCode; code++ {
			mergedCodes[c.worker] = append(mergedCodes[c.worker], merged.code(own.cell(int(code))))
		}
	}
	parallel.For(len(pass.chunks), func(_, i int) {
		c := &pass.chunks[i]
		recode(column.codes[c.offset:][:c.rowCount], mergedCodes[c.worker])
	})
	return fromCells(closeGaps(column.codes, pass.chunks), merged.cells(), d)
}

func (pass *textPass) findLastRow() (last record) {
	offset := -1
	for _, p := range pass.parsers {
		if p.lastRowChunk != nil && p.lastRowChunk.offset > offset {
			last, offset = p.lastRow, p.lastRowChunk.offset
		}
	}
	return last
}

// closeGaps removes the room that was left for lines which held no row.
func closeGaps[T any](column []T, chunks []chunk) []T {
	n := 0
	for _, c := range chunks {
		if n != c.offset {
			copy(column[n:], column[c.offset:c.offset+c.rowCount])
		}
		n += c.rowCount
	}
	return column[:n:n]
}

// fromCells builds a column from distinct cells that still have their quotes.
// Where a writer quotes text, as R does, "NA" is a label and NA is missing.
func fromCells(codes []int32, cells []string, d dialect) *Column {
	quoted := make([]bool, len(cells))
	quotesText, someQuoted := true, false
	for code, cell := range cells {
		cells[code], quoted[code] = unquote(cell)
		someQuoted = someQuoted || quoted[code]
		quotesText = quotesText && (quoted[code] || spellsMissing(cells[code]))
	}
	d.quotesText = quotesText && someQuoted && !d.quotesAll
	return fromWords(codes, cells, func(code int) bool { return quoted[code] && !d.quotesAll }, d)
}

// checkTotals refuses a spreadsheet's row of totals, which would pass for one more observation.
func checkTotals(t *Table, last record) error {
	isTotal := func(s string) bool {
		return slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(strings.TrimSuffix(s, ":")))
	}
	if last.count(isTotal) == 0 || t.from.Count < 3 {
		return nil
	}
	for _, c := range t.columns {
		if c.countValues() == 0 {
			continue
		}
		values, sum := c.getValues(0, c.countValues()), 0.0
		for _, v := range values[:t.from.Count-1] {
			if !math.IsNaN(v) {
				sum += v
			}
		}
		const rounding = 1e-3
		if math.Abs(values[t.from.Count-1]-sum) < rounding*math.Abs(sum) {
			return inputerr.Errorf("%s: this row holds the totals of the rows above it; delete it", t.FormatLocation(t.from.Count-1))
		}
	}
	return nil
}
