package predict

import (
	"context"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/psis"
	"gpusample/likelihood"
)

// LeaveOneOut does PSIS-LOO on each row of the fitted frame. As in brms, a row's log-likelihood has all its
// constants and is multiplied by its weight.
func LeaveOneOut(ctx context.Context, s *model.Structure, draws diagnostics.Draws, frame *design.Frame, placement Placement) ([]psis.Pointwise, error) {
	return leaveOneOut(ctx, s, draws, frame, placement, false)
}

// InterpolateLeaveOneOut is LeaveOneOut, but where many rows differ only in a numeric response, it interpolates between some.
func InterpolateLeaveOneOut(ctx context.Context, s *model.Structure, draws diagnostics.Draws, frame *design.Frame, placement Placement) ([]psis.Pointwise, error) {
	return leaveOneOut(ctx, s, draws, frame, placement, true)
}

func leaveOneOut(ctx context.Context, s *model.Structure, draws diagnostics.Draws, frame *design.Frame, placement Placement, mayInterpolate bool) ([]psis.Pointwise, error) {
	if err := s.CheckPointwiseLikelihood(); err != nil {
		return nil, err
	}
	e, err := newEngine(s, draws, frame, nil, 0, placement)
	if err != nil {
		return nil, err
	}
	if s.Processes != nil {
		return e.leaveOneOutOfSeries(ctx)
	}
	observed := e.selectObserved(allResponses)
	responses := s.JoinResponses(observed)
	classes := e.distinct(responses.ListColumns()...)
	ofClass := make([]psis.Pointwise, classes.Size())
	score := func(order []int32) error { return e.scoreClasses(ctx, observed, classes, order, ofClass) }
	var groups [][]int32
	if mayInterpolate {
		groups = e.groupByPredictors(responses, classes)
	}
	if groups == nil {
		err = score(likelihood.SortClasses(classes, e.layout.Designs))
	} else {
		err = (&interpolator{partition.Pick(responses.Y[0], classes.First), ofClass}).interpolate(groups, score)
	}
	if err != nil {
		return nil, err
	}
	rows := make([]psis.Pointwise, classes.Rows)
	for row := range rows {
		rows[row] = ofClass[classes.Class(row)]
	}
	return rows, nil
}

// scoreClasses sets the results of the classes in order.
func (e *engine) scoreClasses(ctx context.Context, observed *design.Frame, classes *partition.Partition, order []int32, results []psis.Pointwise) error {
	sampleStats, _ := e.reduceRows(observed, classes.First[:1])
	job, err := e.newSeriesJob(len(order), len(e.Predictors), len(sampleStats))
	if err != nil {
		return err
	}
	defer job.devices.close()
	scorers := newWorkerPool(func() scorer { return scorer{job.newWorker(), psis.NewWorkspace(e.draws.chains, e.draws.iterations)} })
	return scorers.runTasks(ctx, ceilDiv(len(order), job.batchRows), func(s scorer, task int) error {
		batchClasses := part(order, task, job.batchRows)
		rows := partition.Pick(classes.First, batchClasses)
		stats, constants := e.reduceRows(observed, rows)
		if err := s.load(task, rows, stats); err != nil {
			return err
		}
		for i, constant := range constants {
			p := s.psis.ComputeLOO(s.getOutputs(i)[0])
			p.ELPD, p.LPD = p.ELPD+constant, p.LPD+constant
			results[batchClasses[i]] = p
		}
		return nil
	})
}

// A scorer is one goroutine's workspace for leaving rows out.
type scorer struct {
	*seriesWorker
	psis *psis.Workspace
}
