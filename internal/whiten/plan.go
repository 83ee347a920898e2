package whiten

import (
	"cmp"
	"slices"
	"sync"

	"gpusample/internal/linpred"
	"gpusample/internal/partition"
)

// Costs are in updates of a factorisation, which take 1 to 2 ns with their derivative.
const (
	smallFactor          = 64   // levels up to which a population factor is as cheap as a few columns
	freeUpdates          = 4000 // too few to notice beside the rest of a gradient
	updatesPerBudgetUnit = 120_000
	requiredPerEffect    = 60     // allowed for couplings whose loss would bring back a funnel
	requiredUpdates      = 50_000 // and for those, in a small model
	requiredConfounding  = 0.5    // of a column's variation between the levels of a term, from which it is required
	populationLimit      = 3e7    // a population component is factorised only once
)

// A Plan is the choice of components. It follows from the design alone.
type Plan struct {
	Problem
	// TracksVariances makes a frozen factor follow the variances of eliminated terms, which costs Fit a factorisation for each.
	TracksVariances bool

	// firstWeights says where each block's weights start in a workspace's inputs. The last element is their total length.
	firstWeights []int

	population, groupComponents []*structure
	dispersion                  *dispersion
	budget                      int // updates left for couplings that are merely useful

	getPredictorPlan func() *linpred.Plan

	whole         *partition.Partition
	classes       map[classKey]*partition.Partition
	products      map[[2]int]*product
	stencils      []Stencil // per design column; nil is the identity
	grouped       []bool    // per design column
	isActive      [][]bool  // see findActiveCells; nil unless the predictors are Coupled
	designWeights []float64 // per cell, in measure without quadrature points; nil for ones
	isEffect      []bool    // per coefficient
	variable      []int32   // per coefficient, while a structure is numbered; otherwise -1

	aliases      [][]int     // per design column
	aliasRanks   []int       // per design column: 0, or its number among the aliases of its original
	lumpedBlocks map[int]int // by design column; see analyseBlock

	// See selectLinearized.
	linearizedBlocks []int
	isLinearized     []bool // per coefficient
}

func newEmptyPlan(problem Problem, maySplitBlocks bool) *Plan {
	p := &Plan{
		Problem: problem, firstWeights: []int{0}, whole: partition.Whole(problem.Cells.Count),
		classes: map[classKey]*partition.Partition{}, products: map[[2]int]*product{}, lumpedBlocks: map[int]int{},
		stencils: make([]Stencil, len(problem.Columns)), grouped: make([]bool, len(problem.Columns)),
		variable: slices.Repeat([]int32{-1}, len(problem.Roles)), isEffect: make([]bool, len(problem.Roles)),
		isLinearized: make([]bool, len(problem.Roles)),
	}
	p.getPredictorPlan = sync.OnceValue(func() *linpred.Plan { return linpred.NewPlan(problem.Cells) })
	for b, block := range p.Blocks {
		p.firstWeights = append(p.firstWeights, p.firstWeights[b]+block.Precision.WeightCount())
		for _, s := range block.Columns {
			p.grouped[s], p.stencils[s] = true, block.Stencil
			for level := range p.Columns[s].Levels {
				p.isEffect[p.Columns[s].First+level] = true
			}
		}
	}
	if p.findAliases(); p.Coupled != nil {
		p.isActive = p.findActiveCells()
	}
	p.dispersion = p.newDispersion(maySplitBlocks)
	return p
}

// NewPlan keeps as much of the information as costs little beside the likelihood, or with a fillBudget
// above 0, as costs about that many tenths of a millisecond. Its components are factorised exactly.
func NewPlan(problem Problem, fillBudget float64) *Plan {
	p := newEmptyPlan(problem, false)
	if p.budget = max(freeUpdates, int(p.EstimateLikelihoodCost()/16)); fillBudget > 0 {
		p.budget = max(int(fillBudget*updatesPerBudgetUnit), 2*p.budget)
	}
	p.population = p.planPopulation(p.isInUse)
	p.planGroupComponents()
	p.finalizeStructures(p.groupComponents)
	return p
}

