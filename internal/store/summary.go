package store

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"gpusample/internal/diagnostics"
	"gpusample/internal/tablewriter"
)

var summaryHeader = []string{"variable", "mean", "sd", "q5", "q50", "q95", "mcse_mean", "ess_bulk", "ess_tail", "rhat"}

func summaryFields(s *diagnostics.Summary) [9]*float64 {
	return [...]*float64{&s.Mean, &s.SD, &s.Q5, &s.Q50, &s.Q95, &s.MCSEMean, &s.ESSBulk, &s.ESSTail, &s.Rhat}
}

func writeSummary(out io.Writer, names []string, summaries []diagnostics.Summary) error {
	table := tablewriter.New(out, tablewriter.CSV, summaryHeader...)
	var cells []tablewriter.Cell
	for v, name := range names {
		cells = append(cells[:0], tablewriter.Label(name))
		for _, field := range summaryFields(&summaries[v]) {
			cells = append(cells, tablewriter.Number(*field))
		}
		table.Row(cells...)
	}
	return table.Close()
}

// Summary returns the columns of summary.csv, in the order of Names.
func (f *Directory) Summary() ([]diagnostics.Summary, error) {
	text, err := f.read(summaryFile)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.FieldsPerRecord = len(summaryHeader)
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 1+len(f.names) {
		return nil, f.damaged(summaryFile, changed)
	}
	summaries := make([]diagnostics.Summary, len(f.names))
	for v, row := range rows[1:] {
		for k, field := range summaryFields(&summaries[v]) {
			if row[1+k] == "NA" {
				*field = math.NaN()
			} else if *field, err = strconv.ParseFloat(row[1+k], 64); err != nil {
				return nil, f.damaged(summaryFile, changed)
			}
		}
	}
	return summaries, nil
}
