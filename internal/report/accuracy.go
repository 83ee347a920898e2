package report

import (
	"context"
	"errors"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/loo"
	"gpusample/internal/model"
	"gpusample/internal/predict"
	"gpusample/internal/savedfit"
	"gpusample/internal/tablewriter"
)

// The most rows times draws for which the page has each estimate.
const (
	maxIntegratedEvaluations = 10_000_000 // of LOO with the effects of single rows integrated out
	maxLOOEvaluations        = 100_000_000
	maxR2Evaluations         = 400_000_000
)

// An accuracySection holds the leave-one-out estimates and the R².
type accuracySection struct {
	Rows    [][]string
	Warning string
	Notes   []string
}

// estimateAccuracy never refits.
func estimateAccuracy(ctx context.Context, f *savedfit.Fit, structure *model.Structure) (s accuracySection, err error) {
	if err := f.RequireAllRows("The fit"); errors.Is(err, inputerr.ErrInput) {
		return accuracySection{Notes: []string{err.Error() + "."}}, nil
	}
	for _, estimate := range []struct {
		name           string
		maxEvaluations int
		add            func(context.Context, *savedfit.Fit) error
	}{{"LOO", maxLOOEvaluations, s.addLOO}, {"R²", maxR2Evaluations, s.addR2}} {
		if f.Rows > estimate.maxEvaluations/(f.Chains*f.Draws) {
			s.Notes = append(s.Notes, Sprintf("%s is left out, since %d rows in %d draws take long; run gpusample loo.", estimate.name, f.Rows, f.Chains*f.Draws))
		} else if err := estimate.add(ctx, f); errors.Is(err, inputerr.ErrInput) {
			s.Notes = append(s.Notes, estimate.name+" is left out: "+err.Error()+".")
		} else if err != nil {
			return s, err
		}
	}
	if slices.ContainsFunc(structure.Responses, func(r model.Response) bool { return r.GetKind() == family.Successes }) {
		s.Notes = append(s.Notes, "As in brms, R² is that of the counts of successes, and so is near 1 where the numbers of trials vary widely.")
	}
	return s, nil
}

func (s *accuracySection) addRow(name string, estimate, uncertainty float64, decimals int, meaning string) {
	s.Rows = append(s.Rows, formatCells(tablewriter.Label(name), tablewriter.Fixed(estimate, decimals), tablewriter.Fixed(uncertainty, decimals), tablewriter.Label(meaning)))
}

func (s *accuracySection) addLOO(ctx context.Context, f *savedfit.Fit) error {
	l, err := loo.EstimateWithOptions(ctx, f, loo.Options{IsPlainPSIS: f.Rows > maxIntegratedEvaluations/(f.Chains*f.Draws)})
	if err != nil {
		return err
	}
	s.addRow("elpd_loo", l.ELPD.Estimate, l.ELPD.SE, 1, "log predictive density of left-out rows; higher is better")
	s.addRow("p_loo", l.P.Estimate, l.P.SE, 1, Sprintf("effective number of parameters, of %d", f.Parameters))
	if count := len(l.Unreliable()); count > 0 {
		s.Warning = Sprintf("elpd_loo may be too high: the Pareto k of %d of %d rows is above %.2f. gpusample loo estimates such rows by other methods.", count, len(l.Pointwise), l.Limit)
	} else {
		s.Notes = append(s.Notes, Sprintf("The Pareto k of every row is at most %.2f, so the leave-one-out estimates are reliable.", l.Limit))
	}
	if slices.Contains(l.Methods, loo.MethodIntegrated) {
		s.Notes = append(s.Notes, "Group effects that belong to one row are integrated out of elpd_loo.")
	}
	return nil
}

func (s *accuracySection) addR2(ctx context.Context, f *savedfit.Fit) error {
	results, err := predict.ComputeBayesR2(ctx, f, predict.Placement{})
	for _, r := range results[:min(len(results), maxCheckedResponses)] {
		s.addRow(design.JoinNames("Bayesian R²", " of ", r.Response), r.Mean, r.SD, 3, "variance of the fitted rows that is explained, group effects included")
	}
	return err
}
