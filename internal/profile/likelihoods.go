package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/diagnostics"
	"gpusample/internal/initialize"
	"gpusample/internal/inputerr"
	"gpusample/internal/loader"
	"gpusample/internal/model"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
)

// DefaultMinDuration is long enough for the clock's resolution and the scheduler to be negligible.
const DefaultMinDuration = 50 * time.Millisecond

// A gradientTimer measures gradients on the backends that a fit would select.
type gradientTimer struct {
	selector    backend.Selector
	minDuration time.Duration // of one measurement
}

// DefaultBudget is the time that CompareLikelihoods gives the fit under the standard likelihood.
const DefaultBudget = time.Minute

// A LikelihoodTiming is what one form of a likelihood costs, on the backend that a fit would choose for it.
type LikelihoodTiming struct {
	Device          string
	Cells, Chains   int
	GradientSeconds float64 // wall time per gradient, with all chains at work
	FitSeconds      float64 // of a whole fit; NaN if the budget allowed none
}

// A LikelihoodProfile compares a model under the standard and the fast likelihood.
type LikelihoodProfile struct {
	Standard, Fast LikelihoodTiming
	Gradients      int      // that the fast fit took
	Problems       []string // the reasons not to trust the whole fits
	// Gap is the largest difference between the two posterior means of a variable, in Monte Carlo
	// standard errors, and GapVariable that variable; or "" without a standard fit.
	Gap         float64
	GapVariable string

	variables []Variable
}

// WritePlot writes an SVG of the first variables' posteriors under both likelihoods.
func (p *LikelihoodProfile) WritePlot(out io.Writer) error {
	return WriteDensityPlot(out, p.variables)
}

// CompareLikelihoods times a model's gradient under both likelihoods, and fits it under each from different seeds.
// The standard fit stops within budget (DefaultBudget if 0): it makes fewer draws if need be, or none.
// Of the Options, Out, Force and Resume are not used.
func CompareLikelihoods(ctx context.Context, spec config.Spec, budget, minDuration time.Duration, o run.Options) (*LikelihoodProfile, error) {
	o.Out, o.Force, o.Resume = "", false, false
	selector, err := o.Prepare()
	if err := cmp.Or(err, config.ValidateSettings(spec)); err != nil {
		return nil, err
	}
	if spec.PriorOnly {
		return nil, inputerr.Errorf("a prior-only model has no likelihood to profile; leave out prior-only")
	}
	spec.Likelihood = "fast"
	fast, err := run.Run(ctx, spec, o)
	if err != nil {
		return nil, err
	}
	defer fast.Close()
	spec.Data = fast.Files.DataPath() // a pipe cannot be read twice
	t, err := table.Read(spec.Data, nil)
	if err != nil {
		return nil, err
	}
	p := &LikelihoodProfile{Gradients: fast.Gradients.Setup + fast.Gradients.Warmup + fast.Gradients.Sampling, Problems: fast.Problems}
	if p.Standard, p.Fast, err = (gradientTimer{selector, minDuration}).timeLikelihoods(ctx, spec, t); err != nil {
		return nil, err
	}
	p.Fast.FitSeconds = fast.Seconds.Total
	standard, err := p.fitStandard(ctx, spec, fast, cmp.Or(budget, DefaultBudget), o)
	if err != nil {
		return nil, err
	}
	if standard != nil {
		defer standard.Close()
	}
	return p, p.comparePosteriors(fast, standard)
}

// timeLikelihoods times both forms of a model at the posterior mode.
func (timer gradientTimer) timeLikelihoods(ctx context.Context, spec config.Spec, t *table.Table) (standard, fast LikelihoodTiming, err error) {
	parsed, err := config.Parse(spec)
	if err != nil {
		return standard, fast, err
	}
	var mode []float64
	timeLikelihood := func(form string) (LikelihoodTiming, error) {
		parsed.Likelihood = form
		m, err := loader.BuildModel(ctx, parsed, t, func(string) {})
		if err != nil {
			return LikelihoodTiming{}, err
		}
		if mode == nil {
			posterior, err := initialize.Run(ctx, m)
			if err != nil {
				return LikelihoodTiming{}, err
			}
			mode = posterior.Density(nil).Coefficients(posterior.Config.Starts[0])
		}
		return timer.timeGradient(ctx, m, mode, spec.Chains)
	}
	if fast, err = timeLikelihood("fast"); err == nil {
		standard, err = timeLikelihood("standard")
	}
	return standard, fast, err
}

