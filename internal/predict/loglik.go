package predict

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/savedfit"
	"gpusample/internal/serial"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A LogLikQuery has the fields of gpusample.LogLikOptions, which documents them.
type LogLikQuery struct {
	Rows     []int
	MaxDraws int
	Joint    bool
}

// allResponses selects the joint density in place of one response's.
const allResponses = -1

// NewLogLikTable returns the pointwise log-likelihood of a fit. It is computed as it is written, a few draws at a time.
func NewLogLikTable(ctx context.Context, f *savedfit.Fit, q LogLikQuery) (*export.DrawTable, error) {
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	if err := s.CheckPointwiseLikelihood(); err != nil {
		return nil, err
	}
	_, frame, err := f.ReadFittedRows(s.Design)
	if err != nil {
		return nil, err
	}
	rows, err := findFrameRows(frame, q.Rows)
	if err != nil {
		return nil, err
	}
	table := &export.DrawTable{Chains: f.Chains, Iterations: f.Draws}
	if q.MaxDraws < 0 {
		return nil, inputerr.Errorf("--max-draws is %d, and must be 1 or more", q.MaxDraws)
	} else if q.MaxDraws > 0 && q.MaxDraws < f.Chains*f.Draws {
		for i := range q.MaxDraws {
			table.Selection = append(table.Selection, i*f.Chains*f.Draws/q.MaxDraws)
		}
	}
	e, err := newEngine(s, f.Files.Draws(), frame, table.Selection, 0, Placement{})
	if err != nil {
		return nil, err
	}
	responses := []int{allResponses}
	if len(s.Responses) > 1 && !s.Design.HasResidualCorrelation && !q.Joint {
		responses = responses[:0]
		for r := range s.Responses {
			responses = append(responses, r)
		}
	}
	var sources []*logLikSource
	for _, r := range responses {
		sources = append(sources, e.newLogLikSource(e.selectObserved(r), r, rows))
	}
	for _, row := range rows {
		for _, r := range responses {
			name := fmt.Sprintf("log_lik[%d", frame.Rows[row]+1)
			if r != allResponses {
				name += "," + s.Responses[r].Suffix
			}
			table.Names = append(table.Names, name+"]")
		}
	}
	table.Each = func(visit func(int, []float64) error) error { return e.visitLogLik(ctx, sources, visit) }
	return table, e.draws.failure()
}

// findFrameRows returns the frame's index of each of dataRows, which count from 1, or of all rows if there are none.
func findFrameRows(frame *design.Frame, dataRows []int) ([]int32, error) {
	if len(dataRows) == 0 {
		return partition.Singletons(len(frame.Rows)).Of, nil
	}
	rows, isSelected := make([]int32, len(dataRows)), make([]bool, len(frame.Rows))
	for i, dataRow := range dataRows {
		row, isFitted := slices.BinarySearchFunc(frame.Rows, dataRow, func(index int32, number int) int { return int(index) + 1 - number })
		switch {
		case !isFitted:
			return nil, inputerr.Errorf("--rows has %d, which is no fitted row; those are from %d to %d, without the ones dropped for a missing value",
				dataRow, frame.Rows[0]+1, frame.Rows[len(frame.Rows)-1]+1)
		case isSelected[row]:
			return nil, inputerr.Errorf("--rows has %d twice", dataRow)
		}
		rows[i], isSelected[row] = int32(row), true
	}
	return rows, nil
}

// selectObserved returns the frame whose likelihood is that of the observed values of one response, or of allResponses.
func (e *engine) selectObserved(response int) *design.Frame {
	if response == allResponses && len(e.frame.ObservedRows) == 0 {
		return e.frame
	}
	return e.frame.OmitResponses(func(r, row int) bool { return response != allResponses && r != response || e.frame.IsImputed(r, row) })
}

