package design

import (
	"gpusample/family"
	"gpusample/internal/formula"
)

// checkResponse checks that the left-hand side has the form that the family takes.
func checkResponse(f *formula.Model, response int, kind family.Kind) error {
	r, y := f.Responses[response], f.Responses[response].Value
	several, counted := y.Calls("cbind"), kind == family.Successes || kind == family.Counts
	switch {
	case kind == family.Proportions && len(r.Values()) < 2:
		return y.Errorf("a dirichlet response is a column of proportions per category; write cbind(a, b, c), or choose beta for one proportion")
	case several && !counted && kind != family.Proportions:
		return y.Errorf("cbind() holds counts for the binomial or the multinomial family; choose one of them, or write mvbind() for several responses")
	case r.Trials != nil && !counted:
		return r.Trials.Errorf("trials() is for the binomial and multinomial families; choose one of them")
	case r.SE != nil && kind != family.Number:
		return r.SE.Errorf("se() is for a measured response; choose the gaussian or the student family")
	case (r.Censoring != nil || r.IsTruncated()) && kind != family.Number && kind != family.Successes:
		return y.Errorf("cens() and trunc() are for a numeric response; remove them, or choose another family")
	case kind == family.Successes && !several && r.Trials == nil:
		return reportMissingTrials(r)
	case kind == family.Successes && len(r.Values()) > 2:
		return y.Errorf("a binomial response is cbind(successes, failures); choose the multinomial family for more columns")
	case kind == family.Counts && !several:
		return y.Errorf("a multinomial response is a column of counts per category; write cbind(a, b, c), or choose categorical for a column of labels")
	case len(r.Values()) > maxCategories:
		return tooManyCategories(y, float64(len(r.Values())))
	case kind == family.Ordinal && !f.Parts[f.FindPart(response, "mu")].Intercept && f.Parts[f.FindPart(response, "mu")].Nonlinear == nil:
		return y.Errorf("an ordinal model's thresholds are its intercepts, and cannot be removed; leave out the 0 or -1")
	}
	return nil
}

// reportMissingTrials refuses a binomial response that has neither trials() nor cbind().
func reportMissingTrials(r formula.Response) error {
	const cause = "a binomial response needs its number of trials"
	if r.Weights != nil {
		return r.Value.Errorf("%s; for a proportion whose weights are its trials, as in glm and lme4, write %s | trials(%s) without weights(); for a count, add trials(n)",
			cause, formatSuccesses(r.Value, parenthesize(r.Weights)), r.Weights)
	}
	return r.Value.Errorf("%s; write %s | trials(n) or cbind(successes, failures) for a count, write %s | trials(n) for a proportion, or choose bernoulli for 0 and 1",
		cause, r.Value, formatSuccesses(r.Value, "n"))
}

// formatSuccesses spells the count of successes that a proportion of trials stands for.
func formatSuccesses(proportion *formula.Expr, trials string) string {
	return "round(" + parenthesize(proportion) + " * " + trials + ")"
}

func parenthesize(e *formula.Expr) string {
	if e.Kind == formula.Operator {
		return "(" + e.String() + ")"
	}
	return e.String()
}

// checkDecision checks that the response has dec() if and only if its family is wiener.
func checkDecision(r *formula.Response, choice family.Choice) error {
	switch isWiener := choice.Name == "wiener"; {
	case r.Decision != nil && !isWiener:
		return r.Decision.Errorf("dec() is for the wiener family; choose it, or remove dec()")
	case r.Decision == nil && isWiener:
		return r.Value.Errorf("the wiener family needs each row's decision; write %s | dec(decision)", r.Value)
	}
	return nil
}
