package family

import (
	"fmt"

	"gpusample/internal/autodiff"
	"gpusample/internal/partition"
)

// A densityDefinition collects a composite family's terms, and the data columns of their graph.
type densityDefinition struct {
	graph          *autodiff.Graph
	inputs         []autodiff.Value
	columns        []dataColumn
	terms          []*Term
	statisticCount int
	linearizations map[autodiff.Value]autodiff.Value // see markNonlinear
}

// A dataColumn either has one value in a cell, given by read, or is computed by reduce from the cell's rows.
type dataColumn struct {
	scope  *scope
	read   func(r *Responses) []float64
	reduce func(r *Responses, cellOf []int32, cells int) []float64
}

func newDensityDefinition(predictorCount int) *densityDefinition {
	d := &densityDefinition{graph: autodiff.NewGraph(), linearizations: map[autodiff.Value]autodiff.Value{}}
	for p := range predictorCount {
		d.inputs = append(d.inputs, d.graph.Input(p))
	}
	return d
}

// A scope is some of the rows, as one part of a density sees them. Rows of weight 0 are in no scope.
// A value that a scope has read is valid in the scopes inside it.
type scope struct {
	definition *densityDefinition
	parent     *scope
	transform  func(r *Responses) *Responses                  // or nil
	filter     func(r *Responses, row int) bool               // or nil
	mapTerm    func(logDensity autodiff.Value) autodiff.Value // or nil
}

// filterRows returns the scope of the rows that include selects.
func (s *scope) filterRows(include func(r *Responses, row int) bool) *scope {
	return &scope{definition: s.definition, parent: s, filter: include}
}

// transformRows returns a scope with other responses for the same rows. transform must not change its argument.
func (s *scope) transformRows(transform func(r *Responses) *Responses) *scope {
	return &scope{definition: s.definition, parent: s, transform: transform}
}

// mapTerms returns a scope of the same rows that applies mapTerm to a cell's log density in each of its own terms.
func (s *scope) mapTerms(mapTerm func(logDensity autodiff.Value) autodiff.Value) *scope {
	return &scope{definition: s.definition, parent: s, mapTerm: mapTerm}
}

func (s *scope) addColumn(column dataColumn) autodiff.Value {
	d := s.definition
	d.columns = append(d.columns, column)
	return d.graph.Data(len(d.columns) - 1)
}

// readColumn returns a value of each row. The rows of a term that uses it share a cell only if they agree in it.
func (s *scope) readColumn(read func(r *Responses) []float64) autodiff.Value {
	return s.addColumn(dataColumn{scope: s, read: read})
}

// readResponse is readColumn for the first column of Y.
func (s *scope) readResponse() autodiff.Value {
	return s.readColumn(func(r *Responses) []float64 { return r.Y[0] })
}

// sumRows returns the weighted sum of summand over the scope's rows in a cell.
func (s *scope) sumRows(summand func(r *Responses, row int) float64) autodiff.Value {
	return s.reduceRows(func(r *Responses, cellOf []int32, cells int) []float64 {
		return r.sum(cellOf, cells, func(row int) float64 { return summand(r, row) })
	})
}

// reduceRows returns any statistic of the scope's rows in a cell.
func (s *scope) reduceRows(reduce func(r *Responses, cellOf []int32, cells int) []float64) autodiff.Value {
	return s.addColumn(dataColumn{scope: s, reduce: reduce})
}

// sumWeights returns the total weight of the scope's rows in a cell.
func (s *scope) sumWeights() autodiff.Value {
	return s.sumRows(func(*Responses, int) float64 { return 1 })
}

// addPerRow adds the log density of one row, for each of the scope's rows.
func (s *scope) addPerRow(logDensity autodiff.Value) { s.addPerCell(s.sumWeights().Mul(logDensity)) }

// addPerCell adds the log density of all the scope's rows in a cell, which is written with sumRows.
func (s *scope) addPerCell(logDensity autodiff.Value) { s.addTerm(&Term{}, logDensity) }

