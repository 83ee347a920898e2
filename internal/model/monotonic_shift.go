package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/design"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// A monotonicShift lets the coefficients follow a simplex, which the whitening holds at its expansion point.
//
// The column of a term with one mo() is s(c) = value × c[level], for the factor's coefficients c, which are c₀ at the
// expansion point. Let P·c be its regression on the target's population columns, and ρ(c) the norm of the residual. The
// whitening gives a working coefficient w. Then bsp = w·ρ(c₀)/ρ(c), and the target's coefficients grow by
// w·P·c₀ - bsp·P·c. The fit thus changes as little as it can with the simplex, which straightens the curved ridge that a
// rare lowest or highest level makes.
type monotonicShift struct {
	target, coefficient, firstLevel int
	isScaled                        bool        // otherwise bsp = w, as its bounds require
	indices                         []int       // of the target's coefficients
	squares                         []float64   // per level, of the values
	crossProducts, projections      [][]float64 // [index][level]: XᵀS and P
}

const (
	maxShiftedColumns = 100
	maxShiftRows      = 50_000 // that estimate P
	shiftRidge        = 1e-6   // relative to the diagonal; keeps ρ above 0
)

func (m *Model) addMonotonicShifts(layout *Layout, frame *design.Frame) {
	located := likelihood.LayOut(layout.Designs)
	for _, product := range m.Products {
		if len(product.Factors) != 2 || product.LogFactors != nil || m.Predictors[product.Factors[1]].Factor.Kind != MonotonicFactor {
			continue
		}
		coefficient, factor := located[product.Factors[0]], located[product.Factors[1]]
		shift := &monotonicShift{target: product.Target, coefficient: coefficient.FirstDense, firstLevel: factor.FirstLevels[0], indices: m.listShiftable(product.Target)}
		shift.isScaled = m.Problem.Roles[shift.coefficient] == whiten.Free
		coded := &frame.Responses[m.Predictors[product.Target].Response]
		if shift.regress(m.Populations[product.Target], located[product.Target], coefficient.Dense[0], factor.Indexed[0], coded.Weights, coded.Trials, coded.Subset) {
			m.monotonicShifts = append(m.monotonicShifts, shift)
		}
	}
}

// listShiftable lists the first of a predictor's population coefficients that no bound involves.
func (m *Model) listShiftable(p int) (indices []int) {
	population := m.Populations[p]
	for index := population.First; index < population.First+len(population.Scales) && len(indices) < maxShiftedColumns; index++ {
		isEffect := population.Scales[index-population.First] == 0 // of a smooth, whose prior would resist the shift
		if !isEffect && m.Problem.Roles[index] == whiten.Free && !slices.ContainsFunc(population.bounded, func(c CoefficientPrior) bool { return slices.Contains(c.Indices, index) }) {
			indices = append(indices, index)
		}
	}
	return indices
}

