package tablewriter

import (
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// An arrowColumn holds its cells until its type is known: text if it has a label, int64 if it has counts and no other
// number but NaN, and otherwise float64. NaN is written as null.
type arrowColumn struct {
	name               string
	values             []float64 // NaN for a label
	labels             []string  // nil until the first label; "" for a number
	hasCount, hasFloat bool
}

func (c *arrowColumn) add(cell Cell) {
	if cell.kind == label {
		c.labels = append(append(c.labels, make([]string, len(c.values)-len(c.labels))...), cell.text)
		c.values = append(c.values, math.NaN())
		return
	}
	c.values = append(c.values, cell.value)
	c.hasCount = c.hasCount || cell.kind == count
	c.hasFloat = c.hasFloat || cell.kind != count && !math.IsNaN(cell.value)
}

func (c *arrowColumn) build() arrow.Array {
	dataType := arrow.PrimitiveTypes.Float64
	if c.labels != nil {
		dataType = arrow.BinaryTypes.LargeString
	} else if c.hasCount && !c.hasFloat {
		dataType = arrow.PrimitiveTypes.Int64
	}
	builder := array.NewBuilder(memory.NewGoAllocator(), dataType)
	builder.Reserve(len(c.values))
	for row, value := range c.values {
		if row < len(c.labels) && c.labels[row] != "" {
			builder.(*array.LargeStringBuilder).Append(c.labels[row])
			continue
		}
		if math.IsNaN(value) {
			builder.AppendNull()
			continue
		}
		switch builder := builder.(type) {
		case *array.LargeStringBuilder:
			builder.Append(string(Number(value).appendExact(nil)))
		case *array.Int64Builder:
			builder.Append(int64(value))
		case *array.Float64Builder:
			builder.Append(value)
		}
	}
	return builder.NewArray()
}

// writeArrow writes an Arrow IPC file with one record batch.
func writeArrow(out io.Writer, columns []arrowColumn, rowCount int) error {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i := range columns {
		arrays[i] = columns[i].build()
		fields[i] = arrow.Field{Name: columns[i].name, Type: arrays[i].DataType(), Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	writer, err := ipc.NewFileWriter(out, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(array.NewRecordBatch(schema, arrays, int64(rowCount))), writer.Close())
}
