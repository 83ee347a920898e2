package gpusample

import (
	"context"

	"gpusample/internal/kfold"
	"gpusample/internal/savedfit"
)

// Defaults of KFoldOptions.
const (
	DefaultFolds   = kfold.DefaultFolds
	DefaultFoldESS = kfold.DefaultESS
)

// KFoldOptions say how the rows are split into folds, and where those are fitted. The zero value is ten random folds.
type KFoldOptions struct {
	// Folds is their number. By default it is DefaultFolds, or the number of rows or groups if that is smaller.
	Folds int
	// Seed determines the folds, whatever the fits' own seeds.
	Seed uint64
	// Group names a column whose groups are held out whole. If no model uses it, it is read from Data, which must hold the
	// fitted data and defaults to the file that was fitted. GroupLabels, with an element per row of the data, replaces both.
	Group, Data string
	GroupLabels []string
	// ESS is the bulk ESS of each fold's fit; DefaultFoldESS by default.
	ESS int
	// Out keeps a fit directory for each fold. Those that are finished are reused, and others are resumed.
	Out string
	// Fold, if not 0, selects one fold, counting from 1. Collect fits none, and fails if Out lacks any.
	Fold    int
	Collect bool
	// Pointwise and Force are as in LOOOptions.
	Pointwise string
	Force     bool
	// The remaining fields are as in Options.
	Device   string
	Progress func(Progress)
	Note     func(string)
}

// A KFold estimates how well a fit predicts each fold of its rows from the other folds.
// Its fields and methods are documented at [kfold.Result].
type KFold = kfold.Result

// KFoldPointwise is the K-fold result of one row.
type KFoldPointwise = kfold.Pointwise

// KFold refits the model without each fold in turn. A fold that the diagnostics do not trust is no error: see KFold.Problems.
func (f *Fit) KFold(ctx context.Context, o KFoldOptions) (*KFold, error) {
	ranking, err := CompareKFold(ctx, map[string]*Fit{"the fit": f}, o)
	if err != nil {
		return nil, err
	}
	return ranking[0], nil
}

// CompareKFold ranks fits, which are given by name, on the same folds, the best first. They may differ as for Compare.
// With several fits, each has a subdirectory of Out, which is named after the last path element of its name.
func CompareKFold(ctx context.Context, fits map[string]*Fit, o KFoldOptions) ([]*KFold, error) {
	saved := make(map[string]*savedfit.Fit, len(fits))
	for name, fit := range fits {
		saved[name] = fit.saved
	}
	return kfold.Compare(ctx, saved, kfold.Options(o))
}
