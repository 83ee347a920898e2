package loo

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/partition"
	"gpusample/internal/predict"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
	"gpusample/internal/vec"
)

// A HeldOutScorer scores the refits of one fit, from run.FitSubset, on the rows that they hold out.
type HeldOutScorer struct{ likelihood *predict.MarginalLikelihood }

// FittedRows are the rows of a named fit to all of them.
type FittedRows struct {
	Name     string
	Fit      *savedfit.Fit
	Table    *table.Table // the fit's copy of the data
	DataRows []int32      // per fitted row, its index in Table
	loaded   *fitWithRows
}

// LoadComparableRows reads the rows of fits, in the order of their names. It refuses the fits that Compare refuses.
func LoadComparableRows(fits map[string]*savedfit.Fit) ([]FittedRows, error) {
	names, all, err := loadComparableFits(fits)
	rows := make([]FittedRows, len(all))
	for i, o := range all {
		rows[i] = FittedRows{Name: names[i], Fit: o.fit, Table: o.table, DataRows: o.frame.Rows, loaded: o}
	}
	return rows, err
}

// NewScorer returns the scorer of the fit's refits.
func (r FittedRows) NewScorer() (*HeldOutScorer, error) {
	likelihood, err := r.loaded.newMarginalLikelihood()
	return &HeldOutScorer{likelihood}, err
}

func (o *fitWithRows) newMarginalLikelihood() (*predict.MarginalLikelihood, error) {
	return predict.NewMarginalLikelihood(o.structure, o.fit.Files.Draws(), o.frame, o.fit.Seed)
}

// ComputeELPD returns the log predictive density of each of refit.HeldOutRows, given the rows that refit keeps.
func (s *HeldOutScorer) ComputeELPD(ctx context.Context, refit *savedfit.Fit) ([]float64, error) {
	rows := refit.HeldOutRows
	likelihood, err := s.likelihood.HoldOut(refit.Files.Draws(), rows)
	if err != nil {
		return nil, err
	}
	classes := likelihood.Group(rows)
	classELPD, elpd := make([]float64, classes.Size()), make([]float64, len(rows))
	err = likelihood.VisitLogLik(ctx, partition.Pick(rows, classes.First), func() func(int, []float64) {
		return func(class int, logLik []float64) { classELPD[class] = computeLogMeanExp(logLik) }
	})
	for i := range elpd {
		elpd[i] = classELPD[classes.Class(i)]
	}
	return elpd, err
}

// computeLogMeanExp overwrites x.
func computeLogMeanExp(x []float64) float64 {
	maximum := floats.Max(x)
	if math.IsInf(maximum, 0) {
		return maximum
	}
	vec.Shift(x, -maximum, x)
	vec.Exp(x, x)
	return maximum + math.Log(vec.Sum(x)/float64(len(x)))
}
