package whiten

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

const (
	// suspectPivot is the fraction of a column's sum of squares below which earlier columns may explain it wholly.
	suspectPivot = 1e-11
	// aliasedResidual, relative to the uncentred columns, allows for numbers that were written with 15 digits.
	aliasedResidual = 1e-14
	refinementSteps = 4
)

// A Subspace is some of the population coefficients, with all else held fixed and no prior. It serves to
// find directions that the data do not bound.
type Subspace struct {
	plan       *Plan
	structures []*structure
}

// Subspace selects population indices.
func (p *Plan) Subspace(selected []bool) *Subspace {
	return &Subspace{p, p.planPopulation(func(index int) bool { return selected[index] })}
}

// assembleSystem returns a structure's information and gradient, as last measured.
func (s *Subspace) assembleSystem(f *structure, betweenPredictors bool) []float64 {
	system := make([]float64, f.pattern.Len())
	within := *f
	if !betweenPredictors {
		within.products = nil
		for _, pr := range f.products {
			if pr.b != scoreColumn && s.plan.Columns[pr.a].Predictor == s.plan.Columns[pr.b].Predictor {
				within.products = append(within.products, pr)
			}
		}
	}
	s.plan.visitInformation(&within, func(i, j, _ int, value float64) {
		if j == scoreColumn {
			system[f.pattern.Vector()+i] += value
		} else {
			system[f.pattern.At(i, j)] += value
		}
	})
	for i := range f.indices {
		system[i] = max(system[i]*(1+ridge), 1e-200)
	}
	return system
}

// FindAliasedDirection returns a direction that changes no linear predictor beyond rounding error, or nil.
// It has a value per coefficient, in units of the column's norm.
//
// A small pivot of the normal equations only raises the suspicion, since it has half the digits of the
// columns: raw powers of a year have one too. The residual on the columns themselves decides.
func (s *Subspace) FindAliasedDirection(columnMeans []float64) []float64 {
	if s.plan.HasZeroWeights {
		s.plan.designWeights = s.plan.markActiveCells()
	}
	s.plan.measure(listDistinctProducts(s.structures), nil)
	for _, f := range s.structures {
		system := s.assembleSystem(f, false)
		squares := slices.Clone(system[:len(f.indices)])
		f.pattern.Factor(system)
		for i, square := range squares {
			if pivot := 1 / (system[i] * system[i]); pivot > suspectPivot*square && square > 1e-200 {
				continue
			}
			null, direction := make([]float64, len(f.indices)), make([]float64, len(s.plan.Roles))
			null[i] = 1
			f.pattern.SolveTransposed(system, null)
			residual, roundingError := s.refineNullVector(f, system, null, i), 0.0
			for j, index := range f.indices[:i+1] {
				direction[index] = null[j] * math.Sqrt(squares[j])
				roundingError += math.Abs(null[j]) * math.Hypot(math.Sqrt(squares[j]), columnMeans[index]*math.Sqrt(float64(s.plan.Cells.Count)))
			}
			if !(residual > aliasedResidual*roundingError) {
				return direction
			}
		}
	}
	return nil
}

// markActiveCells returns 1 for each cell whose likelihood depends on some predictor, and 0 for the others.
func (p *Plan) markActiveCells() []float64 {
	marks := make([]float64, p.Cells.Count)
	for _, cells := range p.findActiveCells() {
		for cell, isActive := range cells {
			if isActive {
				marks[cell] = 1
			}
		}
	}
	return marks
}

// refineNullVector improves the first count entries of a structure's null vector by iterative refinement, and
// returns the norm of the columns' combination.
func (s *Subspace) refineNullVector(f *structure, factor, null []float64, count int) (residual float64) {
	coef, correction := make([]float64, len(s.plan.Roles)), make([]float64, len(null))
	for range refinementSteps {
		for j, index := range f.indices {
			coef[index] = null[j]
		}
		var normal []float64
		normal, residual = s.multiplyGram(f, coef)
		clear(correction)
		for j, index := range f.indices[:count] {
			correction[j] = normal[index]
		}
		f.pattern.Solve(factor, correction)
		clear(correction[count:])
		f.pattern.SolveTransposed(factor, correction)
		vec.Axpy(-1, correction[:count], null[:count])
	}
	return residual
}

// multiplyGram returns XᵀX·coef and the norm of X·coef, where X is the design of a structure's design columns.
func (s *Subspace) multiplyGram(f *structure, coef []float64) (product []float64, norm float64) {
	product, combination := make([]float64, len(coef)), make([]float64, len(s.plan.Units))
	for cell := range int32(s.plan.Cells.Count) {
		if weights := s.plan.designWeights; weights != nil && weights[cell] == 0 {
			continue
		}
		clear(combination)
		for _, index := range f.own {
			designColumn := &s.plan.Columns[index]
			combination[designColumn.Predictor] += designColumn.getValue(cell) * coef[designColumn.getIndex(cell)]
		}
		for _, index := range f.own {
			designColumn := &s.plan.Columns[index]
			product[designColumn.getIndex(cell)] += designColumn.getValue(cell) * combination[designColumn.Predictor]
		}
		norm += vec.Dot(combination, combination)
	}
	return product, math.Sqrt(norm)
}

// ComputeNewtonStep returns the Newton step from coef, with a value per coefficient, and its squared length in sds.
func (s *Subspace) ComputeNewtonStep(coef []float64) (step []float64, square float64) {
	s.plan.measure(listDistinctProducts(s.structures), [][]float64{coef})
	step = make([]float64, len(coef))
	for _, f := range s.structures {
		system := s.assembleSystem(f, true)
		f.pattern.Factor(system)
		y := system[f.pattern.Vector():]
		for _, x := range y {
			square += x * x
		}
		f.pattern.SolveTransposed(system, y)
		for i, index := range f.indices {
			step[index] = y[i]
		}
	}
	return step, square
}
