package aggregate

import (
	"slices"

	"gpusample/internal/parallel"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// The first statistics of a least-squares family. StatSquares is the sum of squares about the mean.
const (
	StatWeight = iota
	statMean
	StatSquares
)

// compressCells shrinks a normal likelihood with numeric predictors. Cells that share all levels and sigma
// enter it only through their weighted means and scatter, and k columns need just k + 1 points to have
// those. The points come from a QR factorisation, and are ordinary cells.
func compressCells(cells *likelihood.Cells) *likelihood.Cells {
	mean := &cells.Designs[0]
	columns := mean.Numeric()
	if len(columns) == 0 && mean.Offset == nil {
		return cells
	}
	classes := likelihood.Distinct(cells.Count, cells.Designs, 1)
	order, start, isWorthwhile := orderClasses(classes, len(columns))
	if !isWorthwhile {
		return cells
	}
	if mean.Offset != nil {
		vec.Axpy(-1, mean.Offset, cells.Stats[statMean])
		mean.Offset = nil
	}
	columns = append(columns, cells.Stats[statMean])
	const classesPerTask = 64
	taskCount := (classes.Size() + classesPerTask - 1) / classesPerTask
	keptByTask, scratch := make([][]int32, taskCount), make([][][]float64, parallel.CountWorkers(taskCount))
	parallel.For(taskCount, func(worker, task int) {
		if scratch[worker] == nil {
			scratch[worker] = make([][]float64, len(columns))
		}
		for c := task * classesPerTask; c < min((task+1)*classesPerTask, classes.Size()); c++ {
			members := order[start[c]:start[c+1]]
			if len(members) > len(columns) {
				members = members[:compressClass(members, columns, cells.Stats, scratch[worker])]
			}
			keptByTask[task] = append(keptByTask[task], members...)
		}
	})
	kept := slices.Concat(keptByTask...)
	smaller := &likelihood.Cells{Family: cells.Family, Count: len(kept), Designs: likelihood.PickRows(cells.Designs, kept)}
	for _, stat := range cells.Stats {
		smaller.Stats = append(smaller.Stats, partition.Pick(stat, kept))
	}
	return smaller
}

// orderClasses is partition.Order. It also reports whether columnCount + 1 points for each class are clearly fewer than
// the rows.
func orderClasses(classes *partition.Partition, columnCount int) (order, start []int32, isWorthwhile bool) {
	class := classes.Of
	if class == nil {
		class = make([]int32, classes.Rows)
	}
	order, start = partition.Order(class, classes.Size())
	remaining := 0
	for c := range classes.Size() {
		remaining += min(int(start[c+1]-start[c]), columnCount+1)
	}
	return order, start, remaining <= classes.Rows*3/4
}

// compressClass overwrites the first of the members with points that stand for them all, and returns how
// many those are. The last column is the response.
func compressClass(members []int32, columns, stats, centred [][]float64) int {
	weights := partition.Pick(stats[StatWeight], members)
	total, squares := vec.Sum(weights), vec.Sum(partition.Pick(stats[StatSquares], members))
	if total == 0 {
		return 1
	}
	response := len(columns) - 1
	m := measureMoments(members, weights, columns, centred)
	factor := m.factorize(0, response)
	squares += vec.Dot(centred[response], centred[response])
	pointCount := float64(len(factor) + 1)
	m.visitPoints(factor, func(i int, point []float64) {
		for k, column := range columns {
			column[members[i]] = point[k]
		}
		stats[StatWeight][members[i]], stats[StatSquares][members[i]] = total/pointCount, squares/pointCount
	})
	return len(factor) + 1
}
