package serial

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/linpred"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// An Evaluator is a likelihood.SerialEvaluator that also serves predictions. It holds whole columns.
type Evaluator struct {
	model       *Model
	cells       *likelihood.Cells
	scanner     *linpred.Scanner
	eta, scores [][]float64 // [predictor][cell]; a constant eta has length 1
	logP        []float64
	block       family.Block

	states        []*responseState
	conditionals  []*conditional
	multivariates []*multivariate
}

// A responseState holds what all kinds of process need of a response at one point.
type responseState struct {
	*Response
	model          *Model
	firstParameter int // in the coefficient vector
	parameterMap   *family.ParameterMap
	// values has the family's mu and, for a multivariate distribution, its sigma and nu. It is [parameter][cell], like adjoints.
	values, adjoints [][]float64
	residuals        []float64
	decorrelate      func(column []float64)
}

// NewEvaluator returns an evaluator of cells, whose Serial is m.
func NewEvaluator(m *Model, cells *likelihood.Cells) *Evaluator {
	e := &Evaluator{model: m, cells: cells, scanner: linpred.NewScanner(cells), logP: make([]float64, cells.Count)}
	for p, predictor := range likelihood.LayOut(cells.Designs) {
		length := cells.Count
		if predictor.Constant() && !slices.ContainsFunc(m.Responses, func(r Response) bool { return r.FirstPredictor == p }) {
			length = 1
		}
		e.eta = append(e.eta, make([]float64, length))
	}
	e.scores = allocateColumns(len(e.eta), cells.Count)
	e.block = family.Block{Stats: make([][]float64, len(m.Stats)), Eta: make([][]float64, len(e.eta)), Slope: make([][]float64, len(e.eta))}
	firstParameter := cells.Coefficients() - m.CountParameters()
	for r := range m.Responses {
		s := &responseState{Response: &m.Responses[r], model: m, firstParameter: firstParameter, residuals: make([]float64, cells.Count)}
		parameterCount := 1
		if s.Kind == ConditionalARMA {
			e.conditionals = append(e.conditionals, newConditional(s))
		} else {
			e.multivariates, parameterCount = append(e.multivariates, newMultivariate(s)), len(s.Family.Choice().Parameters)
		}
		s.parameterMap, s.adjoints = family.NewParameterMap(s.Family, parameterCount), allocateColumns(parameterCount, cells.Count)
		e.states, firstParameter = append(e.states, s), firstParameter+s.CountParameters()
	}
	return e
}

func allocateColumns(count, length int) [][]float64 {
	columns := make([][]float64, count)
	for k := range columns {
		columns[k] = make([]float64, length)
	}
	return columns
}

func (s *responseState) selectPredictors(columns [][]float64) [][]float64 {
	return columns[s.FirstPredictor:][:s.Family.Predictors()]
}

func (s *responseState) selectParameters(coef []float64) []float64 {
	return coef[s.firstParameter:][:s.CountParameters()]
}

// load sets the linear predictors, each response's values and residuals, and the processes' parameters.
func (e *Evaluator) load(coef []float64) {
	count := e.cells.Count
	for from := 0; from < count; from += linpred.BlockSize {
		to := min(from+linpred.BlockSize, count)
		for p, eta := range e.scanner.Predict(coef, from, to).Eta {
			if column := sliceColumn(e.eta[p], from, to); copy(column, eta) < len(column) {
				vec.Fill(column, eta[0])
			}
		}
	}
	for _, s := range e.states {
		s.values = s.parameterMap.Evaluate(count, s.selectPredictors(e.eta), s.Rows.Covariates)
		vec.Sub(s.residuals, s.Rows.Y[0], s.values[0])
	}
	for _, c := range e.conditionals {
		c.setParameters(c.selectParameters(coef))
	}
	for _, m := range e.multivariates {
		m.correlation.setParameters(m.selectParameters(coef))
	}
}

func sliceColumn(column []float64, from, to int) []float64 {
	if len(column) == 1 {
		return column
	}
	return column[from:to]
}

// evaluateCells sets logP and the scores to the family's, at the conditional means.
func (e *Evaluator) evaluateCells() {
	if e.model.Stats == nil {
		clear(e.logP)
		for _, scores := range e.scores {
			clear(scores)
		}
		return
	}
	for _, c := range e.conditionals {
		c.computeShifts()
		vec.Add(c.shiftedEta, e.eta[c.FirstPredictor], c.shifts)
	}
	for b, from := &e.block, 0; from < e.cells.Count; from += linpred.BlockSize {
		to := min(from+linpred.BlockSize, e.cells.Count)
		for k, statistic := range e.model.Stats {
			b.Stats[k] = statistic[from:to]
		}
		for p, eta := range e.eta {
			b.Eta[p], b.Slope[p] = sliceColumn(eta, from, to), e.scores[p][from:to]
		}
		for _, c := range e.conditionals {
			b.Eta[c.FirstPredictor] = c.shiftedEta[from:to]
		}
		b.LogP = e.logP[from:to]
		e.cells.Family.Density(b)
	}
}

