package store

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// IndexNames are the columns that say which draw a row is. All count from 1.
var IndexNames = [...]string{".chain", ".iteration", ".draw"}

// ComputeIndex returns the values of IndexNames for a draw that counts from 0.
func ComputeIndex(draw, iterations int) [len(IndexNames)]int {
	return [...]int{draw/iterations + 1, draw%iterations + 1, draw + 1}
}

// batchRows weighs Arrow's cost per column and batch against the memory that a batch takes.
var batchRows = func(columns int) int {
	const small, large = 4 << 20, 64 << 20 // bytes
	rowBytes := 8 * (columns + len(IndexNames))
	return max(small/rowBytes, min(large/rowBytes, 256), 1)
}

// A DrawWriter writes an Arrow IPC file with a row per draw: the index columns, and then the variables.
type DrawWriter struct {
	// Selection, if set, has the fit's draw, counted from 0, for each row.
	Selection []int

	writer *ipc.FileWriter
	schema *arrow.Schema

	drawCount, iterations, batchRowCount int

	// The current batch starts at firstDraw, and has its columns end to end in index and values.
	firstDraw, bufferedRows int
	index                   []int32
	values                  []float64
	batch                   arrow.RecordBatch
}

// NewDrawWriter starts a file of drawCount draws, in chains of the given number of iterations.
func NewDrawWriter(out io.Writer, names []string, drawCount, iterations int) (*DrawWriter, error) {
	rows := min(batchRows(len(names)), drawCount)
	w := &DrawWriter{
		schema: buildSchema(names), batchRowCount: rows,
		drawCount: drawCount, iterations: iterations,
		index: make([]int32, len(IndexNames)*rows), values: make([]float64, len(names)*rows),
	}
	var err error
	w.writer, err = ipc.NewFileWriter(out, ipc.WithSchema(w.schema))
	return w, err
}

// WriteDraw appends the next draw, which has a value for each name.
func (w *DrawWriter) WriteDraw(values []float64) error {
	rows := w.countBatchRows()
	for v, x := range values {
		w.values[v*rows+w.bufferedRows] = x
	}
	if w.bufferedRows++; w.bufferedRows < rows {
		return nil
	}
	return w.flushBatch()
}

// Close writes the file's footer. All draws must have been written.
func (w *DrawWriter) Close() error { return w.writer.Close() }

func (w *DrawWriter) countBatchRows() int { return min(w.batchRowCount, w.drawCount-w.firstDraw) }

func (w *DrawWriter) flushBatch() error {
	rows := w.countBatchRows()
	if w.firstDraw == 0 || rows < w.batchRowCount {
		w.batch = viewAsBatch(w.schema, rows, w.index, func(v int) arrow.Array { return viewAsArray(arrow.PrimitiveTypes.Float64, w.values[v*rows:][:rows]) })
	}
	fillIndex(w.index[:len(IndexNames)*rows], w.firstDraw, w.iterations)
	for row := 0; w.Selection != nil && row < rows; row++ {
		for column, index := range ComputeIndex(w.Selection[w.firstDraw+row], w.iterations) {
			w.index[column*rows+row] = int32(index)
		}
	}
	if err := w.writer.Write(w.batch); err != nil {
		return err
	}
	w.firstDraw, w.bufferedRows = w.firstDraw+rows, 0
	return nil
}

func buildSchema(names []string) *arrow.Schema {
	fields := make([]arrow.Field, 0, len(IndexNames)+len(names))
	for _, name := range IndexNames {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int32})
	}
	for _, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64})
	}
	return arrow.NewSchema(fields, nil)
}

// fillIndex sets the index columns, laid end to end, of the draws from firstDraw on.
func fillIndex(columns []int32, firstDraw, iterations int) {
	rows := len(columns) / len(IndexNames)
	for row := range rows {
		for column, index := range ComputeIndex(firstDraw+row, iterations) {
			columns[column*rows+row] = int32(index)
		}
	}
}

// viewAsBatch returns a batch of n rows that shares the memory of its columns.
func viewAsBatch(schema *arrow.Schema, n int, index []int32, getVariable func(v int) arrow.Array) arrow.RecordBatch {
	columns := make([]arrow.Array, schema.NumFields())
	for k := range columns {
		if k < len(IndexNames) {
			columns[k] = viewAsArray(arrow.PrimitiveTypes.Int32, index[k*n:][:n])
		} else {
			columns[k] = getVariable(k - len(IndexNames))
		}
	}
	return array.NewRecordBatch(schema, columns, int64(n))
}

func viewAsArray[T int32 | float64](dataType arrow.DataType, values []T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.MakeFromData(array.NewData(dataType, len(values), buffers, nil, 0, 0))
}
