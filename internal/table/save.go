package table

import (
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// savedKey names the schema metadata that marks a file from WriteArrow.
const savedKey = "gpusample.table"

// batchRowCount bounds the memory in which a column's integers are widened.
var batchRowCount = 1 << 20

// saved is what a table knows besides its cells.
type saved struct {
	origin
	Dates []string         `json:",omitempty"` // columns of days since 1970-01-01
	Flaws map[string]*flaw `json:",omitempty"`
	Twins map[string][]int `json:",omitempty"`

	// Every column of labels is written as a dictionary, so only Types marks a factor.
	Types  map[string]labelType `json:",omitempty"`
	Zones  map[string]string    `json:",omitempty"`
	Levels map[string][]string  `json:",omitempty"`
}

// WriteArrow writes the loaded columns as an Arrow IPC file. Read gives back a table that behaves identically,
// down to the lines in its messages. The file holds neither the source's directory nor the names of unused columns.
func (t *Table) WriteArrow(w io.Writer) error {
	notes := saved{
		origin: t.from, Flaws: map[string]*flaw{}, Twins: map[string][]int{},
		Types: map[string]labelType{}, Zones: map[string]string{}, Levels: map[string][]string{},
	}
	notes.File, notes.Header = filepath.Base(t.from.File), slices.Clone(t.from.Header)
	for i, name := range notes.Header {
		if _, isDeclared := t.declared[name]; t.columns[name] == nil && !isDeclared {
			notes.Header[i] = ""
		}
	}
	var fields []arrow.Field
	var viewers []func(start, end int) arrow.Array
	for _, name := range slices.Sorted(maps.Keys(t.columns)) {
		c := t.columns[name]
		if c.dates {
			notes.Dates = append(notes.Dates, name)
		}
		if c.flaw != nil {
			notes.Flaws[name] = c.flaw
		}
		if c.twins != nil {
			notes.Twins[name] = c.twins
		}
		if c.labelType != inferredType {
			notes.Types[name] = c.labelType
		}
		if c.zone != "" {
			notes.Zones[name] = c.zone
		}
		if len(c.levels) > 0 {
			notes.Levels[name] = slices.Sorted(maps.Keys(c.levels))
		}
		viewRows := c.newArrowViewer()
		fields, viewers = append(fields, arrow.Field{Name: name, Type: viewRows(0, 0).DataType(), Nullable: true}), append(viewers, viewRows)
	}
	if !filepath.IsLocal(notes.File) { // a fit keeps no absolute path
		notes.File = filepath.Base(notes.File)
	}
	text, err := json.Marshal(notes)
	if err != nil {
		return err
	}
	metadata := arrow.NewMetadata([]string{savedKey}, []string{string(text)})
	schema := arrow.NewSchema(fields, &metadata)
	writer, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	arrays := make([]arrow.Array, len(viewers))
	for start := 0; start == 0 || start < t.from.Count; start += batchRowCount {
		end := min(start+batchRowCount, t.from.Count)
		for k, viewRows := range viewers {
			arrays[k] = viewRows(start, end)
		}
		if err := writer.Write(array.NewRecordBatch(schema, arrays, int64(end-start))); err != nil {
			return err
		}
	}
	return writer.Close()
}

// newArrowViewer returns a function that presents a range of rows as an array, in the column's memory where it can.
func (c *Column) newArrowViewer() func(start, end int) arrow.Array {
	if len(c.words) == 0 {
		return func(start, end int) arrow.Array {
			buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(c.getValues(start, end)))}
			return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Float64, end-start, buffers, nil, 0, 0))
		}
	}
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.AppendValues(c.words, nil)
	words := builder.NewArray()
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String, Ordered: c.IsOrdered()}
	return func(start, end int) arrow.Array {
		valid, nulls := slices.Repeat([]byte{0xff}, (end-start+7)/8), 0
		for row, code := range c.codes[start:end] {
			if code < 0 {
				valid[row/8] &^= 1 << (row % 8)
				nulls++
			}
		}
		buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(arrow.GetBytes(c.codes[start:end]))}
		codes := array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int32, end-start, buffers, nil, nulls, 0))
		return array.NewDictionaryArray(kind, codes, words)
	}
}

// readSaved returns nil for a file that another program wrote, or one whose rows it has changed since.
func readSaved(schema *arrow.Schema, rows int) (*saved, error) {
	text, ok := schema.Metadata().GetValue(savedKey)
	if !ok {
		return nil, nil
	}
	var s saved
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, err
	}
	foreign := func(f arrow.Field) bool {
		return !slices.Contains(s.Header, f.Name) || f.Type.ID() != arrow.FLOAT64 && f.Type.ID() != arrow.DICTIONARY
	}
	if s.Count != rows || slices.ContainsFunc(schema.Fields(), foreign) {
		return nil, nil
	}
	return &s, nil
}

// restore takes the words as they are: their meaning was settled when the first file was read.
// It adds the saved levels to rules.
func (s *saved) restore(f arrow.Field, parts []arrow.Array, rules columnRules) *Column {
	for _, level := range s.Levels[f.Name] {
		rules.levels[level] = true
	}
	var c *Column
	switch savedType := s.Types[f.Name]; {
	case f.Type.ID() == arrow.FLOAT64:
		c = fromArrowNumbers[float64](parts, s.Count)
		c.dates, c.zone = slices.Contains(s.Dates, f.Name) && slices.ContainsFunc(c.values, isPresent), s.Zones[f.Name]
	case savedType == factorType || savedType == orderedFactor:
		c = fromArrow(f.Type, parts, s.Count, columnRules{})
	default:
		codes, dictionaries, entryCount := readDictionaryCodes(parts, s.Count)
		entries := encodeStrings(arrowCells[string](dictionaries, entryCount))
		recode(codes, entries.Codes)
		c = &Column{codes: codes, words: entries.Levels, labelType: savedType}
		c.dropUnusedLabels()
		if c.sortWords(); len(c.words) == 0 {
			c = newNullColumn(s.Count)
		}
	}
	c.flaw, c.twins = s.Flaws[f.Name], s.Twins[f.Name]
	return c
}
