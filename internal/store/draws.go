package store

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"gpusample/internal/diagnostics"
)

func (f *Directory) readNames() error {
	reader, err := ipc.NewFileReader(f.files[drawsFile])
	if err != nil {
		return f.damaged(drawsFile, changed)
	}
	defer reader.Close()
	for _, field := range reader.Schema().Fields()[len(IndexNames):] {
		f.names = append(f.names, field.Name)
	}
	return nil
}

// Draws returns a view of the draws by variable, valid until Close.
func (f *Directory) Draws() diagnostics.Draws { return directoryDraws{f} }

type directoryDraws struct{ *Directory }

func (d directoryDraws) Shape() (chains, iterations, variables int) {
	return d.storage.Chains, d.storage.Iterations, len(d.names)
}

func (d directoryDraws) Read(first, count int, out []float64) error {
	layout, total := d.storage.Batches, d.storage.Chains*d.storage.Iterations
	if len(layout.Offsets) == 1 {
		return d.readValues(out[:count*total], layout.Offsets[0], first*total)
	}
	buffer := make([]float64, count*layout.Rows)
	for b, offset := range layout.Offsets {
		start := b * layout.Rows
		n := min(layout.Rows, total-start)
		if err := d.readValues(buffer[:count*n], offset, first*n); err != nil {
			return err
		}
		for v := range count {
			copy(out[v*total+start:], buffer[v*n:][:n])
		}
	}
	return nil
}

// readValues fills out with the values from index on, of the batch at batchOffset.
func (f *Directory) readValues(out []float64, batchOffset int64, index int) error {
	if _, err := f.files[drawsFile].ReadAt(arrow.GetBytes(out), batchOffset+8*int64(index)); err != nil {
		return fmt.Errorf("reading draws: %w", err)
	}
	return nil
}

// Each calls visit with every draw, ordered by chain and then iteration, both from 0, until it
// fails. The values are in the order of Names, and valid only during the call.
func (f *Directory) Each(visit func(chain, iteration int, values []float64) error) error {
	width := len(f.names)
	rows := make([]float64, tile*width)
	var lines [tile][]float64
	return f.visitRowRanges(func(start, n int, columns []float64) error {
		for row := 0; row < n; row += tile {
			height := min(n-row, tile)
			for v := 0; v < width; v += tile {
				count := min(width-v, tile)
				for k := range count {
					lines[k] = columns[(v+k)*n+row:][:height]
				}
				transpose(rows[v:], width, lines[:count])
			}
			for k := range height {
				draw := start + row + k
				if err := visit(draw/f.storage.Iterations, draw%f.storage.Iterations, rows[k*width:][:width]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// rowRangeBytes limits the memory of Each. A batch that exceeds it costs a read per variable and range of rows.
var rowRangeBytes = 256 << 20

// visitRowRanges passes all variables of the n draws from start on, as columns[variable*n+draw].
func (f *Directory) visitRowRanges(visit func(start, n int, columns []float64) error) error {
	layout, total, width := f.storage.Batches, f.storage.Chains*f.storage.Iterations, len(f.names)
	maxRows := min(layout.Rows, max(rowRangeBytes/8/width, tile))
	buffer := make([]float64, width*maxRows)
	for b, offset := range layout.Offsets {
		batchRowCount := min(layout.Rows, total-b*layout.Rows)
		for row := 0; row < batchRowCount; row += maxRows {
			n, variablesPerRead := min(maxRows, batchRowCount-row), 1
			if n == batchRowCount {
				variablesPerRead = width
			}
			for v := 0; v < width; v += variablesPerRead {
				if err := f.readValues(buffer[v*n:][:variablesPerRead*n], offset, v*batchRowCount+row); err != nil {
					return err
				}
			}
			if err := visit(b*layout.Rows+row, n, buffer[:width*n]); err != nil {
				return err
			}
		}
	}
	return nil
}