// reduceRows returns the statistics of some rows of a frame, with a cell per row, and the rest of their log-likelihoods.
func (e *engine) reduceRows(frame *design.Frame, rows []int32) (stats [][]float64, constants []float64) {
	responses := e.JoinResponses(frame).PickRows(rows)
	constants = e.Family.Constants(responses)
	for _, latent := range e.Design.Latents {
		if latent.Response < 0 || !latent.IsLog {
			continue
		}
		coded := &frame.Responses[latent.Response]
		for i, row := range rows { // the family has the density of the response's log
			if (coded.Weights == nil || coded.Weights[row] != 0) && (coded.Subset == nil || coded.Subset[row] != 0) {
				constants[i] -= math.Log(coded.Y[0][row])
			}
		}
	}
	return e.Family.Reduce(responses, partition.Singletons(len(rows)).Of, len(rows)), constants
}

// A logLikSource computes the log-likelihood of some rows, a draw at a time.
type logLikSource struct {
	*batch
	constants   []float64 // per cell; NaN where the row lacks the response
	cellIndices []int32   // per selected row

	series            *serial.Model // or nil
	processParameters [][]float64
}

// newLogLikSource selects rows of frame, which has the engine's rows with other weights.
func (e *engine) newLogLikSource(frame *design.Frame, response int, rows []int32) *logLikSource {
	s := &logLikSource{batch: &batch{rows: rows}, cellIndices: partition.Singletons(len(rows)).Of}
	if e.Processes == nil {
		s.cells = likelihood.Cells{Family: e.Family, Count: len(rows), Designs: likelihood.PickRows(e.layout.Designs, rows)}
		s.cells.Stats, s.constants = e.reduceRows(frame, rows)
	} else {
		s.rows, s.processParameters = frame.Series.SortRows(), e.loadProcessParameters()
		cells, series := e.BuildSerialCells(e.layout, frame, s.rows)
		s.cells, s.series, s.constants = *cells, series, e.ReduceSerialRows(series, frame, s.rows)
		cellOfRow := make([]int32, len(s.rows))
		for cell, row := range s.rows {
			cellOfRow[row] = int32(cell)
		}
		s.cellIndices = partition.Pick(cellOfRow, rows)
	}
	s.plan = e.sources.planCoefficients(s.cells.Designs)
	for cell := 0; response != allResponses && cell < len(s.rows); cell++ {
		if row, subset := int(s.rows[cell]), frame.Responses[response].Subset; frame.IsImputed(response, row) || subset != nil && subset[row] == 0 {
			s.constants[cell] = math.NaN()
		}
	}
	return s
}

// newEvaluator returns a function for one goroutine. Its result has a value per cell, and is valid until the next call.
func (s *logLikSource) newEvaluator(w *worker) func(draw int) []float64 {
	values := make([]float64, len(s.rows))
	if s.series == nil {
		return func(draw int) []float64 {
			w.scan(s.batch, draw, func(from int, block *family.Block) {
				s.cells.Family.Density(block)
				vec.Add(values[from:][:len(block.LogP)], block.LogP, s.constants[from:])
			})
			return values
		}
	}
	evaluator := serial.NewEvaluator(s.series, &s.cells)
	return func(draw int) []float64 {
		s.plan.fill(w.coef, w.generator, draw)
		copy(w.coef[len(w.coef)-len(s.processParameters[draw]):], s.processParameters[draw])
		vec.Add(values, evaluator.ComputePointwise(w.coef), s.constants)
		return values
	}
}

// visitLogLik visits the draws in order. A row has a value from each source in turn.
func (e *engine) visitLogLik(ctx context.Context, sources []*logLikSource, visit func(draw int, values []float64) error) error {
	workers := newWorkerPool(func() (evaluators []func(int) []float64) {
		for _, s := range sources {
			evaluators = append(evaluators, s.newEvaluator(e.newWorker()))
		}
		return evaluators
	})
	const roundValues = 1 << 20
	width := len(sources) * len(sources[0].cellIndices)
	round := allocateMatrix(min(e.draws.count, max(len(workers), roundValues/width)), width)
	for first := 0; first < e.draws.count; first += len(round) {
		count := min(len(round), e.draws.count-first)
		err := workers.runTasks(ctx, count, func(evaluators []func(int) []float64, i int) error {
			for k, evaluate := range evaluators {
				values := evaluate(first + i)
				for row, cell := range sources[k].cellIndices {
					round[i][row*len(sources)+k] = values[cell]
				}
			}
			return nil
		})
		for i := 0; i < count && err == nil; i++ {
			err = visit(first+i, round[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
