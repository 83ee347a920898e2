package design

import (
	"math"
	"slices"
	"time"

	"gpusample/internal/formula"
	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
	"gpusample/internal/table"
)

const secondsPerDay = 24 * 60 * 60

// kindOf says what an expression gives; a factor is Text.
func (c *coder) kindOf(e *formula.Expr) (table.Kind, error) {
	switch e = e.Bare(); {
	case e.Kind == formula.Name && !c.design.isConstant(e.Text):
		column, err := c.column(e)
		if err != nil {
			return 0, err
		}
		return column.kind()
	case e.Kind == formula.Quoted || makesFactor(e):
		return table.Text, nil
	case e.Kind == formula.Logical || e.Kind == formula.Operator && (formula.Logic[e.Text] != nil || e.Text == "%in%"):
		return table.Logical, nil
	}
	return table.Number, nil
}

// numbers returns a finite value of e for each row.
func (c *coder) numbers(e *formula.Expr) ([]float64, error) {
	values, err := c.evaluate(e)
	if err != nil {
		return nil, err
	}
	if len(values) != len(c.rows) {
		values = slices.Repeat(values, len(c.rows))
	}
	return values, c.checkFinite(e, values)
}

func (c *coder) checkFinite(e *formula.Expr, values []float64) error {
	if i := findFirstValue(values, func(x float64) bool { return x-x != 0 }); i >= 0 {
		return c.reportNonFinite(i, e, values[i])
	}
	return nil
}

func (c *coder) reportNonFinite(i int, e *formula.Expr, x float64) error {
	return c.rowError(i, "%s gives %v, not a finite number; fix or remove the row, or change the formula", e, x)
}

// evaluate returns a value for each row, or a single one for all. TRUE is 1, and a date counts days.
// NaN passes through, since ifelse() may yet discard it.
func (c *coder) evaluate(e *formula.Expr) ([]float64, error) {
	switch e = e.Bare(); e.Kind {
	case formula.Name:
		kind, err := c.kindOf(e)
		if err != nil {
			return nil, err
		}
		return c.read(e, kind == table.Date)
	case formula.Quoted:
		day, err := time.Parse(time.DateOnly, e.Text)
		if err != nil {
			return nil, e.Errorf(`%s is no number; text can only be compared, as in I(f == "a") or I(day > "2024-01-31")`, e)
		}
		return []float64{float64(day.Unix() / secondsPerDay)}, nil
	case formula.Operator:
		return c.operate(e)
	case formula.Call:
		return c.call(e)
	}
	return []float64{e.Value}, nil
}

// read returns a column's numbers or, where it may hold times, its dates.
func (c *coder) read(name *formula.Expr, times bool) ([]float64, error) {
	if c.design.isConstant(name.Text) {
		return slices.Repeat([]float64{math.Pi}, len(c.rows)), nil
	}
	column, err := c.column(name)
	if err != nil {
		return nil, err
	}
	var values []float64
	dates := false
	if times {
		values, dates, err = column.Times()
	} else {
		values, err = column.numbers()
	}
	if err != nil {
		return nil, err
	}
	switch fitted := slices.Contains(c.design.DateColumns, name.Text); {
	case dates == fitted || len(c.rows) == 0:
	case fitted:
		return nil, c.rowError(0, "column %q holds numbers, but the fit had dates; write dates such as 2024-01-31", name.Text)
	case c.learning:
		c.design.DateColumns = append(c.design.DateColumns, name.Text)
	default:
		return nil, c.rowError(0, "column %q holds dates, but the fit had numbers; give numbers on the same scale", name.Text)
	}
	return pick(values, c.rows), nil
}

