package design

import "gpusample/internal/formula"

// codeCovariates codes the columns that the current response's non-linear formulas read. As in brms, a factor of two
// levels is 0 for the first and 1 for the second.
func (c *coder) codeCovariates(names []*formula.Expr) (columns [][]float64, err error) {
	for _, name := range names {
		v, err := c.variable(name)
		if err != nil {
			return nil, err
		}
		if v.codes == nil {
			columns = append(columns, v.columns[0])
			continue
		}
		if levels := c.design.getFactors(c.responseIndex)[name.String()].Levels; len(levels) != 2 {
			return nil, name.Errorf("%s has %d labels (%s), but a non-linear formula takes numbers, or two labels; put it in a parameter's formula, as in a ~ %[1]s",
				name, len(levels), list(levels))
		}
		values := make([]float64, len(v.codes))
		for row, code := range v.codes {
			values[row] = float64(code)
		}
		columns = append(columns, values)
	}
	return columns, nil
}
