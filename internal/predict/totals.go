package predict

import (
	"context"
	"runtime"

	"gpusample/cpu"
	"gpusample/internal/aggregate"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/likelihood"
)

// A TotalLikelihood evaluates the log-likelihood of all observed responses together. It merges rows into cells as the fit did.
type TotalLikelihood struct {
	engine *engine
	cells  *likelihood.Cells
}

// NewTotalLikelihood prepares the cells of the fitted frame.
func NewTotalLikelihood(s *model.Structure, draws diagnostics.Draws, frame *design.Frame) (*TotalLikelihood, error) {
	e, err := newEngine(s, draws, frame, nil, 0, Placement{})
	if err != nil {
		return nil, err
	}
	if frame = e.selectObserved(allResponses); s.Processes == nil {
		return &TotalLikelihood{e, aggregate.BuildCells(s.Family, e.layout.Designs, s.JoinResponses(frame), false)}, nil
	}
	rows := frame.Series.SortRows()
	cells, series := s.BuildSerialCells(e.layout, frame, rows)
	s.ReduceSerialRows(series, frame, rows)
	return &TotalLikelihood{e, cells}, nil
}

// CountCells returns the number of cells that each draw evaluates.
func (t *TotalLikelihood) CountCells() int { return t.cells.Count }

// ComputeDraws returns the log-likelihood in each draw, up to a constant.
func (t *TotalLikelihood) ComputeDraws(ctx context.Context) ([]float64, error) {
	e := t.engine
	plan, parameters := e.sources.planCoefficients(t.cells.Designs), e.loadProcessParameters()
	if err := e.draws.failure(); err != nil {
		return nil, err
	}
	type chain struct {
		*worker
		likelihood.Evaluator
		gradient []float64
	}
	backend, chains := cpu.New(t.cells, runtime.GOMAXPROCS(0)), make(workerPool[chain], runtime.GOMAXPROCS(0))
	defer backend.Close()
	for i := range chains {
		own := chain{e.newWorker(), backend.Chain(i), make([]float64, e.layout.Size)}
		chains[i] = func() chain { return own }
	}
	totals := make([]float64, e.draws.count)
	return totals, chains.runTasks(ctx, len(totals), func(c chain, draw int) (err error) {
		plan.fill(c.coef, c.generator, draw)
		copy(c.coef[len(c.coef)-len(parameters[draw]):], parameters[draw])
		c.Begin()
		defer c.End()
		totals[draw], err = c.Eval(c.coef, c.gradient)
		return err
	})
}
