package family

import (
	"math"
	"slices"

	"gpusample/internal/partition"
)

// listRowFields returns the single columns that a Row is made from.
func (r *Responses) listRowFields() []*[]float64 {
	return []*[]float64{&r.Trials, &r.SE, &r.LowerBound, &r.UpperBound, &r.Rate, &r.ThresholdGroup, &r.Subset}
}

// listFields returns every single column.
func (r *Responses) listFields() []*[]float64 {
	return append(r.listRowFields(), &r.Weights, &r.Offset, &r.Censoring, &r.IntervalEnd, &r.Decision)
}

func listPresentColumns(fields []*[]float64) (columns [][]float64) {
	for _, field := range fields {
		if *field != nil {
			columns = append(columns, *field)
		}
	}
	return columns
}

// ListColumns returns every column that is present. Rows that agree in them and in their predictors have the same density.
func (r *Responses) ListColumns() [][]float64 {
	columns := slices.Concat(r.Y, listPresentColumns(r.listFields()), r.Covariates)
	for _, component := range r.Components {
		columns = append(columns, component.ListColumns()...)
	}
	return columns
}

// ListRowColumns returns the columns that FillRow reads.
func (r *Responses) ListRowColumns() [][]float64 {
	return slices.Concat(listPresentColumns(r.listRowFields()), r.Covariates)
}

// MapColumns returns the responses with each column that is present replaced by transform(column).
func (r *Responses) MapColumns(transform func(column []float64) []float64) *Responses {
	mapped := *r
	mapped.Y, mapped.Covariates = slices.Clone(r.Y), slices.Clone(r.Covariates)
	for _, field := range mapped.listFields() {
		if *field != nil {
			*field = transform(*field)
		}
	}
	for _, columns := range [][][]float64{mapped.Y, mapped.Covariates} {
		for k, column := range columns {
			columns[k] = transform(column)
		}
	}
	mapped.Components = nil
	for _, component := range r.Components {
		mapped.Components = append(mapped.Components, component.MapColumns(transform))
	}
	return &mapped
}

// PickRows copies the given rows.
func (r *Responses) PickRows(rows []int32) *Responses {
	return r.MapColumns(func(column []float64) []float64 { return partition.Pick(column, rows) })
}

// FillRow sets every field of row but Offered, and reuses the memory of its Covariates. An absent column
// gives 1 trial, a rate denominator of 1, infinite bounds, and otherwise 0.
func (r *Responses) FillRow(index int, row *Row) {
	getValue := func(column []float64, defaultValue float64) float64 {
		if column == nil {
			return defaultValue
		}
		return column[index]
	}
	row.Trials, row.SE, row.Rate = getValue(r.Trials, 1), getValue(r.SE, 0), getValue(r.Rate, 1)
	row.LowerBound, row.UpperBound = getValue(r.LowerBound, math.Inf(-1)), getValue(r.UpperBound, math.Inf(1))
	row.IsOutsideSubset = getValue(r.Subset, 1) == 0
	row.ThresholdGroup, row.Covariates = int(getValue(r.ThresholdGroup, 0)), row.Covariates[:0]
	for _, column := range r.Covariates {
		row.Covariates = append(row.Covariates, column[index])
	}
}
