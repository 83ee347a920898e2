// Package table reads data files as people save them: delimited text, Parquet, Arrow and xlsx.
// A file is read one way or refused with the place and the cause; nothing ambiguous is guessed.
package table

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"gpusample/internal/inputerr"
)

// Table holds the loaded columns of one file. It never changes, so goroutines may share it.
type Table struct {
	from    origin
	columns map[string]*Column

	declared    map[string][]string // Options.Levels
	isDelimited bool

	// Row i of a table from PickRows is row sourceRows[i] of source.
	source     *Table
	sourceRows []int32
}

// origin is what messages need to know about the file. WriteArrow saves it as JSON.
type origin struct {
	File   string
	Header []string
	Count  int   // of rows
	Runs   []run `json:",omitempty"` // nil where the format has no lines
}

// run starts a stretch of rows that lie on consecutive lines.
type run struct{ Row, Line int }

// appendRun adds a run, unless it continues the last one.
func (o *origin) appendRun(r run) {
	if last := len(o.Runs) - 1; last < 0 || r.Line-r.Row != o.Runs[last].Line-o.Runs[last].Row {
		o.Runs = append(o.Runs, r)
	}
}

// New is NewWith for all columns.
func New(name string, columns map[string]any) (*Table, error) {
	return NewWith(name, columns, Options{})
}

// NewWith builds a table from memory. A column is a []float64 (NaN is missing), []int, []int64,
// []bool, []string ("" is missing) or []time.Time (the zero time is missing).
func NewWith(name string, columns map[string]any, options Options) (*Table, error) {
	t := newTable(name, slices.Sorted(maps.Keys(columns)))
	t.declared = options.Levels
	for i, header := range t.from.Header {
		rules := options.rulesFor(header)
		c, ok := fromSlice(columns[header], rules)
		if !ok {
			return nil, inputerr.Errorf("%s: column %q is a %T; use []float64, []int, []int64, []bool, []string or []time.Time",
				name, header, columns[header])
		}
		if i == 0 {
			t.from.Count = c.rows()
		}
		if c.rows() != t.from.Count {
			return nil, inputerr.Errorf("%s: column %q has %d rows, but %q has %d; make them equally long",
				name, header, c.rows(), t.from.Header[0], t.from.Count)
		}
		if options.Columns == nil || slices.Contains(options.Columns, header) {
			t.add(header, c, rules)
		}
	}
	return t, nil
}

func newTable(name string, header []string) *Table {
	return &Table{from: origin{File: name, Header: header}, columns: map[string]*Column{}}
}

func (t *Table) add(name string, c *Column, rules columnRules) {
	rules.maskNumericNA(c)
	c.compact()
	c.table, c.name, c.levels = t, name, rules.levels
	t.columns[name] = c
}

// Name returns the file's name, as messages give it.
func (t *Table) Name() string { return t.from.File }

// Rows returns the number of data rows.
func (t *Table) Rows() int { return t.from.Count }

// Names returns every name in the header, loaded or not.
func (t *Table) Names() []string {
	return slices.DeleteFunc(slices.Clone(t.from.Header), func(name string) bool { return name == "" })
}

// Has reports whether the header holds name.
func (t *Table) Has(name string) bool { return name != "" && slices.Contains(t.from.Header, name) }

// KeepColumns unloads all other columns.
func (t *Table) KeepColumns(names []string) {
	maps.DeleteFunc(t.columns, func(name string, _ *Column) bool { return !slices.Contains(names, name) })
}

// FormatLocation returns "data.csv:14" for a row counted from 0: its line, or its number where the format has no lines.
func (t *Table) FormatLocation(row int) string {
	if t.source != nil {
		return t.source.FormatLocation(int(t.sourceRows[row]))
	}
	line := row + 1
	if i := sort.Search(len(t.from.Runs), func(i int) bool { return t.from.Runs[i].Row > row }); i > 0 {
		line = t.from.Runs[i-1].Line + row - t.from.Runs[i-1].Row
	}
	return fmt.Sprintf("%s:%d", t.from.File, line)
}

// Column returns a loaded column. A column that cannot be read is an error only here, when it is used.
func (t *Table) Column(name string) (*Column, error) {
	if !t.Has(name) {
		return nil, inputerr.Errorf("%s has no column %q%s", t.from.File, name, t.AdviseMissing(name))
	}
	first := slices.Index(t.from.Header, name)
	if gap := slices.Index(t.from.Header[first+1:], name); gap >= 0 {
		return nil, inputerr.Errorf("%s: columns %d and %d are both named %q; rename one", t.from.File, first+1, first+gap+2, name)
	}
	c := t.columns[name]
	if c == nil {
		return nil, inputerr.Errorf("column %q was not among those read from %s", name, t.from.File)
	}
	if c.flaw != nil {
		return nil, c.errorAt(c.flaw.Row, "%s", c.flaw.Cause)
	}
	return c, nil
}

// AdviseMissing returns the end of a message about a column that the header lacks.
func (t *Table) AdviseMissing(missing string) string {
	const maxShown = 12
	names := t.Names()
	if suggestion := inputerr.Suggest(missing, names); suggestion != "" {
		return suggestion
	}
	advice := fmt.Sprintf("; its columns are %.40q", names)
	if len(names) > maxShown {
		advice = fmt.Sprintf("; its %d columns begin %.40q", len(names), names[:maxShown])
	}
	if t.isDelimited {
		advice += "; if that is not its header, set the key delimiter or skip"
	}
	return advice
}

// Fingerprint digests the names, kinds and values of the loaded columns. It does not depend on the
// file's name, format or dialect, nor on the order of its columns.
func (t *Table) Fingerprint() string {
	hash := xxh3.New()
	var buffer []byte
	for _, name := range slices.Sorted(maps.Keys(t.columns)) {
		c := t.columns[name]
		kind, _ := c.Kind() // its error is reported when the column is used
		buffer = fmt.Appendf(buffer[:0], "%q %d %d %d %t;", name, t.from.Count, len(c.words), kind, c.IsOrdered())
		for _, word := range c.words {
			buffer = append(binary.AppendUvarint(buffer, uint64(len(word))), word...)
		}
		_, _ = hash.Write(buffer) // a hash never fails
		for start := 0; start < c.countValues(); start += batchRowCount {
			_, _ = hash.Write(arrow.GetBytes(c.getValues(start, min(start+batchRowCount, c.countValues()))))
		}
		_, _ = hash.Write(arrow.GetBytes(c.codes))
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes())
}

// selected returns the positions in the header of the columns to load.
func (t *Table) selected(wanted []string) []int {
	var positions []int
	seen := map[string]bool{"": true}
	for i, name := range t.from.Header {
		if !seen[name] && (wanted == nil || slices.Contains(wanted, name)) {
			positions = append(positions, i)
		}
		seen[name] = true
	}
	return positions
}
