package table

import (
	"fmt"
	"unsafe"
)

// A parser parses one chunk after another, in ascending order, on one goroutine.
type parser struct {
	scanner
	fields []field // by position in the header

	lastRowChunk *chunk
	lastRow      record
}

// field is a column being parsed: as plain numbers into values, or else cell by cell into codes.
type field struct {
	values []float64 // of the current chunk
	codes  []int32   // likewise; they index cells
	cells  dictionary
	failed bool // a cell was no plain number, so the column must be read again as text

	tenths, padded bool // cells such as 1.1 and 1.10 were seen; with both, the spellings must be compared
}

func (p *parser) parseChunk(l *layout, c *chunk) error {
	mark := l.mark
	if mark == 0 || mark == l.separator {
		mark = '0' // never follows the digits, so only whole numbers are short
	}
	lastRow := p.scanner
	for nextLine := 0; p.skipBlankRows(); c.rowCount++ {
		if c.rowCount == c.capacity {
			return errFileChanged
		}
		if p.line != nextLine {
			c.runs = append(c.runs, run{c.rowCount, p.line})
		}
		lastRow.at, nextLine = p.at, p.line+1
		if err := p.parseRow(l, c.rowCount, mark); err != nil {
			return err
		}
	}
	if c.rowCount > 0 {
		p.lastRowChunk = c
		p.lastRow, _ = lastRow.record() // it has been parsed once without error
	}
	return nil
}

func (p *parser) parseRow(l *layout, row int, mark byte) error {
	firstLine, n, extra := p.line, 0, false
	for more := true; more; more, n = p.next(), n+1 {
		if n < len(p.fields) && p.fields[n].values != nil {
			v, end, ok := scanShort(p.data, p.at, mark)
			number := p.data[p.at:end]
			if end < len(p.data) && p.data[end] == '\r' {
				end++
			}
			if ok && p.endsCell(end) {
				p.fields[n].values[row], p.at = v, end
				p.fields[n].noteShape(number)
				continue
			}
		}
		cell, err := p.cell()
		if err != nil {
			return err
		}
		if n < len(p.fields) {
			p.fields[n].store(row, cell, l.mark)
		} else if n >= len(p.fields)+l.unnamed {
			text, _ := unquote(string(cell))
			extra = extra || text != ""
		}
	}
	if n < len(p.fields) || n > l.maxCells || extra {
		p.line = firstLine
		return fmt.Errorf("the row has %d cells, but the header has %d; give every row one cell per column, "+
			"and put quotes around a cell that holds %q; the keys delimiter and skip state another layout", n, len(p.fields)+l.unnamed, rune(p.separator))
	}
	return nil
}

func (f *field) store(row int, cell []byte, mark byte) {
	switch {
	case f.codes != nil:
		f.codes[row] = f.cells.code(view(cell))
	case f.values != nil && !f.failed:
		text, _ := unquote(view(cell)) // not kept, so not copied
		v, ok := plainValue(text, mark)
		f.values[row], f.failed = v, !ok
		f.noteShape(unsafe.Slice(unsafe.StringData(text), len(text)))
	}
}

func (f *field) noteShape(number []byte) {
	tenths, padded := decimalShape(number)
	f.tenths, f.padded = f.tenths || tenths, f.padded || padded
}
