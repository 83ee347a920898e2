package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/prior"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// maxQRValues bounds the dense design matrix that decomp = "QR" needs.
const maxQRValues = 1 << 27

// moveSlopePriorsToQR implements brms's decomp = "QR", once a predictor's slopes have their priors. With X = Q·R for
// the centred columns, prior k applies to element k of R·b/√(rows - 1). The whitening needs no such rotation.
func (m *Model) moveSlopePriorsToQR(p int, located likelihood.Predictor, priors *prior.Resolver) {
	population, indices := m.Populations[p], m.Coefficients[p].Columns
	if !m.Design.Syntax.Parts[m.Predictors[p].Part].UsesQR || len(population.Priors)+len(population.bounded) == 0 {
		return
	}
	name := m.Names[m.Predictors[p].Variables.Columns[0]]
	if len(population.bounded) > 0 || slices.ContainsFunc(population.Priors, func(c CoefficientPrior) bool { return c.IsConstant() }) {
		priors.Fail(`prior on %s or another slope: decomp = "QR" allows no bounds or constants; remove them or decomp`, name)
		return
	}
	factor := computeQRFactor(located, indices)
	if factor == nil {
		priors.Fail(`prior on %s: decomp = "QR" needs independent columns, and at most %d values in all; remove decomp`, name, maxQRValues)
		return
	}
	for i := range population.Priors {
		k := slices.Index(indices, population.Priors[i].Indices[0])
		population.Priors[i].LinearCombination = LinearCombination{indices[k:], factor[k][k:]}
	}
}

// computeQRFactor returns the rows of R/√(rows - 1), with a positive diagonal, for the columns of the coefficients at
// indices. It returns nil if they are too many or linearly dependent.
func computeQRFactor(p likelihood.Predictor, indices []int) [][]float64 {
	rowCount := len(expandColumn(p, indices[0]))
	if rowCount <= len(indices) || rowCount*len(indices) > maxQRValues {
		return nil
	}
	columns, norms := mat.NewDense(rowCount, len(indices), nil), make([]float64, len(indices))
	for k, index := range indices {
		column := expandColumn(p, index)
		if norms[k] = math.Sqrt(vec.Dot(column, column)); p.Intercept {
			vec.Shift(column, -stat.Mean(column, nil), column)
		}
		columns.SetCol(k, column)
	}
	lapack64.Geqrf(columns.RawMatrix(), make([]float64, len(indices)), make([]float64, len(indices)), len(indices))
	factor := make([][]float64, len(indices))
	for k := range factor {
		if factor[k] = slices.Clone(columns.RawRowView(k)); !(math.Abs(factor[k][k]) > 1e-12*norms[k]) {
			return nil
		}
		vec.Scale(factor[k], math.Copysign(1/math.Sqrt(float64(rowCount-1)), factor[k][k]), factor[k])
	}
	return factor
}

// expandColumn returns a copy of the design column of a population-level slope.
func expandColumn(p likelihood.Predictor, index int) []float64 {
	if k := index - p.FirstDense; k < len(p.Dense) {
		return slices.Clone(p.Dense[k])
	}
	k, isFirstLevel := slices.BinarySearch(p.FirstLevels, index)
	if !isFirstLevel {
		k--
	}
	term := p.Indexed[k]
	column := make([]float64, len(term.Level))
	for row, level := range term.Level {
		if int(level) != index-p.FirstLevels[k] {
			continue
		}
		if column[row] = 1; term.Value != nil {
			column[row] = term.Value[row]
		}
	}
	return column
}
