package term

import (
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/partition"
	"gpusample/internal/stream"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// An exactProcess has an effect for each distinct point. Its weights are the packed lower triangle of their precision.
type exactProcess struct{ gaussianProcess }

// processNugget is added to the diagonal of the correlation matrix, so that its inverse keeps half the digits.
const processNugget = 1e-8

// mergePoints returns the fitted points followed by the rows' other points, and the index in those of each row. A row
// whose weight is 0 gets the first point.
func mergePoints(fitted [][]float64, rows *design.TermRows) (points [][]float64, pointOfRow []int32) {
	for d, input := range rows.Inputs {
		column := slices.Concat(fitted[d], input)
		for row, weight := range rows.Columns[0] {
			if weight == 0 {
				column[len(fitted[d])+row] = column[0]
			}
		}
		points = append(points, column)
	}
	classes := partition.Group(len(points[0]), partition.Columns{Values: points})
	for d := range points {
		points[d] = partition.Pick(points[d], classes.First)
	}
	return points, classes.Of[len(fitted[0]):]
}

func buildExactProcessDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	points, pointOfRow := mergePoints(t.Smooth.Process.Points, rows)
	return []likelihood.Indexed{{Levels: len(points[0]), Level: pointOfRow, Value: rows.Columns[0]}}
}

func (e *exactProcess) WeightCount() int { return transform.PackedIndex(e.effectCount, 0) }

func (e *exactProcess) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	for i := range e.effectCount {
		for j := range i + 1 {
			visit(i, j, transform.PackedIndex(i, j), 1)
		}
	}
}

func (e *exactProcess) computeCorrelation(scalars []float64, points [][]float64, i, j int) float64 {
	exponent := 0.0
	for input, column := range points {
		distance := (column[i] - column[j]) / scalars[e.getLengthScaleIndex(input)]
		exponent -= distance * distance / 2
	}
	return math.Exp(max(exponent, -100)) // products of smaller values would be slow subnormal numbers
}

// A correlationFactor is the Cholesky factor of the correlations of some points, which grows by a row at a time.
type correlationFactor struct {
	rows    [][]float64
	indices []int // of each row's point
}

// computeFactorRow writes the row that a point would add to the factor into a buffer, and returns it.
func (e *exactProcess) computeFactorRow(f *correlationFactor, scalars []float64, points [][]float64, point int, buffer []float64) []float64 {
	row := buffer[:0]
	for j, earlier := range f.rows {
		row = append(row, (e.computeCorrelation(scalars, points, point, f.indices[j])-vec.Dot(row, earlier[:j]))/earlier[j])
	}
	return append(row, math.Sqrt(max(1+processNugget-vec.Dot(row, row), processNugget/2)))
}

// factorize sets f to the factor of the fitted points, and reuses its memory.
func (e *exactProcess) factorize(f *correlationFactor, scalars []float64) *correlationFactor {
	buffers := slices.Grow(f.rows[:0], e.effectCount)[:e.effectCount]
	f.rows, f.indices = buffers[:0], f.indices[:0]
	for i, buffer := range buffers {
		f.rows, f.indices = append(f.rows, e.computeFactorRow(f, scalars, e.Points, i, buffer)), append(f.indices, i)
	}
	return f
}

// solve multiplies values by the inverse of the factor, in place. The values before first must be 0.
func (f *correlationFactor) solve(values []float64, first int) {
	for i := first; i < len(values); i++ {
		values[i] = (values[i] - vec.Dot(f.rows[i][first:i], values[first:i])) / f.rows[i][i]
	}
}

func (e *exactProcess) StandardizeEffects(scalars, values []float64) {
	vec.Scale(values, 1/scalars[0], values)
	e.factorize(&correlationFactor{}, scalars).solve(values, 0)
}

func (e *exactProcess) RestoreEffects(scalars, values []float64) {
	for i, row := range slices.Backward(e.factorize(&correlationFactor{}, scalars).rows) {
		values[i] = scalars[0] * vec.Dot(row, values[:i+1])
	}
}

type exactProcessPrior struct {
	Binding
	process                     *exactProcess
	scalarValues                []float64
	factor                      correlationFactor
	precision, adjoint, product [][]float64 // square
}

func (e *exactProcess) NewPrior(binding Binding) Prior {
	newSquare := func() [][]float64 {
		return slices.Collect(slices.Chunk(make([]float64, e.effectCount*e.effectCount), e.effectCount))
	}
	return &exactProcessPrior{binding, e, make([]float64, len(binding.Scalars)), correlationFactor{}, newSquare(), newSquare(), newSquare()}
}

