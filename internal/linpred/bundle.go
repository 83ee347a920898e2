package linpred

import (
	"slices"

	"gpusample/internal/vec"
)

// A bundle is two to four indexed columns on one factor, such as correlated slopes or the copies of a term for
// several categories. Their effects are interleaved as [level][4], so that one vector load serves all of them.
type bundle struct {
	*factor
	members []bundleMember
	first   int // the index of the interleaved effects in the extended vector
}

type bundleMember struct {
	column
	predictor int
}

var ones = slices.Repeat([]float64{1}, BlockSize)

// buildBundles moves the columns that share a factor from the predictors into bundles.
func (p *Plan) buildBundles() {
	var factors []*factor // in a deterministic order
	members := map[*factor][]bundleMember{}
	for k := range p.predictors {
		for _, c := range p.predictors[k].indexed {
			if members[c.factor] == nil {
				factors = append(factors, c.factor)
			}
			members[c.factor] = append(members[c.factor], bundleMember{c, k})
		}
		p.predictors[k].indexed = nil
	}
	for _, f := range factors {
		for group := range slices.Chunk(members[f], 4) {
			if shouldBundle(group) {
				p.bundles = append(p.bundles, bundle{f, group, p.reserveCoefficients(4 * f.levelCount)})
				continue
			}
			for _, member := range group {
				p.predictors[member.predictor].addColumn(member.column)
			}
		}
	}
}

// shouldBundle reports whether members are cheaper together, counting the interleaving of their effects.
func shouldBundle(members []bundleMember) bool {
	f, savingPerCell := members[0].factor, -bundleCost
	for _, member := range members {
		savingPerCell += member.estimateCost()
	}
	return savingPerCell*float64(len(f.levels)) > 4*indexedCost*float64(f.levelCount)
}

func (b *bundle) getEffects(extended []float64) []float64 { return extended[b.first:][:4*b.levelCount] }

func (b *bundle) interleave(extended []float64) {
	effects := b.getEffects(extended)
	clear(effects)
	for lane, member := range b.members {
		for level, effect := range extended[member.first:][:b.levelCount] {
			effects[4*level+lane] = effect
		}
	}
}

// addDeinterleaved is the transpose of interleave.
func (b *bundle) addDeinterleaved(extendedGrad []float64) {
	interleaved := b.getEffects(extendedGrad)
	for lane, member := range b.members {
		grad := extendedGrad[member.first:][:b.levelCount]
		for level := range grad {
			grad[level] += interleaved[4*level+lane]
		}
	}
}

// selectOperands returns each lane's element of perPredictor and its values. An unused lane gets padding.
func (b *bundle) selectOperands(perPredictor [][]float64, padding []float64, from int) (operands, values [4][]float64) {
	for lane := range operands {
		operands[lane], values[lane] = padding, ones
		if lane < len(b.members) {
			member := &b.members[lane]
			operands[lane] = perPredictor[member.predictor]
			if member.values != nil {
				values[lane] = member.values[from:]
			}
		}
	}
	return operands, values
}

// gather adds the members to their predictors in the cells that start at from. It may overwrite scratch.
func (b *bundle) gather(eta [][]float64, extended, scratch []float64, from int) {
	dst, values := b.selectOperands(eta, scratch, from)
	vec.GatherAddMul4(&dst, &values, b.getEffects(extended), b.indices.Skip(from))
}

// scatter is the transpose of gather.
func (b *bundle) scatter(extendedGrad []float64, scores [][]float64, from int) {
	x, values := b.selectOperands(scores, ones, from)
	vec.ScatterAddMul4(&x, &values, b.getEffects(extendedGrad), b.indices.Skip(from))
}
