package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// A thresholdSpacing says how thresholds differ from their pivot.
type thresholdSpacing int

const (
	orderedSpacing     thresholdSpacing = iota // the logs of the gaps are hyperparameters
	unorderedSpacing                           // the differences are hyperparameters
	equidistantSpacing                         // by multiples of the scalar delta
	whitenedSpacing                            // the differences are the intercepts of the cs() terms, and are whitened with them
)

// A thresholdSet holds one group's thresholds, less the mean's intercept. The pivot of a response's first group is 0, so that
// the intercept is whitened like any other. That of each further group is a hyperparameter.
type thresholdSet struct {
	transform.Ordered // the pivot and the coefficients, under every spacing
	ThresholdGroup
	response *Response
	group    int
	spacing  thresholdSpacing
	guesses  []float64
	// Indices among the hyperparameters, and among Model.allScalars.
	pivotHyper, firstHyper, deltaScalar int
	reported                            []LinearCombination // per threshold
}

// addThresholdSets adds the deltas, which precede the terms' vectors among the hyperparameters.
func (m *Model) addThresholdSets(layout *Layout, frame *design.Frame, priors *prior.Resolver) {
	for r := range m.Responses {
		response := &m.Responses[r]
		for group, counts := range countCategories(response, &frame.SelectSubset(r).Responses[r]) {
			t := &thresholdSet{ThresholdGroup: response.Thresholds[group], response: response, group: group, spacing: m.chooseSpacing(r)}
			t.guesses, t.Pivot = response.Family.Choice().GuessThresholds(counts), findMedianThreshold(counts)
			for k := range t.guesses {
				t.Indices = append(t.Indices, layout.GetThresholdCoefficient(response, group, k))
			}
			if t.spacing == equidistantSpacing {
				m.addDelta(t, priors)
			}
			m.thresholds = append(m.thresholds, t)
		}
	}
}

func (m *Model) chooseSpacing(r int) thresholdSpacing {
	switch response := &m.Responses[r]; {
	case response.Thresholds[0].Delta >= 0:
		return equidistantSpacing
	case response.Family.Choice().HasOrderedThresholds():
		return orderedSpacing
	case m.HasCategorySpecificEffects(r):
		return whitenedSpacing
	}
	return unorderedSpacing
}

// countCategories returns the number of rows in each group and category, plus a half. It is empty without thresholds.
func countCategories(response *Response, coded *family.Responses) (counts [][]float64) {
	for _, group := range response.Thresholds {
		counts = append(counts, slices.Repeat([]float64{0.5}, len(group.Variables)+1))
	}
	for row := 0; counts != nil && row < len(coded.Y[0]); row++ {
		group := 0
		if coded.ThresholdGroup != nil {
			group = int(coded.ThresholdGroup[row])
		}
		counts[group][int(coded.Y[0][row])]++
	}
	return counts
}

// findMedianThreshold returns the threshold that splits the rows most evenly.
func findMedianThreshold(counts []float64) int {
	distances, total := floats.CumSum(make([]float64, len(counts)), counts)[:len(counts)-1], floats.Sum(counts)
	for k, count := range distances {
		distances[k] = math.Abs(count/total - 0.5)
	}
	return floats.MinIdx(distances)
}

func (m *Model) addDelta(t *thresholdSet, priors *prior.Resolver) {
	r, bounds, guess := t.response, transform.Unbounded, 1.0
	if r.Family.Choice().HasOrderedThresholds() {
		bounds = transform.Positive
	}
	names := []string{"delta", design.JoinNames("delta", "_", r.Suffix)}
	if r.ThresholdGroups != nil {
		names = append(names, names[1]+"_"+r.NameThresholdGroup(t.group))
		if label := r.NameThresholdGroup(t.group); !slices.ContainsFunc(r.Thresholds, func(g ThresholdGroup) bool { return m.Names[g.Delta] == names[1]+"_"+label }) {
			names = append(names, m.Names[t.Delta])
		}
	}
	own := m.resolvePrior(priors, t.Delta, prior.NewClassTargets(slices.Compact(names)...), func() prior.Prior { return prior.Flat }, bounds)
	if len(t.guesses) > 1 {
		steps := floats.Span(make([]float64, len(t.guesses)), 0, float64(len(t.guesses)-1))
		_, guess = stat.LinearRegression(steps, t.guesses, nil, false)
	} else if !own.Proper() {
		priors.Fail(`prior on %s: it is flat, and a single threshold has no spacing; set a prior, or remove threshold = "equidistant"`, m.Names[t.Delta])
	}
	t.deltaScalar = len(m.allScalars)
	m.addScalar(Scalar{Scalar: own, Variable: t.Delta, Predictor: -1}, guess)
}

// addThresholds adds the other hyperparameters of the thresholds, and their priors.
func (m *Model) addThresholds(priors *prior.Resolver) {
	for _, t := range m.thresholds {
		intercept, pivot := &m.Start.Latent[m.Populations[t.response.First].First], t.guesses[t.Pivot]
		if t.pivotHyper = -1; t.group == 0 {
			*intercept = -pivot
		} else {
			t.pivotHyper, m.Start.Hyper = len(m.Start.Hyper), append(m.Start.Hyper, pivot+*intercept)
		}
		t.firstHyper = len(m.Start.Hyper)
		for k, guess := range t.guesses {
			switch {
			case t.spacing == orderedSpacing && k > 0:
				m.Start.Hyper = append(m.Start.Hyper, math.Log(guess-t.guesses[k-1]))
			case t.spacing == unorderedSpacing && k != t.Pivot:
				m.Start.Hyper = append(m.Start.Hyper, guess-pivot)
			case t.spacing == whitenedSpacing:
				m.Start.Latent[t.Indices[k]] = guess - pivot
			}
			m.addThresholdPrior(t, k, priors)
		}
	}
}

