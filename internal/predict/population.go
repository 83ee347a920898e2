package predict

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

func readsColumn(e *formula.Expr, name string) bool {
	return slices.ContainsFunc(e.Columns(), func(column *formula.Expr) bool { return column.Text == name })
}

// listColumns returns the columns of the expressions that the design reads, once each.
func listColumns(d *design.Design, expressions []*formula.Expr) []string {
	return slices.DeleteFunc(d.Columns(), func(name string) bool {
		return !slices.ContainsFunc(expressions, func(e *formula.Expr) bool { return readsColumn(e, name) })
	})
}

// listInputs returns the expressions, but for the responses themselves, on which an expected value depends.
func (r Request) listInputs(s *model.Structure) []*formula.Expr {
	inputs := r.Groups.ListPredictors(s.Design.Syntax.Parts)
	for i, left := range s.Design.Syntax.Responses {
		need := r.selectNeed(&s.Responses[i])
		if inputs = append(inputs, left.Subset, left.MeasurementError); need >= design.Conditions {
			inputs = append(inputs, left.LowerBound, left.UpperBound, left.Rate, left.ThresholdCount, left.ThresholdGroup)
		}
		if need >= design.Totals {
			inputs = append(inputs, left.Trials, left.SE)
		}
	}
	return inputs
}

// listCounts returns the calls of cbind() that give the rows' trials or, if usesOffers, their categories on offer.
func (r Request) listCounts(s *model.Structure, usesOffers bool) (counts []*formula.Expr) {
	for i, left := range s.Design.Syntax.Responses {
		response := &s.Responses[i]
		if left.Value.Calls("cbind") && (r.isCounted(response) || usesOffers && r.Shares && response.GetKind() == family.Counts) {
			counts = append(counts, left.Value)
		}
	}
	return counts
}

// A population is the distinct rows of a table, pool after pool.
type population struct {
	table   *table.Table
	columns []string // those in which the rows differ
	labels  [][]string
	rows    []int32
	poolOf  []int32   // per element of rows, as are the weights
	weights []float64 // of all the rows that it stands for
	starts  []int32   // per pool, its first element of rows; and then their count
}

// newPopulation merges the rows of each pool that agree in the columns.
func newPopulation(d *design.Design, t *table.Table, columns []string, pools *Pools) *population {
	classes := partition.Singletons(t.Rows())
	if len(d.Latents) == 0 { // otherwise each row has a true value of its own
		classes = t.GroupRows(columns, pools.Of)
	}
	weights := make([]float64, classes.Size())
	if pools.Weights == nil {
		for row := range classes.Rows {
			weights[classes.Class(row)]++
		}
	} else {
		maxWeight := slices.Max(pools.Weights) // so that the sums cannot overflow
		for row, weight := range pools.Weights {
			weights[classes.Class(row)] += weight / maxWeight
		}
	}
	p := &population{table: t, columns: columns, labels: pools.Labels}
	order := sortByLargestFactor(d, t, columns, classes.First)
	poolOfClass := partition.Pick(pools.Of, classes.First)
	byPool, starts := partition.Order(partition.Pick(poolOfClass, order), len(pools.Labels))
	order, p.starts = partition.Pick(order, byPool), starts
	p.rows, p.poolOf, p.weights = partition.Pick(classes.First, order), partition.Pick(poolOfClass, order), partition.Pick(weights, order)
	return p
}

// sortByLargestFactor returns an order of rows in which neighbours share the effects of the grouping factor with most
// levels, so that the draws of those stay in the cache.
func sortByLargestFactor(d *design.Design, t *table.Table, columns []string, rows []int32) []int32 {
	largest, levelCount := "", 0
	for _, name := range columns {
		for _, grouping := range d.Groupings {
			if grouping.Columns[0] == name && len(grouping.Labels[0]) > levelCount {
				largest, levelCount = name, len(grouping.Labels[0])
			}
		}
	}
	l, err := labels(t, largest)
	if err != nil { // there is no such factor
		return partition.Singletons(len(rows)).Of
	}
	levels := partition.Pick(l.Codes, rows)
	for i := range levels {
		levels[i]++ // a row outside a subset() may lack its group
	}
	order, _ := partition.Order(levels, len(l.Levels)+1)
	return order
}