// regress sets the matrices, and reports whether it could. A row's weight is the product of the weights that are not nil.
func (s *monotonicShift) regress(population *Population, target likelihood.Predictor, values []float64, factor likelihood.Indexed, weights ...[]float64) bool {
	size := len(s.indices)
	gram, crossProducts := make([]float64, size*size), make([]float64, factor.Levels*size)
	s.squares = make([]float64, factor.Levels)
	full, x := make([]float64, len(population.Scales)), make([]float64, size)
	for row := 0; row < len(values); row += 1 + len(values)/maxShiftRows {
		weight, level := 1.0, int(factor.Level[row])
		for _, column := range weights {
			if column != nil {
				weight *= column[row]
			}
		}
		population.fillRow(target, row, full)
		for k, index := range s.indices {
			x[k] = full[index-population.First]
		}
		for k, value := range x {
			vec.Axpy(weight*value, x, gram[k*size:][:size])
		}
		vec.Axpy(weight*values[row], x, crossProducts[level*size:][:size])
		s.squares[level] += (1 + shiftRidge) * weight * values[row] * values[row]
	}
	if size == 0 || !(vec.Sum(s.squares[1:]) > 0) {
		return false
	}
	for k := range size {
		gram[k*size+k] = gram[k*size+k]*(1+shiftRidge) + 1e-100
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(mat.NewSymDense(size, gram)) {
		return false
	}
	var projections mat.Dense
	transposed := mat.NewDense(factor.Levels, size, crossProducts).T()
	_ = cholesky.SolveTo(&projections, transposed) // the error is a condition number, which the columns' units alone can make large
	for k := range size {
		s.crossProducts, s.projections = append(s.crossProducts, mat.Row(nil, k, transposed)), append(s.projections, mat.Row(nil, k, &projections))
	}
	return true
}

// fillRow sets the value of each population coefficient's column in one row, as the cells have it.
func (p *Population) fillRow(located likelihood.Predictor, row int, values []float64) {
	if clear(values); located.Intercept {
		values[0] = 1
	}
	for k, column := range located.Dense {
		if values[located.FirstDense-p.First+k] = column[row]; p.Centres != nil {
			values[located.FirstDense-p.First+k] -= p.Centres[k]
		}
	}
	for k, block := range located.Indexed {
		if index := located.FirstLevels[k] - p.First + int(block.Level[row]); index < len(values) {
			if values[index] = 1; block.Value != nil {
				values[index] = block.Value[row]
			}
		}
	}
}

func (s *monotonicShift) getTarget() int { return s.target }

func (s *monotonicShift) selectLevels(values []float64) []float64 {
	return values[s.firstLevel:][:len(s.squares)]
}

// computeResidualSquare returns ρ².
func (s *monotonicShift) computeResidualSquare(levels []float64) (square float64) {
	for level, c := range levels {
		square += s.squares[level] * c * c
	}
	for k, projection := range s.projections {
		square -= vec.Dot(projection, levels) * vec.Dot(s.crossProducts[k], levels)
	}
	return square
}

// computeRatio returns bsp / w.
func (s *monotonicShift) computeRatio(coef, expansion []float64) float64 {
	if !s.isScaled {
		return 1
	}
	return math.Sqrt(s.computeResidualSquare(s.selectLevels(expansion)) / s.computeResidualSquare(s.selectLevels(coef)))
}

// addChange adds the change of the coefficients to values, given bsp / w, and w or its negative.
func (s *monotonicShift) addChange(values, coef, expansion []float64, ratio, working float64) {
	for k, projection := range s.projections {
		values[s.indices[k]] += working * (vec.Dot(projection, s.selectLevels(expansion)) - ratio*vec.Dot(projection, s.selectLevels(coef)))
	}
	values[s.coefficient] += working * (ratio - 1)
}

func (s *monotonicShift) apply(coef, latent, expansion []float64) float64 {
	ratio, working := s.computeRatio(coef, expansion), coef[s.coefficient]
	if s.addChange(coef, coef, expansion, ratio, working); latent != nil {
		s.addChange(latent, coef, expansion, ratio, working)
	}
	return math.Log(ratio)
}

func (s *monotonicShift) invert(latent, coef, expansion []float64) {
	ratio := s.computeRatio(coef, expansion)
	s.addChange(latent, coef, expansion, ratio, -coef[s.coefficient]/ratio)
}

func (s *monotonicShift) backpropagate(coef, grad, expansion []float64) {
	levels, levelScores, bsp := s.selectLevels(coef), s.selectLevels(grad), coef[s.coefficient]
	score, workingScore := grad[s.coefficient], 0.0
	for k, projection := range s.projections {
		own := grad[s.indices[k]]
		score, workingScore = score-own*vec.Dot(projection, levels), workingScore+own*vec.Dot(projection, s.selectLevels(expansion))
		vec.Axpy(-own*bsp, projection, levelScores)
	}
	if grad[s.coefficient] = workingScore + score*s.computeRatio(coef, expansion); !s.isScaled {
		return
	}
	factor := (score*bsp + 1) / s.computeResidualSquare(levels)
	for level, c := range levels {
		levelScores[level] -= factor * s.squares[level] * c
	}
	for k, projection := range s.projections {
		vec.Axpy(factor*vec.Dot(s.crossProducts[k], levels), projection, levelScores)
	}
}
