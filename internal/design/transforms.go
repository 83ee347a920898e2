package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/formula"
)

// remember returns what the design holds for e, after learning it if these are the fitted rows.
func remember[T any](c *coder, learnt map[string]T, e *formula.Expr, learn func() (T, error)) (T, error) {
	text := e.String()
	value, known := learnt[text]
	switch {
	case known:
		return value, nil
	case !c.learning:
		return value, damaged(text)
	}
	value, err := learn()
	learnt[text] = value
	return value, err
}

// evaluateBeforeDropping returns the values of e in every row of the table that has one, complete or not.
// R computes scale(), poly() and mean() before it drops incomplete rows.
func (c *coder) evaluateBeforeDropping(e *formula.Expr) ([]float64, error) {
	if len(c.rows) == c.table.Rows() {
		return c.numbers(e)
	}
	isMissing := make([]bool, c.table.Rows())
	for _, name := range e.Columns() {
		if c.design.isConstant(name.Text) {
			continue
		}
		if err := c.eachMissing(name, func(row int) { isMissing[row] = true }); err != nil {
			return nil, err
		}
	}
	wider := *c
	wider.rows = make([]int32, 0, len(isMissing))
	for row, missing := range isMissing {
		if !missing {
			wider.rows = append(wider.rows, int32(row))
		}
	}
	values, err := wider.evaluate(e)
	if err != nil {
		return nil, err
	}
	defined := make([]float64, 0, len(wider.rows))
	for i, row := range wider.rows {
		x := at(values, i)
		if x-x == 0 {
			defined = append(defined, x)
		} else if _, isKept := slices.BinarySearch(c.rows, row); isKept || !math.IsNaN(x) { // R omits NaN as it does NA
			return nil, wider.reportNonFinite(i, e, x)
		}
	}
	return defined, nil
}

var statistics = map[string]func([]float64) float64{
	"mean": mean, "min": floats.Min, "max": floats.Max,
	"sd": func(x []float64) float64 { return spread(x, mean(x)) },
	"median": func(x []float64) float64 {
		sorted := slices.Sorted(slices.Values(x))
		return (sorted[(len(x)-1)/2] + sorted[len(x)/2]) / 2
	},
}

// mean takes a second pass, so that a constant column centres to exactly 0.
func mean(x []float64) float64 {
	first, rest := stat.Mean(x, nil), 0.0
	for _, value := range x {
		rest += value - first
	}
	return first + rest/float64(len(x))
}

// spread is the root mean square about centre, with the n - 1 of R's scale().
func spread(x []float64, centre float64) float64 {
	return floats.Norm(zip(x, []float64{centre}, formula.Arithmetic["-"]), 2) / math.Sqrt(float64(max(1, len(x)-1)))
}

func (c *coder) statistic(e *formula.Expr) ([]float64, error) {
	value, err := remember(c, c.design.Statistics, e, func() (float64, error) {
		x, err := c.evaluateBeforeDropping(e.Arg("x"))
		if err != nil {
			return 0, err
		}
		value := statistics[e.Text](x)
		return value, c.checkFinite(e, []float64{value})
	})
	return []float64{value}, err
}

func (c *coder) scale(e *formula.Expr) ([]float64, error) {
	x, err := c.numbers(e.Arg("x"))
	if err != nil {
		return nil, err
	}
	scaling, err := remember(c, c.design.Scalings, e, func() (s Scaling, err error) {
		all, err := c.evaluateBeforeDropping(e.Arg("x"))
		if err != nil {
			return s, err
		}
		if s.Centre, err = c.option(e.Arg("center"), mean(all), 0); err != nil {
			return s, err
		}
		if s.Scale, err = c.option(e.Arg("scale"), spread(all, s.Centre), 1); err != nil {
			return s, err
		}
		if s.Scale == 0 {
			return s, e.Errorf("%s divides by 0, as the values do not vary or the scale is 0; remove the term", e)
		}
		return s, c.checkFinite(e, []float64{s.Centre + s.Scale})
	})
	return each(x, func(x float64) float64 { return (x - scaling.Centre) / scaling.Scale }), err
}

// option reads an argument of scale(): a number, or TRUE (the default) or FALSE.
func (c *coder) option(e *formula.Expr, ifTrue, ifFalse float64) (float64, error) {
	switch {
	case e == nil || e.Kind == formula.Logical && e.Value == 1:
		return ifTrue, nil
	case e.Kind == formula.Logical:
		return ifFalse, nil
	}
	values, err := c.evaluate(e)
	if err != nil {
		return 0, err
	}
	if len(values) != 1 {
		return 0, e.Errorf("%s differs from row to row; give scale() TRUE, FALSE or one number", e)
	}
	return values[0], nil
}

// degree returns how many columns a numeric variable has.
func degree(e *formula.Expr) int {
	if d := e.Arg("degree"); d != nil {
		return int(d.Value)
	}
	return 1
}

// poly returns the columns of poly(x, degree).
func (c *coder) poly(e *formula.Expr) ([][]float64, error) {
	x, err := c.numbers(e.Arg("x"))
	if err != nil {
		return nil, err
	}
	var columns [][]float64
	if raw := e.Arg("raw"); raw != nil && raw.Value == 1 {
		for k := range degree(e) {
			columns = append(columns, zip(x, []float64{float64(k + 1)}, math.Pow))
		}
	} else {
		p, err := remember(c, c.design.Polynomials, e, func() (Polynomial, error) {
			all, err := c.evaluateBeforeDropping(e.Arg("x"))
			if err != nil {
				return Polynomial{}, err
			}
			return learnPolynomial(e, all)
		})
		if err != nil {
			return nil, err
		}
		if len(p.Shifts) != degree(e) || len(p.Norms) != degree(e)+1 {
			return nil, damaged(e.String())
		}
		before, q := p.start(len(x))
		for k := range p.Shifts {
			before, q = q, p.step(k, x, before, q)
			floats.Scale(1/p.Norms[k+1], q)
			columns = append(columns, q)
		}
	}
	for _, column := range columns {
		if err := c.checkFinite(e, column); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// learnPolynomial is Stieltjes's procedure (Gautschi 2004, section 2.2.3).
func learnPolynomial(e *formula.Expr, x []float64) (Polynomial, error) {
	p := Polynomial{Norms: []float64{math.Sqrt(float64(len(x)))}}
	distinct := map[float64]bool{}
	for i := 0; i < len(x) && len(distinct) <= degree(e); i++ {
		distinct[x[i]] = true
	}
	if len(distinct) <= degree(e) {
		return p, e.Errorf("%s needs %d distinct values, but the rows have %d; lower the degree", e, degree(e)+1, len(distinct))
	}
	centre := mean(x)
	before, q := p.start(len(x))
	for k := range degree(e) {
		shift := 0.0
		for i := range x {
			shift += (x[i] - centre) * q[i] * q[i]
		}
		p.Shifts = append(p.Shifts, centre+shift)
		before, q = q, p.step(k, x, before, q)
		p.Norms = append(p.Norms, floats.Norm(q, 2))
		floats.Scale(1/p.Norms[k+1], q)
	}
	return p, nil
}

// start returns q[-1] and q[0].
func (p Polynomial) start(rows int) (before, q []float64) {
	return make([]float64, rows), slices.Repeat([]float64{1 / p.Norms[0]}, rows)
}

// step returns q[k+1] times its norm.
func (p Polynomial) step(k int, x, before, q []float64) []float64 {
	next := make([]float64, len(x))
	for i := range next {
		next[i] = (x[i]-p.Shifts[k])*q[i] - p.Norms[k]*before[i]
	}
	return next
}
