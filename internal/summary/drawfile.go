package summary

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/store"
	"gpusample/internal/table"
)

// A DrawFile is a table with a row for each draw.
type DrawFile struct {
	table  *table.Table
	names  []string
	chains int
	rows   []int32 // chain after chain
}

// Shape implements diagnostics.Draws.
func (f *DrawFile) Shape() (chains, iterations, variables int) {
	return f.chains, len(f.rows) / f.chains, len(f.names)
}

// Read implements diagnostics.Draws.
func (f *DrawFile) Read(first, count int, out []float64) error {
	for v, name := range f.names[first:][:count] {
		values, err := readNumbers(f.table, name)
		if err != nil {
			return err
		}
		for draw, row := range f.rows {
			out[v*len(f.rows)+draw] = values[row]
		}
	}
	return nil
}

func readNumbers(t *table.Table, name string) ([]float64, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return column.Numbers()
}

// ReadDrawFile reads a file of draws, whose rows may have been sorted in any way.
func ReadDrawFile(path string) (*DrawFile, error) {
	t, err := table.Read(path, nil)
	if err != nil {
		return nil, err
	}
	chainName, iterationName := store.IndexNames[0], store.IndexNames[1]
	if !t.Has(chainName) || !t.Has(iterationName) || t.Rows() == 0 {
		return nil, inputerr.Errorf("%s is no file of draws, which has rows and the columns %s and %s; write one with --save-draws", t.Name(), chainName, iterationName)
	}
	chainOf, chainErr := readNumbers(t, chainName)
	iterationOf, iterationErr := readNumbers(t, iterationName)
	if err := cmp.Or(chainErr, iterationErr); err != nil {
		return nil, err
	}
	f := &DrawFile{table: t, rows: slices.Clone(partition.Singletons(t.Rows()).Of)}
	f.names = slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(store.IndexNames[:], name) })
	compareRows := func(a, b int32) int {
		return cmp.Or(cmp.Compare(chainOf[a], chainOf[b]), cmp.Compare(iterationOf[a], iterationOf[b]))
	}
	slices.SortFunc(f.rows, compareRows)
	lengths := map[float64]int{}
	for i, row := range f.rows {
		if math.IsNaN(chainOf[row]+iterationOf[row]) || i > 0 && compareRows(f.rows[i-1], row) == 0 {
			return nil, inputerr.Errorf("%s: the row's %s and %s are missing, or repeat another row's", t.FormatLocation(int(row)), chainName, iterationName)
		}
		lengths[chainOf[row]]++
	}
	for _, length := range lengths {
		if length*len(lengths) != len(f.rows) {
			return nil, inputerr.Errorf("%s: the chains have different numbers of rows; keep the same iterations of each", t.Name())
		}
	}
	f.chains = len(lengths)
	return f, nil
}

// Names lists the variables. The caller must not change it.
func (f *DrawFile) Names() []string { return f.names }

// Summarise describes the selected variables, and then the expressions.
func (f *DrawFile) Summarise(ctx context.Context, o Options) ([]Row, error) {
	return (&source{names: f.names, draws: f}).summarise(ctx, o)
}
