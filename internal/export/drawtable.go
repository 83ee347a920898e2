package export

import (
	"cmp"
	"io"
	"slices"

	"gpusample/internal/store"
	"gpusample/internal/tablewriter"
)

// A DrawTable is a source of draws that can be written with the index columns of draws.arrow.
type DrawTable struct {
	Names              []string
	Chains, Iterations int
	// Selection, if set, has the draws that Each visits, counted from 0 chain after chain. Each numbers them from 0.
	Selection []int
	// Each visits every draw in order, with a value for each name.
	Each func(visit func(draw int, values []float64) error) error
}

// SelectWriter returns WriteArrow if path ends in .arrow or .feather, and otherwise WriteCSV.
func (t DrawTable) SelectWriter(path string) func(io.Writer) error {
	if tablewriter.SelectFileFormat(path) == tablewriter.Arrow {
		return t.WriteArrow
	}
	return t.WriteCSV
}

// WriteCSV writes a row per draw.
func (t DrawTable) WriteCSV(out io.Writer) error {
	writer := tablewriter.New(out, tablewriter.CSV, slices.Concat(store.IndexNames[:], t.Names)...)
	var cells []tablewriter.Cell
	err := t.Each(func(draw int, values []float64) error {
		if cells = cells[:0]; t.Selection != nil {
			draw = t.Selection[draw]
		}
		for _, index := range store.ComputeIndex(draw, t.Iterations) {
			cells = append(cells, tablewriter.Count(index))
		}
		for _, x := range values {
			cells = append(cells, tablewriter.Number(x))
		}
		writer.Row(cells...)
		return writer.Err()
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// WriteArrow writes an Arrow IPC file with a row per draw.
func (t DrawTable) WriteArrow(out io.Writer) error {
	writer, err := store.NewDrawWriter(out, t.Names, cmp.Or(len(t.Selection), t.Chains*t.Iterations), t.Iterations)
	if err != nil {
		return err
	}
	writer.Selection = t.Selection
	if err := t.Each(func(_ int, values []float64) error { return writer.WriteDraw(values) }); err != nil {
		return err
	}
	return writer.Close()
}
