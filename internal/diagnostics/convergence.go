package diagnostics

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"gpusample/internal/vec"
)

// Convergence is the result of testing that all chains sample the same distribution.
type Convergence struct {
	Failures []ConvergenceFailure // worst first
	// Nested says that Rhat and Threshold are of nested R-hat.
	Nested bool
	// Rhat is the largest of any variable, and Threshold is that variable's upper limit. Each variable has its
	// own, from its autocorrelation, the shape of the draws and the number of variables. Both are NaN if no variable has an R-hat.
	Rhat, Threshold float64
}

// Converged reports whether every variable passed all tests.
func (m Convergence) Converged() bool { return len(m.Failures) == 0 }

// ConvergenceFailure is a variable that failed a convergence test.
type ConvergenceFailure struct {
	Variable int // its index among the summaries
	Cause    Cause
	// Rhat and Threshold are of the variable's nested R-hat if Cause is SuperchainsDisagree, and else of its split R-hat.
	// One chain among many can be Stuck or OutlierChain, and all can be Drifting, with Rhat under Threshold.
	Rhat, Threshold float64
}

// Cause identifies the failed test, as a message that can follow the variable's name and a colon.
type Cause string

// The causes, most severe first.
const (
	NotFinite           Cause = "some draws are not finite"
	TooShort            Cause = "the chains are too short to assess convergence"
	Stuck               Cause = "a chain is stuck"
	Drifting            Cause = "the chains are still drifting"
	SuperchainsDisagree Cause = "chains from different starts disagree"
	ChainsDisagree      Cause = "the chains disagree"
	OutlierChain        Cause = "a chain stays apart from the others"
)

var causesBySeverity = []Cause{NotFinite, TooShort, Stuck, Drifting, SuperchainsDisagree, ChainsDisagree, OutlierChain}

// MinESS is the bulk ESS below which the sampling variance of R-hat cannot be estimated, so that MinRhatThreshold applies.
const MinESS = 100

// MinRhatThreshold is the R-hat that always passes, whatever the chains' length (Vehtari et al. 2021).
const MinRhatThreshold = 1.01

const (
	falsePositiveRate = 0.001 // per fit, divided among the variables and their tests
	testsPerVariable  = 7
	varianceInflation = 1.5 // of every null variance, for slow components that short batches do not resolve
	driftTolerance    = 0.1 // in standard deviations

	minDrawsForStuckTest  = 20 // fewer can be constant at random
	minDrawsForChainTests = 50 // shorter chains in superchains need not converge individually
)

// CheckConvergence tests summaries, as Summarise returned them, for non-convergence. For converged chains
// with a bulk ESS of at least MinESS, it gives a false positive in under 1 fit in 1,000, however many variables there are.
func CheckConvergence(s []Summary, chains, iterations, superchains int) Convergence {
	result := Convergence{Rhat: math.NaN(), Threshold: math.NaN()}
	if len(s) == 0 {
		return result
	}
	limits := computeCriticalValues(len(s), max(chains, 1), iterations, clampSuperchainCount(chains, superchains))
	result.Nested = limits.nested
	for v := range s {
		rhat, threshold := limits.selectSplitRhat(&s[v])
		if cause := limits.findCause(&s[v]); cause == SuperchainsDisagree {
			result.Failures = append(result.Failures, ConvergenceFailure{v, cause, s[v].NestedRhat, limits.computeNestedThreshold(&s[v])})
		} else if cause != "" {
			result.Failures = append(result.Failures, ConvergenceFailure{v, cause, rhat, threshold})
		}
		if limits.nested {
			rhat, threshold = s[v].NestedRhat, limits.computeNestedThreshold(&s[v])
		}
		if cmp.Less(result.Rhat, rhat) {
			result.Rhat, result.Threshold = rhat, threshold
		}
	}
	slices.SortStableFunc(result.Failures, func(a, b ConvergenceFailure) int {
		return cmp.Or(cmp.Compare(getSeverity(s[b.Variable]), getSeverity(s[a.Variable])),
			slices.Index(causesBySeverity, a.Cause)-slices.Index(causesBySeverity, b.Cause))
	})
	return result
}

func getSeverity(s Summary) float64 {
	if math.IsNaN(s.Rhat) {
		return math.Inf(1)
	}
	return s.Rhat
}

// criticalValues holds the critical value of each squared statistic, as a multiple of the null variance.
type criticalValues struct {
	iterations                          int
	nested, testEachChain               bool
	between, drift, offset, superchains float64
	jumpRatio                           float64 // an absolute limit
}

