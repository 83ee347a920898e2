package whiten

import (
	"cmp"
	"slices"

	"gpusample/internal/sparse"
)

const (
	// A term with few levels has an uncertain sd, so its elimination cannot be frozen. Such terms form the last
	// pivot block, which is factorised exactly.
	maxTrailingLevels    = 10
	maxTrailingVariables = 48
	maxFrozenUpdates     = 1_500_000_000 // about a second
	maxFrozenEntries     = 20_000_000
)

// NewFrozenPlan makes one component of each stage, with every coupling and a frozen factor. It returns nil if
// that factorisation would be too large.
func NewFrozenPlan(problem Problem) *Plan {
	p := newEmptyPlan(problem, false)
	p.selectLinearized()
	for _, f := range p.listStages() {
		if !p.analyseFrozen(f) {
			return nil
		}
		if f.owned > 0 {
			p.groupComponents = append(p.groupComponents, f)
		}
	}
	return p
}

// listActiveLevels returns the levels that have data in any of a block's design columns.
func (p *Plan) listActiveLevels(block *Block) (levels []int) {
	isActive := make([]bool, p.Columns[block.Columns[0]].Levels)
	for _, c := range p.appendAliases(block.Columns) {
		column := &p.Columns[c]
		if column.Level == nil { // a dense basis
			return []int{0}
		}
		for cell, level := range column.Level {
			isActive[level] = isActive[level] || p.isActive == nil || p.isActive[column.Predictor][cell]
		}
	}
	for level := range isActive {
		if isActive[level] {
			levels = append(levels, level)
		}
	}
	return levels
}

// analyseFrozen completes a structure, and reports whether its factorisation is within the limits.
func (p *Plan) analyseFrozen(f *structure) bool {
	for _, c := range f.own {
		for index := p.Columns[c].First; index < p.Columns[c].First+p.Columns[c].Levels; index++ {
			if p.isInUse(index) {
				f.indices = append(f.indices, int32(index))
			}
		}
	}
	f.owned = len(f.indices)
	if !p.collectProducts(f, f.own, maxFrozenEntries) {
		return false
	}
	visitEntries := func(visit func(i, j int)) {
		p.visitInformation(f, func(i, j, _ int, _ float64) {
			if j != scoreColumn {
				visit(i, j)
			}
		})
		p.visitPriorPrecision(f, func(i, j, _ int, _ float64) { visit(i, j) })
	}
	effects, population, trailing := p.listPivotBlocks(f)
	if effects = orderPivotBlocks(f.owned, effects, p.constrainOrder(f, effects), visitEntries); effects == nil {
		return false
	}
	// A population coefficient's pivot does not depend on the hyperparameters, so freezing it loses nothing.
	blocks := slices.Concat(effects, slices.Collect(slices.Chunk(population, 1)))
	if trailing != nil {
		blocks = append(blocks, trailing)
	}
	var order []int32
	if f.elimination, order = sparse.NewElimination(f.owned, blocks, visitEntries, maxFrozenUpdates); f.elimination == nil {
		return false
	}
	isGlobal := make([]bool, f.owned)
	for _, variable := range slices.Concat(population, trailing) {
		isGlobal[variable] = true
	}
	for i, original := range order {
		if order[i] = f.indices[original]; isGlobal[original] {
			f.globals = append(f.globals, i)
		}
	}
	f.indices, f.pattern = order, f.elimination.Pivots
	return true
}

// constrainOrder eliminates each term after those nested in it, and where the order makes no fill, the terms with
// most levels first. Freezing loses how the pivots after a term depend on its sd: a nested term's would depend on
// it strongly, and an sd with few levels varies most.
func (p *Plan) constrainOrder(f *structure, pivotBlocks [][]int32) sparse.Precedence {
	terms := slices.SortedStableFunc(slices.Values(f.blocks), func(a, b int) int { return cmp.Compare(p.countBlockLevels(b), p.countBlockLevels(a)) })
	precedence, groupOf := sparse.Precedence{Prerequisites: make([][]int, len(terms))}, make([]int32, len(p.Roles))
	for group, term := range terms {
		for _, c := range p.Blocks[term].Columns {
			for level := range p.Columns[c].Levels {
				groupOf[p.Columns[c].First+level] = int32(group)
			}
		}
		for earlier, finer := range terms[:group] {
			if p.countBlockLevels(finer) > p.countBlockLevels(term) && p.isNested(p.Blocks[finer].Columns[0], p.Blocks[term].Columns[0]) {
				precedence.Prerequisites[group] = append(precedence.Prerequisites[group], earlier)
			}
		}
	}
	for _, block := range pivotBlocks {
		precedence.Groups = append(precedence.Groups, groupOf[f.indices[block[0]]])
	}
	return precedence
}

