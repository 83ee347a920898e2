package special

import "math"

// ComputeBetaBinomialLogOdds returns the log odds of Y <= y, for a beta-binomial Y and a whole y from 0 to trials - 1,
// and their derivatives in the logs of the shapes. Its time is proportional to trials.
func ComputeBetaBinomialLogOdds(y, trials, logA, logB float64) (logOdds, dLogA, dLogB float64) {
	a, b := betaShape{math.Exp(logA), logA}, betaShape{math.Exp(logB), logB}
	lower := sumLowerProbabilities(y, trials, a, b)
	upper := sumLowerProbabilities(trials-y-1, trials, b, a) // of the failures
	step := computeLogProbabilityRatio(y, trials, a, b)
	return lower.value - step.value - upper.value, lower.da - step.da - upper.db, lower.db - step.db - upper.da
}

// A betaShape has its log too, as the value can underflow.
type betaShape struct{ value, log float64 }

// addCount returns log((shape + count) factor), and its derivative in the log of the shape.
func (s betaShape) addCount(count, factor float64) (value, derivative float64) {
	if count == 0 {
		return s.log + math.Log(factor), 1
	}
	return math.Log((s.value + count) * factor), s.value / (s.value + count)
}

// computeLogProbabilityRatio returns log(P(k + 1) / P(k)), with its derivatives in log a and log b.
func computeLogProbabilityRatio(k, trials float64, a, b betaShape) dual {
	logSuccess, da := a.addCount(k, trials-k)
	logFailure, db := b.addCount(trials-k-1, k+1)
	return dual{logSuccess - logFailure, da, -db}
}

// sumLowerProbabilities returns log(P(Y <= y) / P(y)), likewise, by Horner's rule in logs.
func sumLowerProbabilities(y, trials float64, a, b betaShape) (sum dual) {
	for k := 0.0; k < y; k++ {
		step := computeLogProbabilityRatio(k, trials, a, b)
		x := sum.value - step.value
		value := max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
		weight := math.Exp(x - value)
		sum = dual{value, weight * (sum.da - step.da), weight * (sum.db - step.db)}
	}
	return sum
}
