package family

import (
	"slices"

	"gpusample/internal/autodiff"
)

// FindResponseTerm returns the index of the statistics n and y of a response term (see Traits.HasResponseTerm) that
// is the same in all cells with equal y, or -1. In a Composite only the last term can have one, because a kernel reads
// the pooled weights from the column after its density's statistics.
func FindResponseTerm(f Family, isConstant func(predictor int) bool) int {
	isVarying := func(predictor int) bool { return !isConstant(predictor) }
	composite, isComposite := f.(Composite)
	if !isComposite {
		for p := 1; p < f.Predictors(); p++ {
			if isVarying(p) {
				return -1
			}
		}
		if f.Traits().HasResponseTerm {
			return 0
		}
		return -1
	}
	terms := composite.ListTerms()
	index := slices.IndexFunc(terms, func(t *Term) bool { return t.Callee != nil && t.Callee.Traits().HasResponseTerm })
	if index < 0 || index != len(terms)-1 {
		return -1
	}
	t := terms[index]
	if others := autodiff.Compile(t.calleeEta[1:]...); len(others.Columns) > 0 || slices.ContainsFunc(others.Inputs, isVarying) {
		return -1
	}
	return t.FirstStatistic + t.countStatistics() - t.CalleeStatisticCount
}
