package design

import (
	"gpusample/internal/formula"
	"gpusample/internal/spline"
)

// codeRegressionSpline returns the columns of bs() or ns().
func (c *coder) codeRegressionSpline(e *formula.Expr) ([][]float64, error) {
	x, err := c.numbers(e.Arg("x"))
	if err != nil {
		return nil, err
	}
	options, err := e.ReadRegressionSpline()
	if err != nil {
		return nil, err
	}
	if c.learning && c.design.RegressionSplines == nil {
		c.design.RegressionSplines = map[string]spline.Regression{}
	}
	basis, err := remember(c, c.design.RegressionSplines, e, func() (spline.Regression, error) {
		basis := spline.Regression{
			IsNatural: e.Calls("ns"), HasIntercept: options.HasIntercept, Degree: options.Degree, Knots: options.Knots, Boundary: options.Boundary,
		}
		all, err := c.evaluateBeforeDropping(e.Arg("x"))
		if err != nil {
			return basis, err
		}
		if err := basis.Learn(all, options.ColumnCount); err != nil {
			return basis, e.Errorf("%s: %v", e, err)
		}
		return basis, nil
	})
	if err != nil {
		return nil, err
	}
	if !basis.IsValid() || basis.CountColumns() != options.ColumnCount {
		return nil, damaged(e.String())
	}
	if err := c.reserve(e.Pos, 0, float64(options.ColumnCount)); err != nil {
		return nil, err
	}
	return c.expandBasis(e, basis.Evaluate(x), nil, nil)
}
