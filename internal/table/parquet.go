package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"gpusample/internal/parallel"
)

func readParquet(name string, content *io.SectionReader, options *Options) (*Table, error) {
	file, err := parquet.OpenFile(content, content.Size(), parquet.ReadBufferSize(chunkBytes), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	arrowTypes, err := readArrowTypes(file)
	if err != nil {
		return nil, err
	}
	t := newTable(name, nil)
	fields := file.Root().Columns()
	for _, field := range fields {
		t.from.Header = append(t.from.Header, strings.TrimSpace(field.Name()))
	}
	indices := t.selected(options.Columns)
	if err := checkEncodedSize(name, file.NumRows(), len(indices), content.Size()); err != nil {
		return nil, err
	}
	t.from.Count = int(file.NumRows())
	readers, columns := make([]*parquetColumn, len(indices)), make([]*Column, len(indices))
	for k, index := range indices {
		field := fields[index]
		readers[k] = &parquetColumn{file: file, field: field, arrowType: arrowTypes[field.Name()], rowCount: t.from.Count, rules: options.rulesFor(t.from.Header[index])}
		if readers[k].uncompressedSize() > unpackLimit(content.Size()) {
			return nil, tooLarge(name)
		}
	}
	parallel.For(len(indices), func(_, k int) {
		columns[k], readers[k].err = readers[k].read()
		columns[k].compact()
	})
	for k, reader := range readers {
		if reader.err != nil {
			return nil, reader.err
		}
		t.add(t.from.Header[indices[k]], columns[k], reader.rules)
	}
	return t, nil
}

// readArrowTypes returns the Arrow type of each column, if the writer stored its schema.
// Parquet's own types mark neither factors, time zones nor durations.
func readArrowTypes(file *parquet.File) (map[string]arrow.DataType, error) {
	encoded, ok := file.Lookup("ARROW:schema")
	if !ok {
		return readPandasFactors(file)
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, err
	}
	if err := checkStreamSchema(viewAsFile(message)); err != nil {
		return nil, err
	}
	reader, err := ipc.NewReader(bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	types := map[string]arrow.DataType{}
	for _, field := range reader.Schema().Fields() {
		types[field.Name] = field.Type
	}
	return types, nil
}

// readPandasFactors returns the types of the categoricals that pandas's metadata lists. fastparquet stores no Arrow schema.
func readPandasFactors(file *parquet.File) (map[string]arrow.DataType, error) {
	text, ok := file.Lookup("pandas")
	if !ok {
		return nil, nil
	}
	var pandas struct {
		Columns []struct {
			Name     any
			Type     string `json:"pandas_type"`
			Metadata struct{ Ordered bool }
		}
	}
	if err := json.Unmarshal([]byte(text), &pandas); err != nil {
		return nil, err
	}
	types := map[string]arrow.DataType{}
	for _, column := range pandas.Columns {
		if name, ok := column.Name.(string); ok && column.Type == "categorical" {
			types[name] = &arrow.DictionaryType{Ordered: column.Metadata.Ordered}
		}
	}
	return types, nil
}

// parquetColumn reads one top-level column.
type parquetColumn struct {
	file      *parquet.File
	field     *parquet.Column
	arrowType arrow.DataType // nil if the file does not state it
	rowCount  int
	rules     columnRules
	err       error // of decodeValues
}

func (p *parquetColumn) uncompressedSize() (size int64) {
	if p.field.Leaf() {
		for _, group := range p.file.Metadata().RowGroups {
			size += group.Columns[p.field.Index()].MetaData.TotalUncompressedSize
		}
	}
	return size
}

func (p *parquetColumn) logicalType() format.LogicalTypeValue {
	if logical := p.field.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func (p *parquetColumn) read() (*Column, error) {
	factor, isFactor := p.arrowType.(*arrow.DictionaryType)
	if isFactor {
		p.arrowType = factor.ValueType
	}
	var column *Column
	switch {
	case !p.field.Leaf() || p.field.Repeated():
		column = newUnsupported(p.rowCount, "list or struct")
	case p.arrowType != nil && p.arrowType.ID() == arrow.DURATION:
		column = newUnsupported(p.rowCount, p.arrowType.Name())
	case p.isText():
		codes, labels := p.decodeText()
		if isFactor {
			return newFactor(codes, labels, factor.Ordered, p.rules), p.err
		}
		return fromEncodedText(codes, labels, p.rules), p.err
	default:
		column = p.readValues()
	}
	if !isFactor {
		return column, p.err
	}
	// Writers re-encode a dictionary that is not text in order of appearance, so these levels are sorted by value.
	labels, unusable := column.factorLabels(p.rowCount)
	if unusable != nil {
		return unusable, p.err
	}
	return newFactor(labels.Codes, labels.Levels, factor.Ordered, p.rules), p.err
}

func (p *parquetColumn) isText() bool {
	switch p.logicalType().(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType:
		return p.field.Type().Kind() == parquet.ByteArray
	}
	return false
}

// decodeText returns the labels in the order of the dictionary pages, which is a factor's level order.
func (p *parquetColumn) decodeText() (codes []int32, labels []string) {
	var distinct dictionary
	in := decodeValues(p, func(v parquet.Value) int32 { return distinct.code(view(v.ByteArray())) })
	codes = make([]int32, p.rowCount)
	for row := range codes {
		if codes[row] = -1; !in.isNull(row) {
			codes[row] = in.value(row)
		}
	}
	return codes, distinct.cells()
}

// readValues reads a column that is not text.
func (p *parquetColumn) readValues() *Column {
	physical := p.field.Type().Kind()
	switch logical := p.logicalType().(type) {
	case *format.NullType:
		return newNullColumn(p.rowCount)
	case *format.DateType:
		return fromTimes(convert(decodeValues(p, parquet.Value.Int32), func(n int32) time.Time { return arrow.Date32(n).ToTime() }), "")
	case *format.TimestampType:
		perSecond := int64(time.Second / logical.Unit.Value.Duration())
		return fromTimes(convert(decodeValues(p, parquet.Value.Int64), func(n int64) time.Time {
			return time.Unix(n/perSecond, n%perSecond*(int64(time.Second)/perSecond))
		}), p.timeZone(logical.IsAdjustedToUTC))
	case *format.DecimalType:
		if !isValidDecimal(logical.Precision, logical.Scale) {
			return newUnsupported(p.rowCount, "decimal")
		}
		denominator := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(logical.Scale)), nil)
		return fromFormatted(decodeValues(p, func(v parquet.Value) string {
			value := new(big.Rat).SetFrac(decodeUnscaled(v), denominator)
			if value.IsInt() { // a long id keeps its digits
				return value.Num().String()
			}
			return value.FloatString(int(logical.Scale))
		}))
	case *format.Float16Type:
		return p.decodeFloats(func(v parquet.Value) float64 { return widen(float16.FromLEBytes(v.ByteArray()).Float32()) })
	case *format.IntType:
		if !logical.IsSigned && physical == parquet.Int64 {
			return fromFormatted(decodeValues(p, func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }))
		}
		if !logical.IsSigned {
			return p.decodeFloats(func(v parquet.Value) float64 { return float64(v.Uint32()) })
		}
	case nil:
	default:
		typeName, _, _ := strings.Cut(strings.ToLower(logical.String()), "(")
		return newUnsupported(p.rowCount, typeName)
	}
	switch physical {
	case parquet.Boolean:
		return fromFormatted(convert(decodeValues(p, parquet.Value.Boolean), strconv.FormatBool))
	case parquet.Int32:
		return p.decodeFloats(func(v parquet.Value) float64 { return float64(v.Int32()) })
	case parquet.Int64:
		if column := p.decodeFloats(func(v parquet.Value) float64 { return float64(v.Int64()) }); column.isExact() {
			return column
		}
		return fromIntegers(decodeValues(p, parquet.Value.Int64))
	case parquet.Int96:
		return fromTimes(decodeValues(p, decodeInt96), p.timeZone(false))
	case parquet.Float:
		return p.decodeFloats(func(v parquet.Value) float64 { return widen(v.Float()) })
	case parquet.Double:
		return p.decodeFloats(parquet.Value.Double)
	}
	return newUnsupported(p.rowCount, strings.ToLower(physical.String()))
}

func (p *parquetColumn) timeZone(isAdjustedToUTC bool) string {
	if timestamp, ok := p.arrowType.(*arrow.TimestampType); ok {
		return timestamp.TimeZone
	}
	if isAdjustedToUTC {
		return UTC
	}
	return ""
}

// decodeUnscaled returns the digits of a decimal, which a byte array holds in big-endian two's complement.
func decodeUnscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	data := v.ByteArray()
	unscaled := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return unscaled
}

// decodeInt96 reads Spark's timestamp: nanoseconds since midnight, then the Julian day.
func decodeInt96(v parquet.Value) time.Time {
	const epochJulianDay = 2440588
	parts := v.Int96()
	return time.Unix((int64(parts[2])-epochJulianDay)*secondsPerDay, int64(parts[1])<<32|int64(parts[0]))
}
