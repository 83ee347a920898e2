package table

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

var errRowCount = errors.New("a column's length differs from the file's row count")

// decodeValues reads all rows of a column. It calls decode once for each dictionary entry, in order, and for each
// value outside a dictionary. After a failure, it sets p.err and returns nulls.
func decodeValues[T any](p *parquetColumn, decode func(parquet.Value) T) cells[T] {
	decoder := &pageDecoder[T]{decode: decode, values: hugepage.Make[T](p.rowCount), valid: make([]bool, p.rowCount)}
	p.err = decoder.readGroups(p.file.RowGroups(), p.field.Index())
	return cells[T]{p.rowCount, func(row int) bool { return p.err != nil || !decoder.valid[row] }, func(row int) T { return decoder.values[row] }}
}

// decodeFloats reads a column of numbers, with its row groups on all cores. After a failure, it sets p.err.
func (p *parquetColumn) decodeFloats(decode func(parquet.Value) float64) *Column {
	groups := p.file.RowGroups()
	starts := make([]int, len(groups)+1)
	for g, group := range groups {
		if starts[g+1] = starts[g] + int(group.NumRows()); starts[g+1] < starts[g] {
			p.err = errRowCount
		}
	}
	if p.err != nil || starts[len(groups)] != p.rowCount {
		p.err = errRowCount
		return newNullColumn(0)
	}
	values, errs := hugepage.Make[float64](p.rowCount), make([]error, len(groups))
	parallel.For(len(groups), func(_, g int) {
		decoder := &pageDecoder[float64]{decode: decode, values: values[starts[g]:starts[g+1]], valid: make([]bool, starts[g+1]-starts[g])}
		errs[g] = decoder.readGroups(groups[g:g+1], p.field.Index())
		for row, isValid := range decoder.valid {
			if decoder.values[row] = canonical(decoder.values[row]); !isValid {
				decoder.values[row] = math.NaN()
			}
		}
	})
	p.err = cmp.Or(errs...)
	return &Column{values: values}
}

// pageDecoder fills a column's values page by page.
type pageDecoder[T any] struct {
	decode  func(parquet.Value) T
	values  []T
	valid   []bool
	nextRow int
}

// readGroups fills all values from one column of the row groups.
func (d *pageDecoder[T]) readGroups(groups []parquet.RowGroup, columnIndex int) error {
	for _, group := range groups {
		if err := d.readChunk(group.ColumnChunks()[columnIndex]); err != nil {
			return err
		}
	}
	if d.nextRow != len(d.values) {
		return errRowCount
	}
	return nil
}

func (d *pageDecoder[T]) readChunk(chunk parquet.ColumnChunk) error {
	pages := chunk.Pages()
	defer pages.Close()
	var entries []T
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch dictionary := page.Dictionary(); {
		case page.NumValues() > int64(len(d.values)-d.nextRow):
			err = errRowCount
		case dictionary == nil:
			err = d.readPlainPage(page)
		default:
			for len(entries) < dictionary.Len() {
				entries = append(entries, d.decode(dictionary.Index(int32(len(entries)))))
			}
			d.readIndexedPage(page, entries)
		}
		if parquet.Release(page); err != nil {
			return err
		}
	}
}

func (d *pageDecoder[T]) readIndexedPage(page parquet.Page, entries []T) {
	data := page.Data()
	indices, definitionLevels := data.Int32(), page.DefinitionLevels()
	for i := range int(page.NumValues()) {
		if len(definitionLevels) == 0 || definitionLevels[i] != 0 {
			d.values[d.nextRow], d.valid[d.nextRow], indices = entries[indices[0]], true, indices[1:]
		}
		d.nextRow++
	}
}

func (d *pageDecoder[T]) readPlainPage(page parquet.Page) error {
	reader, buffer := page.Values(), make([]parquet.Value, 512)
	for {
		n, err := reader.ReadValues(buffer)
		for _, value := range buffer[:n] {
			if !value.IsNull() {
				d.values[d.nextRow], d.valid[d.nextRow] = d.decode(value), true
			}
			d.nextRow++
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
