package linpred

import (
	"cmp"
	"slices"

	"gpusample/internal/partition"
)

// A lookupTable is the sum of several columns, computed once for each combination of their levels and values
// that occurs. The cells then gather from it as from one factor. That suits nested factors, crossed factors with
// few levels, and dummy variables with their slopes.
type lookupTable struct {
	predictor        // has a row for each combination
	first, count int // its effects in the extended vector
}

func (t *lookupTable) computeEffects(extended []float64) {
	for from := 0; from < t.count; from += BlockSize {
		t.predict(extended[t.first+from:][:min(BlockSize, t.count-from)], extended, from)
	}
}

// addGradient is the transpose of computeEffects.
func (t *lookupTable) addGradient(extendedGrad, scratch []float64) {
	for from := 0; from < t.count; from += BlockSize {
		t.predictor.addGradient(extendedGrad, extendedGrad[t.first+from:][:min(BlockSize, t.count-from)], scratch, from)
	}
}

// A columnGroup is a candidate for a lookup table.
type columnGroup struct {
	members []int   // indices of columns
	classes coding  // cells of one class agree in all members; the zero value if there are too many classes
	rowCost float64 // of one row of the table
	cost    float64 // of all cells, with the table if there are several members
}

// Columns are merged in two rounds, with at least this many cells for each row of a table. The first round keeps
// small factors from being spent on a large one.
const (
	firstRoundCellsPerRow = 64
	minCellsPerRow        = 6
)

// groupColumns partitions the columns greedily, so that their estimated cost falls.
func groupColumns(columns []column, cellCount int) []columnGroup {
	var groups, merged []columnGroup
	maxRows := cellCount / minCellsPerRow
	denseCount := len(slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.factor != nil }))
	singles := make([]columnGroup, len(columns))
	for j := range columns {
		c := &columns[j]
		singles[j] = columnGroup{[]int{j}, encodeColumn(c, maxRows, denseCount), c.estimateUnsortedCost(), c.estimateCost() * float64(cellCount)}
	}
	for _, g := range mergeBases(singles, cellCount) {
		groups = insertGroup(groups, g, cellCount/firstRoundCellsPerRow)
	}
	for _, g := range groups {
		merged = insertGroup(merged, g, maxRows)
	}
	return merged
}

// mergeBases merges each run of single columns that have the same classes, if a table of them all is cheaper. A greedy
// search misses a spline's basis, since a table of its first two columns saves nothing.
func mergeBases(singles []columnGroup, cellCount int) (groups []columnGroup) {
	for len(singles) > 0 {
		run, separateCost := columnGroup{classes: singles[0].classes}, 0.0
		for _, single := range singles {
			if run.members != nil && (run.classes.codes == nil || !slices.Equal(single.classes.codes, run.classes.codes)) {
				break
			}
			run.members, run.rowCost, separateCost = append(run.members, single.members...), run.rowCost+single.rowCost, separateCost+single.cost
		}
		count := len(run.members)
		if run.cost = indexedCost*float64(cellCount) + (run.rowCost+indexedCost)*float64(run.classes.count); count >= minBasisColumns && run.cost < separateCost {
			groups = append(groups, run)
		} else {
			groups = append(groups, singles[:count]...)
		}
		singles = singles[count:]
	}
	return groups
}

// insertGroup merges g into the one of groups where that saves most, or appends it if none saves anything. A merged
// group has at most maxRows classes, unless one side is nested in the other.
func insertGroup(groups []columnGroup, g columnGroup, maxRows int) []columnGroup {
	var best columnGroup
	bestIndex, bestSaving := -1, 0.0
	for i, other := range groups {
		classes := crossCodings(other.classes, g.classes, max(maxRows, other.classes.count, g.classes.count))
		if classes.codes == nil {
			continue
		}
		cellCount, rowCost := len(classes.codes), other.rowCost+g.rowCost
		cellCost := min(indexedCost, estimateRunCost(countRuns(classes.codes), cellCount))
		cost := cellCost*float64(cellCount) + (rowCost+indexedCost)*float64(classes.count)
		if saving := other.cost + g.cost - cost; saving > bestSaving {
			best, bestIndex, bestSaving = columnGroup{slices.Concat(other.members, g.members), classes, rowCost, cost}, i, saving
		}
	}
	if bestIndex < 0 {
		return append(groups, g)
	}
	groups[bestIndex] = best
	return groups
}

// listColumns returns the indexed columns by decreasing number of levels, then the dense ones. The order is the
// same for all copies of a design.
func (p *predictor) listColumns() []column {
	indexed := slices.Clone(p.indexed)
	slices.SortStableFunc(indexed, func(a, b column) int { return cmp.Compare(b.levelCount, a.levelCount) })
	return append(indexed, p.dense...)
}

// buildLookupTables replaces groups of columns by lookup tables.
func (p *Plan) buildLookupTables() {
	remaining := p.predictors
	for _, design := range p.cells.Designs {
		if design.Copies > 0 {
			p.buildDesignTables(remaining[:design.Copies])
		}
		remaining = remaining[design.Copies:]
	}
}

// buildDesignTables does so for the copies of one design, whose tables share their factors and rows.
func (p *Plan) buildDesignTables(copies []predictor) {
	columns := make([][]column, len(copies))
	for k := range copies {
		columns[k] = copies[k].listColumns()
		copies[k].dense, copies[k].indexed = nil, nil
	}
	for _, g := range groupColumns(columns[0], p.cells.Count) {
		if len(g.members) == 1 {
			for k := range copies {
				copies[k].addColumn(columns[k][g.members[0]])
			}
			continue
		}
		classes, representatives := newFactor(g.classes.codes, g.classes.count), g.classes.findRepresentatives()
		rows := make([]column, len(g.members))
		for i, j := range g.members {
			rows[i] = columns[0][j].pickRows(representatives)
		}
		for k := range copies {
			// The first table takes the intercept, whose gradient is then a sum over fewer rows.
			table := lookupTable{predictor{intercept: copies[k].intercept}, p.reserveCoefficients(classes.levelCount), classes.levelCount}
			for i, j := range g.members {
				table.addColumn(column{rows[i].factor, rows[i].values, columns[k][j].first})
			}
			p.tables, copies[k].intercept = append(p.tables, table), noIntercept
			copies[k].addColumn(column{factor: classes, first: table.first})
		}
	}
}

func (c column) pickRows(rows []int32) column {
	c.values = partition.Pick(c.values, rows)
	if c.factor != nil {
		c.factor = newFactor(partition.Pick(c.levels, rows), c.levelCount)
	}
	return c
}
