package loo

import (
	"io"

	"gpusample/internal/tablewriter"
)

// WritePointwise writes a table with a row for each fitted row of each of ranking, in turn. Only several fits have a
// column for their names.
func WritePointwise(out io.Writer, format tablewriter.Format, ranking []Comparison) error {
	first := 0
	if len(ranking) == 1 {
		first = 1
	}
	table := tablewriter.New(out, format, []string{"fit", "row", "elpd_loo", "p_loo", "pareto_k", "method"}[first:]...)
	for _, r := range ranking {
		for i, p := range r.Pointwise {
			table.Row([]tablewriter.Cell{
				tablewriter.Label(r.Name), tablewriter.Count(r.GetDataRow(i)),
				tablewriter.Number(p.ELPD), tablewriter.Number(p.LPD - p.ELPD), tablewriter.Number(p.K), tablewriter.Label(r.Methods[i].String()),
			}[first:]...)
		}
	}
	return table.Close()
}