// NewExactPlan makes one live component of each stage, with every coupling. It returns nil if a factorisation
// would take more than maxCost nanoseconds.
func NewExactPlan(problem Problem, maxCost float64) *Plan {
	p := newEmptyPlan(problem, true)
	for _, stage := range p.listStages() {
		f := p.analyse(stage.blocks, stage.own, nil, p.isInUse, int(maxCost/updateCost))
		if f == nil {
			return nil
		}
		if f.owned > 0 {
			p.groupComponents = append(p.groupComponents, f)
		}
	}
	p.finalizeStructures(p.groupComponents)
	return p
}

// listStages returns the blocks and design columns that are mapped before the dispersion is known, and the others.
func (p *Plan) listStages() (stages []*structure) {
	for _, late := range [2]bool{false, true} {
		f := &structure{}
		for c := range p.Columns {
			if p.followsDispersion(c) == late && !p.isAlias(c) {
				f.own = append(f.own, c)
			}
		}
		for b, block := range p.Blocks {
			if slices.ContainsFunc(block.Columns, func(c int) bool { return p.followsDispersion(c) == late }) {
				f.blocks = append(f.blocks, b)
			}
		}
		if f.own != nil {
			stages = append(stages, f)
		}
	}
	return stages
}

// EstimateLikelihoodCost is the rough time of one gradient of the likelihood, in nanoseconds.
func (p *Problem) EstimateLikelihoodCost() float64 {
	return float64(p.Cells.Count) * (p.Cells.Family.Traits().Cost + 0.3*float64(len(p.Columns))) / 2
}

// Approximate times of a map and its adjoint, in nanoseconds.
const (
	updateCost        = 3   // of a factorisation
	frozenEntryCost   = 1.5 // of a frozen coupling
	frozenSetupFactor = 0.7 // per update of the one factorisation, without an adjoint
)

// EstimateCost is the approximate time of the factorisations in one gradient, in nanoseconds.
func (p *Plan) EstimateCost() (cost float64) {
	for _, f := range p.groupComponents {
		cost += updateCost * float64(f.pattern.Updates)
	}
	return cost
}

// EstimateSetupCost is the approximate time of the frozen factorisations in one Fit, in nanoseconds.
func (p *Plan) EstimateSetupCost() (cost float64) {
	for _, f := range p.groupComponents {
		if f.elimination != nil {
			cost += frozenSetupFactor * float64(f.elimination.Updates)
		}
	}
	return cost
}

// IsFrozen reports whether the plan is one of NewFrozenPlan.
func (p *Plan) IsFrozen() bool {
	return len(p.groupComponents) > 0 && p.groupComponents[0].elimination != nil
}

// CountGroupComponents is the number of separate sets of group terms.
func (p *Plan) CountGroupComponents() int { return len(p.groupComponents) }

func (p *Plan) isInUse(index int) bool { return p.Roles[index] != Unused }

// planPopulation puts each predictor's population design columns together, unless large factors cross.
func (p *Plan) planPopulation(isInUse func(int) bool) []*structure {
	var structures []*structure
	for predictor := range p.Units {
		var small, large []int
		for s, designColumn := range p.Columns {
			switch {
			case p.grouped[s] || p.isAlias(s) || designColumn.Predictor != predictor:
			case designColumn.Levels <= smallFactor:
				small = append(small, s)
			default:
				large = append(large, s)
			}
		}
		main := p.analyse(nil, small, nil, isInUse, unlimited)
		for _, s := range large {
			limit := main.fill.Updates + populationLimit
			if f := p.analyse(nil, append(slices.Clone(main.own), s), nil, isInUse, limit); f != nil {
				main = f
			} else {
				structures = append(structures, p.analyse(nil, []int{s}, nil, isInUse, unlimited))
			}
		}
		structures = append(structures, main)
	}
	structures = slices.DeleteFunc(structures, func(f *structure) bool { return len(f.indices) == 0 })
	if p.Coupled != nil || p.Nonlinear != nil {
		structures = slices.Concat(p.mergePopulations(structures, false, isInUse), p.mergePopulations(structures, true, isInUse))
	}
	return p.finalizeStructures(structures)
}

