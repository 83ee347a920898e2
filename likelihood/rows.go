package likelihood

import (
	"slices"

	"gpusample/internal/partition"
)

// Distinct sorts rows into classes that agree in every level, in the numeric inputs of the designs
// from numericFrom on, and in the keys.
func Distinct(rows int, designs []Design, numericFrom int, keys ...[]float64) *partition.Partition {
	columns := partition.Columns{Values: slices.Clone(keys)}
	for _, d := range designs {
		for _, term := range d.Indexed {
			columns.Levels = append(columns.Levels, term.Level)
		}
	}
	for _, d := range designs[numericFrom:] {
		columns.Values = append(append(columns.Values, d.Numeric()...), d.Offset)
	}
	return partition.Group(rows, columns)
}

// Numeric lists the dense columns, and the values of the indexed terms that have them.
func (d *Design) Numeric() [][]float64 {
	columns := slices.Clone(d.Dense)
	for _, term := range d.Indexed {
		if term.Value != nil {
			columns = append(columns, term.Value)
		}
	}
	return columns
}

// SortClasses lists the classes by their level of the term with most levels, so that neighbours share
// coefficients.
func SortClasses(classes *partition.Partition, designs []Design) []int32 {
	largest := Indexed{Levels: 1}
	for _, d := range designs {
		for _, term := range d.Indexed {
			if term.Levels > largest.Levels {
				largest = term
			}
		}
	}
	if largest.Level == nil {
		return partition.Singletons(classes.Size()).Of
	}
	order, _ := partition.Order(partition.Pick(largest.Level, classes.First), largest.Levels)
	return order
}

// PickRows copies the given rows of the designs. Terms that shared their levels still do.
func PickRows(designs []Design, rows []int32) []Design {
	levels := map[*int32][]int32{}
	picked := slices.Clone(designs)
	for i := range picked {
		d := &picked[i]
		d.Offset, d.Dense, d.Indexed = partition.Pick(d.Offset, rows), slices.Clone(d.Dense), slices.Clone(d.Indexed)
		for k, column := range d.Dense {
			d.Dense[k] = partition.Pick(column, rows)
		}
		for k := range d.Indexed {
			term := &d.Indexed[k]
			key := &term.Level[0]
			if levels[key] == nil {
				levels[key] = partition.Pick(term.Level, rows)
			}
			term.Level, term.Value = levels[key], partition.Pick(term.Value, rows)
		}
	}
	return picked
}
