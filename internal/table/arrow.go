package table

import (
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

const arrowFileMagic = "ARROW1\x00\x00"

// boundedAllocator stops a damaged length from exhausting memory. It panics, as the interface has no errors; see guarded.
type boundedAllocator struct {
	memory.Allocator
	name  string
	limit int64
}

func (a boundedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a boundedAllocator) Reallocate(size int, b []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, b)
}

func (a boundedAllocator) check(size int) {
	if int64(size) > a.limit {
		panic(tooLarge(a.name))
	}
}

func fieldNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = strings.TrimSpace(schema.Field(i).Name)
	}
	return names
}

// batchReader is what Arrow's file and stream formats have in common.
type batchReader interface {
	Schema() *arrow.Schema
	Read() (arrow.RecordBatch, error)
}

func openArrow(name string, file *io.SectionReader) (batchReader, error) {
	signature := make([]byte, len(arrowFileMagic))
	if _, err := file.ReadAt(signature, 0); err != nil {
		return nil, err
	}
	allocator := ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator(), name, min(unpackLimit(file.Size()), max(file.Size(), maxBufferedBytes))})
	if string(signature) == arrowFileMagic {
		if err := checkFooterSchema(file); err != nil {
			return nil, err
		}
		return ipc.NewFileReader(file, allocator)
	}
	if err := checkStreamSchema(file); err != nil {
		return nil, err
	}
	return ipc.NewReader(file, allocator)
}

func readArrow(name string, file *io.SectionReader, options *Options) (*Table, error) {
	reader, err := openArrow(name, file)
	if err != nil {
		return nil, err
	}
	schema := reader.Schema()
	t := newTable(name, fieldNames(schema))
	columns := t.selected(options.Columns)
	parts := make([][]arrow.Array, len(t.from.Header))
	for {
		batch, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		t.from.Count += int(batch.NumRows())
		if err := checkEncodedSize(name, int64(t.from.Count), len(columns), file.Size()); err != nil {
			return nil, err
		}
		for _, j := range columns {
			batch.Column(j).Retain()
			parts[j] = append(parts[j], batch.Column(j))
		}
	}
	saved, err := readSaved(schema, t.from.Count)
	if err != nil {
		return nil, err
	}
	names, decoded, rules := make([]string, len(columns)), make([]*Column, len(columns)), make([]columnRules, len(columns))
	parallel.For(len(columns), func(_, k int) {
		j := columns[k]
		field, header := schema.Field(j), t.from.Header[j]
		if rules[k] = options.rulesFor(header); saved == nil {
			names[k], decoded[k] = header, fromArrow(field.Type, parts[j], t.from.Count, rules[k])
		} else {
			names[k], decoded[k] = field.Name, saved.restore(field, parts[j], rules[k])
		}
		parts[j] = nil
	})
	for k, column := range decoded {
		t.add(names[k], column, rules[k])
	}
	if saved != nil {
		t.from = saved.origin
	}
	return t, nil
}

func fromArrow(dataType arrow.DataType, parts []arrow.Array, rows int, rules columnRules) *Column {
	if id := dataType.ID(); id == arrow.STRING || id == arrow.LARGE_STRING || id == arrow.STRING_VIEW {
		return fromArrowStrings(parts, rows, rules)
	}
	if text, ok := readArrowText(dataType, parts, rows); ok {
		return fromText(text, rules)
	}
	switch dataType := dataType.(type) {
	case *arrow.DictionaryType:
		return fromArrowDictionary(dataType, parts, rows, rules)
	case *arrow.Float64Type:
		return fromArrowNumbers[float64](parts, rows)
	case *arrow.Float32Type:
		return fromFloats(convert(arrowCells[float32](parts, rows), widen))
	case *arrow.Int64Type:
		if column := fromArrowNumbers[int64](parts, rows); column.isExact() {
			return column
		}
		return fromIntegers(arrowCells[int64](parts, rows))
	case *arrow.Int32Type:
		return fromArrowNumbers[int32](parts, rows)
	case *arrow.Date32Type:
		return fromTimes(convert(arrowCells[arrow.Date32](parts, rows), arrow.Date32.ToTime), "")
	case *arrow.Date64Type:
		return fromTimes(convert(arrowCells[arrow.Date64](parts, rows), arrow.Date64.ToTime), "")
	case *arrow.TimestampType:
		toTime := func(t arrow.Timestamp) time.Time { return t.ToTime(dataType.Unit) }
		return fromTimes(convert(arrowCells[arrow.Timestamp](parts, rows), toTime), dataType.TimeZone)
	case arrow.DecimalType:
		if !isValidDecimal(dataType.GetPrecision(), dataType.GetScale()) {
			return newUnsupported(rows, dataType.Name())
		}
	case *arrow.NullType:
		return newNullColumn(rows)
	}
	if id := dataType.ID(); !arrow.IsInteger(id) && !arrow.IsDecimal(id) && id != arrow.BOOL && id != arrow.FLOAT16 {
		return newUnsupported(rows, dataType.Name())
	}
	locate := locator(parts)
	return fromFormatted(cells[string]{rows, nullTest(locate), func(row int) string { a, i := locate(row); return a.ValueStr(i) }})
}

