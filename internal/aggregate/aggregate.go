// Package aggregate reduces rows to cells with the same likelihood: it merges equal rows, and compresses
// normal rows by QR factorisation.
package aggregate

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
	"gpusample/internal/partition"
	"gpusample/likelihood"
)

// BuildCells merges the rows that agree in every input, unless standard asks for a cell per row, and
// sorts the cells by the term with most levels. No slice of the result is shared with the designs.
func BuildCells(f family.Family, designs []likelihood.Design, responses *family.Responses, standard bool) *likelihood.Cells {
	if joint, isJoint := f.(*family.Joint); isJoint && !standard {
		designs, responses = compressJointRows(joint, designs, responses)
	}
	rows := len(responses.Y[0])
	designs = slices.Clone(designs)
	if !standard && f.Traits().AbsorbsOffset {
		responses.Offset, designs[0].Offset = designs[0].Offset, nil
	}
	var classes *partition.Partition
	if standard {
		classes = partition.Singletons(rows)
	} else {
		classes = likelihood.Distinct(rows, designs, 0, f.Keys(responses)...)
	}
	order := likelihood.SortClasses(classes, designs)
	cells := &likelihood.Cells{Family: f, Count: len(order)}
	parallel.For(2, func(_, task int) { // Reduce is serial, so it runs beside the copying
		if task == 0 {
			cells.Stats = f.Reduce(responses, findCells(classes, order), len(order))
		} else {
			cells.Designs = likelihood.PickRows(designs, partition.Pick(classes.First, order))
		}
	})
	if !standard && f.Traits().LeastSquares {
		return compressCells(cells)
	}
	return cells
}

// findCells returns each row's cell, given each cell's class.
func findCells(classes *partition.Partition, classOfCell []int32) []int32 {
	if classes.Of == nil {
		return make([]int32, classes.Rows)
	}
	cellOfClass := hugepage.Make[int32](len(classOfCell))
	parallel.ForRanges(len(classOfCell), func(start, end int) {
		for cell := start; cell < end; cell++ {
			cellOfClass[classOfCell[cell]] = int32(cell)
		}
	})
	return partition.Pick(cellOfClass, classes.Of)
}
