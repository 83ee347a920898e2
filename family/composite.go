package family

import (
	"sync"

	"gpusample/internal/autodiff"
)

// A Composite is a Family whose log density is a sum of terms. Its kernel is generated from them.
type Composite interface {
	Family
	ListTerms() []*Term
}

// A Term is the log density of some of the rows, and is evaluated only in the cells that have such rows.
//
// Its statistics are those rows' total weight, then the program's columns, then the statistics of Callee.
type Term struct {
	// Program computes the log density, and then its derivative in each of Predictors.
	Program        *autodiff.Program
	Predictors     []int
	FirstStatistic int
	// Callee is the family with a hand-written density that the program calls as CalleeName, or nil.
	Callee               Family
	CalleeName           string
	CalleeStatisticCount int

	scope      *scope
	calleeEta  []autodiff.Value
	linearized *autodiff.Program // see markNonlinear
}

// A densityDefiner is a family that is written as expressions.
type densityDefiner interface {
	// defineDensity adds the log density of the scope's rows, with all constants, given the linear predictors.
	defineDensity(s *scope, eta []autodiff.Value)
}

// composite implements Composite for a family that embeds it and is a densityDefiner, all but Check and Simulate.
type composite struct {
	base
	getDefinition  func() *densityDefinition
	meanEvaluators *sync.Pool // see newMeanEvaluators
}

type compositeFamily interface {
	Composite
	densityDefiner
	getComposite() *composite
}

func (c *composite) getComposite() *composite { return c }

// compose completes a family that embeds composite. It compiles the density when that is first needed.
func compose(f compositeFamily) Family {
	f.getComposite().getDefinition = sync.OnceValue(func() *densityDefinition {
		d := newDensityDefinition(f.Predictors())
		f.defineDensity(&scope{definition: d}, d.inputs)
		return d
	})
	f.getComposite().meanEvaluators = newMeanEvaluators(f)
	return f
}

func (c *composite) ListTerms() []*Term { return c.getDefinition().terms }

func (c *composite) Traits() Traits {
	var traits Traits
	for _, t := range c.ListTerms() {
		traits.Cost += t.Program.EstimateCost()
	}
	return traits
}

// Keys gives a term's keys the value 0 in the rows that it omits.
func (c *composite) Keys(r *Responses) (keys [][]float64) {
	d, views := c.getDefinition(), newViewCache(r)
	for _, t := range d.terms {
		v := views.getView(t.scope)
		if t.Callee != nil {
			for _, key := range t.Callee.Keys(v.Responses) {
				keys = append(keys, v.scatter(key))
			}
		}
		for _, leaf := range autodiff.Compile(t.Program.Columns...).Columns {
			if column := &d.columns[leaf.GetDataIndex()]; column.read != nil {
				keys = append(keys, v.scatter(v.gather(views.readColumn(column))))
			}
		}
	}
	return keys
}

func (c *composite) Reduce(r *Responses, cellOf []int32, cells int) (stats [][]float64) {
	d, views := c.getDefinition(), newViewCache(r)
	for _, t := range d.terms {
		v := views.getView(t.scope)
		termCellOf := pickRows(cellOf, v.rows)
		weights := v.sum(termCellOf, cells, one)
		columns := autodiff.EvaluateData(t.Program.Columns, cells, func(index int) []float64 {
			column := &d.columns[index]
			if column.read != nil {
				return shared(termCellOf, cells, v.gather(views.readColumn(column)))
			}
			own := views.getView(column.scope)
			return column.reduce(own.Responses, pickRows(cellOf, own.rows), cells)
		})
		if t.Callee != nil {
			columns = append(columns, t.Callee.Reduce(v.Responses, termCellOf, cells)...)
		}
		for cell, weight := range weights {
			for k := 0; weight == 0 && k < len(columns); k++ {
				columns[k][cell] = 0 // in place of a NaN such as 0/0
			}
		}
		stats = append(append(stats, weights), columns...)
	}
	return stats
}

func (c *composite) Constants(r *Responses) []float64 {
	constants, views := make([]float64, r.countRows()), newViewCache(r)
	for _, t := range c.ListTerms() {
		if v := views.getView(t.scope); t.Callee != nil {
			for row, constant := range v.scatter(t.Callee.Constants(v.Responses)) {
				constants[row] += constant
			}
		}
	}
	return constants
}