func (p *exactProcessPrior) ComputeWeights() (halfLogDeterminant float64) {
	p.copyScalarValues(p.scalarValues)
	p.process.factorize(&p.factor, p.scalarValues)
	for i, column := range p.product { // of the covariance's inverse factor
		clear(column)
		column[i] = 1 / p.scalarValues[0]
		p.factor.solve(column, i)
		halfLogDeterminant += math.Log(column[i])
		for j, earlier := range p.product[:i+1] {
			weight := vec.Dot(column[i:], earlier[i:])
			p.Weights[transform.PackedIndex(i, j)], p.precision[i][j], p.precision[j][i] = weight, weight, weight
		}
	}
	return halfLogDeterminant
}

func (p *exactProcessPrior) AddQuadraticForm() (logDensity float64) {
	effects := p.Effects[0]
	for i, x := range effects {
		score := -vec.Dot(p.precision[i], effects)
		p.EffectScores[0][i] += score
		logDensity += score * x / 2
		adjoints := p.WeightAdjoints[transform.PackedIndex(i, 0):]
		vec.Axpy(-x, effects[:i], adjoints[:i])
		adjoints[i] -= x * x / 2
	}
	return logDensity
}

// Backpropagate uses that with G the derivative in the precision Ω as a full matrix, that in the covariance is -Ω·G·Ω - Ω/2.
func (p *exactProcessPrior) Backpropagate() {
	sd, points := p.scalarValues[0], p.process.Points
	p.ScalarAdjoints[0] -= (2*vec.Dot(p.WeightAdjoints, p.Weights) + float64(len(p.precision))) / sd
	for i := range p.adjoint {
		for j, adjoint := range p.WeightAdjoints[transform.PackedIndex(i, 0):][:i+1] {
			p.adjoint[i][j], p.adjoint[j][i] = adjoint/2, adjoint/2
		}
		p.adjoint[i][i] *= 2
	}
	for i, product := range p.product {
		for j, adjoints := range p.adjoint {
			product[j] = vec.Dot(p.precision[i], adjoints)
		}
		for j := range i {
			adjoint := -(2*vec.Dot(product, p.precision[j]) + p.precision[i][j]) * sd * sd * p.process.computeCorrelation(p.scalarValues, points, i, j)
			for input, column := range points {
				index := p.process.getLengthScaleIndex(input)
				distance := (column[i] - column[j]) / p.scalarValues[index]
				p.ScalarAdjoints[index] += adjoint * distance * distance / p.scalarValues[index]
			}
		}
	}
}

func (p *exactProcessPrior) WriteVector([]float64) {}

// An exactProcessSampler draws the process at all new points jointly, given its fitted effects.
type exactProcessSampler struct {
	fittedSampler
	SamplerContext
	process *exactProcess
	points  [][]float64
}

func (e *exactProcess) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	points, _ := mergePoints(e.Points, context.Rows)
	return &exactProcessSampler{fittedSampler(e.effectCount), context, e, points}
}

// minInnovationVariance is the conditional variance of a new point, relative to the process's, below which later points
// are not conditioned on it. That keeps the factor small on a fine grid.
const minInnovationVariance = 100 * processNugget

func (s *exactProcessSampler) PlanStep(int) (step Step) {
	first, fittedCount := s.FirstIndices[0], s.process.effectCount
	for point := range s.points[0] {
		if point < fittedCount {
			step.Inputs = append(step.Inputs, first+point)
		} else {
			step.Outputs = append(step.Outputs, first+point)
		}
	}
	// Drawing in ascending order makes the result independent of the order of the rows.
	slices.SortFunc(step.Outputs, func(a, b int) (order int) {
		for d := 0; order == 0 && d < len(s.points); d++ {
			order = slices.Compare(s.points[d][a-first:][:1], s.points[d][b-first:][:1])
		}
		return order
	})
	var draws [][]float64
	for i := range 1 + len(s.process.LengthScales) {
		draws = append(draws, s.GetDraws(i))
	}
	step.Simulate = func(coefficients []float64, generator *stream.Generator, draw int) {
		var scalars, row []float64
		for _, series := range draws {
			scalars = append(scalars, series[draw])
		}
		factor, random := s.process.factorize(&correlationFactor{}, scalars), generator.Start(s.Key, draw)
		innovations := slices.Clone(coefficients[first:][:fittedCount])
		factor.solve(innovations, 0)
		for _, index := range step.Outputs {
			row = s.process.computeFactorRow(factor, scalars, s.points, index-first, row)
			extended := append(innovations, scalars[0]*random.NormFloat64()) //nolint:gocritic // kept only with its row
			coefficients[index] = vec.Dot(row, extended)
			if sd := row[len(innovations)]; sd*sd > minInnovationVariance {
				factor.rows, factor.indices, innovations, row = append(factor.rows, row), append(factor.indices, index-first), extended, nil
			}
		}
	}
	return step
}
