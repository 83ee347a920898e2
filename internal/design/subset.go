package design

import (
	"math"
	"slices"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
)

// subsets say which of the frame's rows each response has.
type subsets struct {
	rows     [][]int32 // per response: rows of the table, or nil for all the frame's
	excluded []int32   // the table's rows that are in no subset
}

// selectFrameRows sets c.rows to the rows that are in some response's subset, and complete for each such response.
func (c *coder) selectFrameRows(lefts []leftSide, needs []Need) (s subsets, err error) {
	f := c.design.Syntax
	s.rows = make([][]int32, len(lefts))
	if len(lefts) == 1 && f.Responses[0].Subset == nil {
		return s, c.selectRows(lefts[0], c.groups.ListPredictors(f.Parts))
	}
	rowCount := c.table.Rows()
	isDropped, isUsed, memberships := make([]bool, rowCount), make([]bool, rowCount), make([][]float64, len(lefts))
	for r, left := range lefts {
		c.selectResponse(r)
		if memberships[r], err = c.evaluateSubset(f.Responses[r].Subset, needs[r]); err != nil {
			return s, err
		}
		if err := c.selectRows(left, c.groups.ListPredictors(f.ListParts(r))); err != nil {
			return s, err
		}
		isComplete := markRows(c.rows, rowCount)
		for row, membership := range memberships[r] {
			isDropped[row] = isDropped[row] || math.IsNaN(membership) || membership != 0 && !isComplete[row]
			isUsed[row] = isUsed[row] || membership != 0
		}
	}
	allRows := partition.Singletons(rowCount).Of
	c.rows = filterRows(allRows, func(row int32) bool { return isUsed[row] && !isDropped[row] })
	s.excluded = filterRows(allRows, func(row int32) bool { return !isUsed[row] })
	for r, membership := range memberships {
		rows := filterRows(c.rows, func(row int32) bool { return membership[row] != 0 })
		if c.learning && len(rows) == 0 {
			return s, inputerr.Errorf("%s has no complete row for the response %s; check its subset(), and the missing values of every formula's columns",
				c.table.Name(), c.design.Responses[r].Name)
		}
		if len(rows) < len(c.rows) {
			s.rows[r] = rows
		}
	}
	return s, nil
}

func markRows(rows []int32, rowCount int) []bool {
	isMarked := make([]bool, rowCount)
	for _, row := range rows {
		isMarked[row] = true
	}
	return isMarked
}

// filterRows never returns nil.
func filterRows(rows []int32, include func(row int32) bool) []int32 {
	return slices.DeleteFunc(append([]int32{}, rows...), func(row int32) bool { return !include(row) })
}

// keepRowsWithValues removes from c.rows those that lack a value in a column of the expressions.
func (c *coder) keepRowsWithValues(expressions ...*formula.Expr) error {
	isMissing := make([]bool, c.table.Rows())
	for _, e := range expressions {
		for _, name := range e.Columns() {
			if c.design.isConstant(name.Text) {
				continue
			}
			if err := c.eachMissing(name, func(row int) { isMissing[row] = true }); err != nil {
				return err
			}
		}
	}
	c.rows = filterRows(c.rows, func(row int32) bool { return !isMissing[row] })
	return nil
}

// evaluateSubset returns for each row of the table 0 outside the subset, and NaN where that is unknown. Without the
// subset's columns, all rows to predict are in it.
func (c *coder) evaluateSubset(e *formula.Expr, need Need) ([]float64, error) {
	rowCount := c.table.Rows()
	if e == nil || need != Everything && !slices.ContainsFunc(e.Columns(), func(name *formula.Expr) bool { return c.table.Has(name.Text) }) {
		return slices.Repeat([]float64{1}, rowCount), nil
	}
	c.rows = partition.Singletons(rowCount).Of
	if err := c.keepRowsWithValues(e); err != nil {
		return nil, err
	}
	values, err := c.evaluateUnchecked(e, 1)
	if err != nil {
		return nil, err
	}
	membership := slices.Repeat([]float64{math.NaN()}, rowCount)
	for i, row := range c.rows {
		membership[row] = values[i]
	}
	return membership, nil
}

// codeSubset codes the current response in the rows of its subset, which are nil for all. The frame's other rows
// get the values of the subset's first.
func (c *coder) codeSubset(left leftSide, need Need, rows []int32, frame *Frame) error {
	if c.learning && rows != nil {
		c.response.Factors = map[string]Factor{}
	}
	if rows == nil && c.response.Factors == nil {
		return c.codeSides(left, need, frame)
	}
	sharedVariables := c.variables
	defer func() { c.rows, c.variables = c.frameRows, sharedVariables }()
	if c.variables = map[*formula.Expr]*variable{}; rows != nil {
		c.rows = rows
	}
	if err := c.codeSides(left, need, frame); err != nil || rows == nil {
		return err
	}
	sources, subset := c.locateInFrame()
	expandValues := func(column []float64) []float64 { return expandColumn(column, sources) }
	coded := frame.Responses[c.responseIndex].MapColumns(expandValues)
	coded.Subset = subset
	frame.Responses[c.responseIndex] = *coded
	for i, part := range c.design.Syntax.Parts {
		if part.Response == c.responseIndex {
			expandCodes := func(column []int32) []int32 { return expandColumn(column, sources) }
			frame.Parts[i] = frame.Parts[i].mapColumns(expandValues, expandCodes, func(levels []int32) []int32 { return levels })
		}
	}
	return nil
}

// locateInFrame returns, for each row of the frame, its index in c.rows or else 0, and 1 if it is there or else 0.
func (c *coder) locateInFrame() (sources []int32, isPresent []float64) {
	sources, isPresent = make([]int32, len(c.frameRows)), make([]float64, len(c.frameRows))
	next := 0
	for i, row := range c.frameRows {
		if next < len(c.rows) && c.rows[next] == row {
			sources[i], isPresent[i] = int32(next), 1
			next++
		}
	}
	return sources, isPresent
}

// expandColumn is partition.Pick, with zeros if the column is empty.
func expandColumn[T any](column []T, sources []int32) []T {
	if column != nil && len(column) == 0 {
		return make([]T, len(sources))
	}
	return partition.Pick(column, sources)
}

// codeFrameGrouping codes a grouping factor in all the frame's rows, since the responses share its levels. A row
// that lacks it is outside the subsets that need it, and gets the level of the first row that has one.
func (c *coder) codeFrameGrouping(factor []*formula.Expr) (*grouping, error) {
	if len(c.rows) == len(c.frameRows) {
		return c.grouping(factor)
	}
	subsetRows := c.rows
	defer func() { c.rows = subsetRows }()
	c.rows = c.frameRows
	if err := c.keepRowsWithValues(factor...); err != nil {
		return nil, err
	}
	g, err := c.grouping(factor)
	if err == nil && len(g.codes) < len(c.frameRows) {
		sources, _ := c.locateInFrame()
		g.codes = expandColumn(append([]int32{}, g.codes...), sources)
	}
	return g, err
}

// getFactors returns the factors among a response's predictors.
func (d *Design) getFactors(response int) map[string]Factor {
	if own := d.Responses[response].Factors; own != nil {
		return own
	}
	return d.Factors
}
