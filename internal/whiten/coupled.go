package whiten

import (
	"maps"
	"math"
	"slices"

	"gpusample/internal/partition"
	"gpusample/internal/sparse"
)

// reduceFill reorders the own variables of a structure that has a block with coupled levels, whose order in the data
// means nothing. It reports whether the factor has at most about limit entries.
func (p *Plan) reduceFill(f *structure, limit int) bool {
	if !slices.ContainsFunc(f.blocks, func(b int) bool { return p.Blocks[b].HasCoupledLevels || p.Blocks[b].NeedsOrdering }) {
		return true
	}
	neighbours := make([][]int32, f.owned)
	connect := func(i, j, _ int, _ float64) {
		if j != scoreColumn && i != j && max(i, j) < f.owned {
			neighbours[i], neighbours[j] = append(neighbours[i], int32(j)), append(neighbours[j], int32(i))
		}
	}
	p.visitInformation(f, connect)
	p.visitPriorPrecision(f, connect)
	order := sparse.OrderGraph(neighbours, limit)
	copy(f.indices, partition.Pick(f.indices, order))
	return order != nil
}

// maxLiveCoupledUpdates is the size of factorisation up to which a block with coupled levels is mapped exactly.
const maxLiveCoupledUpdates = 50_000

// maxLiveUpdates is the size from which a live factor needs too much memory.
const maxLiveUpdates = 50_000_000

// listLargeBlocks returns the blocks with coupled levels whose own factorisation needs more than limit updates.
func (p *Plan) listLargeBlocks(limit int) (blocks []int) {
	for b, block := range p.Blocks {
		if block.HasCoupledLevels && p.analyse([]int{b}, block.Columns, nil, p.isInUse, limit) == nil {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (p *Problem) hasLargeBlock(limit int) bool {
	return slices.ContainsFunc(p.Blocks, func(block Block) bool { return block.HasCoupledLevels }) && newEmptyPlan(*p, false).listLargeBlocks(limit) != nil
}

// PrefersFrozenPlan reports whether a block with coupled levels is too large to factorise at every gradient.
func (p *Problem) PrefersFrozenPlan() bool { return p.hasLargeBlock(maxLiveCoupledUpdates) }

// RequiresFrozenPlan reports whether such a block is too large for NewPlan.
func (p *Problem) RequiresFrozenPlan() bool { return p.hasLargeBlock(maxLiveUpdates) }

// selectLinearized marks the latent values that a large block's prior couples with others. Each is a pivot of its
// own, and follows the block's weights by a sparse.Tangent.
func (p *Plan) selectLinearized() {
	for _, b := range p.listLargeBlocks(maxLiveCoupledUpdates) {
		block, levels := &p.Blocks[b], p.countBlockLevels(b)
		p.linearizedBlocks = append(p.linearizedBlocks, b)
		block.Precision.VisitPrecisionBasis(func(row, column, _ int, _ float64) {
			for _, latent := range [2]int{row, column} {
				index := p.Columns[block.Columns[latent/levels]].First + latent%levels
				p.isLinearized[index] = p.isLinearized[index] || row != column
			}
		})
	}
}

// HasTangents reports whether a frozen factor follows some weights only to first order.
func (p *Plan) HasTangents() bool { return p.linearizedBlocks != nil }

// A linearizedTerm is the matrix of one weight, between the linearized variables.
type linearizedTerm struct {
	input      int
	matrix     *sparse.Matrix
	isSelected []bool // per variable: whether the matrix has an entry for it
}

// addLinearizedTerms lists a problem's linearized terms, and adds them to its matrix.
func (p *Plan) addLinearizedTerms(problem *frozenProblem) {
	if !p.HasTangents() {
		return
	}
	entries := map[int][]sparse.Entry{}
	p.visitPriorPrecision(problem.structure, func(i, j, input int, value float64) {
		if p.isLinearized[problem.indices[i]] {
			entries[input] = append(entries[input], sparse.Entry{Row: int32(i), Column: int32(j), Value: value})
		}
	})
	selections := map[int][]bool{} // by block
	for _, input := range slices.Sorted(maps.Keys(entries)) {
		block := p.findBlock(input)
		if selections[block] == nil {
			selections[block] = make([]bool, problem.owned)
		}
		for _, entry := range entries[input] {
			selections[block][entry.Row], selections[block][entry.Column] = true, true
		}
		term := linearizedTerm{input: input, matrix: problem.elimination.NewMatrix(entries[input], nil), isSelected: selections[block]}
		problem.linearized, problem.matrix = append(problem.linearized, term), problem.matrix.Plus(term.matrix, problem.expansion.Weights[input])
	}
}

// findBlock returns the block that has a weight.
func (p *Plan) findBlock(input int) int {
	next, _ := slices.BinarySearch(p.firstWeights, input+1)
	return next - 1
}

// Relative steps of the difference quotients. That of correlated effects must keep their precision positive definite.
const tangentStep, correlatedTangentStep = 1e-2, 1e-6

// computeTangents differentiates a factorisation in each linearized weight. It moves the pivots' derivatives from
// information, a system of the pivots, to the component's terms and to prior.
func (p *Plan) computeTangents(problem frozenProblem, base *sparse.Factorization, information, prior []float64) (tangents []*sparse.Tangent, weights []float64, inputs []tangentInput) {
	for _, term := range problem.linearized {
		b, weight := p.findBlock(term.input), problem.expansion.Weights[term.input]
		block, scale, relativeStep := &p.Blocks[b], weight, tangentStep
		if len(block.Columns) > 1 {
			scale = math.Inf(1) // a weight off the diagonal may be 0
			for column := range block.Columns {
				scale = min(scale, problem.expansion.Weights[p.firstWeights[b]+block.Precision.GetMarginalWeight(column)])
			}
			scale, relativeStep = max(scale, math.Abs(weight)), correlatedTangentStep
		}
		step := relativeStep * scale
		tangent, outer := base.Differentiate(problem.matrix.Plus(term.matrix, step).Factorize(problem.prior), step, term.isSelected)
		for v, derivative := range tangent.Pivots {
			if len(block.Columns) == 1 { // against rounding errors
				tangent.Pivots[v] = max(0, min(derivative, information[v]/weight))
			}
			information[v] -= weight * tangent.Pivots[v]
			prior[v] += weight * tangent.Pivots[v]
		}
		problem.terms = append(problem.terms, inputTerm{input: term.input, value: tangent.Pivots})
		tangents, weights = append(tangents, tangent, outer), append(weights, weight, weight)
		inputs = append(inputs, tangentInput{index: term.input}, tangentInput{term.input, weight, scale})
	}
	return tangents, weights, inputs
}

// A tangentInput gives a tangent's weight. With a scale, that follows the input near origin and is bounded far from
// it, so that the conditional means vanish with the prior's variance.
type tangentInput struct {
	index         int
	origin, scale float64
}

func (t tangentInput) computeWeight(inputs []float64) (weight, derivative float64) {
	if t.scale == 0 {
		return inputs[t.index], 1
	}
	u := (inputs[t.index] - t.origin) / t.scale
	inverse := 1 / math.Hypot(u+0.5, math.Sqrt(0.75)) // (1 + u + u²)^(-1/2)
	return t.origin + t.scale*u*inverse, (1 + u/2) * inverse * inverse * inverse
}
