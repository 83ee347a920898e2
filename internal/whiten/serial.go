package whiten

import (
	"slices"

	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// With correlated residuals the information about a mean's coefficients is (F·X)ᵀ·W·(F·X), where F decorrelates the
// residuals at the expansion point and W is the information of independent cells. A design column whose level is constant
// within each series stays one column under F. Any other gets an alias for each lag in F's band.

// A Series describes cells that have a likelihood.Serial.
type Series struct {
	Starts     []int // the first cell of each series, and then the number of cells
	Predictors []int // whose design columns are decorrelated
	Bandwidth  int   // longer lags are folded into the band, which keeps each row's sum

	lagColumns map[int][]int // by design column: its aliases for the lags from 1
}

// SetSeries appends the aliases that the series need to the design columns. Their values are 0 until they are decorrelated.
func (p *Problem) SetSeries(series Series) {
	p.Series, series.lagColumns = &series, map[int][]int{}
	zeros, laggedLevels := make([]float64, p.Cells.Count), map[*int32][][]int32{}
	for c, column := range p.Columns {
		original := c - column.AliasOffset
		isGrouped := slices.ContainsFunc(p.Blocks, func(b Block) bool { return slices.Contains(b.Columns, original) })
		if !slices.Contains(series.Predictors, column.Predictor) || len(column.Level) == 0 || !isGrouped && column.Levels*column.Levels > partition.TableLimit {
			continue
		}
		if _, isKnown := laggedLevels[&column.Level[0]]; !isKnown {
			laggedLevels[&column.Level[0]] = series.lagLevels(column.Level)
		}
		for _, levels := range laggedLevels[&column.Level[0]] {
			alias := column
			alias.Level, alias.Value, alias.AliasOffset = levels, zeros, len(p.Columns)-original
			series.lagColumns[c], p.Columns = append(series.lagColumns[c], len(p.Columns)), append(p.Columns, alias)
		}
	}
}

// lagLevels returns [lag - 1][cell], or nil if the levels are constant within each series.
func (s *Series) lagLevels(levels []int32) (lagged [][]int32) {
	for range s.Bandwidth {
		previous := levels
		if lagged != nil {
			previous = lagged[len(lagged)-1]
		}
		shifted := slices.Clone(previous)
		for k, end := range s.Starts[1:] {
			copy(shifted[s.Starts[k]+1:end], previous[s.Starts[k]:])
		}
		if slices.Equal(shifted, levels) {
			return nil
		}
		lagged = append(lagged, shifted)
	}
	return lagged
}

// serialCurvature is what a curvature needs of the whole series.
type serialCurvature struct {
	values [][]float64   // per design column: F·X, or nil if it is not decorrelated
	scores [][]float64   // [predictor][cell]: their exact mean over the quadrature points
	shifts [][][]float64 // per quadrature point: see likelihood.SerialEvaluator
}

// newSerialCurvature returns nil if the cells are independent.
func (p *Plan) newSerialCurvature(quadraturePoints [][]float64) *serialCurvature {
	if p.Series == nil || p.Cells.Count == 0 {
		return nil
	}
	s, evaluator := &serialCurvature{values: make([][]float64, len(p.Columns))}, p.Cells.Serial.NewEvaluator(p.Cells)
	for range p.Units {
		s.scores = append(s.scores, make([]float64, p.Cells.Count))
	}
	fraction, centre, grad := 1/float64(len(quadraturePoints)), make([]float64, len(p.Roles)), make([]float64, len(p.Roles))
	for _, coef := range quadraturePoints {
		_, _ = evaluator.Eval(coef, grad) // the host cannot fail
		for predictor, scores := range evaluator.GetScores() {
			vec.Axpy(fraction, scores, s.scores[predictor])
		}
		s.shifts = append(s.shifts, evaluator.ComputeShifts())
		vec.Axpy(fraction, coef, centre)
	}
	_, _ = evaluator.Eval(centre, grad)
	for c := range p.Columns {
		if column := &p.Columns[c]; s.values[c] == nil && slices.Contains(p.Series.Predictors, column.Predictor) {
			s.decorrelateColumn(column, append([]int{c}, p.Series.lagColumns[c]...), evaluator.Decorrelate)
		}
	}
	return s
}

// decorrelateColumn sets the values of byLag, which are a design column and its lags' aliases. Applying F to every
// len(byLag)-th cell alone gives one entry of the band in each row.
func (s *serialCurvature) decorrelateColumn(column *DesignColumn, byLag []int, decorrelate func(predictor int, column []float64)) {
	probe := make([]float64, len(s.scores[0]))
	for _, c := range byLag {
		s.values[c] = make([]float64, len(probe))
	}
	for phase := range byLag {
		clear(probe)
		for cell := phase; cell < len(probe); cell += len(byLag) {
			probe[cell] = column.getValue(int32(cell))
		}
		decorrelate(column.Predictor, probe)
		for cell := phase; cell < len(probe); cell++ {
			s.values[byLag[(cell-phase)%len(byLag)]][cell] = probe[cell]
		}
	}
}

// shiftMeans moves the means of the count cells that start at from, at one quadrature point. s may be nil.
func (s *serialCurvature) shiftMeans(eta [][]float64, point, from, count int) {
	if s == nil {
		return
	}
	for predictor, shifts := range s.shifts[point] {
		if shifts == nil {
			continue
		}
		if len(eta[predictor]) < count { // a constant, in a buffer of a whole block
			eta[predictor] = eta[predictor][:count]
			vec.Fill(eta[predictor], eta[predictor][0])
		}
		vec.Add(eta[predictor], eta[predictor], shifts[from:][:count])
	}
}

// getValues returns a design column's values in a product, or nil for ones. c may be nil.
func (p *Plan) getValues(c *curvature, pr *product, designColumn int) []float64 {
	if c != nil && c.serial != nil && pr.b != scoreColumn && c.serial.values[designColumn] != nil {
		return c.serial.values[designColumn]
	}
	return p.Columns[designColumn].Value
}