// computePartStarts returns the first row of each part, and then rows.
func computePartStarts(parts []arrow.Array, rows int) []int {
	starts := make([]int, len(parts)+1)
	for k, part := range parts {
		starts[k+1] = starts[k] + part.Len()
	}
	if starts[len(parts)] != rows {
		panic(errRowCount) // see guarded
	}
	return starts
}

// fromArrowNumbers converts the parts on all cores.
func fromArrowNumbers[T int32 | int64 | float64](parts []arrow.Array, rows int) *Column {
	values, starts := hugepage.Make[float64](rows), computePartStarts(parts, rows)
	parallel.For(len(parts), func(_, k int) {
		part, converted := parts[k], values[starts[k]:starts[k+1]]
		numbers, hasNulls := part.(interface{ Values() []T }).Values()[:len(converted)], part.NullN() > 0
		for row, number := range numbers {
			if converted[row] = canonical(float64(number)); hasNulls && part.IsNull(row) {
				converted[row] = math.NaN()
			}
		}
	})
	return &Column{values: values}
}

func readArrowText(dataType arrow.DataType, parts []arrow.Array, rows int) (text cells[string], ok bool) {
	switch dataType.ID() {
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return arrowCells[string](parts, rows), true
	case arrow.BINARY, arrow.LARGE_BINARY:
		return convert(arrowCells[[]byte](parts, rows), view), true
	}
	return text, false
}

// readDictionaryCodes returns each row's index in the concatenated dictionaries, or -1, and their total length.
func readDictionaryCodes(parts []arrow.Array, rows int) (codes []int32, dictionaries []arrow.Array, entryCount int) {
	codes, offset := make([]int32, 0, rows), 0
	for _, part := range parts {
		encoded := part.(*array.Dictionary)
		entries := encoded.Dictionary()
		if len(dictionaries) == 0 || entries.Data() != dictionaries[len(dictionaries)-1].Data() {
			dictionaries, offset, entryCount = append(dictionaries, entries), entryCount, entryCount+entries.Len()
		}
		for i := range encoded.Len() {
			code := int32(-1)
			if encoded.IsValid(i) {
				code = int32(offset + encoded.GetValueIndex(i))
			}
			codes = append(codes, code)
		}
	}
	return codes, dictionaries, entryCount
}

// fromArrowDictionary builds a factor whose level order is that of the dictionaries.
func fromArrowDictionary(dataType *arrow.DictionaryType, parts []arrow.Array, rows int, rules columnRules) *Column {
	codes, dictionaries, entryCount := readDictionaryCodes(parts, rows)
	var entries *Labels
	var unusable *Column
	if text, ok := readArrowText(dataType.ValueType, dictionaries, entryCount); ok {
		entries = encodeStrings(text)
	} else if entries, unusable = fromArrow(dataType.ValueType, dictionaries, entryCount, columnRules{}).factorLabels(rows); unusable != nil {
		return unusable
	}
	levels := make([]string, entryCount)
	for i, code := range entries.Codes {
		if code >= 0 {
			levels[i] = entries.Levels[code]
		}
	}
	return newFactor(codes[:rows], levels, dataType.Ordered, rules)
}

// widen gives the number that a float32 is printed as, so that its 0.1 is a text file's 0.1.
func widen(v float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	return wide
}

func arrowCells[T any](parts []arrow.Array, rows int) cells[T] {
	locate := locator(parts)
	return cells[T]{rows, nullTest(locate), func(row int) T {
		a, i := locate(row)
		return a.(interface{ Value(int) T }).Value(i)
	}}
}

func nullTest(locate func(int) (arrow.Array, int)) func(int) bool {
	return func(row int) bool { a, i := locate(row); return a.IsNull(i) }
}

// locator returns a function that finds a row's array and index, looking through dictionaries. It is fast for rows in order.
func locator(parts []arrow.Array) func(row int) (arrow.Array, int) {
	var part, start, end int
	return func(row int) (arrow.Array, int) {
		if row < start {
			part, start, end = 0, 0, 0
		}
		for row >= end {
			start, end, part = end, end+parts[part].Len(), part+1
		}
		if d, ok := parts[part-1].(*array.Dictionary); ok && d.IsValid(row-start) {
			return d.Dictionary(), d.GetValueIndex(row - start)
		}
		return parts[part-1], row - start
	}
}
