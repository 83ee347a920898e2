package predict

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/family"
	"gpusample/internal/inputerr"
	"gpusample/internal/psis"
	"gpusample/internal/serial"
	"gpusample/internal/stream"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

const (
	// maxSerialValues bounds the rows times draws that are held at once, since a row depends on its whole series.
	maxSerialValues = 1 << 28
	// serialBatchValues is the size of a batch of short series in LeaveOneOut.
	serialBatchValues = 1 << 22
)

// A serialWorker evaluates some whole series, a draw at a time.
type serialWorker struct {
	*worker
	*serial.Evaluator
	draw int
}

// scanSeries calls visit for every draw of rows, which are whole series in order. The calls are concurrent, with one
// worker for each goroutine.
func (e *engine) scanSeries(ctx context.Context, cells *likelihood.Cells, series *serial.Model, visit func(w *serialWorker)) error {
	plan, parameters := e.sources.planCoefficients(cells.Designs), e.loadProcessParameters()
	if err := e.draws.failure(); err != nil {
		return err
	}
	workers := newWorkerPool(func() *serialWorker {
		return &serialWorker{worker: e.newWorker(), Evaluator: serial.NewEvaluator(series, cells)}
	})
	return workers.runTasks(ctx, e.draws.count, func(w *serialWorker, draw int) error {
		plan.fill(w.coef, w.generator, draw)
		copy(w.coef[len(w.coef)-len(parameters[draw]):], parameters[draw])
		w.draw = draw
		visit(w)
		return nil
	})
}

// loadProcessParameters returns [draw][coefficient], for the coefficients that follow the designs'.
func (e *engine) loadProcessParameters() [][]float64 {
	parameters := make([][]float64, e.draws.count)
	for _, p := range e.Processes {
		first := len(parameters[0])
		for k := range p.CountParameters() {
			for draw, value := range e.draws.series(p.FirstVariable + k) {
				parameters[draw] = append(parameters[draw], value)
			}
		}
		if p.Kind == serial.Unstructured {
			correlation := transform.NewCorrelation(p.TimeCount)
			for _, values := range parameters {
				correlation.UnconstrainCorrelations(values[first:])
			}
		}
	}
	return parameters
}

func (e *engine) checkSerialSize(rowCount int) error {
	if rowCount*e.draws.count > maxSerialValues {
		return inputerr.Errorf("%d rows with correlated residuals in %d draws exceed the limit of %d values; use fewer rows or draws", rowCount, e.draws.count, maxSerialValues)
	}
	return nil
}

// addSerialShifts gives each mean that the processes move a further coefficient for each row, with draws of its own. For
// a response with a multivariate distribution that is a simulated residual, which only the type Response has.
func (p *Predictor) addSerialShifts() error {
	var shifted, predictors []int // indices of processes, and of their means
	for i, process := range p.Processes {
		if process.Kind == serial.ConditionalARMA || p.kind == Response {
			shifted, predictors = append(shifted, i), append(predictors, p.Responses[process.Response].First)
		}
	}
	rowCount := len(p.frame.Rows)
	if shifted == nil || rowCount == 0 {
		return nil
	}
	if err := p.checkSerialSize(len(shifted) * rowCount); err != nil {
		return err
	}
	p.rowKeys = p.computeRowKeys()
	rows, shifts := p.frame.Series.SortRows(), p.allocateSeries(len(shifted)*rowCount)
	cells, series := p.BuildSerialCells(p.layout, p.frame, rows)
	err := p.scanSeries(context.Background(), cells, series, func(w *serialWorker) {
		byProcess := w.PredictShifts(w.coef, &serialSimulator{p.newEvaluator(w.worker), rows, w.draw})
		for k, process := range shifted {
			for cell, shift := range byProcess[process] {
				shifts[k*rowCount+int(rows[cell])][w.draw] = shift
			}
		}
	})
	p.layout = p.NewLayout(p.frame, predictors...)
	p.sources = newSources(p.engine)
	for k, predictor := range predictors {
		located := likelihood.LayOut(p.layout.Designs)[predictor]
		for row := range rowCount {
			p.sources.derived[located.End-rowCount+row] = shifts[k*rowCount+row]
		}
	}
	return err
}

// A serialSimulator is a serial.Simulator for one draw. A missing response has the stream of its row, so the later rows
// follow the value that is predicted for it.
type serialSimulator struct {
	*evaluator
	rows []int32
	draw int
}

func (s *serialSimulator) SimulateCell(cell int, eta []float64) []float64 {
	row := s.rows[cell]
	s.values = resize(s.values, s.countSimulatedValues(len(s.Responses))+len(s.Processes))
	s.Family.Simulate(s.generator.Start(s.rowKeys[row], s.draw), eta, s.loadRow(row), s.values)
	selected := s.values[len(s.values)-len(s.Processes):]
	for i, process := range s.Processes {
		selected[i] = s.values[s.countSimulatedValues(process.Response)]
	}
	return selected
}

// countSimulatedValues counts the values that Simulate writes for the first responses, whatever the type of prediction.
func (s *serialSimulator) countSimulatedValues(responseCount int) (count int) {
	for _, response := range s.Responses[:responseCount] {
		count += family.CountValues(response.Family)
	}
	return count
}

func (s *serialSimulator) DrawInnovations(response, start int, nu float64, innovations []float64) {
	random, scale := s.generator.Start(s.rowKeys[s.rows[start]].Combine(uint64(stream.HashLabels("series"))+uint64(response)), s.draw), 1.0
	if !math.IsInf(nu, 1) {
		scale = math.Sqrt(nu / distuv.ChiSquared{K: nu, Src: random}.Rand())
	}
	for i := range innovations {
		innovations[i] = scale * random.NormFloat64()
	}
}

// replaceSerialResponses overwrites each simulated response that has a multivariate distribution by its mean, whose
// shift is the simulated residual.
func (v *evaluator) replaceSerialResponses(values []float64) {
	for _, process := range v.Processes {
		if process.Kind != serial.ConditionalARMA {
			v.Outputs[process.Response].copyLinearPredictors(v.eta, v.responseRows[process.Response], values)
		}
	}
}

// leaveOneOutOfSeries is LeaveOneOut for a model with residual processes.
func (e *engine) leaveOneOutOfSeries(ctx context.Context) ([]psis.Pointwise, error) {
	order, results := e.frame.Series.SortRows(), make([]psis.Pointwise, len(e.frame.Rows))
	workspaces := newWorkerPool(func() *psis.Workspace { return psis.NewWorkspace(e.draws.chains, e.draws.iterations) })
	for starts := e.frame.Series.FindStarts(order); len(starts) > 1; {
		seriesCount, _ := slices.BinarySearch(starts[1:len(starts)-1], starts[0]+serialBatchValues/e.draws.count)
		rows := order[starts[0]:starts[seriesCount+1]]
		starts = starts[seriesCount+1:]
		if err := e.checkSerialSize(len(rows)); err != nil {
			return nil, err
		}
		cells, series := e.BuildSerialCells(e.layout, e.frame, rows)
		constants, logLikelihoods := e.ReduceSerialRows(series, e.frame, rows), e.allocateSeries(len(rows))
		err := e.scanSeries(ctx, cells, series, func(w *serialWorker) {
			for cell, logLikelihood := range w.ComputePointwise(w.coef) {
				logLikelihoods[cell][w.draw] = logLikelihood + constants[cell]
			}
		})
		if err == nil {
			err = workspaces.runTasks(ctx, len(rows), func(w *psis.Workspace, cell int) error {
				results[rows[cell]] = w.ComputeLOO(logLikelihoods[cell])
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}