func (p *Plan) countBlockLevels(block int) int { return p.Columns[p.Blocks[block].Columns[0]].Levels }

// listPivotBlocks partitions a structure's variables. A block of effects is a connected component of the prior
// precision, such as one level's correlated effects.
func (p *Plan) listPivotBlocks(f *structure) (effects [][]int32, population, trailing []int32) {
	parents := make([]int32, f.owned) // a union-find forest, in which a root is the lowest variable of its tree
	for i := range parents {
		parents[i] = int32(i)
	}
	findRoot := func(i int32) int32 {
		for parents[i] != i {
			parents[i], i = parents[parents[i]], parents[i]
		}
		return i
	}
	hasPrior := make([]bool, f.owned)
	p.visitPriorPrecision(f, func(i, j, _ int, _ float64) {
		a, b := findRoot(int32(i)), findRoot(int32(j))
		if hasPrior[i] = true; !p.isLinearized[f.indices[i]] {
			parents[max(a, b)] = min(a, b)
		}
	})

	isTrailing := p.selectTrailing(f)
	for i, index := range f.indices { // a walk's levels without data are coupled with the others
		isTrailing[f.indices[findRoot(int32(i))]] = isTrailing[f.indices[findRoot(int32(i))]] || isTrailing[index]
	}

	blockOf := make([]int, f.owned) // per root
	for i := range int32(f.owned) {
		switch root := findRoot(i); {
		case !hasPrior[i]:
			population = append(population, i)
		case isTrailing[f.indices[root]]:
			trailing = append(trailing, i)
		case root == i:
			blockOf[i], effects = len(effects), append(effects, []int32{i})
		default:
			effects[blockOf[root]] = append(effects[blockOf[root]], i)
		}
	}
	return effects, population, trailing
}

// selectTrailing marks the coefficients with data of the terms that have data in the fewest levels, and sets
// f.trailingColumns.
func (p *Plan) selectTrailing(f *structure) []bool {
	activeLevels := map[int][]int{}
	for _, b := range f.blocks {
		activeLevels[b] = p.listActiveLevels(&p.Blocks[b])
	}
	isTrailing, count := make([]bool, len(p.Roles)), 0
	for _, b := range slices.SortedStableFunc(slices.Values(f.blocks), func(a, b int) int { return cmp.Compare(len(activeLevels[a]), len(activeLevels[b])) }) {
		if slices.Contains(p.linearizedBlocks, b) {
			continue
		}
		if count += len(activeLevels[b]) * len(p.Blocks[b].Columns); len(activeLevels[b]) > maxTrailingLevels || count > maxTrailingVariables {
			break
		}
		for _, c := range p.Blocks[b].Columns {
			f.trailingColumns = append(f.trailingColumns, c)
			for _, level := range activeLevels[b] {
				isTrailing[p.Columns[c].First+level] = true
			}
		}
	}
	return isTrailing
}

// orderPivotBlocks sorts blocks into a fill-reducing order. It returns nil if the fill is beyond the limit.
func orderPivotBlocks(variableCount int, blocks [][]int32, precedence sparse.Precedence, visitEntries func(visit func(i, j int))) [][]int32 {
	nodeOf, weights, neighbours := slices.Repeat([]int32{-1}, variableCount), make([]int, len(blocks)), make([][]int32, len(blocks))
	for node, block := range blocks {
		for _, variable := range block {
			nodeOf[variable], weights[node] = int32(node), len(block)
		}
	}
	visitEntries(func(i, j int) {
		if a, b := nodeOf[i], nodeOf[j]; a != b && min(a, b) >= 0 {
			neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
		}
	})
	for node := range neighbours {
		slices.Sort(neighbours[node])
		neighbours[node] = slices.Compact(neighbours[node])
	}
	order := sparse.OrderMinimumDegree(neighbours, weights, precedence, maxFrozenEntries)
	if order == nil {
		return nil
	}
	ordered := make([][]int32, len(order))
	for k, node := range order {
		ordered[k] = blocks[node]
	}
	return ordered
}
