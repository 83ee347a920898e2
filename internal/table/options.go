package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"gpusample/internal/inputerr"
)

// Format states what is otherwise inferred from a data file. The zero value of each field leaves it to the file.
type Format struct {
	// Delimiter separates the cells of a text file: one ASCII character, or "tab".
	Delimiter string `json:"delimiter,omitempty"`
	// Decimal is the decimal mark of a text or xlsx file: "." or ",".
	Decimal string `json:"decimal,omitempty"`
	// NA lists the cells that are missing values. Among labels it replaces the default list.
	NA []string `json:"na,omitempty"`
	// Skip is the number of lines above the header of a text or xlsx file.
	Skip int `json:"skip,omitempty"`
}

// Validate returns an input error that names the first invalid field.
func (f Format) Validate() error {
	delimiter := f.resolveDelimiter()
	switch {
	case len(delimiter) > 1 || delimiter != "" && (delimiter[0] >= utf8.RuneSelf || isDigit(delimiter[0]) || isLetter(delimiter[0]) ||
		strings.ContainsAny(delimiter, "\"\r\n.+-")):
		return inputerr.Errorf(`delimiter is %q, and must be "tab" or one ASCII character that is no quote and no part of a number, such as ";" or "|"`, f.Delimiter)
	case f.Decimal != "" && f.Decimal != "." && f.Decimal != ",":
		return inputerr.Errorf(`decimal is %q, and must be "." or ","`, f.Decimal)
	case f.Skip < 0:
		return inputerr.Errorf("skip is %d, and must be 0 or more", f.Skip)
	}
	return nil
}

// Override returns f with every field that is set in other replaced.
func (f Format) Override(other Format) Format {
	if len(other.NA) > 0 {
		f.NA = other.NA
	}
	f.Delimiter, f.Decimal, f.Skip = cmp.Or(other.Delimiter, f.Delimiter), cmp.Or(other.Decimal, f.Decimal), cmp.Or(other.Skip, f.Skip)
	return f
}

func (f Format) resolveDelimiter() string {
	if f.Delimiter == "tab" || f.Delimiter == `\t` {
		return "\t"
	}
	return f.Delimiter
}

// Options hold what the model knows about the data before they are read.
type Options struct {
	Format
	// Columns names the columns to load; nil loads all. Table.Column reports a name that the data lack.
	Columns []string
	// Levels has an entry for each declared or fitted factor. The labels listed there are read verbatim.
	Levels map[string][]string
	// Counts names the columns that hold whole numbers, in which a mark can only separate thousands.
	Counts []string
	// RowNamesColumn is the name under which to load the first column of a text or xlsx file, if the header gives it none.
	RowNamesColumn string
	// FittedFormat is set for the new rows of a fit. It resolves what Format and the file leave ambiguous.
	FittedFormat *Format
}

// columnRules are the Options that apply to one column.
type columnRules struct {
	levels    map[string]bool
	na        []string // nil for the default list
	isCount   bool
	isNewRows bool
}

func (o *Options) rulesFor(column string) columnRules {
	rules := columnRules{levels: newSet(o.Levels[column]), isCount: slices.Contains(o.Counts, column), isNewRows: o.FittedFormat != nil}
	na := o.NA
	if len(na) == 0 && rules.isNewRows {
		na = o.FittedFormat.NA
	}
	for _, cell := range na {
		rules.na = append(rules.na, normalizeText(cell))
	}
	return rules
}

func newSet(labels []string) map[string]bool {
	set := make(map[string]bool, len(labels))
	for _, label := range labels {
		set[label] = true
	}
	return set
}

// normalizeText removes padding and applies NFC, since Unicode defines é and e with a combining accent as one text.
func normalizeText(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }

// isListedNA reports whether Format.NA makes a cell missing. A level takes precedence.
func (r columnRules) isListedNA(cell string) bool {
	return slices.Contains(r.na, cell) && !r.levels[cell]
}

// maskNumericNA applies Format.NA by value, so that -99 also matches -99.0 and a stored number.
func (r columnRules) maskNumericNA(c *Column) {
	for _, cell := range r.na {
		sentinel, ok := parsePlain(strings.Replace(cell, ",", ".", 1), '.')
		if !ok || c.dates || r.levels[cell] {
			continue
		}
		for row, value := range c.values {
			if value == sentinel {
				c.values[row] = math.NaN()
			}
		}
		for row, n := range c.integers {
			if float64(n) == sentinel {
				c.integers[row] = missingInteger
			}
		}
	}
}
