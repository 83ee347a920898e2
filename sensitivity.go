package gpusample

import (
	"context"

	"gpusample/internal/sensitivity"
)

// SensitivityOptions select the rows of Fit.Sensitivity, as in SummaryOptions. Without either it has the main variables.
type SensitivityOptions struct {
	Variables   []string
	Expressions []string
}

// A SensitivityRow holds the sensitivities of a variable or an expression to the prior and to the likelihood.
// Its fields and methods are documented at [sensitivity.Row].
type SensitivityRow = sensitivity.Row

// A SensitivityMeasure is a sensitivity's Value, with the Noise that Monte Carlo error alone would give.
type SensitivityMeasure = sensitivity.Measure

// A Diagnosis classifies a SensitivityRow.
type Diagnosis = sensitivity.Diagnosis

// The diagnoses.
const (
	Insensitive       = sensitivity.Insensitive // the prior hardly moves the posterior
	PriorDriven       = sensitivity.PriorDriven // the prior moves it, with no sign of a conflict
	PriorDataConflict = sensitivity.Conflict    // both move it, and they may disagree
)

// Sensitivity measures how the posterior changes when the top-level priors, or the likelihood, are raised to a power
// (Kallioinen et al. 2023). It uses the draws, and does not refit.
func (f *Fit) Sensitivity(ctx context.Context, o SensitivityOptions) ([]SensitivityRow, error) {
	return sensitivity.AnalyseFit(ctx, f.saved, sensitivity.Options(o))
}
