package kfold

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"

	"gpusample/internal/export"
	"gpusample/internal/loo"
	"gpusample/internal/savedfit"
	"gpusample/internal/tablewriter"
)

// A Result is the cross-validation of one fit. With Options.Fold it covers only that fold's rows.
type Result struct {
	Name string
	// ELPD is the expected log predictive density; higher is better. Difference is that less the best fit's. For folds by
	// group, their standard errors allow for correlation within a group.
	ELPD, Difference loo.Total
	Pointwise        []Pointwise // in the order of the data
	// Problems are the reasons not to trust the folds' fits.
	Problems []string
}

// Pointwise is the result of one fitted row.
type Pointwise struct {
	Row, Fold int // both from 1; Row counts all rows of the data
	ELPD      float64
	unit      int32
}

func rankResults(results []*Result) {
	for _, r := range results {
		r.ELPD = sumUnits(r.Pointwise, func(i int) float64 { return r.Pointwise[i].ELPD })
	}
	slices.SortStableFunc(results, func(a, b *Result) int { return cmp.Compare(b.ELPD.Estimate, a.ELPD.Estimate) })
	for _, r := range results[1:] {
		r.Difference = sumUnits(r.Pointwise, func(i int) float64 { return r.Pointwise[i].ELPD - results[0].Pointwise[i].ELPD })
	}
}

// sumUnits returns the sum of a term over rows, with its cluster-robust standard error. Where each unit is one row,
// that is sqrt(n) times the terms' standard deviation.
func sumUnits(rows []Pointwise, term func(i int) float64) (total loo.Total) {
	for i := range rows {
		total.Estimate += term(i)
	}
	mean, residuals := total.Estimate/float64(len(rows)), map[int32]float64{}
	for i, row := range rows {
		residuals[row.unit] += term(i) - mean
	}
	sumOfSquares, unitCount := 0.0, float64(len(residuals))
	for _, unit := range slices.Sorted(maps.Keys(residuals)) {
		sumOfSquares += residuals[unit] * residuals[unit]
	}
	if total.SE = math.NaN(); unitCount > 1 {
		total.SE = math.Sqrt(sumOfSquares * unitCount / (unitCount - 1))
	}
	return total
}

// savePointwise writes a row for each fitted row, and with several fits, for each fit.
func savePointwise(source *savedfit.Fit, destination export.Destination, results []*Result) error {
	return export.WriteFile(source.Files, destination, func(out io.Writer) error {
		firstColumn := 0
		if len(results) == 1 {
			firstColumn = 1
		}
		table := tablewriter.New(out, tablewriter.SelectFileFormat(destination.Path), []string{"fit", "row", "fold", "elpd_kfold"}[firstColumn:]...)
		for _, r := range results {
			for _, p := range r.Pointwise {
				cells := []tablewriter.Cell{tablewriter.Label(r.Name), tablewriter.Count(p.Row), tablewriter.Count(p.Fold), tablewriter.Number(p.ELPD)}
				table.Row(cells[firstColumn:]...)
			}
		}
		return table.Close()
	})
}
