package family

// The CDFs and truncated means of the families in zero_modified.go, from those of their inner families.

import (
	"math"

	"gpusample/internal/autodiff"
)

func (f *wrapper) defineInnerCDF(s *scope, eta []autodiff.Value) cdf {
	return f.inner.(cdfDefiner).defineCDF(s, f.selectInnerPredictors(eta))
}

// An intervalDefiner has a term, such as a mass at 0, that would cancel in a difference of its CDF.
type intervalDefiner interface {
	// computeLogIntervalMass returns the log probability of an interval with both bounds, which excludes 0.
	computeLogIntervalMass(s *scope, eta []autodiff.Value, i interval) autodiff.Value
}

// defineLogMass returns the log probability of an interval that has at least one bound.
func defineLogMass(f cdfDefiner, s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	if definer, isDefiner := f.(intervalDefiner); isDefiner && i.lower != noBound && i.upper != noBound {
		return definer.computeLogIntervalMass(s, eta, i)
	}
	return f.defineCDF(s, eta).computeLogMass(i)
}

// computePartialMean returns E[Y; Y in i], where the positive responses have the inner density times exp(logWeight).
func (f *wrapper) computePartialMean(s *scope, eta []autodiff.Value, i interval, logWeight autodiff.Value) autodiff.Value {
	innerMean := f.inner.(truncatedMeanDefiner).defineTruncatedMean(s, f.selectInnerPredictors(eta), i)
	return logWeight.Add(f.defineInnerCDF(s, eta).computeLogMass(i)).Exp().Mul(innerMean)
}

func (f *zeroInflated) getCDFRange(trials float64) (lower, upper float64) {
	return f.inner.(cdfDefiner).getCDFRange(trials)
}

func (f *zeroInflated) defineCDF(s *scope, eta []autodiff.Value) cdf {
	logP, logQ := f.computeLogMixingProbabilities(eta, 0)
	inner := f.defineInnerCDF(s, eta)
	return func(y autodiff.Value) logTails {
		tails := inner(y)
		return logTails{logAddExpFunction.Apply(logP, logQ.Add(tails.lower)), logQ.Add(tails.upper)}
	}
}

func (f *zeroInflated) computeLogIntervalMass(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	_, logQ := f.computeLogMixingProbabilities(eta, 0)
	return logQ.Add(f.defineInnerCDF(s, eta).computeLogMass(i))
}

func (f *zeroInflated) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	_, logQ := f.computeLogMixingProbabilities(eta, 0)
	return f.computePartialMean(s, eta, i, logQ.Sub(defineLogMass(f, s, eta, i)))
}

// convertToWrapper returns the same distribution as a zeroInflated, which is not composed.
func (f *zeroInflatedPoisson) convertToWrapper() *zeroInflated {
	inner := base{choice: Choice{Name: "poisson", Parameters: f.choice.Parameters[:1]}}
	return &zeroInflated{wrapper{composite{base: f.base}, &poisson{counting{inner}}}}
}

func (f *zeroInflatedPoisson) defineCDF(s *scope, eta []autodiff.Value) cdf {
	return f.convertToWrapper().defineCDF(s, eta)
}

func (f *zeroInflatedPoisson) computeLogIntervalMass(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	return f.convertToWrapper().computeLogIntervalMass(s, eta, i)
}

func (f *zeroInflatedPoisson) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	return f.convertToWrapper().defineTruncatedMean(s, eta, i)
}

// getCDFRange includes 0, which a continuous inner family excludes.
func (f *hurdle) getCDFRange(trials float64) (lower, upper float64) {
	lower, upper = f.inner.(cdfDefiner).getCDFRange(trials)
	return min(lower, -math.SmallestNonzeroFloat64), upper
}

func (f *hurdle) defineCDF(s *scope, eta []autodiff.Value) cdf {
	logP, logQ := f.computeLogMixingProbabilities(eta, 0)
	logWeight, inner, zero := f.computeLogInnerWeight(eta), f.defineInnerCDF(s, eta), logP.Constant(0)
	return func(y autodiff.Value) logTails {
		// At y = 0 the inner CDF is evaluated at a valid point, and its results are discarded.
		selectIfPositive := func(x, otherwise float64) autodiff.Value {
			return autodiff.SelectLess(zero, y, zero.Constant(x), zero.Constant(otherwise))
		}
		var tails logTails // of the inner family, without its mass at 0
		if f.choice.HasCountResponse() {
			end := y.Add(selectIfPositive(0, 1))
			tails = logTails{f.addClosedFormAtZero(inner, eta).computeLogMass(interval{zero, end}), inner(end).upper}
		} else {
			tails = inner(y.Add(selectIfPositive(0, 0.5)))
		}
		return logTails{
			logAddExpFunction.Apply(logP, logWeight.Add(tails.lower).Add(selectIfPositive(0, math.Inf(-1)))),
			logQ.Add(selectIfPositive(1, 0).Mul(logWeight.Sub(logQ).Add(tails.upper))),
		}
	}
}

func (f *hurdle) computeLogIntervalMass(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	inner, zero := f.defineInnerCDF(s, eta), i.lower.Constant(0)
	if f.choice.HasCountResponse() {
		return f.computeLogInnerWeight(eta).Add(inner.computeLogMass(i))
	}
	// From 0, where the inner CDF is undefined, it is the lower tail.
	validLower := autodiff.SelectLess(zero, i.lower, i.lower, i.upper.Scale(0.5))
	return f.computeLogInnerWeight(eta).Add(autodiff.SelectLess(zero, i.lower, inner.computeLogMass(interval{validLower, i.upper}), inner(i.upper).lower))
}

// addClosedFormAtZero returns a discrete inner family's CDF, without a special function at the constant 0.
func (f *hurdle) addClosedFormAtZero(inner cdf, eta []autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		if y != y.Constant(0) {
			return inner(y)
		}
		return computeZeroTails(f.inner.(zeroProbabilityDefiner), eta)
	}
}

func (f *hurdle) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logWeight := f.computeLogInnerWeight(eta).Sub(defineLogMass(f, s, eta, i))
	for _, end := range []*autodiff.Value{&i.lower, &i.upper} {
		if *end != noBound && !f.choice.HasCountResponse() {
			*end = end.Shift(1e-300) // the inner CDF is undefined at 0, and such responses add nothing to a mean
		}
	}
	return f.computePartialMean(s, eta, i, logWeight)
}
