package store

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// encodeEnvelope returns the bytes before and after the variables' columns, in an Arrow IPC file of one record batch.
// The columns lie end to end between them, so they can be written in any order and need never be in memory together.
func encodeEnvelope(names []string, drawCount, iterations int) (prefix, suffix []byte, err error) {
	index, placeholder := make([]int32, len(IndexNames)*drawCount), make([]float64, drawCount)
	fillIndex(index, 0, iterations)
	out := &envelopeWriter{placeholder: arrow.GetBytes(placeholder)}
	schema, column := buildSchema(names), viewAsArray(arrow.PrimitiveTypes.Float64, placeholder)
	writer, err := ipc.NewFileWriter(out, ipc.WithSchema(schema))
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(writer.Write(viewAsBatch(schema, drawCount, index, func(int) arrow.Array { return column })), writer.Close()); err != nil {
		return nil, nil, err
	}
	if out.columnCount != len(names) {
		return nil, nil, fmt.Errorf("the Arrow writer passed %d contiguous columns, expected %d", out.columnCount, len(names))
	}
	return out.prefix, out.suffix, nil
}

// An envelopeWriter keeps all that is written to it, except one run of writes of placeholder.
type envelopeWriter struct {
	placeholder, prefix, suffix []byte
	columnCount                 int
}

func (w *envelopeWriter) Write(p []byte) (int, error) {
	switch {
	case len(w.suffix) == 0 && len(p) == len(w.placeholder) && &p[0] == &w.placeholder[0]:
		w.columnCount++
	case w.columnCount == 0:
		w.prefix = append(w.prefix, p...)
	default:
		w.suffix = append(w.suffix, p...)
	}
	return len(p), nil
}
