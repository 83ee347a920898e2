package whiten

import (
	"cmp"
	"math"
	"slices"

	"gpusample/internal/sparse"
)

// A structure is the shape of a component: its variables in order of elimination, and its pattern.
type structure struct {
	blocks           []int // none in a population component
	own, auxiliaries []int // design columns
	indices          []int32
	owned            int // the variables before the auxiliaries'
	products         []*product
	fill             *sparse.Fill
	pattern          *sparse.Pattern     // once the structure is finalized
	elimination      *sparse.Elimination // nil unless the factor is frozen; pattern is then that of its pivots
	trailingColumns  []int               // the design columns of the trailing pivot block
	globals          []int               // the variables that are population coefficients, auxiliary, or in the trailing pivot block
}

const unlimited = math.MaxInt

// analyse makes a structure of the indices that are in use, or returns nil if it would need more than limit updates.
func (p *Plan) analyse(blocks, own, auxiliaries []int, isInUse func(index int) bool, limit int) *structure {
	f := &structure{blocks: blocks, own: own, auxiliaries: auxiliaries}
	f.indices = p.orderCoefficients(own, isInUse)
	f.owned = len(f.indices)
	f.indices = append(f.indices, p.orderCoefficients(auxiliaries, isInUse)...)
	if !p.collectProducts(f, slices.Concat(own, auxiliaries), limit) || !p.reduceFill(f, limit) {
		return nil
	}
	below := make([][]int32, len(f.indices))
	connect := func(i, j, _ int, _ float64) {
		if j != scoreColumn && i != j {
			below[min(i, j)] = append(below[min(i, j)], int32(max(i, j)))
		}
	}
	p.visitInformation(f, connect)
	p.visitPriorPrecision(f, connect)
	if f.fill = sparse.Analyse(below, limit); f.fill == nil {
		return nil
	}
	return f
}

// collectProducts sets a structure's products, and reports whether they have at most about 2 × limit entries.
func (p *Plan) collectProducts(f *structure, columns []int, limit int) bool {
	entries := 0
	columns = p.appendAliases(columns)
	for i, a := range columns {
		f.products = append(f.products, p.listScoreProducts(a)...)
		for _, b := range columns[:i+1] {
			if !p.areCoupled(p.Columns[a].Predictor, p.Columns[b].Predictor) || p.computeLumpingFactor(a, b) == 0 {
				continue
			}
			pr := p.getProduct(a, b)
			if pr == nil {
				return false
			}
			if a != b && !p.followsDispersion(a) {
				if entries += pr.classes.Size(); entries/2 > limit {
					return false
				}
			}
			f.products = append(f.products, pr)
		}
	}
	return true
}

// finalizeStructures readies structures for use, which reorders their own variables.
func (p *Plan) finalizeStructures(structures []*structure) []*structure {
	for _, f := range structures {
		var order []int32
		f.pattern, order = f.fill.Pattern(f.owned)
		for i, old := range order {
			if order[i] = f.indices[old]; !p.isEffect[order[i]] {
				f.globals = append(f.globals, i)
			}
		}
		f.indices, f.fill = order, nil
	}
	return structures
}

// orderCoefficients lists the indices of design columns so that elimination makes little fill: the factors with most levels
// first, and each level's indices together.
func (p *Plan) orderCoefficients(designColumns []int, isInUse func(int) bool) []int32 {
	designColumns = slices.Clone(designColumns)
	slices.SortStableFunc(designColumns, func(a, b int) int { return cmp.Compare(p.Columns[b].Levels, p.Columns[a].Levels) })
	var indices []int32
	for len(designColumns) > 0 {
		head := designColumns[0]
		var alike, rest []int
		for _, s := range designColumns {
			if p.Columns[s].Levels == p.Columns[head].Levels && p.getLevelClasses(s) == p.getLevelClasses(head) {
				alike = append(alike, s)
			} else {
				rest = append(rest, s)
			}
		}
		for level := range p.Columns[head].Levels {
			for _, s := range alike {
				if index := p.Columns[s].First + level; isInUse(index) {
					indices = append(indices, int32(index))
				}
			}
		}
		designColumns = rest
	}
	return indices
}

// numberVariables fills p.variable for a structure, and returns the function that clears it again.
func (p *Plan) numberVariables(f *structure) func() {
	for i, index := range f.indices {
		p.variable[index] = int32(i)
	}
	return func() {
		for _, index := range f.indices {
			p.variable[index] = -1
		}
	}
}

