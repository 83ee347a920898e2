package family

import (
	"math"

	"gpusample/internal/autodiff"
	"gpusample/internal/inputerr"
)

// censored is a family with cens(), trunc() or both. As in brms, a censored row has the probability of y or less (left),
// of more than y (right), or of more than y and at most its end (interval). Every row is divided by the probability of
// its truncation bounds, which for a count are both included.
type censored struct {
	composite
	inner     cdfDefiner
	evaluator *truncationEvaluator
}

// applyCensoring returns inner with the cens() and trunc() of its options.
func applyCensoring(inner Family) (Family, error) {
	options, choice := inner.Options(), inner.Choice()
	if !options.Censored && !options.Truncated {
		return inner, nil
	}
	definer, hasCDF := inner.(cdfDefiner)
	if !hasCDF || choice.Kind == Binary {
		return nil, inputerr.Errorf("cens() and trunc() are not supported in family %s; remove them or change the family", choice.Name)
	}
	f := &censored{composite: composite{base: base{choice, options}}, inner: definer}
	f.evaluator = newTruncationEvaluator(definer)
	return compose(f), nil
}

func (f *censored) Predictors() int { return f.inner.Predictors() }

func (f *censored) Traits() Traits {
	inner := f.inner.Traits()
	// The composite's cost counts four evaluations of the CDF for each addition. Every row has one or two for trunc(), and
	// perhaps a third of the rows have one for cens().
	cost := f.composite.Traits().Cost / 4
	if !f.options.Truncated {
		cost /= 3
	}
	cost = max(cost, inner.Cost)
	inner.AbsorbsOffset, inner.LeastSquares, inner.HasResponseTerm, inner.Cost = false, false, false, cost // the statistics differ
	return inner
}

// bounds are the ends of an interval (lower, upper]. An end at or beyond that of the CDF's range is infinite.
type bounds struct{ lower, upper float64 }

// The kinds of bounds are the sets of these.
const (
	hasLowerBound = 1 << iota
	hasUpperBound
	boundsKindCount
	hasBothBounds = hasLowerBound | hasUpperBound
)

func (b bounds) getKind() (kind int) {
	if !math.IsInf(b.lower, -1) {
		kind |= hasLowerBound
	}
	if !math.IsInf(b.upper, 1) {
		kind |= hasUpperBound
	}
	return kind
}

// newInterval returns the interval with those of the given ends that bounds of this kind have.
func newInterval(kind int, lower, upper autodiff.Value) (i interval) {
	if kind&hasLowerBound != 0 {
		i.lower = lower
	}
	if kind&hasUpperBound != 0 {
		i.upper = upper
	}
	return i
}

func (f *censored) newBounds(lower, upper, trials float64) bounds {
	if f.choice.HasCountResponse() {
		lower, upper = math.Floor(lower), math.Floor(upper)
	}
	minimum, maximum := f.inner.getCDFRange(trials)
	if lower <= minimum {
		lower = math.Inf(-1)
	}
	if upper >= maximum {
		upper = math.Inf(1)
	}
	return bounds{lower, upper}
}

// convertTruncation returns the bounds of trunc(lb, ub).
func (f *censored) convertTruncation(lb, ub, trials float64) bounds {
	if f.choice.HasCountResponse() {
		lb = math.Ceil(lb) - 1
	}
	return f.newBounds(lb, ub, trials)
}

func (f *censored) getTruncationBounds(r *Responses, row int) bounds {
	return f.convertTruncation(r.LowerBound[row], r.UpperBound[row], r.trials(row))
}

// getCensoringBounds returns infinite bounds for an uncensored row. It cuts a censored row's at the truncation bounds, which
// brms does not: otherwise the row's probability can exceed 1, and grows without limit as the distribution leaves them.
func (f *censored) getCensoringBounds(r *Responses, row int) bounds {
	lower, upper := math.Inf(-1), math.Inf(1)
	switch y := r.Y[0][row]; r.Censoring[row] {
	case Uncensored:
		return bounds{lower, upper}
	case LeftCensored:
		upper = y
	case RightCensored:
		lower = y
	case IntervalCensored:
		lower, upper = y, r.IntervalEnd[row]
	}
	if f.options.Truncated {
		limits := f.getTruncationBounds(r, row)
		lower, upper = max(lower, limits.lower), min(upper, limits.upper)
	}
	return f.newBounds(lower, upper, r.trials(row))
}

func (f *censored) Check(r *Responses) (int, string) {
	if row, needs := f.inner.Check(r); row >= 0 {
		return row, needs
	}
	return r.checkRows(func(row int) string {
		if !f.options.Censored {
			return ""
		}
		b := f.getCensoringBounds(r, row)
		if _, maximum := f.inner.getCDFRange(r.trials(row)); b.lower >= min(b.upper, maximum) {
			return "a censored row's range to hold a possible value within any truncation bounds (that of a right- or interval-censored row starts above its response)"
		}
		return ""
	})
}

// A survivalDefiner is a family whose density is a simple hazard rate times its survival function. Its uncensored and
// right-censored rows then share one term, so that a block of cells need not be split.
type survivalDefiner interface {
	// defineSurvivalDensity adds the log survival function of the scope's rows, and the log hazard rate of those that are
	// uncensored, whose total weight in a cell is eventCount.
	defineSurvivalDensity(s *scope, eta []autodiff.Value, eventCount autodiff.Value)
}

func isUncensored(r *Responses, row int) bool { return r.Censoring[row] == Uncensored }

func (f *censored) defineDensity(s *scope, eta []autodiff.Value) {
	switch definer, hasHazard := f.inner.(survivalDefiner); {
	case !f.options.Censored:
		s.addFamily(f.inner, eta...)
	case hasHazard:
		rows := s.filterRows(func(r *Responses, row int) bool {
			return isUncensored(r, row) || f.getCensoringBounds(r, row).getKind() == hasLowerBound
		})
		definer.defineSurvivalDensity(rows, eta, rows.filterRows(isUncensored).sumWeights())
		f.addLogMasses(s, eta, 1, f.getCensoringBounds, hasUpperBound, hasBothBounds)
	default:
		s.filterRows(isUncensored).addFamily(f.inner, eta...)
		f.addLogMasses(s, eta, 1, f.getCensoringBounds, hasLowerBound, hasUpperBound, hasBothBounds)
	}
	if f.options.Truncated {
		f.addLogMasses(s, eta, -1, f.getTruncationBounds, hasLowerBound, hasUpperBound, hasBothBounds)
	}
}

// addLogMasses adds sign times the log probability of each row's bounds, with one term for each of the kinds.
func (f *censored) addLogMasses(s *scope, eta []autodiff.Value, sign float64, getBounds func(r *Responses, row int) bounds, kinds ...int) {
	for _, kind := range kinds {
		rows := s.filterRows(func(r *Responses, row int) bool { return getBounds(r, row).getKind() == kind })
		readEnd := func(getEnd func(b bounds) float64) autodiff.Value {
			return rows.readColumn(func(r *Responses) []float64 {
				ends := make([]float64, len(r.Y[0]))
				for row := range ends {
					ends[row] = getEnd(getBounds(r, row))
				}
				return ends
			})
		}
		i := newInterval(kind, readEnd(func(b bounds) float64 { return b.lower }), readEnd(func(b bounds) float64 { return b.upper }))
		rows.addPerCell(rows.sumWeights().Scale(sign).Mul(defineLogMass(f.inner, rows, eta, i)))
	}
}
