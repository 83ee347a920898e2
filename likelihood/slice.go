package likelihood

import "slices"

// Slice returns the cells from first to end, with all the coefficients. It shares c's columns.
func (c *Cells) Slice(first, end int) *Cells {
	sliceColumn := func(column []float64) []float64 {
		if column == nil {
			return nil
		}
		return column[first:end]
	}
	sliceColumns := func(columns [][]float64) (sliced [][]float64) {
		for _, column := range columns {
			sliced = append(sliced, sliceColumn(column))
		}
		return sliced
	}
	sliced := *c
	sliced.Count, sliced.Stats, sliced.Designs = end-first, sliceColumns(c.Stats), slices.Clone(c.Designs)
	for i := range sliced.Designs {
		d := &sliced.Designs[i]
		d.Offset, d.Dense, d.Indexed = sliceColumn(d.Offset), sliceColumns(d.Dense), slices.Clone(d.Indexed)
		for k, term := range d.Indexed {
			d.Indexed[k].Level, d.Indexed[k].Value = term.Level[first:end], sliceColumn(term.Value)
		}
	}
	return &sliced
}
