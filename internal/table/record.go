package table

import (
	"bytes"
	"errors"
	"strings"
)

var (
	errOpenQuote  = errors.New("a quote is opened and never closed; close it, or remove it")
	errAfterQuote = errors.New(`text follows a closing quote; put the whole cell in quotes, and write a quote inside it as ""`)
)

// scanner walks delimited text. Unlike encoding/csv it copies nothing and tells whether a cell was quoted.
type scanner struct {
	data      []byte
	separator byte
	at        int
	line      int

	isSingleColumn bool // so "" is a row with a missing value, as pandas writes it
}

func (s *scanner) isPadding(b byte) bool {
	return (b == ' ' || b == '\r' || b == '\t') && b != s.separator
}

func (s *scanner) skipPadding(p int) int {
	for p < len(s.data) && s.isPadding(s.data[p]) {
		p++
	}
	return p
}

func (s *scanner) endsCell(p int) bool {
	return p == len(s.data) || s.data[p] == s.separator || s.data[p] == '\n'
}

// cell returns the next cell with its quotes, and stops on the separator or line end after it.
func (s *scanner) cell() ([]byte, error) {
	data, separator := s.data, s.separator
	start := s.skipPadding(s.at)
	p := start
	if p == len(data) || data[p] != '"' {
		for p < len(data) && data[p] != separator && data[p] != '\n' {
			p++
		}
		s.at = p
		return data[start:p], nil
	}
	lines := 0
	for p < len(data) && data[p] == '"' { // a doubled quote closes and opens again
		for p++; p < len(data) && data[p] != '"'; p++ {
			if data[p] == '\n' {
				lines++
			}
		}
		if p == len(data) {
			return nil, errOpenQuote
		}
		p++
	}
	if s.at = s.skipPadding(p); !s.endsCell(s.at) {
		return nil, errAfterQuote
	}
	s.line += lines
	return data[start:p], nil
}

// next steps over what ended a cell, and reports whether the row goes on.
func (s *scanner) next() bool {
	if s.at == len(s.data) {
		return false
	}
	s.at++
	if s.data[s.at-1] == '\n' {
		s.line++
		return false
	}
	return true
}

// skipBlankRows passes rows with only empty cells, and reports whether another row follows.
func (s *scanner) skipBlankRows() bool {
	for p := s.at; p < len(s.data); p++ {
		switch b := s.data[p]; {
		case b == '\n':
			s.at = p + 1
			s.line++
		case b == '"' && !s.isSingleColumn && bytes.HasPrefix(s.data[p:], []byte(`""`)) && s.endsCell(s.skipPadding(p+2)):
			p++
		case b != s.separator && !s.isPadding(b):
			return true
		}
	}
	return false
}

// skipLines advances past count lines, whatever they hold.
func (s *scanner) skipLines(count int) {
	for ; count > 0 && s.at < len(s.data); count-- {
		line, _, _ := bytes.Cut(s.data[s.at:], []byte("\n"))
		s.at, s.line = min(s.at+len(line)+1, len(s.data)), s.line+1
	}
}

// record is a row split into strings, for the few rows that show a file's layout.
type record struct {
	cells  []string
	quoted []bool
	after  scanner
}

func (s *scanner) record() (record, error) {
	var r record
	for more := true; more && len(r.cells) <= maxColumns; more = s.next() {
		cell, err := s.cell()
		if err != nil {
			return r, err
		}
		text, quoted := unquote(string(cell))
		r.cells, r.quoted = append(r.cells, text), append(r.quoted, quoted)
	}
	r.after = *s
	return r, nil
}

// unquote returns the text of a cell from scanner.cell, without padding.
func unquote(cell string) (text string, quoted bool) {
	if quoted = cell != "" && cell[0] == '"'; quoted {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`), "\r\n", "\n")
	}
	return strings.TrimSpace(cell), quoted
}

func (r record) count(test func(string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if test(cell) {
			n++
		}
	}
	return n
}

func (r record) filled() int      { return r.count(func(s string) bool { return s != "" }) }
func (r record) hasNumbers() bool { return r.count(isNumber) > 0 }
