package predict

import (
	"context"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/serial"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A MarginalLikelihood is the likelihood of single fitted rows, integrated over the group effects that no other row informs.
type MarginalLikelihood struct {
	fitted, target *engine // see integrator
	terms          []*independentTerm
	heldOutRows    []int32
}

// NewMarginalLikelihood evaluates the draws of the fit to all of frame's rows.
func NewMarginalLikelihood(s *model.Structure, draws diagnostics.Draws, frame *design.Frame, seed uint64) (*MarginalLikelihood, error) {
	if err := s.CheckPointwiseLikelihood(); err != nil {
		return nil, err
	}
	e, err := newEngine(s, draws, frame, nil, seed, Placement{})
	if err != nil {
		return nil, err
	}
	return &MarginalLikelihood{fitted: e, target: e, terms: e.listIndependentTerms(nil)}, nil
}

// HoldOut returns the likelihood of heldOutRows in the draws of a refit without them. It is defined for no other rows.
func (m *MarginalLikelihood) HoldOut(draws diagnostics.Draws, heldOutRows []int32) (*MarginalLikelihood, error) {
	e, err := newEngine(m.fitted.Structure, draws, m.fitted.frame, nil, m.fitted.seed, Placement{})
	if err != nil {
		return nil, err
	}
	return &MarginalLikelihood{m.fitted, e, e.listIndependentTerms(heldOutRows), heldOutRows}, nil
}

// ListIntegratedRows returns the rows that have a group effect of their own, in ascending order.
func (m *MarginalLikelihood) ListIntegratedRows() (rows []int32) {
	for _, t := range m.terms {
		for _, owner := range t.owners {
			if owner >= 0 {
				rows = append(rows, owner)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// Group sorts rows into classes with the same likelihood. The partition is over their indices in rows.
func (m *MarginalLikelihood) Group(rows []int32) *partition.Partition {
	e := m.target
	if e.Processes != nil {
		return partition.Singletons(len(rows))
	}
	columns := e.JoinResponses(e.selectObserved(allResponses)).PickRows(rows).ListColumns()
	return likelihood.Distinct(len(rows), likelihood.PickRows(e.layout.Designs, rows), 0, columns...)
}

// VisitLogLik visits the log-likelihood of rows[i] in all draws. Each goroutine has a visitor of its own, which may
// overwrite logLik and must not keep it.
func (m *MarginalLikelihood) VisitLogLik(ctx context.Context, rows []int32, newVisitor func() func(i int, logLik []float64)) error {
	e := m.target
	if e.Processes != nil {
		return m.visitSerialLogLik(ctx, rows, newVisitor())
	}
	stats, constants := e.reduceRows(e.selectObserved(allResponses), rows)
	workers := newWorkerPool(func() func(i int) error {
		n, visit := &integrator{target: e.newHostWorker(len(stats)), terms: m.terms}, newVisitor()
		if n.fitted = n.target; m.fitted != e {
			n.fitted = m.fitted.newHostWorker(len(stats))
		}
		rowStats := make([][]float64, len(stats))
		return func(i int) error {
			for k, stat := range stats {
				rowStats[k] = stat[i : i+1]
			}
			logLik, err := n.computeLogLik(rows[i], rowStats)
			if err == nil {
				vec.Shift(logLik, constants[i], logLik)
				replaceNaN(logLik)
				visit(i, logLik)
			}
			return err
		}
	})
	if err := workers.runTasks(ctx, len(rows), func(evaluate func(int) error, i int) error { return evaluate(i) }); err != nil {
		return err
	}
	return e.draws.failure()
}

// visitSerialLogLik conditions a row on those of its series that are not held out. So under a multivariate distribution,
// each pass takes one row of each series.
func (m *MarginalLikelihood) visitSerialLogLik(ctx context.Context, rows []int32, visit func(i int, logLik []float64)) error {
	e := m.target
	isMultivariate := slices.ContainsFunc(e.Processes, func(p model.ResidualProcess) bool { return p.Kind != serial.ConditionalARMA })
	var passes [][]int32 // of indices in rows
	counts := map[int32]int{}
	for i, row := range rows {
		group := e.frame.Series.Group[row]
		if counts[group] == len(passes) {
			passes = append(passes, nil)
		}
		if passes[counts[group]] = append(passes[counts[group]], int32(i)); isMultivariate {
			counts[group]++
		}
	}
	for _, pass := range passes {
		if err := e.checkSerialSize(len(pass)); err != nil {
			return err
		}
		selected, logLik := partition.Pick(rows, pass), e.allocateSeries(len(pass))
		sorted := slices.Sorted(slices.Values(selected))
		omitted := slices.DeleteFunc(slices.Clone(m.heldOutRows), func(row int32) bool {
			_, isSelected := slices.BinarySearch(sorted, row)
			return isSelected
		})
		source := e.newLogLikSource(e.frame.HoldOut(omitted), allResponses, selected)
		err := e.visitLogLik(ctx, []*logLikSource{source}, func(draw int, values []float64) error {
			for k, value := range values {
				logLik[k][draw] = value
			}
			return nil
		})
		if err != nil {
			return err
		}
		for k, i := range pass {
			replaceNaN(logLik[k])
			visit(int(i), logLik[k])
		}
	}
	return e.draws.failure()
}
