package linpred

import (
	"gpusample/likelihood"
)

// A Plan is what all scanners of one set of cells share. It does not change.
//
// Its scanners take an extended coefficient vector: the model's coefficients, then the effects of each lookup
// table, then those of each bundle. A plan from NewPlan has neither.
type Plan struct {
	cells         *likelihood.Cells
	predictors    []predictor
	tables        []lookupTable
	bundles       []bundle
	extendedWidth int
	prefetcher    prefetcher
}

// NewPlan prepares cells, whose Stats may be nil, for scanners that take the model's coefficients.
func NewPlan(cells *likelihood.Cells) *Plan {
	p := newPlainPlan(cells)
	p.prefetcher = newPrefetcher(p)
	return p
}

// NewOptimizedPlan spends the time of some gradients to make each later one cheaper. Its scanners take the
// coefficients from Extend, and Backpropagate converts their gradient.
func NewOptimizedPlan(cells *likelihood.Cells) *Plan {
	p := newPlainPlan(cells)
	p.buildLookupTables()
	p.buildBundles()
	p.prefetcher = newPrefetcher(p)
	return p
}

func newPlainPlan(cells *likelihood.Cells) *Plan {
	type factorKey struct {
		levels     *int32
		levelCount int
	}
	p, factors := &Plan{cells: cells}, map[factorKey]*factor{}
	for _, layout := range likelihood.LayOut(cells.Designs) {
		next := predictor{intercept: noIntercept, offset: layout.Offset, isConstant: layout.Constant()}
		if layout.Intercept {
			next.intercept = layout.First
		}
		for j, values := range layout.Dense {
			next.addColumn(column{values: values, first: layout.FirstDense + j})
		}
		for j, term := range layout.Indexed {
			key := factorKey{levelCount: term.Levels}
			if len(term.Level) > 0 {
				key.levels = &term.Level[0]
			}
			if factors[key] == nil {
				factors[key] = newFactor(term.Level, term.Levels)
			}
			next.addColumn(column{factors[key], term.Value, layout.FirstLevels[j]})
		}
		p.predictors, p.extendedWidth = append(p.predictors, next), layout.End
	}
	return p
}

// reserveCoefficients lengthens the extended vector by count, and returns the index of the first new element.
func (p *Plan) reserveCoefficients(count int) int {
	p.extendedWidth += count
	return p.extendedWidth - count
}

// ExtendedWidth is the length of the extended coefficient vector.
func (p *Plan) ExtendedWidth() int { return p.extendedWidth }

// Extend writes the extended vector of the model's coefficients coef.
func (s *Scanner) Extend(extended, coef []float64) {
	copy(extended, coef)
	for i := range s.plan.tables {
		s.plan.tables[i].computeEffects(extended)
	}
	for i := range s.plan.bundles {
		s.plan.bundles[i].interleave(extended)
	}
}

// Backpropagate is the transpose of Extend. It overwrites both grad and extendedGrad.
func (s *Scanner) Backpropagate(grad, extendedGrad []float64) {
	for i := range s.plan.bundles {
		s.plan.bundles[i].addDeinterleaved(extendedGrad)
	}
	for i := range s.plan.tables {
		s.plan.tables[i].addGradient(extendedGrad, s.scratch)
	}
	copy(grad, extendedGrad)
}
