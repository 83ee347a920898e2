package gpusample

import (
	"context"

	"gpusample/internal/summary"
)

// Draws are those of a file that Fit.Predict or Fit.Effects saved.
type Draws struct{ file *summary.DrawFile }

// ReadDraws reads a file of draws, in any data format.
func ReadDraws(path string) (*Draws, error) {
	file, err := summary.ReadDrawFile(path)
	if err != nil {
		return nil, err
	}
	return &Draws{file}, nil
}

// Names lists the variables. The caller must not change it.
func (d *Draws) Names() []string { return d.file.Names() }

// Summarise describes the selected variables, and then the expressions.
func (d *Draws) Summarise(ctx context.Context, o SummaryOptions) ([]SummaryRow, error) {
	return d.file.Summarise(ctx, summary.Options(o))
}
