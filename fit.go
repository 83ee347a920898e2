package gpusample

import (
	"context"

	"gpusample/internal/diagnostics"
	"gpusample/internal/savedfit"
	"gpusample/internal/summary"
)

// A Fit is an open fit directory. It is safe for concurrent use.
type Fit struct {
	Manifest
	saved *savedfit.Fit
}

func wrapFit(saved *savedfit.Fit, err error) (*Fit, error) {
	if err != nil {
		return nil, err
	}
	return &Fit{Manifest: saved.Manifest, saved: saved}, nil
}

// A Manifest is what a fit directory's fit.json says about the fit.
// Its fields and methods are documented at [savedfit.Manifest].
type Manifest = savedfit.Manifest

// An Attempt is a period of sampling at one step size. Divergences end all but the last.
// Its fields and methods are documented at [savedfit.Attempt].
type Attempt = savedfit.Attempt

// Gradients counts the evaluations of the likelihood, over all chains and attempts.
// Its fields and methods are documented at [savedfit.Gradients].
type Gradients = savedfit.Gradients

// Seconds are wall times. Those of a resumed fit add up its runs, as far as their last checkpoints.
// Its fields and methods are documented at [savedfit.Seconds].
type Seconds = savedfit.Seconds

// Open opens a saved fit.
func Open(dir string) (*Fit, error) {
	return wrapFit(savedfit.Open(dir))
}

// Close closes the fit's files. A fit that was run without Options.Out is then gone.
func (f *Fit) Close() error {
	return f.saved.Close()
}

// Names lists the variables, as brms names them. The caller must not change it.
func (f *Fit) Names() []string {
	return f.saved.Names()
}

// Summary describes every variable, in the order of Names.
func (f *Fit) Summary() ([]Summary, error) {
	return f.saved.Summary()
}

// Variable returns the draws of one variable, chain after chain.
func (f *Fit) Variable(name string) ([]float64, error) {
	return f.saved.Variable(name)
}

// Summary holds the moments, quantiles and convergence diagnostics of one variable.
type Summary = diagnostics.Summary

// A SummaryRow describes a variable or an expression.
// Its fields and methods are documented at [summary.Row].
type SummaryRow = summary.Row

// SummaryOptions select the rows of Fit.Summarise. Without Variables and Expressions it has every variable.
type SummaryOptions struct {
	// Variables are names, name prefixes, or patterns with * and ?. Brackets match literally.
	Variables []string
	// Expressions are in R's syntax, such as "b_x - b_z" or "b_x > 0".
	Expressions []string
	// Quantiles are probabilities; 0.05, 0.5 and 0.95 by default.
	Quantiles []float64
}

// Summarise describes the selected variables, and then the expressions.
func (f *Fit) Summarise(ctx context.Context, o SummaryOptions) ([]SummaryRow, error) {
	return summary.Summarise(ctx, f.saved, summary.Options(o))
}

// Evaluate returns the draws of an expression in the fit's variables, chain after chain.
func (f *Fit) Evaluate(expression string) ([]float64, error) {
	return summary.Evaluate(f.saved, expression)
}
