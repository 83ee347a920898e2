package stopping

import (
	"cmp"
	"fmt"
	"math"
)

// DescribeDivergences gives a count of divergent draws in words.
func DescribeDivergences(divergences, draws int, stepSize float64) string {
	return fmt.Sprintf("%d of %d draws diverged at step size %.2g", divergences, draws, stepSize)
}

// ListProblems returns the reasons not to trust the draws. They state what was observed: slow mixing
// may be the sampler's fault as well as the model's.
func (a *Assessment) ListProblems() []string {
	r, c, problems := a.rule, a.counters, []string{}
	advice := "the sampler mixes slowly on this model; more informative priors or fewer terms may help"
	if r.FixedDraws > 0 {
		advice = "raise --draws, or drop that flag to sample until done"
	}
	addProblem := func(variable int, format string, args ...any) {
		problems = append(problems, fmt.Sprintf(format, args...)+"; "+cmp.Or(r.Model.Remedy(variable), advice))
	}
	if a.runaway >= 0 {
		problems = append(problems, "the posterior seems improper: "+r.Model.Remedy(a.runaway))
	}
	if r.HasOmittedModes {
		problems = append(problems, "the posterior has more than "+a.DescribeModes()+"; the sampler cannot weigh so many; set priors that choose between them")
	} else if r.Modes != nil && (a.hasUnweighedMode() || !a.convergence.Converged() || a.rhatExcess > 0) {
		problems = append(problems, "the posterior has "+a.DescribeModes()+"; the chains did not mix well enough to weigh them; set priors that choose between them")
	}
	if draws := c.Draws * r.Chains; float64(c.Divergences) > MaxDivergentFraction*float64(draws) {
		name := r.Names[a.WorstESS]
		problems = append(problems, fmt.Sprintf("%s, so part of the posterior may be missed; the variable with the lowest ESS is %s; %s",
			DescribeDivergences(c.Divergences, draws, c.StepSize), name, cmp.Or(r.Model.Remedy(a.WorstESS), "more informative priors or fewer terms may help")))
	}
	if failures := a.convergence.Failures; len(failures) > 0 {
		first, details := failures[0], ""
		if !math.IsNaN(first.Rhat) {
			details = fmt.Sprintf(" (R-hat %.3f)", first.Rhat)
		}
		if len(failures) > 1 {
			details += fmt.Sprintf(", and %d more with it", len(failures)-1)
		}
		addProblem(first.Variable, "%s: %s%s", r.Names[first.Variable], first.Cause, details)
	} else if a.rhatExcess > 0 {
		addProblem(a.worstRhat, "%s: its R-hat is %.4f, above %v", r.Names[a.worstRhat], a.summary[a.worstRhat].Rhat, MaxRhat)
	}
	if worst := a.summary[a.WorstESS]; a.essDeficit > 1 {
		kind, ess := "bulk", worst.ESSBulk
		if worst.ESSTail < TailESSFraction*ess {
			kind, ess = "tail", worst.ESSTail
		}
		addProblem(a.WorstESS, "%s: its %s ESS is %.0f, short of %.0f", r.Names[a.WorstESS], kind, ess, ess*a.essDeficit)
	}
	return problems
}