// Eval implements likelihood.SerialEvaluator.
func (e *Evaluator) Eval(coef, grad []float64) (float64, error) {
	count := e.cells.Count
	if clear(grad); count == 0 {
		return 0, nil
	}
	e.load(coef)
	e.evaluateCells()
	logLikelihood := vec.Sum(e.logP)
	for _, c := range e.conditionals {
		c.backpropagate(e.scores[c.FirstPredictor], c.selectParameters(grad))
	}
	for _, m := range e.multivariates {
		logLikelihood += m.evaluate(m.selectParameters(grad))
	}
	for _, s := range e.states {
		for p, adjoint := range s.parameterMap.Backpropagate(count, s.selectPredictors(e.eta), s.Rows.Covariates, s.adjoints) {
			if scores := e.scores[s.FirstPredictor+p]; len(adjoint) == count { // otherwise it is the constant 0
				vec.Add(scores, scores, adjoint)
			}
		}
	}
	for from := 0; from < count; from += linpred.BlockSize {
		e.scanner.AddGradient(grad, e.scores, from, min(from+linpred.BlockSize, count))
	}
	return logLikelihood, nil
}

// GetScores implements likelihood.SerialEvaluator.
func (e *Evaluator) GetScores() [][]float64 { return e.scores }

// Decorrelate implements likelihood.SerialEvaluator.
func (e *Evaluator) Decorrelate(predictor int, column []float64) {
	for _, s := range e.states {
		if predictor >= s.FirstPredictor && predictor < s.FirstPredictor+s.Family.Predictors() {
			s.decorrelate(column)
		}
	}
}

// ComputeShifts implements likelihood.SerialEvaluator.
func (e *Evaluator) ComputeShifts() [][]float64 {
	shifts := make([][]float64, len(e.eta))
	for _, s := range e.states {
		own := slices.Clone(s.residuals)
		s.decorrelate(own)
		vec.Sub(own, s.residuals, own)
		shifts[s.FirstPredictor] = own
	}
	return shifts
}

// ComputePointwise returns each cell's log-likelihood until the next call, without the Constants of the model's Stats.
// As in brms, that of a ConditionalARMA is given the series' earlier rows, and the others are given all its other rows.
func (e *Evaluator) ComputePointwise(coef []float64) []float64 {
	e.load(coef)
	e.evaluateCells()
	for _, m := range e.multivariates {
		m.addLeaveOneOutDensities(e.logP)
	}
	return e.logP
}

// A Simulator supplies the random numbers of a prediction.
type Simulator interface {
	// SimulateCell returns a draw of each response of the Model in one cell, given all the family's linear predictors.
	SimulateCell(cell int, eta []float64) []float64
	// DrawInnovations fills innovations with a draw, for the series that starts at a cell, of a multivariate Student t
	// with the identity as its scale matrix. nu is infinite for a normal.
	DrawInnovations(response, start int, nu float64, innovations []float64)
}

// PredictShifts returns [response][cell] until the next call, to be added to the means. For a ConditionalARMA that gives
// the mean given the earlier responses, of which the missing ones are simulated. For the others it is a draw of the residuals.
func (e *Evaluator) PredictShifts(coef []float64, simulator Simulator) [][]float64 {
	e.load(coef)
	shifts, eta := make([][]float64, len(e.states)), make([]float64, len(e.eta))
	for start, end := range e.model.iterateSeries() {
		for cell := start; cell < end; cell++ {
			e.predictCell(start, cell, eta, simulator)
		}
	}
	for _, c := range e.conditionals {
		shifts[slices.Index(e.states, c.responseState)] = c.shifts
	}
	for _, m := range e.multivariates {
		response := slices.Index(e.states, m.responseState)
		shifts[response] = m.simulateResiduals(response, simulator)
	}
	return shifts
}

// predictCell advances every ConditionalARMA by one cell. eta is scratch.
func (e *Evaluator) predictCell(start, cell int, eta []float64, simulator Simulator) {
	isMissing := false
	for _, c := range e.conditionals {
		c.advance(start, cell, c.residuals[cell])
		isMissing = isMissing || math.IsNaN(c.Rows.Y[0][cell])
	}
	if !isMissing {
		return
	}
	for p, column := range e.eta {
		eta[p] = getValue(column, cell)
	}
	for _, c := range e.conditionals {
		eta[c.FirstPredictor] += c.shifts[cell]
	}
	simulated := simulator.SimulateCell(cell, eta)
	for _, c := range e.conditionals {
		if math.IsNaN(c.Rows.Y[0][cell]) {
			c.advance(start, cell, simulated[slices.Index(e.states, c.responseState)]-c.values[0][cell])
		}
	}
}