func (timer gradientTimer) timeGradient(ctx context.Context, m *model.Model, coef []float64, chains int) (LikelihoodTiming, error) {
	e, err := timer.selector.Open(m, timer.selector.Choice, chains)
	if err != nil {
		e, err = timer.selector.FallBack(err, m, timer.selector.Choice, chains)
	}
	if err != nil {
		return LikelihoodTiming{}, err
	}
	if e.ShouldTryMixed(m, backend.Auto) { // as the fits do
		if err := e.UseMixedAbout(coef); err != nil {
			return LikelihoodTiming{}, errors.Join(err, e.Close())
		}
	}
	seconds, err := GradientSeconds(ctx, e, e.Chains, coef, timer.minDuration)
	return LikelihoodTiming{e.Name, m.Cells.Count, e.Chains, seconds, math.NaN()}, errors.Join(err, e.Close())
}

// estimateDrawsWithin returns the draws per chain that a standard fit can make in seconds, extrapolated from the fast fit.
func (p *LikelihoodProfile) estimateDrawsWithin(fast *savedfit.Manifest, seconds float64) int {
	hostSeconds := (fast.Seconds.Warmup+fast.Seconds.Sampling)/float64(p.Gradients) - p.Fast.GradientSeconds
	perChain := seconds / (max(hostSeconds, 0) + p.Standard.GradientSeconds) / float64(p.Standard.Chains)
	perDraw := float64(fast.Gradients.Sampling) / float64(fast.Chains*fast.Draws)
	return int(min((perChain-float64(fast.Gradients.Warmup/fast.Chains))/perDraw, config.MaxIterations))
}

// fitStandard returns nil if the budget is too small for a fit that is worth plotting.
func (p *LikelihoodProfile) fitStandard(ctx context.Context, spec config.Spec, fast *savedfit.Fit, budget time.Duration, o run.Options) (*savedfit.Fit, error) {
	const plannedFraction, minPlottedDraws = 0.5, 100 // of the budget, since timings are best cases; draws over all chains
	draws := p.estimateDrawsWithin(&fast.Manifest, plannedFraction*budget.Seconds())
	isComplete := draws*p.Standard.Chains >= fast.Draws*fast.Chains
	if !isComplete && draws*p.Standard.Chains < minPlottedDraws {
		o.Note(fmt.Sprintf("A standard fit would take over %v, so the plot shows only the fast one; raise --budget for both.", budget))
		return nil, nil
	}
	if !isComplete {
		o.Note(fmt.Sprintf("The standard fit makes only %d draws per chain, to end within %v; raise --budget to time a whole one.", draws, budget))
		spec.ESS, spec.Draws = 0, draws
	}
	spec.Likelihood, spec.Seed = "standard", spec.Seed+1
	budgetCtx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	standard, err := run.Run(budgetCtx, spec, run.Options{Device: o.Device, Driver: o.Driver, Progress: o.Progress})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		o.Note(fmt.Sprintf("The standard fit was stopped after %v, so the plot shows only the fast one; raise --budget for both.", budget))
		return nil, nil
	}
	if err == nil && isComplete {
		p.Standard.FitSeconds = standard.Seconds.Total - standard.Seconds.Read + fast.Seconds.Read // it read the quicker copy
		for _, problem := range standard.Problems {
			p.Problems = append(p.Problems, "under the standard likelihood: "+problem)
		}
	}
	return standard, err
}

func (p *LikelihoodProfile) comparePosteriors(fast, standard *savedfit.Fit) error {
	const maxPanels = 12
	summary, err := fast.Summary()
	if err != nil {
		return err
	}
	var standardSummary []diagnostics.Summary
	if standard != nil {
		if standardSummary, err = standard.Summary(); err != nil {
			return err
		}
	}
	for v, name := range fast.Names() {
		if standard != nil {
			if gap := math.Abs(summary[v].Mean-standardSummary[v].Mean) / math.Hypot(summary[v].MCSEMean, standardSummary[v].MCSEMean); gap > p.Gap {
				p.Gap, p.GapVariable = gap, name
			}
		}
		if len(p.variables) == maxPanels || !(summary[v].SD > 0) {
			continue
		}
		variable := Variable{Name: name}
		if variable.Fast, err = fast.Variable(name); err == nil && standard != nil {
			variable.Standard, err = standard.Variable(name)
		}
		if err != nil {
			return err
		}
		p.variables = append(p.variables, variable)
	}
	return nil
}
