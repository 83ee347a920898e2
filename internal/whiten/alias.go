package whiten

import "slices"

// An alias is a design column with the coefficients of another, such as the second member of a multiple-membership
// term. Structures list only the original; its aliases add to its information.

// findAliases fills the plan's aliases and aliasRanks.
func (p *Plan) findAliases() {
	p.aliases, p.aliasRanks = make([][]int, len(p.Columns)), make([]int, len(p.Columns))
	for c := range p.Columns {
		if column := &p.Columns[c]; column.AliasOffset > 0 {
			original := c - column.AliasOffset
			p.aliases[original] = append(p.aliases[original], c)
			p.aliasRanks[c], p.grouped[c], p.stencils[c] = len(p.aliases[original]), p.grouped[original], p.stencils[original]
		}
	}
}

func (p *Plan) isAlias(designColumn int) bool { return p.Columns[designColumn].AliasOffset > 0 }

// appendAliases returns the design columns followed by their aliases.
func (p *Plan) appendAliases(columns []int) []int {
	columns = slices.Clip(columns)
	for _, c := range columns {
		columns = append(columns, p.aliases[c]...)
	}
	return columns
}

// analyseBlock returns the structure of one block. The products of its members with each other couple its levels. If that
// makes too much fill, the block is lumped: they are bounded by (v₁ + ... + vₘ)² ≤ m·(v₁² + ... + vₘ²), which keeps
// the information positive definite.
func (p *Plan) analyseBlock(b int) *structure {
	columns := p.Blocks[b].Columns
	if p.aliases[columns[0]] != nil {
		limit := max(requiredPerEffect*p.countBlockLevels(b)*len(columns), requiredUpdates) + p.budget
		if f := p.analyse([]int{b}, columns, nil, p.isInUse, limit); f != nil {
			return f
		}
		for _, c := range p.appendAliases(columns) {
			p.lumpedBlocks[c] = b
		}
	}
	return p.analyse([]int{b}, columns, nil, p.isInUse, unlimited)
}

// computeLumpingFactor returns the multiplier of the information between two design columns.
func (p *Plan) computeLumpingFactor(a, b int) float64 {
	block, isLumped := p.lumpedBlocks[a]
	if other, isOtherLumped := p.lumpedBlocks[b]; !isLumped || !isOtherLumped || block != other {
		return 1
	}
	if p.aliasRanks[a] != p.aliasRanks[b] {
		return 0
	}
	return float64(1 + len(p.aliases[p.Blocks[block].Columns[0]]))
}
