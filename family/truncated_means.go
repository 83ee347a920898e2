package family

// The closed forms of truncated means. A family without one has its CDF integrated.

import (
	"math"

	"gpusample/internal/autodiff"
)

// computeBiasedMean returns the mean of c within i, where c has the mean exp(logMean). biased is its size-biased
// distribution, whose density is y times c's, normalised.
func (c cdf) computeBiasedMean(i interval, logMean autodiff.Value, biased cdf) autodiff.Value {
	return logMean.Add(biased.computeLogMass(i)).Sub(c.computeLogMass(i)).Exp()
}

// computeShiftedMean returns the mean of c within i. computeLogExcess(y) is log E[Y - mean; Y > y].
func (c cdf) computeShiftedMean(i interval, mean autodiff.Value, computeLogExcess func(y autodiff.Value) autodiff.Value) autodiff.Value {
	logMass := c.computeLogMass(i)
	if i.lower != noBound {
		mean = mean.Add(computeLogExcess(i.lower).Sub(logMass).Exp())
	}
	if i.upper != noBound {
		mean = mean.Sub(computeLogExcess(i.upper).Sub(logMass).Exp())
	}
	return mean
}

// computeLogIncrement returns log(x + 1), given log x.
func computeLogIncrement(logX autodiff.Value) autodiff.Value {
	return logAddExpFunction.Apply(logX, logX.Constant(0))
}

// shiftCount returns the CDF of a count plus 1.
func (c cdf) shiftCount(anyValue autodiff.Value) cdf { return c.shift(anyValue.Constant(1), -1) }

func (f *gaussian) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	mu, logScale := f.defineParameter(0, eta), f.defineLogScale(s, eta)
	return f.defineCDF(s, eta).computeShiftedMean(i, mu, func(y autodiff.Value) autodiff.Value {
		return logScale.Add(computeLogNormalDensity(standardize(y, mu, logScale)))
	})
}

// defineTruncatedMean uses E[T; T > z] = (nu + z²)/(nu - 1) times the density at z.
func (f *student) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	mu, logScale, nu := f.defineParameter(0, eta), f.defineLogScale(s, eta), f.defineParameter(len(eta)-1, eta)
	logNorm := nu.Scale(0.5).Mul(nu.Constant(1).Div(nu).Log1p()).Shift(-0.5 - halfLog2Pi).
		Add(stirlingFunction.Apply(nu.Log1p().Shift(-math.Ln2))).Sub(stirlingFunction.Apply(nu.Log().Shift(-math.Ln2)))
	return f.defineCDF(s, eta).computeShiftedMean(i, mu, func(y autodiff.Value) autodiff.Value {
		logKernel := standardize(y, mu, logScale).Square().Div(nu).Log1p()
		return logScale.Add(logNorm).Add(nu.Div(nu.Shift(-1)).Log()).Sub(nu.Shift(-1).Scale(0.5).Mul(logKernel))
	})
}

// defineBiasedLognormal returns a lognormal's log mean and its size-biased distribution.
func defineBiasedLognormal(mu, logSigma autodiff.Value) (logMean autodiff.Value, biased cdf) {
	variance := logSigma.Scale(2).Exp()
	return mu.Add(variance.Scale(0.5)), newLognormalCDF(mu.Add(variance), logSigma)
}

func (f *lognormal) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean, biased := defineBiasedLognormal(f.defineParameter(0, eta), f.defineLogScale(s, eta))
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, biased)
}

// incrementShape returns the log mean and log shape of a gamma or negative binomial with the same scale and shape + 1.
func incrementShape(logMean, logShape autodiff.Value) (newLogMean, newLogShape autodiff.Value) {
	return logMean.Add(computeLogIncrement(logShape.Neg())), computeLogIncrement(logShape)
}

func (f *gamma) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean := f.defineLogParameter(0, eta)
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, newGammaCDF(incrementShape(logMean, f.defineLogParameter(1, eta))))
}

func (f *beta) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean, _ := computeLogProbabilities(f.link(0), eta[0])
	logA, logB := f.defineLogShapes(eta)
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, newBetaCDF(computeLogIncrement(logA), logB))
}

func (f *poisson) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	distribution := f.defineCDF(s, eta)
	return distribution.computeBiasedMean(i, f.defineLogMean(s, eta), distribution.shiftCount(eta[0]))
}

func (f *negbinomial) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean := f.defineLogParameter(0, eta)
	biased := newNegbinomialCDF(incrementShape(logMean, f.defineLogParameter(1, eta))).shiftCount(eta[0])
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, biased)
}

func (f *geometric) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean := f.defineLogParameter(0, eta)
	biased := newNegbinomialCDF(incrementShape(logMean, logMean.Constant(0))).shiftCount(eta[0])
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, biased)
}

func (f *binomial) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logP, logQ := computeLogProbabilities(f.link(0), eta[0])
	trials := s.readTrials()
	biased := newBinomialCDF(trials.Shift(-1), logP.Sub(logQ)).shiftCount(eta[0])
	return f.defineCDF(s, eta).computeBiasedMean(i, logP.Add(trials.Log()), biased)
}

func (f *exponential) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean := f.defineLogParameter(0, eta)
	return f.defineCDF(s, eta).computeBiasedMean(i, logMean, newGammaCDF(incrementShape(logMean, logMean.Constant(0))))
}

// defineTruncatedMean uses that the size-biased cumulative hazard is a gamma with the shape 1 + 1/shape.
func (f *weibull) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logGammaShape := computeLogIncrement(f.defineLogParameter(1, eta).Neg())
	return f.defineCDF(s, eta).computeBiasedMean(i, f.defineLogParameter(0, eta), func(y autodiff.Value) logTails {
		const maxLogHazard = 300 // its square is finite
		logHazard, limit := f.defineLogHazard(y, eta), y.Constant(maxLogHazard)
		return convertLogOdds(computeGammaLogOdds(logGammaShape, autodiff.SelectLess(limit, logHazard, limit, logHazard).Sub(logGammaShape)))
	})
}

func (f *shiftedLognormal) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logMean, biased := defineBiasedLognormal(f.defineParameter(0, eta), f.defineLogParameter(1, eta))
	ndt := f.defineParameter(2, eta)
	return ndt.Add(f.defineCDF(s, eta).computeBiasedMean(i, logMean, biased.shift(ndt, 0)))
}
