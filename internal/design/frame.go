package design

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/partition"
)

// PickRows copies the given rows of the frame.
func (f *Frame) PickRows(rows []int32) *Frame {
	picked := &Frame{Rows: partition.Pick(f.Rows, rows), Unseen: f.Unseen, Series: f.Series.pickRows(rows)}
	for _, response := range f.Responses {
		picked.Responses = append(picked.Responses, *response.PickRows(rows))
	}
	pickValues := func(column []float64) []float64 { return partition.Pick(column, rows) }
	pickCodes := func(column []int32) []int32 { return partition.Pick(column, rows) }
	for i := range f.Parts {
		picked.Parts = append(picked.Parts, f.Parts[i].mapColumns(pickValues, pickCodes, pickCodes))
	}
	for i := range f.Latents {
		picked.Latents = append(picked.Latents, f.Latents[i].mapColumns(pickValues, pickCodes, pickCodes))
	}
	return picked
}

// mapColumns transforms the numeric columns, the codes of factors and the levels of terms. Each function keeps a nil.
func (p *PartRows) mapColumns(mapValues func([]float64) []float64, mapCodes, mapLevels func([]int32) []int32) PartRows {
	mapEach := func(columns [][]float64) (mapped [][]float64) {
		for _, column := range columns {
			mapped = append(mapped, mapValues(column))
		}
		return mapped
	}
	mapped := PartRows{Offset: mapValues(p.Offset), columnTerms: p.columnTerms}
	for _, d := range p.Dense {
		mapped.Dense = append(mapped.Dense, Dense{d.Column, mapValues(d.Values)})
	}
	for _, d := range p.Dummies {
		mapped.Dummies = append(mapped.Dummies, Dummies{d.Columns, mapCodes(d.Which), mapValues(d.Values)})
	}
	for _, t := range p.Terms {
		t.Level, t.Columns, t.Inputs = mapLevels(t.Level), mapEach(t.Columns), mapEach(t.Inputs)
		t.Members = (&PartRows{Terms: t.Members}).mapColumns(mapValues, mapCodes, mapLevels).Terms
		mapped.Terms = append(mapped.Terms, t)
	}
	for _, product := range p.Products {
		own := ProductRows{PartRows: product.mapColumns(mapValues, mapCodes, mapLevels)}
		for _, steps := range product.Steps {
			own.Steps = append(own.Steps, mapCodes(steps))
		}
		mapped.Products = append(mapped.Products, own)
	}
	return mapped
}

// ListSubsetRows returns the frame's rows that are in a response's subset, or nil for all.
func (f *Frame) ListSubsetRows(response int) []int32 {
	subset := f.Responses[response].Subset
	if subset == nil {
		return nil
	}
	return filterRows(partition.Singletons(len(subset)).Of, func(row int32) bool { return subset[row] != 0 })
}

// SelectSubset returns the frame of the rows in a response's subset, which may be f itself.
func (f *Frame) SelectSubset(response int) *Frame {
	if rows := f.ListSubsetRows(response); rows != nil {
		return f.PickRows(rows)
	}
	return f
}

// HasSubsets reports whether some response lacks some of the rows.
func (f *Frame) HasSubsets() bool {
	return slices.ContainsFunc(f.Responses, func(r family.Responses) bool { return r.Subset != nil })
}