// mergePopulations returns the structures of one stage, as one if that is cheap.
func (p *Plan) mergePopulations(structures []*structure, late bool, isInUse func(int) bool) []*structure {
	const maxColumns = 300
	structures = slices.DeleteFunc(slices.Clone(structures), func(f *structure) bool { return p.followsDispersion(f.own[0]) != late })
	var columns []int
	for _, f := range structures {
		columns = append(columns, f.own...)
	}
	if len(structures) > 1 && len(columns) <= maxColumns {
		if f := p.analyse(nil, columns, nil, isInUse, populationLimit/4); f != nil {
			return []*structure{f}
		}
	}
	return structures
}

func (p *Plan) planGroupComponents() {
	for b := range p.Blocks {
		p.groupComponents = append(p.groupComponents, p.analyseBlock(b))
	}
	slices.SortStableFunc(p.groupComponents, func(a, b *structure) int { return cmp.Compare(p.countLevels(b), p.countLevels(a)) })
	for i, f := range p.groupComponents {
		p.addAuxiliaries(i, p.Blocks[f.blocks[0]].Confounded, true)
	}
	p.mergeRelated(true, func(a, b *structure) bool {
		return p.sharePredictor(a, b) && slices.ContainsFunc(a.own, func(s int) bool { return p.isNested(s, b.own[0]) })
	})
	confounding := p.computeConfounding()
	addConfounded := func(minimum float64, required bool) {
		for i, f := range p.groupComponents {
			p.addAuxiliaries(i, f.listConfounded(confounding, minimum), required)
		}
	}
	addConfounded(requiredConfounding, true)
	if p.Coupled != nil {
		p.mergeCategories()
	}
	p.mergeRelated(false, p.sharePredictor)
	addConfounded(0.01, false)
}

func (p *Plan) countLevels(f *structure) int { return p.Columns[f.own[0]].Levels }

func (p *Plan) sharePredictor(a, b *structure) bool {
	return slices.ContainsFunc(a.own, func(s int) bool {
		return slices.ContainsFunc(b.own, func(t int) bool {
			first, second := p.Columns[s].Predictor, p.Columns[t].Predictor
			return first == second || p.areNonlinear(first, second)
		})
	})
}

// merge returns one structure in place of several, with further auxiliaries, or nil if that costs too much.
func (p *Plan) merge(structures []*structure, auxiliaries []int, required bool) *structure {
	var blocks, own []int
	before, effects := 0, 0
	for _, f := range structures {
		blocks, own, auxiliaries = slices.Concat(blocks, f.blocks), slices.Concat(own, f.own), slices.Concat(f.auxiliaries, auxiliaries)
		before, effects = before+f.fill.Updates, effects+f.owned
	}
	slices.Sort(auxiliaries)
	limit := before + p.budget
	if required {
		limit = max(limit, requiredPerEffect*effects, requiredUpdates)
	}
	f := p.analyse(blocks, own, slices.Compact(auxiliaries), p.isInUse, limit)
	if f != nil && !required {
		p.budget -= f.fill.Updates - before
	}
	return f
}

func (p *Plan) addAuxiliaries(groupComponent int, auxiliaries []int, required bool) {
	for _, auxiliary := range auxiliaries {
		f, designColumn := p.groupComponents[groupComponent], p.Columns[auxiliary]
		if slices.Contains(f.auxiliaries, auxiliary) || slices.Contains(p.Roles[designColumn.First:][:designColumn.Levels], Bounded) {
			continue
		}
		if f = p.merge([]*structure{f}, []int{auxiliary}, required); f != nil {
			p.groupComponents[groupComponent] = f
		} else if designColumn.Levels == 1 {
			return // no other auxiliary is cheaper
		}
	}
}