// prepareCategorySpecific adapts the population of a threshold with cs(). Its columns are centred only if the threshold is
// unconstrained, since the constraints hold where they are 0.
func (m *Model) prepareCategorySpecific(p int) {
	population := m.Populations[p]
	m.Start.Latent[population.First] = 0
	if m.chooseSpacing(m.Predictors[p].Response) != whitenedSpacing {
		population.Centres, population.reported = nil, SelectCoefficient(population.First)
	}
}

// addThresholdPrior follows brms: the prior holds where the mean's columns are at their means, and those of cs() are 0.
// Under thres(gr = ) all are 0. Of equidistant thresholds only the first has a prior.
func (m *Model) addThresholdPrior(t *thresholdSet, k int, priors *prior.Resolver) {
	r := t.response
	mean, own := m.Populations[r.First], SelectCoefficient(t.Indices[k])
	owner, centre := mean, mean.Centred
	if population := m.Populations[r.First+1+k]; population != nil {
		if own = population.reported; t.spacing == whitenedSpacing && k != t.Pivot {
			owner, m.Problem.Roles[population.First] = population, whiten.Free
		} else {
			population.constant = nil
		}
	}
	if t.reported = append(t.reported, own.subtract(mean.reported)); t.spacing == equidistantSpacing && k > 0 {
		return
	}
	if r.ThresholdGroups != nil || m.Design.Syntax.Parts[m.Predictors[r.First].Part].DisablesCentering {
		centre = mean.reported
	}
	class := design.JoinNames("Intercept", "_", r.Suffix)
	targets, name := prior.NewResponseTargets("Intercept", class), r.describeThreshold(class, t.group, k).ListNames()[0]
	if r.ThresholdGroups != nil {
		targets = append(targets, prior.NewClassTargets(class+"["+r.NameThresholdGroup(t.group)+",]")...)
	}
	targets = append(targets, prior.Target{Name: name, Scope: prior.CoefficientScope})
	byDefault := prior.NewDefault(r.Family.Choice().Parameters[0].InterceptPrior, nil)
	resolved := m.resolvePrior(priors, t.Variables[k], targets, byDefault, transform.Unbounded)
	if resolved.Bounds != transform.Unbounded {
		priors.Fail("prior on %s: thresholds cannot be bounded or constant; use normal or student_t without lb and ub", name)
	}
	if resolved.Name != prior.Flat.Name {
		owner.Priors = append(owner.Priors, CoefficientPrior{own.subtract(centre), resolved})
	}
}

// couplesThresholds reports whether a response has cs(), and a likelihood that is log-concave in all its predictors.
func (s *Structure) couplesThresholds(r int) bool {
	f := s.Responses[r].Family
	link := f.Choice().Parameters[0].Link
	return s.HasCategorySpecificEffects(r) && !f.Options().HasDiscrimination && link != family.Cauchit && (f.Choice().Name != "acat" || link == family.Logit)
}

// listCoupledIntercepts returns the whitened intercepts of other predictors that a cs() effect is a deviation from.
func (m *Model) listCoupledIntercepts(member term.Member) (indices []int) {
	r := m.Predictors[member.Predictor].Response
	if member.Threshold == 0 || !m.couplesThresholds(r) {
		return nil
	}
	for p, population := range m.Populations {
		if m.Predictors[p].Response == r && p != member.Predictor {
			indices = append(indices, population.constant...)
		}
	}
	return indices
}

// constrain sets the thresholds' coefficients that are not whitened, and returns the log Jacobian.
func (t *thresholdSet) constrain(hyper []float64, scalars []transform.Result, coef []float64) (logJacobian float64) {
	own := hyper[t.firstHyper:]
	switch t.spacing {
	case whitenedSpacing:
		return 0
	case orderedSpacing:
		logJacobian = t.Constrain(own[:len(t.Indices)-1], coef)
	case unorderedSpacing:
		for k, index := range t.Indices {
			if coef[index] = 0; k != t.Pivot {
				coef[index], own = own[0], own[1:]
			}
		}
	case equidistantSpacing:
		for k, index := range t.Indices {
			coef[index] = float64(k-t.Pivot) * scalars[t.deltaScalar].Value
		}
	}
	if t.pivotHyper >= 0 {
		for _, index := range t.Indices {
			coef[index] += hyper[t.pivotHyper]
		}
	}
	return logJacobian
}

// backpropagate is the adjoint of constrain. It sets hyperAdjoints, and adds to scalarAdjoints.
func (t *thresholdSet) backpropagate(hyper, grad, hyperAdjoints, scalarAdjoints []float64) {
	own := hyperAdjoints[t.firstHyper:]
	if t.spacing == orderedSpacing {
		t.Backpropagate(hyper[t.firstHyper:][:len(t.Indices)-1], grad, own)
	}
	total := 0.0
	for k, index := range t.Indices {
		if total += grad[index]; t.spacing == unorderedSpacing && k != t.Pivot {
			own[0], own = grad[index], own[1:]
		} else if t.spacing == equidistantSpacing {
			scalarAdjoints[t.deltaScalar] += float64(k-t.Pivot) * grad[index]
		}
	}
	if t.pivotHyper >= 0 {
		hyperAdjoints[t.pivotHyper] = total
	}
}