func (c *coder) evaluateAll(expressions ...*formula.Expr) ([][]float64, error) {
	values := make([][]float64, len(expressions))
	for i, e := range expressions {
		var err error
		if values[i], err = c.evaluate(e); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *coder) operate(e *formula.Expr) ([]float64, error) {
	if e.Text == "%in%" {
		return c.evaluateMembership(e)
	}
	if c.comparesLabels(e) {
		return c.compareLabels(e)
	}
	args, err := c.evaluateAll(e.Args...)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 {
		args = [][]float64{{0}, args[0]}
	}
	return zip(args[0], args[1], formula.GetOperator(e.Text)), nil
}

func (c *coder) comparesLabels(e *formula.Expr) bool {
	if e.Text != "==" && e.Text != "!=" {
		return false
	}
	// A column of no clear kind can be compared with a label; otherwise reading it reports the fault.
	left, _ := c.kindOf(e.Args[0])
	right, _ := c.kindOf(e.Args[1])
	return left == table.Text && right != table.Date || right == table.Text && left != table.Date
}

func (c *coder) compareLabels(e *formula.Expr) ([]float64, error) {
	subject, other := e.Args[0].Bare(), e.Args[1].Bare()
	if subject.Kind == formula.Quoted || subject.Kind == formula.Number {
		subject, other = other, subject
	}
	l, err := c.labels(subject)
	if err != nil {
		return nil, err
	}
	right := labelled{codes: make([]int32, len(c.rows)), levels: []string{other.Text}}
	switch other.Kind {
	case formula.Number:
		right.levels[0] = formatNumber(other.Value)
		fallthrough
	case formula.Quoted:
		label := right.levels[0]
		if known := slices.Concat(l.levels, c.declared[sourceColumn(subject)].Levels); c.learning && l.find(known, label) < 0 {
			return nil, other.Errorf("%s is never %q%s", subject, label, hint(label, known))
		}
	default:
		if right, err = c.labels(other); err != nil {
			return nil, err
		}
	}
	codes, _, err := c.recode(l, right.levels)
	values := make([]float64, len(codes))
	for i, code := range codes {
		values[i] = indicator((code == right.codes[i]) == (e.Text == "=="))
	}
	return values, err
}

func (c *coder) call(e *formula.Expr) ([]float64, error) {
	switch {
	case makesFactor(e) || e.Text == "poly" || e.IsRegressionSpline():
		return nil, e.Errorf("%s is not one column of numbers, as is needed here; remove %s(), or make it a term of its own", e, e.Text)
	case statistics[e.Text] != nil:
		return c.statistic(e)
	case e.Text == "scale":
		return c.scale(e)
	case e.Text == "ifelse":
		return c.choose(e)
	case formula.Arithmetic[e.Text] != nil:
		args, err := c.evaluateAll(e.Args...)
		if err != nil {
			return nil, err
		}
		return zip(args[0], args[1], formula.Arithmetic[e.Text]), nil
	}
	x, err := c.evaluate(e.Arg("x"))
	switch {
	case err != nil || e.Text == "as.numeric":
		return x, err
	case e.Text != "log":
		return each(x, formula.Elementwise[e.Text]), nil
	case e.Arg("base") == nil:
		return each(x, math.Log), nil
	}
	base, err := c.evaluate(e.Arg("base"))
	if err != nil {
		return nil, err
	}
	return zip(x, base, formula.Log), nil
}

func (c *coder) choose(e *formula.Expr) ([]float64, error) {
	args, err := c.evaluateAll(e.Arg("test"), e.Arg("yes"), e.Arg("no"))
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(c.rows))
	for i := range values {
		switch test := at(args[0], i); {
		case math.IsNaN(test):
			values[i] = test
		case test != 0:
			values[i] = at(args[1], i)
		default:
			values[i] = at(args[2], i)
		}
	}
	return values, nil
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// at reads row i of values, where a single value stands for all rows.
func at(values []float64, i int) float64 { return values[min(i, len(values)-1)] }

func each(x []float64, f func(float64) float64) []float64 {
	values := hugepage.Make[float64](len(x))
	parallel.ForRanges(len(x), func(start, end int) {
		for i := start; i < end; i++ {
			values[i] = f(x[i])
		}
	})
	return values
}

func zip(a, b []float64, f func(a, b float64) float64) []float64 {
	n := len(a)
	if n == 1 {
		n = len(b)
	}
	values := hugepage.Make[float64](n)
	parallel.ForRanges(n, func(start, end int) {
		for i := start; i < end; i++ {
			values[i] = f(at(a, i), at(b, i))
		}
	})
	return values
}

// findFirstValue is slices.IndexFunc on all cores.
func findFirstValue(values []float64, test func(float64) bool) int {
	return parallel.FindFirst(len(values), func(start, end int) int { return slices.IndexFunc(values[start:end], test) })
}