func computeCriticalValues(variables, chains, iterations, superchains int) criticalValues {
	probability, degreesOfFreedom := falsePositiveRate/testsPerVariable/float64(variables), computeDegreesOfFreedom(chains, iterations)
	// One short chain may spend all its time in a tail or in a funnel's neck, so its limits are higher.
	shortChainFactor := 100 / float64(iterations)
	limits := criticalValues{
		iterations: iterations,
		nested:     superchains > 0 && chains >= 2*superchains,
		between:    varianceInflation * computeUpperFQuantile(probability, 2*chains-1, degreesOfFreedom),
		drift:      varianceInflation * computeUpperFQuantile(probability, 1, degreesOfFreedom) / float64(2*chains),
		offset:     varianceInflation * max(1, shortChainFactor) * computeUpperFQuantile(probability/float64(chains), 1, degreesOfFreedom) / 2,
		jumpRatio:  max(25, 50*shortChainFactor),
	}
	limits.testEachChain = !limits.nested || iterations >= minDrawsForChainTests
	if limits.nested {
		limits.superchains = varianceInflation * computeUpperFQuantile(probability, superchains-1, chains-superchains)
	}
	return limits
}

// computeUpperFQuantile returns the value that an F statistic exceeds with probability p.
func computeUpperFQuantile(p float64, numerator, denominator int) float64 {
	if denominator < 1 {
		return math.Inf(1)
	}
	y := mathext.InvRegIncBeta(float64(denominator)/2, float64(numerator)/2, p)
	return float64(denominator) * (1 - y) / (float64(numerator) * y)
}

// findCause returns the most severe test that a variable fails, or "".
func (limits criticalValues) findCause(s *Summary) Cause {
	drifts := func(e dispersion) bool {
		return e.drift > driftTolerance && e.drift*e.drift > limits.drift*e.nullVariance
	}
	isOutlier := func(e dispersion) bool { return e.offset*e.offset > limits.offset*e.nullVariance }
	disagrees := func(e dispersion) bool { return e.rhat > limits.computeSplitThreshold(s, e) }
	either := func(test func(dispersion) bool) bool {
		return test(s.testStatistics.bulk) || test(s.testStatistics.folded)
	}
	switch {
	case !vec.IsFinite(s.Mean) || math.IsInf(s.SD, 0):
		return NotFinite
	case s.SD == 0:
		return ""
	case math.IsNaN(s.ESSBulk):
		return TooShort
	case limits.iterations >= minDrawsForStuckTest && s.testStatistics.jumpRatio > limits.jumpRatio:
		return Stuck
	case either(drifts):
		return Drifting
	case limits.nested && s.NestedRhat > limits.computeNestedThreshold(s):
		return SuperchainsDisagree
	case (limits.testEachChain || s.ESSBulk < MinESS) && either(disagrees):
		return ChainsDisagree
	case limits.testEachChain && either(isOutlier):
		return OutlierChain
	}
	return ""
}

// selectSplitRhat returns the bulk or the folded R-hat with its threshold: the one that fails, or else the larger.
func (limits criticalValues) selectSplitRhat(s *Summary) (rhat, threshold float64) {
	if math.IsNaN(s.ESSBulk) {
		return s.Rhat, MinRhatThreshold
	}
	larger, smaller := s.testStatistics.bulk, s.testStatistics.folded
	if smaller.rhat > larger.rhat {
		larger, smaller = smaller, larger
	}
	if larger.rhat <= limits.computeSplitThreshold(s, larger) && smaller.rhat > limits.computeSplitThreshold(s, smaller) {
		larger = smaller
	}
	return larger.rhat, limits.computeSplitThreshold(s, larger)
}

func (limits criticalValues) computeSplitThreshold(s *Summary, e dispersion) float64 {
	if s.ESSBulk < MinESS {
		return MinRhatThreshold
	}
	n := float64(limits.iterations / 2)
	return convertToThreshold((n-1)/n + limits.between*e.nullVariance)
}

func (limits criticalValues) computeNestedThreshold(s *Summary) float64 {
	return convertToThreshold(1 + limits.superchains*s.testStatistics.nestedNullVariance)
}

// convertToThreshold converts a squared R-hat into a threshold. The square is NaN if no chain moves.
func convertToThreshold(square float64) float64 {
	if square > MinRhatThreshold*MinRhatThreshold {
		return math.Sqrt(square)
	}
	return MinRhatThreshold
}