// A weightedVariable is one summand of a coefficient.
type weightedVariable struct {
	variable int
	weight   float64
}

var identityLags = []int{0}

// expandCoefficient appends the variables that make up one of a design column's coefficients, times weight.
func (p *Plan) expandCoefficient(summands []weightedVariable, designColumn, index int, weight float64) []weightedVariable {
	lags, factors := identityLags, unitWeights
	if stencil := p.stencils[designColumn]; stencil != nil {
		lags, factors = stencil(index - p.Columns[designColumn].First)
	}
	for k, lag := range lags {
		if index-lag >= p.Columns[designColumn].First && p.variable[index-lag] >= 0 {
			summands = append(summands, weightedVariable{int(p.variable[index-lag]), factors[k] * weight})
		}
	}
	return summands
}

// visitInformation visits the terms of H, each pair of variables one way round, and with j = scoreColumn those of the
// gradient. The class is the index of the dispersion's scale.
func (p *Plan) visitInformation(f *structure, visit func(i, j, class int, value float64)) {
	defer p.numberVariables(f)()
	var left, right []weightedVariable
	for _, pr := range f.products {
		firstScale, factor := 0, p.computeLumpingFactor(pr.a, pr.b)
		if p.followsDispersion(pr.a) {
			firstScale = p.findFirstScale(pr)
		}
		for k, cell := range pr.classes.First {
			if pr.isEmpty != nil && pr.isEmpty[k] {
				continue
			}
			sum, class := 0.0, 0
			if pr.sums != nil {
				sum = factor * pr.sums[k]
			}
			if p.followsDispersion(pr.a) {
				class = firstScale + int(p.dispersion.classes.Class(int(cell)))
			}
			left = p.expandCoefficient(left[:0], pr.a, p.Columns[pr.a].getIndex(cell), sum)
			right = append(right[:0], weightedVariable{scoreColumn, 1})
			if pr.b != scoreColumn {
				right = p.expandCoefficient(right[:0], pr.b, p.Columns[pr.b].getIndex(cell), 1)
			}
			for _, l := range left {
				for _, r := range right {
					if pr.a != pr.b && l.variable == r.variable { // aliases; the mirrored term is on the diagonal too
						visit(l.variable, r.variable, class, 2*l.weight*r.weight)
					} else if pr.a != pr.b || l.variable >= r.variable {
						visit(l.variable, r.variable, class, l.weight*r.weight)
					}
				}
			}
		}
	}
}

// A priorEntry is a term of P in a structure: value times one of the inputs. i is a variable. j is another, or in a
// coupling the index of a coefficient that is mapped in the early stage.
type priorEntry struct {
	i, j, input int
	value       float64
}

// visitPriorPrecision visits the terms of P between a structure's variables.
func (p *Plan) visitPriorPrecision(f *structure, visit func(i, j, input int, value float64)) {
	p.visitPriorEntries(f, func(e priorEntry, isCoupling bool) {
		if !isCoupling {
			visit(e.i, e.j, e.input, e.value)
		}
	})
}

// visitPriorEntries also visits couplings. A block that spans both stages has its marginal prior in the early one,
// without correlations, and its conditional prior in the late one.
func (p *Plan) visitPriorEntries(f *structure, visit func(entry priorEntry, isCoupling bool)) {
	defer p.numberVariables(f)()
	for _, b := range f.blocks {
		block := &p.Blocks[b]
		levels, isMarginal := p.countBlockLevels(b), p.dispersion != nil && p.spansStages(block) && !p.followsDispersion(f.own[0])
		findIndex := func(latent int) int { return p.Columns[block.Columns[latent/levels]].First + latent%levels }
		block.Precision.VisitPrecisionBasis(func(row, column, weightIndex int, value float64) {
			if p.variable[findIndex(row)] < 0 {
				row, column = column, row
			}
			entry := priorEntry{int(p.variable[findIndex(row)]), int(p.variable[findIndex(column)]), p.firstWeights[b] + weightIndex, value}
			switch {
			case entry.i < 0 || isMarginal && row/levels != column/levels:
				return
			case isMarginal:
				entry.input = p.firstWeights[b] + block.Precision.GetMarginalWeight(row/levels)
			case entry.j < 0:
				entry.j = findIndex(column)
				visit(entry, true)
				return
			}
			visit(entry, false)
		})
	}
}
