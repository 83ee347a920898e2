// Package sensitivity diagnoses how a posterior depends on its priors, by power scaling (Kallioinen et al. 2023).
package sensitivity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/predict"
	"gpusample/internal/savedfit"
	"gpusample/internal/summary"
)

// A Diagnosis classifies a variable by its two sensitivities.
type Diagnosis string

// The diagnoses.
const (
	Insensitive Diagnosis = ""
	PriorDriven Diagnosis = "prior-driven"
	Conflict    Diagnosis = "prior-data conflict"
)

const (
	// Threshold is the sensitivity from which Kallioinen et al. count a posterior as sensitive.
	Threshold = 0.05
	// minNoiseRatio is the multiple of its Noise that a Value must reach to count.
	minNoiseRatio = 3
	// priorTail is the probability in each tail of a prior, within which a posterior median conflicts with it.
	priorTail = 0.025
)

// A Row describes a variable or an expression.
type Row struct {
	Name              string
	Prior, Likelihood Measure
	Diagnosis         Diagnosis
}

// Options has the fields of gpusample.SensitivityOptions, which documents them.
type Options struct {
	Variables   []string
	Expressions []string
}

// AnalyseFit diagnoses the selected variables of a saved fit, and then the expressions.
func AnalyseFit(ctx context.Context, f *savedfit.Fit, o Options) ([]Row, error) {
	if f.Model.PriorOnly {
		return nil, inputerr.Errorf("the fit is of the prior only, and has no likelihood to compare the prior with; fit it without --prior-only")
	}
	variables, err := summary.SelectVariables(f.Names(), o.Variables)
	if err != nil {
		return nil, err
	}
	for v := 0; len(o.Variables)+len(o.Expressions) == 0 && v < f.MainVariables; v++ {
		variables = append(variables, v)
	}
	expressions := make([][]float64, len(o.Expressions))
	for i, expression := range o.Expressions {
		if expressions[i], err = summary.Evaluate(f, expression); err != nil {
			return nil, err
		}
	}
	a, err := analyseSavedFit(ctx, f)
	if err != nil {
		return nil, err
	}
	rows, err := a.DiagnoseVariables(variables)
	for i, draws := range expressions {
		rows = append(rows, a.diagnose(o.Expressions[i], draws, nil))
	}
	return rows, err
}

func analyseSavedFit(ctx context.Context, f *savedfit.Fit) (*Analysis, error) {
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	_, fitted, err := f.ReadFittedRows(s.Design)
	if err != nil {
		return nil, err
	}
	priors, err := f.ResolvePriors(s, fitted)
	if err != nil {
		return nil, err
	}
	a := NewAnalysis(ctx, s, f.Files.Draws(), priors)
	return a, a.AddLikelihood(f.SelectLikelihoodRows(fitted), math.MaxInt)
}

// An Analysis holds the log prior of each draw, and optionally the log-likelihood. It keeps the first error in
// reading the draws.
type Analysis struct {
	ctx                     context.Context
	structure               *model.Structure
	draws                   diagnostics.Draws
	drawCount               int
	priors                  *model.TopLevelPriors
	logPrior, logLikelihood logDensitySeries
	err                     error
}

// NewAnalysis evaluates the priors.
func NewAnalysis(ctx context.Context, s *model.Structure, draws diagnostics.Draws, priors *model.TopLevelPriors) *Analysis {
	chains, iterations, _ := draws.Shape()
	a := &Analysis{ctx: ctx, structure: s, draws: draws, drawCount: chains * iterations, priors: priors}
	a.logPrior = newLogDensitySeries(priors.ComputeLogDensities(a.readDraws, a.drawCount))
	return a
}

func (a *Analysis) readDraws(variable int) []float64 {
	values := make([]float64, a.drawCount)
	if a.err = cmp.Or(a.err, a.ctx.Err()); a.err == nil {
		a.err = a.draws.Read(variable, 1, values)
	}
	return values
}

// AddLikelihood evaluates the likelihood of the fitted rows, unless cells times draws exceed maxEvaluations or
// mi() leaves the observed values without one. Each Row's Likelihood is then NaN.
func (a *Analysis) AddLikelihood(fitted *design.Frame, maxEvaluations int) error {
	if hasLikelihood := a.structure.CheckPointwiseLikelihood() == nil; !hasLikelihood {
		return nil
	}
	likelihood, err := predict.NewTotalLikelihood(a.structure, a.draws, fitted)
	if err != nil || likelihood.CountCells() > maxEvaluations/a.drawCount {
		return err
	}
	totals, err := likelihood.ComputeDraws(a.ctx)
	if err == nil {
		a.logLikelihood = newLogDensitySeries(totals)
	}
	return err
}

// DiagnoseVariables returns a row for each variable.
func (a *Analysis) DiagnoseVariables(variables []int) ([]Row, error) {
	rows := make([]Row, len(variables))
	for i := 0; i < len(rows) && a.err == nil; i++ {
		var ownPrior *model.MarginalPrior
		if k, exists := slices.BinarySearchFunc(a.priors.Marginals, variables[i], func(p model.MarginalPrior, v int) int { return p.Variable - v }); exists {
			ownPrior = &a.priors.Marginals[k]
		}
		rows[i] = a.diagnose(a.structure.Names[variables[i]], a.readDraws(variables[i]), ownPrior)
	}
	return rows, a.err
}

func (m Measure) isHigh() bool { return m.Value >= max(Threshold, minNoiseRatio*m.Noise) }

// diagnose follows Kallioinen et al. where Monte Carlo error allows. The log-likelihood's variance grows with the
// number of effects, and so does its Noise; the posterior's location in ownPrior, which may be nil, then decides.
func (a *Analysis) diagnose(name string, draws []float64, ownPrior *model.MarginalPrior) Row {
	d := newDistribution(draws)
	row := Row{Name: name, Prior: d.measureSensitivity(a.logPrior), Likelihood: d.measureSensitivity(a.logLikelihood)}
	switch {
	case !row.Prior.isHigh():
	case row.Likelihood.isHigh(), !(row.Likelihood.Value < Threshold) && ownPrior != nil && a.isInTail(ownPrior):
		row.Diagnosis = Conflict
	default:
		row.Diagnosis = PriorDriven
	}
	return row
}

func (a *Analysis) isInTail(p *model.MarginalPrior) bool {
	median := diagnostics.ComputeMedian(p.ComputeDraws(a.readDraws))
	return median < p.ComputeQuantile(priorTail) || median > p.ComputeQuantile(1-priorTail)
}

// DescribeDiagnoses returns a sentence or two for each diagnosis that occurs, with the names of its rows.
func DescribeDiagnoses(rows []Row) (sentences []string) {
	const maxNames = 10
	for _, kind := range []struct {
		diagnosis Diagnosis
		format    string
	}{
		{PriorDriven, "The prior drives %s. Other priors would give other results, so state them with the results."},
		{Conflict, "Prior and data may conflict for %s. Check the priors' locations and scales, or use heavier tails."},
	} {
		var names []string
		for _, row := range rows {
			if row.Diagnosis == kind.diagnosis {
				names = append(names, row.Name)
			}
		}
		if len(names) > maxNames {
			names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
		}
		if names != nil {
			sentences = append(sentences, fmt.Sprintf(kind.format, strings.Join(names, ", ")))
		}
	}
	if sentences == nil {
		return []string{"None of these variables is sensitive to the priors."}
	}
	return sentences
}
