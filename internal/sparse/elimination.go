package sparse

import (
	"math"
	"slices"
)

// An Elimination is the symbolic analysis of a block LDLᵀ factorisation. Its pivot blocks are sets of
// variables, and together they form the block-diagonal matrix of Pivots.
//
// A position counts the variables in the order of elimination, and a variable is an index of Pivots.
type Elimination struct {
	Pivots *Pattern
	// Updates is the number of multiply-adds of the whole factorisation.
	Updates int

	fill       *Fill   // by position
	blockStart []int32 // the first position of each pivot block, and then their count
	variable   []int32 // per position
	position   []int32 // per variable
	// The entries of Pivots below the diagonal, by column position: each one's row variable, and its index in a system.
	innerStart []int32
	inner      []innerEntry
}

type innerEntry struct{ row, index int32 }

// NewElimination analyses a matrix with n variables, whose pivot blocks are given in order, each ascending.
// visitEntries may repeat an entry. Variable i of the result is the caller's order[i]. The result is nil if the
// factorisation needs more than limit updates.
func NewElimination(n int, blocks [][]int32, visitEntries func(visit func(i, j int)), limit int) (e *Elimination, order []int32) {
	e = &Elimination{blockStart: []int32{0}}
	sequence, position := slices.Concat(blocks...), make([]int32, n)
	for p, original := range sequence {
		position[original] = int32(p)
	}
	below := make([][]int32, n)
	visitEntries(func(i, j int) {
		if a, b := min(position[i], position[j]), max(position[i], position[j]); a != b {
			below[a] = append(below[a], b)
		}
	})
	if e.fill = Analyse(below, limit); e.fill == nil {
		return nil, nil
	}
	// The pivots keep the caller's numbering, in which like blocks are adjacent.
	below = make([][]int32, n)
	for _, block := range blocks {
		first := e.blockStart[len(e.blockStart)-1]
		e.blockStart = append(e.blockStart, first+int32(len(block)))
		for k, original := range block {
			for _, row := range e.getInnerRows(int(first)+k, int(first)+len(block)) {
				below[original] = append(below[original], sequence[row])
			}
		}
	}
	e.Pivots, order = Analyse(below, math.MaxInt).Pattern(n)
	e.Updates, e.variable, e.position = e.fill.Updates, make([]int32, n), make([]int32, n)
	for variable, original := range order {
		e.position[variable], e.variable[position[original]] = position[original], int32(variable)
	}
	e.innerStart = []int32{0}
	for _, variable := range e.variable {
		for a, row := range e.Pivots.column(int(variable)) {
			e.inner = append(e.inner, innerEntry{row, int32(n + e.Pivots.position(int(variable), a))})
		}
		e.innerStart = append(e.innerStart, int32(len(e.inner)))
	}
	return e, order
}

// getInnerRows returns the rows of a column of the factor that lie before the position end.
func (e *Elimination) getInnerRows(column, end int) []int32 {
	rows := e.fill.column(column)
	count, _ := slices.BinarySearch(rows, int32(end))
	return rows[:count]
}

func (e *Elimination) getInner(position int32) []innerEntry {
	return e.inner[e.innerStart[position]:e.innerStart[position+1]]
}

// BlockCount is the number of pivot blocks.
func (e *Elimination) BlockCount() int { return len(e.blockStart) - 1 }

// ListBlocks returns the pivot block of each variable.
func (e *Elimination) ListBlocks() []int32 {
	blocks := make([]int32, len(e.variable))
	for block := range e.BlockCount() {
		for _, variable := range e.variable[e.blockStart[block]:e.blockStart[block+1]] {
			blocks[variable] = int32(block)
		}
	}
	return blocks
}
