package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// An observation says how a response is recorded.
type observation string

const (
	censoredObservation  observation = "censored"
	truncatedObservation observation = "truncated"
)

// listCensoredReplications returns replication n of the scenarios with cens() and with trunc(). Each case takes one of
// the families with a CDF.
func listCensoredReplications(seed uint64, n int) (sources []Source) {
	names := []string{"gaussian", "student", "lognormal", "gamma", "poisson", "negbinomial", "exponential", "weibull", "exgaussian", "skew_normal", "asym_laplace"}
	f := families[slices.IndexFunc(families, func(f family) bool { return f.name == names[n%len(names)] })]
	for _, scenario := range []observation{censoredObservation, truncatedObservation} {
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, n+1), string(scenario), seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, f, f.links[0], 40)
			c.observation = scenario
			c.addPart(part{
				intercept: normal(0.5, 0.5),
				slopes:    []slope{{c.numbers("x", r.NormFloat64), normal(0, 0.3)}},
				groups:    []groupTerm{{c.factor("g", 4, 0.5), "|", []slope{{c.intercept(), normal(0, 0.3)}}}},
			})
			return c
		}})
	}
	return sources
}

// drawLimits returns two ascending limits that do not depend on the truth. They are whole, to test the conventions for counts.
func (s *simulation) drawLimits() (lower, upper float64) {
	lower = float64(1 + s.random.IntN(2))
	return lower, lower + float64(1+s.random.IntN(2))
}

// censor records of two rows in three only which side of two limits they are on.
func (s *simulation) censor(y []float64) string {
	kinds, ends := slices.Repeat([]string{"none"}, len(y)), make([]float64, len(y))
	for row, value := range y {
		switch lower, upper := s.drawLimits(); {
		case drawBernoulli(s.random, 1.0/3):
		case value <= lower:
			y[row], kinds[row] = lower, "left"
		case value <= upper:
			y[row], kinds[row], ends[row] = lower, "interval", upper
		default:
			y[row], kinds[row] = upper, "right"
		}
	}
	s.table["censoring"], s.table["end"] = kinds, ends
	return "y | cens(censoring, end)"
}

// truncate draws each row until it is within its bounds. A row that is not after maxDraws gets the weight 0. That depends
// on the truth, but is too rare to bias the ranks.
func (s *simulation) truncate(y []float64, redraw func(row int) float64) (string, bool) {
	const maxDraws = 100_000
	arguments := pick(s.random, "lb = lb", "ub = ub", "lb = lb, ub = ub")
	hasLower, hasUpper := strings.Contains(arguments, "lb"), strings.Contains(arguments, "ub")
	lowers, uppers, weights := make([]float64, len(y)), make([]float64, len(y)), slices.Repeat([]float64{1}, len(y))
	for row := range y {
		lowers[row], uppers[row] = s.drawLimits()
		for draws := 0; hasLower && y[row] < lowers[row] || hasUpper && y[row] > uppers[row]; draws++ {
			if y[row] = redraw(row); draws == maxDraws {
				y[row], weights[row] = lowers[row], 0
			}
		}
	}
	s.table["lb"], s.table["ub"], s.table["w"] = lowers, uppers, weights
	return "y | trunc(" + arguments + ") + weights(w)", !slices.ContainsFunc(y, math.IsNaN)
}
