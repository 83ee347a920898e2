package predict

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A cell is rows that differ only in the numeric inputs z of an exponential mean. With z counted from the first row's, and
// the coefficients b + δ from their posterior means, the cell's sum is that row's mean times Σ w exp(z·b) exp(z·δ). Many
// rows make δ small, so a short Taylor series in δ is exact to rounding. Its coefficients are moments of the rows, and its
// cost is that of the rows plus the draws, not of their product.
const (
	minCellRows     = 64
	taylorTolerance = 1e-14
	maxTaylorDegree = 20
)

// findExponentialCells returns the cell of each row of the frame, or nil if the series does not apply or the cells are small.
func (p *Predictor) findExponentialCells() *partition.Partition {
	if len(p.Outputs) > 1 || p.Products != nil || p.isParameter || p.kind != Expected || !family.HasExponentialMean(p.Outputs[0].Family) {
		return nil
	}
	cells := likelihood.Distinct(len(p.frame.Rows), p.layout.Designs, 1, p.frame.Responses[0].ListRowColumns()...)
	if cells.Size()*minCellRows > len(p.frame.Rows) {
		return nil
	}
	return cells
}

// sortByCell makes each unit's rows of one cell adjacent.
func (m *weightedMean) sortByCell(cells *partition.Partition) {
	cellOf, unitOf, unit := make([]int32, len(m.weightedRows)), make([]int32, len(m.weightedRows)), int32(0)
	for i, r := range m.weightedRows {
		for i == m.ends[unit] {
			unit++
		}
		cellOf[i], unitOf[i] = cells.Class(int(m.rows[r.row])), unit
	}
	byCell, _ := partition.Order(cellOf, cells.Size())
	byUnit, _ := partition.Order(partition.Pick(unitOf, byCell), len(m.ends))
	m.weightedRows, m.cells = partition.Pick(m.weightedRows, partition.Pick(byCell, byUnit)), cells
}

// addExponentialSegments is addSegments for rows that are sorted by cell.
func (s *summariser) addExponentialSegments(ctx context.Context, means *weightedMean, round *poolRound, segment, endSegment int, sums []float64) error {
	getCell := func(i int) int32 { return means.cells.Class(int(means.rows[means.weightedRows[i].row])) }
	for start := round.getSegmentStart(segment); segment < endSegment && ctx.Err() == nil; {
		end := start + 1
		for cell := getCell(start); end < round.segmentEnds[segment] && getCell(end) == cell; {
			end++
		}
		sum := sums[segment*s.draws.stride:]
		isAdded, err := s.addCell(means, means.weightedRows[start:end], sum[:s.draws.count])
		if err == nil && !isAdded {
			err = s.addSegments(ctx, means, &poolRound{firstRow: start, segmentEnds: []int{end}}, 0, 1, sum)
		}
		if err != nil {
			return err
		}
		if start = end; end == round.segmentEnds[segment] {
			segment++
		}
	}
	return ctx.Err()
}

// addCell adds the weighted means of rows of one cell to sum, unless the series would cost more than the rows.
func (s *summariser) addCell(means *weightedMean, weightedRows []weightedRow, sum []float64) (isAdded bool, err error) {
	rowCount, sparse := len(weightedRows), s.series.rows
	if rowCount < minCellRows {
		return false, nil
	}
	rows, weights, exponents := make([]int32, rowCount), make([]float64, rowCount), make([]float64, rowCount)
	for i, r := range weightedRows {
		rows[i], weights[i] = means.rows[r.row], r.weight
	}
	if err := s.series.load(0, rows[:1], nil); err != nil {
		return false, err
	}
	firstMean := s.predictSeries(0, rows[0])[0]
	sparse.Load(rows)
	var series taylorSeries
	radius, width, column := 0.0, sparse.Width(), make([]float64, rowCount)
	for entry, index := range sparse.Indices[:sparse.Ends[0]] {
		maxInput := 0.0
		for i := range column {
			if column[i] = sparse.Values[i*width+entry] - sparse.Values[entry]; math.Abs(column[i]) > maxInput {
				maxInput = math.Abs(column[i])
			}
		}
		if maxInput == 0 {
			continue
		}
		deviations := slices.Clone(s.series.getSeries(index))
		centre := vec.Sum(deviations) / float64(len(deviations))
		vec.Shift(deviations, -centre, deviations)
		vec.Axpy(centre, column, exponents)
		if maxDeviation := floats.Norm(deviations, math.Inf(1)); maxDeviation != 0 { // as it is for an offset
			series.inputs, series.deviations = append(series.inputs, slices.Clone(column)), append(series.deviations, deviations)
			radius += maxInput * maxDeviation
		}
	}
	const maxExponent = 100 // so that neither factor of the sum overflows
	degree, termCount := chooseTaylorDegree(radius, len(series.inputs))
	if degree > maxTaylorDegree || termCount*float64(rowCount+len(sum)) > 2*float64(rowCount*len(sum)) || !(max(slices.Max(exponents), -slices.Min(exponents)) < maxExponent) {
		return false, nil
	}
	s.rowPowers, s.drawPowers = resizeMatrix(s.rowPowers, degree+1, rowCount), resizeMatrix(s.drawPowers, degree+1, len(sum))
	series.rowPowers, series.drawPowers = s.rowPowers, s.drawPowers
	vec.Exp(exponents, exponents)
	vec.Mul(series.rowPowers[0], exponents, weights)
	copy(series.drawPowers[0], firstMean)
	series.addTerms(sum, 0, 0, 0, 1)
	return true, nil
}

// chooseTaylorDegree returns the degree at which the series of exp is within taylorTolerance up to radius, or one above
// maxTaylorDegree, and the number of its monomials in inputCount variables.
func chooseTaylorDegree(radius float64, inputCount int) (degree int, termCount float64) {
	termCount = 1
	for remainder := radius * math.Exp(2*radius); !(remainder <= taylorTolerance) && degree <= maxTaylorDegree; {
		degree++
		remainder, termCount = remainder*radius/float64(degree+1), termCount*float64(inputCount+degree)/float64(degree)
	}
	return degree, termCount
}

// A taylorSeries holds z and δ by input, and the current monomial of each degree in them.
type taylorSeries struct{ inputs, deviations, rowPowers, drawPowers [][]float64 }

// addTerms adds the current monomial of a degree, and its multiples by the inputs from lastInput on. The monomial has lastInput
// to the power lastPower, and factor is 1 over the product of its powers' factorials.
func (t *taylorSeries) addTerms(sum []float64, degree, lastInput int, lastPower, factor float64) {
	vec.Axpy(factor*vec.Sum(t.rowPowers[degree]), t.drawPowers[degree], sum)
	for k := lastInput; k < len(t.inputs) && degree+1 < len(t.rowPowers); k, lastPower = k+1, 0 {
		vec.Mul(t.rowPowers[degree+1], t.rowPowers[degree], t.inputs[k])
		vec.Mul(t.drawPowers[degree+1], t.drawPowers[degree], t.deviations[k])
		t.addTerms(sum, degree+1, k, lastPower+1, factor/(lastPower+1))
	}
}
