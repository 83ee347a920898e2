// Package tablewriter writes result tables: the same rows as aligned text, CSV, JSON or Arrow.
package tablewriter

import (
	"bufio"
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"gpusample/internal/inputerr"
)

// Format is a way to write a table.
type Format int

// The formats. CSV and JSON stream, in full precision; Text is rounded. Text and Arrow are held until Close.
const (
	Text Format = iota
	CSV
	JSON  // an array with an object per row
	Arrow // an IPC file
)

// ParseFormat reads the value of a --format flag.
func ParseFormat(name string) (Format, error) {
	switch name {
	case "text", "table":
		return Text, nil
	case "csv":
		return CSV, nil
	case "json":
		return JSON, nil
	case "arrow":
		return Arrow, nil
	}
	return 0, inputerr.Errorf("--format: %q is not a format; use table, csv, json or arrow", name)
}

// SelectFileFormat returns Arrow if path ends in .arrow or .feather, JSON if in .json, and otherwise CSV.
func SelectFileFormat(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".arrow", ".feather":
		return Arrow
	case ".json":
		return JSON
	}
	return CSV
}

// A Writer writes one table.
type Writer struct {
	out     *bufio.Writer // keeps the first error
	format  Format
	keys    [][]byte // the header as JSON
	text    textTable
	columns []arrowColumn
	numbers numberCache
	runs    runCache
	line    []byte
	rows    int
}

// New starts a table with the given column names.
func New(out io.Writer, format Format, header ...string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), format: format}
	if format == Arrow {
		for _, name := range header {
			w.columns = append(w.columns, arrowColumn{name: name})
		}
		return w
	}
	if format == JSON {
		for _, name := range header {
			w.keys = append(w.keys, append(appendJSONString(nil, name), ": "...))
		}
		_ = w.out.WriteByte('[')
		return w
	}
	cells := make([]Cell, len(header))
	for i, name := range header {
		cells[i] = Label(name)
	}
	w.Row(cells...)
	return w
}

// Row adds a row, with a cell for each column. It keeps no slice. Close reports errors.
func (w *Writer) Row(cells ...Cell) {
	switch w.format {
	case Text:
		w.text.add(cells, &w.numbers)
	case CSV:
		w.line = w.appendCSV(w.line[:0], cells)
	case JSON:
		w.line = w.appendJSON(w.line[:0], cells)
	case Arrow:
		for i, cell := range cells {
			w.columns[i].add(cell)
		}
	}
	_, _ = w.out.Write(w.line)
	w.rows++
}

// Err returns the first failure to write, so that a long table can stop early.
func (w *Writer) Err() error {
	_, err := w.out.Write(nil)
	return err
}

// Close ends the table. It does not close the underlying writer.
func (w *Writer) Close() error {
	switch w.format {
	case Text:
		w.text.write(w.out)
	case JSON:
		_, _ = w.out.WriteString("\n]\n")
	case Arrow:
		if err := writeArrow(w.out, w.columns, w.rows); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

func (w *Writer) appendCSV(line []byte, cells []Cell) []byte {
	for i, cellCount := 0, 0; i < len(cells); i += cellCount {
		if cellCount = 1; i > 0 {
			line = append(line, ',')
		}
		if cells[i].kind == count {
			line = cells[i].appendExact(line)
			continue
		}
		if cells[i].kind != label {
			line, cellCount = w.runs.appendRun(line, cells[i:])
			continue
		}
		text := escapeSpreadsheetFormula(cells[i].text)
		// Some spreadsheets split at semicolons or tabs, which would let a formula start mid-label.
		if strings.ContainsAny(text, ",;\t\"\r\n") || text == "" {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	return append(line, '\n')
}

var signedNumber = regexp.MustCompile(`^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// escapeSpreadsheetFormula prefixes an apostrophe to a label that a spreadsheet would evaluate as a formula.
func escapeSpreadsheetFormula(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r") || signedNumber.MatchString(start) {
		return text
	}
	return "'" + text
}

func (w *Writer) appendJSON(line []byte, cells []Cell) []byte {
	if w.rows > 0 {
		line = append(line, ',')
	}
	line = append(line, "\n  {"...)
	for i, c := range cells {
		if i > 0 {
			line = append(line, ", "...)
		}
		line = append(line, w.keys[i]...)
		switch {
		case c.kind == label:
			line = appendJSONString(line, c.text)
		case c.isFinite():
			line = w.numbers.appendNumber(line, &cells[i], Cell.appendExact)
		default:
			line = append(line, "null"...)
		}
	}
	return append(line, '}')
}

func appendJSONString(line []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // cannot fail for a string
	return append(line, quoted...)
}
