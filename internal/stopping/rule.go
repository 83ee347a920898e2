// Package stopping decides when sampling ends and whether its draws can be trusted. Everything in it is a
// pure function of the draws' summaries and the sampler's counters.
package stopping

import (
	"math"

	"gpusample/internal/diagnostics"
	"gpusample/internal/initialize"
	"gpusample/nuts"
)

const (
	// TailESSFraction is the target of the tail ESS, as a fraction of the bulk ESS's.
	TailESSFraction = 0.4
	// MaxRhat is the published limit (Vehtari et al. 2021), which holds for every main variable.
	MaxRhat = diagnostics.MinRhatThreshold
	// MaxDivergentFraction is the fraction of divergent draws above which a fit is not trusted.
	MaxDivergentFraction = 1e-3
	// MaxTotalDraws limits the draws of all chains together.
	MaxTotalDraws = 1e8

	minDrawsPerChain = 50 // the ESS of shorter chains is biased
	// The target is out of reach if it needs more draws or gradients than this. The ESS counts as at least minBudgetESS.
	maxDrawsPerESS     = 150
	maxGradientsPerESS = 10_000
	minBudgetESS       = 1000
	minBudgetPerChain  = 2000 // draws; R-hat falls with a chain's length, not with the number of chains
	maxDoublings       = 2    // of the draws, for chains that have the ESS but fail a convergence test
)

// A Model gives the rule what it must know about the priors.
type Model interface {
	// Runaway returns the index of a variable whose draws show that the data do not bound it, or -1.
	Runaway(summary []diagnostics.Summary) int
	// Remedy suggests a prior for a variable that has a flat one, and otherwise returns "".
	Remedy(variable int) string
}

// A Rule holds what is constant during a run.
type Rule struct {
	ESS                 float64 // the target of the bulk ESS
	FixedDraws          int     // per chain; if not 0, the run is never extended
	Chains, Superchains int

	Model           Model
	Names           []string
	MainVariables   int // the variables before the coefficients of the Gaussian terms
	Modes           []initialize.Mode
	HasOmittedModes bool
}

// Counters describe the draws so far.
type Counters struct {
	Draws                  int // per chain
	Gradients, Divergences int
	StepSize               float64
	Components             []nuts.ComponentCounts // per mode
	Doublings              int                    // as the last Decision left it
}

// An Assessment is how far the draws are from the target.
type Assessment struct {
	// WorstESS is the index of the variable whose ESS is furthest below the target.
	WorstESS int

	rule        Rule
	counters    Counters
	summary     []diagnostics.Summary
	essDeficit  float64 // the factor by which that ESS must still grow
	worstRhat   int
	rhatExcess  float64 // (R-hat - 1) / (MaxRhat - 1) of the worst main variable
	runaway     int
	convergence diagnostics.Convergence
}

// ComputeInitialDraws returns the draws per chain at the first check.
func (r Rule) ComputeInitialDraws() int {
	if r.FixedDraws > 0 {
		return r.FixedDraws
	}
	return max(minDrawsPerChain, int(math.Ceil(r.ESS/float64(r.Chains))))
}

// computeESSDeficit returns the factor by which a variable's ESS must grow. One that rounds to one value, or to two,
// has no ESS; the convergence tests tell if that is a fault.
func (r Rule) computeESSDeficit(variable *diagnostics.Summary) (largest float64) {
	for _, deficit := range [2]float64{r.ESS / variable.ESSBulk, r.ESS * TailESSFraction / variable.ESSTail} {
		if deficit > largest {
			largest = deficit
		}
	}
	return largest
}

// MissesTarget reports whether one variable is reason enough to extend a run, if the run can meet its target at all.
func (r Rule) MissesTarget(variable *diagnostics.Summary) bool {
	return r.FixedDraws == 0 && r.computeESSDeficit(variable) > 1
}

// Assess takes the summaries of all variables, or of the first ones, which include the main variables.
func (r Rule) Assess(summary []diagnostics.Summary, counters Counters) *Assessment {
	a := &Assessment{
		rule: r, counters: counters, summary: summary, runaway: r.Model.Runaway(summary),
		convergence: diagnostics.CheckConvergence(summary, r.Chains, counters.Draws, r.Superchains),
	}
	for v, variable := range summary {
		if deficit := r.computeESSDeficit(&variable); deficit > a.essDeficit {
			a.essDeficit, a.WorstESS = deficit, v
		}
		if excess := (variable.Rhat - 1) / (MaxRhat - 1); v < r.MainVariables && r.FixedDraws == 0 && variable.Rhat > MaxRhat && excess > a.rhatExcess {
			a.rhatExcess, a.worstRhat = excess, v
		}
	}
	return a
}

// IsMixingSlowly reports whether the draws are so correlated, and so far from the target, that a better warm-up
// would repay discarding them.
func (a *Assessment) IsMixingSlowly() bool {
	const minDrawsPerESS, minDeficit = 16, 6
	return a.rule.FixedDraws == 0 && a.runaway < 0 && a.essDeficit > minDeficit &&
		float64(a.counters.Draws*a.rule.Chains) > minDrawsPerESS*a.rule.ESS/a.essDeficit
}

// A Decision says how a run goes on.
type Decision struct {
	Draws     int // per chain at the next check, or 0 to stop
	Doublings int
}

// Decide extends the run, unless it has met the target or cannot meet it. An assessment of the first
// variables alone may extend a run, but only a complete one should stop it.
func (a *Assessment) Decide() Decision {
	r, c := a.rule, a.counters
	draws, budget := float64(c.Draws*r.Chains), max(r.ESS, minBudgetESS)
	deficit, decision := max(a.essDeficit, a.rhatExcess), Decision{Doublings: c.Doublings}
	// Both statistics are noisy, and the worst of many improves faster than the draws grow.
	growth := max(1.1, min(4, math.Pow(a.essDeficit, 0.6)), min(1.5, math.Sqrt(a.rhatExcess)))
	isOnTarget := a.essDeficit <= 1 && a.rhatExcess == 0
	switch {
	case r.FixedDraws > 0 || a.runaway >= 0 || r.HasOmittedModes && a.essDeficit <= 1:
		return decision
	case isOnTarget && len(a.summary) < len(r.Names):
		return decision
	case isOnTarget && a.needsModeVisits() && draws < maxDrawsPerESSForModes*budget:
		growth = 2
	case isOnTarget && (a.convergence.Converged() || c.Doublings == maxDoublings):
		return decision
	case isOnTarget:
		decision.Doublings, growth = c.Doublings+1, 2
	case float64(c.Divergences) > 10*MaxDivergentFraction*draws: // more draws cannot earn trust
		return decision
	case draws >= 4*budget && draws*deficit > max(maxDrawsPerESS*budget, minBudgetPerChain*float64(r.Chains)):
		return decision
	case float64(c.Gradients) >= 500*budget && float64(c.Gradients)*deficit > maxGradientsPerESS*budget:
		return decision
	}
	if draws*growth <= MaxTotalDraws {
		decision.Draws = int(math.Ceil(float64(c.Draws) * growth))
	}
	return decision
}
