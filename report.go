package gpusample

import (
	"context"
	"io"

	"gpusample/internal/report"
)

// ReportOptions say what a report may disclose.
type ReportOptions struct {
	// ShowGroups names grouping columns whose levels are no individuals, such as states. The page then shows the data of
	// each level. It pools the levels of any other grouping factor.
	ShowGroups []string
}

// Report writes one HTML page about the fit, which needs no network and no script.
func (f *Fit) Report(ctx context.Context, out io.Writer) error {
	return f.ReportWithOptions(ctx, out, ReportOptions{})
}

// ReportWithOptions is Report with options.
func (f *Fit) ReportWithOptions(ctx context.Context, out io.Writer, o ReportOptions) error {
	return report.WriteSavedFit(ctx, f.saved, report.Options(o), out)
}

// SaveReport is Report to a file, which is written atomically. Only force replaces one.
func (f *Fit) SaveReport(ctx context.Context, path string, force bool) error {
	return f.SaveReportWithOptions(ctx, path, force, ReportOptions{})
}

// SaveReportWithOptions is SaveReport with options.
func (f *Fit) SaveReportWithOptions(ctx context.Context, path string, force bool, o ReportOptions) error {
	return f.writeFile(path, force, func(out io.Writer) error { return f.ReportWithOptions(ctx, out, o) })
}