func (s *scope) addTerm(t *Term, logDensity autodiff.Value) {
	if s.mapTerm != nil {
		logDensity = s.mapTerm(logDensity)
	}
	d := s.definition
	d.compileTerm(t, logDensity)
	t.FirstStatistic, t.scope = d.statisticCount, s
	d.terms, d.statisticCount = append(d.terms, t), d.statisticCount+t.countStatistics()
}

func (t *Term) countStatistics() int { return 1 + len(t.Program.Columns) + t.CalleeStatisticCount }

// addFamily adds the log density of any family for the scope's rows, given its linear predictors.
func (s *scope) addFamily(f Family, eta ...autodiff.Value) {
	if definer, isDefiner := f.(densityDefiner); isDefiner {
		definer.defineDensity(s, eta)
		return
	}
	noRows := &Responses{Y: make([][]float64, max(1, f.Options().Categories))}
	t := &Term{Callee: f, calleeEta: eta, CalleeName: fmt.Sprint("callee", len(s.definition.terms)), CalleeStatisticCount: len(f.Reduce(noRows, nil, 0))}
	density := &autodiff.Function{Name: t.CalleeName, ReadsStatistics: true, Cost: f.Traits().Cost, Evaluate: func(c *autodiff.Call) {
		b := getCallBlock(c)
		b.Stats, b.Eta, b.Slope = c.Statistics, c.Args, c.Outputs[1:]
		f.Density(b)
	}}
	s.addTerm(t, density.Apply(eta...))
}

// getCallBlock returns the block that persists at a call site, with the call's first output as its LogP.
func getCallBlock(c *autodiff.Call) *Block {
	if c.State == nil {
		c.State = &Block{}
	}
	b := c.State.(*Block)
	b.LogP = c.Outputs[0]
	return b
}

// A view holds the rows of a scope.
type view struct {
	*Responses
	rows     []int32 // their indices among all rows, or nil for all
	rowCount int     // of all rows
}

// A viewCache computes each scope's view of some responses once.
type viewCache struct {
	all   *Responses
	views map[*scope]*view
}

func newViewCache(r *Responses) *viewCache { return &viewCache{r, map[*scope]*view{}} }

func (c *viewCache) getView(s *scope) *view {
	if s == nil {
		return &view{Responses: c.all, rowCount: c.all.countRows()}
	}
	if c.views[s] != nil {
		return c.views[s]
	}
	v := *c.getView(s.parent)
	if s.transform != nil {
		v.Responses = s.transform(v.Responses)
	}
	included := []int32{}
	for row := range v.countRows() {
		if v.weight(row) != 0 && (s.filter == nil || s.filter(v.Responses, row)) {
			included = append(included, int32(row))
		}
	}
	if len(included) < v.countRows() {
		if v.Responses = v.PickRows(included); v.rows != nil {
			included = pickRows(v.rows, included)
		}
		v.rows = included
	}
	c.views[s] = &v
	return &v
}

// readColumn returns a column for all rows.
func (c *viewCache) readColumn(column *dataColumn) []float64 {
	v := c.getView(column.scope)
	if v.countRows() == 0 {
		return make([]float64, v.rowCount)
	}
	return v.scatter(column.read(v.Responses))
}

// gather returns the view's part of a column of all rows.
func (v *view) gather(column []float64) []float64 { return pickRows(column, v.rows) }

// scatter inverts gather, with 0 in the other rows.
func (v *view) scatter(column []float64) []float64 {
	if v.rows == nil {
		return column
	}
	all := make([]float64, v.rowCount)
	for i, row := range v.rows {
		all[row] = column[i]
	}
	return all
}

// pickRows returns the given rows of a column, or the column itself if rows is nil.
func pickRows[T any](column []T, rows []int32) []T {
	if rows == nil {
		return column
	}
	return partition.Pick(column, rows)
}