// mergeRelated unites each group component with the smaller ones that are related to it.
func (p *Plan) mergeRelated(required bool, related func(larger, smaller *structure) bool) {
	for j := 1; j < len(p.groupComponents); j++ {
		for i := j - 1; i >= 0; i-- {
			if !related(p.groupComponents[i], p.groupComponents[j]) {
				continue
			}
			if f := p.merge([]*structure{p.groupComponents[i], p.groupComponents[j]}, nil, required); f != nil {
				p.groupComponents[i], p.groupComponents = f, slices.Delete(p.groupComponents, j, j+1)
				j--
				break
			}
		}
	}
}

// mergeCategories unites the group components that a term has in coupled predictors, such as categories, the smallest terms first.
func (p *Plan) mergeCategories() {
	factor := func(f *structure) string { return p.Blocks[f.blocks[0]].Name }
	for _, block := range slices.Backward(slices.Clone(p.groupComponents)) {
		var alike, rest []*structure
		for _, f := range p.groupComponents {
			if factor(f) == factor(block) && p.areCoupled(p.Columns[f.own[0]].Predictor, p.Columns[block.own[0]].Predictor) {
				alike = append(alike, f)
			} else {
				rest = append(rest, f)
			}
		}
		if len(alike) < 2 || alike[0] != block {
			continue
		}
		if f := p.merge(alike, nil, true); f != nil {
			p.groupComponents = slices.Insert(rest, slices.Index(p.groupComponents, block), f)
		}
	}
}

// computeConfounding gives, for a group design column and a population design column, the part of the population columns'
// variation that the group's levels can reproduce.
func (p *Plan) computeConfounding() map[[2]int]float64 {
	var products []*product
	for a, group := range p.Columns {
		products = append(products, p.getProduct(a, a))
		for b, column := range p.Columns {
			if p.grouped[a] && !p.grouped[b] && !p.isAlias(b) && group.Predictor == column.Predictor && p.getProduct(a, b) != nil {
				products = append(products, p.getProduct(a, b))
			}
		}
	}
	p.measure(products, nil)
	totals := map[[2]int]float64{} // by pair of indices, over the classes of the dispersion
	for _, pr := range products {
		for k, cell := range pr.classes.First {
			totals[[2]int{p.Columns[pr.a].getIndex(cell), p.Columns[pr.b].getIndex(cell)}] += pr.sums[k]
		}
	}
	confounding := map[[2]int]float64{}
	for _, pr := range products {
		group, column := pr.a, pr.b
		if !p.grouped[group] {
			group, column = column, group
		}
		for k, cell := range pr.classes.First {
			a, b := p.Columns[pr.a].getIndex(cell), p.Columns[pr.b].getIndex(cell)
			if both := totals[[2]int{a, a}] * totals[[2]int{b, b}]; a != b && both > 0 {
				confounding[[2]int{group, column}] += pr.sums[k] * totals[[2]int{a, b}] / both / float64(p.Columns[column].Levels)
			}
		}
	}
	return confounding
}

// listConfounded lists the population design columns of which a group component's terms share at least minimum, most first.
func (f *structure) listConfounded(confounding map[[2]int]float64, minimum float64) []int {
	best := map[int]float64{}
	var auxiliaries []int
	for pair, fraction := range confounding {
		if fraction >= minimum && slices.Contains(f.own, pair[0]) {
			best[pair[1]] = max(best[pair[1]], fraction)
			auxiliaries = append(auxiliaries, pair[1])
		}
	}
	slices.SortFunc(auxiliaries, func(a, b int) int { return cmp.Or(cmp.Compare(best[b], best[a]), cmp.Compare(a, b)) })
	return slices.Compact(auxiliaries)
}
