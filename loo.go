package gpusample

import (
	"context"
	"io"

	"gpusample/internal/config"
	"gpusample/internal/export"
	"gpusample/internal/loo"
	"gpusample/internal/predict"
	"gpusample/internal/psis"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/internal/tablewriter"
)

// A LOO estimates how well a fit predicts each of its rows from the others.
// Its fields and methods are documented at [loo.LOO].
type LOO = loo.LOO

// Pointwise is the leave-one-out result of one observation.
type Pointwise = psis.Pointwise

// A LOOMethod is how a row's ELPD was estimated.
type LOOMethod = loo.Method

// The methods of LOO.Methods.
const (
	MethodPSIS       = loo.MethodPSIS
	MethodIntegrated = loo.MethodIntegrated
	MethodRefit      = loo.MethodRefit
)

// A Total is a sum over rows, with its standard error.
type Total = loo.Total

// A Comparison is one fit's rank among several.
// Its fields and methods are documented at [loo.Comparison].
type Comparison = loo.Comparison

// LOOOptions say how leave-one-out estimates are computed.
type LOOOptions struct {
	// Device and Note are as in Options. The results on any device agree to rounding.
	Device string
	Note   func(string)
	// NoRefit is plain Pareto-smoothed importance sampling. By default, the group effects that belong to one row are
	// integrated out, and the model is refitted without each row that is still unreliable.
	NoRefit bool
	// MaxRefits limits the refits; a fit that needs more gets none. By default it is 100, or down to 10 for a large fit.
	MaxRefits int
	// Pointwise is a file for a table with a row per observation: Arrow if it ends in .arrow or .feather, JSON if in
	// .json, otherwise CSV. Only with Force does it replace one.
	Pointwise string
	Force     bool
}

func (o LOOOptions) toEstimateOptions() (loo.Options, error) {
	placement, err := newPlacement(o.Device, o.Note)
	refit := func(ctx context.Context, f *savedfit.Fit, row int32) (*savedfit.Fit, error) {
		subset := run.Subset{HeldOutRows: []int32{row}, Seed: f.Seed + 1 + uint64(row), ESS: max(f.Model.ESS, config.DefaultESS)}
		return run.FitSubset(ctx, f, subset, run.Options{Device: o.Device})
	}
	return loo.Options{Placement: placement, IsPlainPSIS: o.NoRefit, Refit: refit, MaxRefits: o.MaxRefits}, err
}

// LOO leaves out each fitted row in turn. As in brms, a row's log-likelihood is multiplied by its weight.
func (f *Fit) LOO(ctx context.Context) (*LOO, error) { return f.LOOWithOptions(ctx, LOOOptions{}) }

// LOOWithOptions is LOO with options.
func (f *Fit) LOOWithOptions(ctx context.Context, o LOOOptions) (*LOO, error) {
	ranking, err := CompareWithOptions(ctx, map[string]*Fit{"the fit": f}, o)
	if err != nil {
		return nil, err
	}
	return ranking[0].LOO, nil
}

// Compare ranks fits, which are given by name, by their LOO, the best first. They may differ in predictors, priors and
// family, but not in their rows, responses or weights.
func Compare(ctx context.Context, fits map[string]*Fit) ([]Comparison, error) {
	return CompareWithOptions(ctx, fits, LOOOptions{})
}

// CompareWithOptions is Compare with options.
func CompareWithOptions(ctx context.Context, fits map[string]*Fit, o LOOOptions) ([]Comparison, error) {
	options, err := o.toEstimateOptions()
	if err != nil {
		return nil, err
	}
	saved, destination := make(map[string]*savedfit.Fit, len(fits)), export.Destination{Path: o.Pointwise, Flag: "--pointwise", Force: o.Force}
	for name, fit := range fits {
		if saved[name] = fit.saved; o.Pointwise != "" { // before the refits take their time
			if err := export.CheckReplaceable(fit.saved.Files, destination); err != nil {
				return nil, err
			}
		}
	}
	ranking, err := loo.Compare(ctx, saved, options)
	if err != nil || o.Pointwise == "" || len(ranking) == 0 {
		return ranking, err
	}
	return ranking, export.WriteFile(saved[ranking[0].Name].Files, destination, func(out io.Writer) error {
		return loo.WritePointwise(out, tablewriter.SelectFileFormat(o.Pointwise), ranking)
	})
}

// An R2 is the Bayesian R² of one response.
// Its fields are documented at [predict.R2].
type R2 = predict.R2

// BayesR2 returns the R² of each response that has one expected value per row, as brms's bayes_R2 defines it. A model
// without such a response is an ErrInput.
func (f *Fit) BayesR2(ctx context.Context) ([]R2, error) {
	return predict.ComputeBayesR2(ctx, f.saved, predict.Placement{})
}
