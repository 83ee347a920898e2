// Package sparse is a sparse Cholesky factorisation together with its derivative.
//
// A system is one slice: the n diagonal entries of a symmetric matrix Q, its entries below the diagonal,
// and a vector h. Factor turns it in position into 1/diag(L), the rest of L, and L⁻¹h, where Q = L·Lᵀ.
// Variables are eliminated in their order, so the caller puts the most numerous first.
package sparse

import (
	"maps"
	"slices"
)

// A Fill is where a factor is not zero.
type Fill struct {
	N     int
	start []int32 // column j's entries below the diagonal are start[j] to start[j+1]
	row   []int32
	// Updates is the number of multiply-adds of one factorisation.
	Updates int
}

// Analyse finds the fill of a matrix whose column j has entries in the rows below[j], in any order and
// with repeats. It uses up below, and returns nil if a factorisation needs more than limit updates.
func Analyse(below [][]int32, limit int) *Fill {
	f := &Fill{N: len(below), start: make([]int32, 1, len(below)+1)}
	for _, rows := range below {
		slices.Sort(rows)
		rows = slices.Compact(rows)
		if f.Updates += len(rows) * (len(rows) + 1) / 2; f.Updates > limit {
			return nil
		}
		f.row = append(f.row, rows...)
		f.start = append(f.start, int32(len(f.row)))
		if len(rows) > 1 {
			below[rows[0]] = append(below[rows[0]], rows[1:]...)
		}
	}
	return f
}

func (f *Fill) column(j int) []int32 { return f.row[f.start[j]:f.start[j+1]] }

// A Pattern is a Fill that is ready to compute with. Its first columns are eliminated in level sets, and the
// rest one by one.
type Pattern struct {
	Fill
	levelSets  []levelSet
	levelSetOf []int32 // per column in a levelSet
	scheduled  int
	// target lists, in the order of elimination, the entries that the later columns update, except where
	// those are a whole column.
	target []int32
}

// Pattern reorders the first movable variables so that they form level sets, which changes no fill. The new
// variable i is the old order[i].
func (f *Fill) Pattern(movable int) (p *Pattern, order []int32) {
	order, sizes := f.scheduleLevels(movable)
	position := make([]int32, f.N)
	for i, old := range order {
		position[old] = int32(i)
	}
	p = &Pattern{N: f.N, Updates: f.Updates, start: make([]int32, 1, f.N+1)}
	for j, old := range order {
		for _, i := range f.column(int(old)) {
			p.row = append(p.row, position[i])
		}
		p.start = append(p.start, int32(len(p.row)))
		slices.Sort(p.column(j))
	}
	for w, size := range sizes {
		p.levelSets = append(p.levelSets, levelSet{first: p.scheduled, size: size, at: int(p.start[p.scheduled])})
		p.levelSetOf, p.scheduled = append(p.levelSetOf, slices.Repeat([]int32{int32(w)}, size)...), p.scheduled+size
	}
	for w := range p.levelSets {
		p.levelSets[w].connect(p)
	}
	for j := p.scheduled; j < p.N; j++ {
		rows := p.column(j)
		for a, k := range rows {
			if rest := rows[a+1:]; len(rest) != len(p.column(int(k))) {
				for _, i := range rest {
					p.target = append(p.target, int32(p.At(int(i), int(k))-p.N))
				}
			}
		}
	}
	return p, order
}

// minLevelSetSize is the size of a level set from which vector instructions repay their calls.
const minLevelSetSize = 8

// scheduleLevels (level scheduling) groups the columns by their height in the elimination tree, since those of one
// height do not depend on each other, and then by their length. It leaves out the groups that are too small, and
// the columns that depend on those.
func (f *Fill) scheduleLevels(movable int) (order []int32, sizes []int) {
	height := make([]int, f.N)
	var byHeight [][]int32
	for j := range f.N {
		if rows := f.column(j); len(rows) > 0 {
			height[rows[0]] = max(height[rows[0]], height[j]+1)
		}
		if height[j] == len(byHeight) {
			byHeight = append(byHeight, nil)
		}
		byHeight[height[j]] = append(byHeight[height[j]], int32(j))
	}
	isLeftOut := make([]bool, f.N)
	for _, columns := range byHeight {
		byLength := map[int][]int32{}
		for _, j := range columns {
			if length := len(f.column(int(j))); int(j) < movable && !isLeftOut[j] {
				byLength[length] = append(byLength[length], j)
			}
		}
		for _, length := range slices.Sorted(maps.Keys(byLength)) {
			if group := byLength[length]; len(group) >= minLevelSetSize {
				order, sizes = append(order, group...), append(sizes, len(group))
			}
		}
		for _, j := range columns {
			rows := f.column(int(j))
			if isLeftOut[j] = isLeftOut[j] || int(j) >= movable || len(byLength[len(rows)]) < minLevelSetSize; isLeftOut[j] && len(rows) > 0 {
				isLeftOut[rows[0]] = true
			}
		}
	}
	for j, leftOut := range isLeftOut {
		if leftOut {
			order = append(order, int32(j))
		}
	}
	return order, sizes
}

// Len is the length of a system.
func (p *Pattern) Len() int { return 2*p.N + len(p.row) }

// position is where the entry a of column j lies among those below the diagonal.
func (p *Pattern) position(j, a int) int {
	if j >= p.scheduled {
		return int(p.start[j]) + a
	}
	w := &p.levelSets[p.levelSetOf[j]]
	return w.at + a*w.size + j - w.first
}

// At is the index in a system of the entry (i, j) of Q, which must be in the pattern.
func (p *Pattern) At(i, j int) int {
	if i == j {
		return i
	}
	i, j = max(i, j), min(i, j)
	a, _ := slices.BinarySearch(p.column(j), int32(i))
	return p.N + p.position(j, a)
}

// Each visits every entry (i, j) of the pattern with i >= j, and its index in a system.
func (p *Pattern) Each(visit func(i, j, at int)) {
	for j := range p.N {
		visit(j, j, j)
		for a, i := range p.column(j) {
			visit(int(i), j, p.N+p.position(j, a))
		}
	}
}

// Vector is the index in a system of the first entry of h.
func (p *Pattern) Vector() int { return p.N + len(p.row) }

func (p *Pattern) split(system []float64) (diagonal, below, vector []float64) {
	return system[:p.N], system[p.N:p.Vector()], system[p.Vector():][:p.N]
}
