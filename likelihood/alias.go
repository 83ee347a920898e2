package likelihood

import "slices"

// SeparateAliases returns equivalent cells in which every indexed term has coefficients of its own, and for each of
// their coefficients the index of c's that it is a copy of. Without aliases it returns c and nil.
func (c *Cells) SeparateAliases() (separated *Cells, sources []int) {
	separated = new(*c)
	separated.Designs = slices.Clone(c.Designs)
	for i := range separated.Designs {
		d := &separated.Designs[i]
		d.Indexed = slices.Clone(d.Indexed)
		for k := range d.Indexed {
			d.Indexed[k].AliasOffset = 0
		}
	}
	if separated.Coefficients() == c.Coefficients() {
		return c, nil
	}
	appendRange := func(first, count int) {
		for k := range count {
			sources = append(sources, first+k)
		}
	}
	for _, p := range LayOut(c.Designs) {
		appendRange(p.First, p.FirstDense+len(p.Dense)-p.First)
		for k, term := range p.Indexed {
			appendRange(p.FirstLevels[k], term.Levels)
		}
	}
	return separated, sources
}
