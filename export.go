package gpusample

import (
	"context"
	"io"

	"gpusample/internal/export"
)

// WriteCSV writes a row per draw, with the columns of draws.arrow.
func (f *Fit) WriteCSV(ctx context.Context, out io.Writer) error {
	return export.CSV(ctx, f.saved.Files, out)
}

// ExportCSV is WriteCSV to a file, which is written atomically. Only force replaces one.
func (f *Fit) ExportCSV(ctx context.Context, path string, force bool) error {
	return f.writeFile(path, force, func(out io.Writer) error { return f.WriteCSV(ctx, out) })
}

// ExportStanCSV writes a Stan CSV file per chain into dir, and names.json, which maps their columns to the
// fit's variables. Only force replaces an earlier export.
func (f *Fit) ExportStanCSV(ctx context.Context, dir string, force bool) error {
	return export.StanCSV(ctx, f.saved.Files, dir, force)
}

func (f *Fit) writeFile(path string, force bool, write func(io.Writer) error) error {
	return export.WriteFile(f.saved.Files, export.Destination{Path: path, Flag: "--out", Force: force}, write)
}
