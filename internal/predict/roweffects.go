package predict

import (
	"slices"
	"sync"

	"gpusample/internal/model"
	"gpusample/internal/term"
	"gpusample/likelihood"
)

// The values of independentTerm.owners other than a row.
const (
	noRow       = -1
	severalRows = -2
)

// An independentTerm is a term of group effects, with the rows that inform each level.
type independentTerm struct {
	model.Term
	levels       term.IndependentLevels
	firstIndices []int   // per member, in the coefficient vector
	owners       []int32 // per level: the only row with a likelihood that uses it
	// roots caches, by stratum, a func() [][]float64 that returns [column*members+member][draw] of the covariance's root.
	roots sync.Map
}

// A rowEffect is an entry of a row's predictor whose coefficient no other row informs.
type rowEffect struct {
	term                     *independentTerm
	level, member, predictor int
	index                    int32 // of the coefficient
	value                    float64
}

// listIndependentTerms returns the terms with a level that at most one row informs. heldOutRows inform none.
func (e *engine) listIndependentTerms(heldOutRows []int32) (terms []*independentTerm) {
	if e.Processes != nil { // a row's residual enters the densities of other rows
		return nil
	}
	rowOwners := make([]int32, len(e.frame.Rows))
	for row := range rowOwners {
		rowOwners[row] = int32(row)
	}
	for _, row := range heldOutRows {
		rowOwners[row] = noRow
	}
	for r := range e.frame.ObservedRows {
		for row := range rowOwners {
			if e.frame.IsImputed(r, row) { // the density of an imputed value is never left out
				rowOwners[row] = severalRows
			}
		}
	}
	predictors := likelihood.LayOut(e.layout.Designs)
	for _, t := range e.Terms {
		levels, isIndependent := t.Term.(term.IndependentLevels)
		if !isIndependent {
			continue
		}
		own := &independentTerm{Term: t, levels: levels, owners: slices.Repeat([]int32{noRow}, t.EffectCount())}
		for _, member := range t.Members() {
			first, predictor := e.layout.GetFirstEffect(member), &predictors[member.Predictor]
			own.firstIndices = append(own.firstIndices, first)
			for k := range predictor.Indexed {
				if predictor.FirstLevels[k] == first { // mm() has several such blocks
					own.addOwners(&predictor.Indexed[k], rowOwners)
				}
			}
		}
		for level := range own.owners {
			if levels.FindStratum(level) < 0 {
				own.owners[level] = severalRows
			}
		}
		if slices.ContainsFunc(own.owners, func(owner int32) bool { return owner != severalRows }) {
			terms = append(terms, own)
		}
	}
	return terms
}

func (t *independentTerm) addOwners(block *likelihood.Indexed, rowOwners []int32) {
	for row, level := range block.Level {
		switch owner := rowOwners[row]; {
		case owner == noRow || block.Value != nil && block.Value[row] == 0:
		case t.owners[level] == noRow:
			t.owners[level] = owner
		case t.owners[level] != owner:
			t.owners[level] = severalRows
		}
	}
}

// listRowEffects appends the row effects of the frame's row that rows has loaded alone.
func listRowEffects(effects []rowEffect, terms []*independentTerm, rows *likelihood.SparseRows, row int32) []rowEffect {
	for _, t := range terms {
		for member, first := range t.firstIndices {
			for entry, index := range rows.Indices {
				level := int(index) - first
				if level >= 0 && level < len(t.owners) && rows.Values[entry] != 0 && (t.owners[level] == row || t.owners[level] == noRow) {
					effects = append(effects, rowEffect{t, level, member, t.Members()[member].Predictor, index, rows.Values[entry]})
				}
			}
		}
	}
	return effects
}

// getRoots returns the root of a level's covariance. All calls must pass the same draws.
func (t *independentTerm) getRoots(level int, draws *drawCache) [][]float64 {
	stratum := t.levels.FindStratum(level)
	compute, _ := t.roots.LoadOrStore(stratum, sync.OnceValue(func() [][]float64 {
		context := term.SamplerContext{DrawCount: draws.count, GetDraws: func(k int) []float64 { return draws.series(t.HyperVariables[k]) }}
		roots := allocateMatrix(len(t.firstIndices)*len(t.firstIndices), draws.count)
		for i, value := range t.levels.ComputeCovarianceRoots(context, stratum) {
			roots[i%len(roots)][i/len(roots)] = value
		}
		return roots
	}))
	return compute.(func() [][]float64)()
}
