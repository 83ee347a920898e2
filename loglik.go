package gpusample

import (
	"context"
	"io"

	"gpusample/internal/predict"
)

// LogLikOptions select part of the pointwise log-likelihood. The zero value selects all of it.
type LogLikOptions struct {
	// Rows are fitted rows of the data, counted from 1.
	Rows []int
	// MaxDraws, if above 0, keeps at most so many draws, evenly spaced.
	MaxDraws int
	// Joint adds up the responses of a row, as correlated residuals always do.
	Joint bool
}

// WriteLogLikCSV writes the pointwise log-likelihood, with a row per draw and a column per fitted row and response.
func (f *Fit) WriteLogLikCSV(ctx context.Context, out io.Writer, o LogLikOptions) error {
	table, err := predict.NewLogLikTable(ctx, f.saved, predict.LogLikQuery(o))
	if err != nil {
		return err
	}
	return table.WriteCSV(out)
}

// ExportLogLik is WriteLogLikCSV to a file, which is Arrow if path ends in .arrow or .feather. Only force replaces one.
func (f *Fit) ExportLogLik(ctx context.Context, path string, force bool, o LogLikOptions) error {
	table, err := predict.NewLogLikTable(ctx, f.saved, predict.LogLikQuery(o))
	if err != nil {
		return err
	}
	return f.writeFile(path, force, table.SelectWriter(path))
}
