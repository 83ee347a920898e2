package family

// The CDFs of the common families.

import (
	"math"

	"gpusample/internal/autodiff"
)

// defineLogScale returns log s.
func (f *scaled) defineLogScale(s *scope, eta []autodiff.Value) autodiff.Value {
	if !f.options.SE {
		return f.defineLogParameter(1, eta)
	}
	variance := s.readColumn(func(r *Responses) []float64 { return r.SE }).Square()
	if f.hasSigma() {
		variance = variance.Add(f.defineLogParameter(1, eta).Scale(2).Exp())
	}
	return variance.Log().Scale(0.5)
}

func (f *scaled) getCDFRange(trials float64) (lower, upper float64) {
	return realSupport{}.getCDFRange(trials)
}

func newNormalCDF(mean, logScale autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		z := standardize(y, mean, logScale)
		return logTails{computeLogNormalCDF(z), computeLogNormalCDF(z.Neg())}
	}
}

func (f *gaussian) defineCDF(s *scope, eta []autodiff.Value) cdf {
	return newNormalCDF(f.defineParameter(0, eta), f.defineLogScale(s, eta))
}

func newLognormalCDF(mu, logSigma autodiff.Value) cdf {
	return func(y autodiff.Value) logTails { return newNormalCDF(mu, logSigma)(y.Log()) }
}

func (f *lognormal) defineCDF(s *scope, eta []autodiff.Value) cdf {
	return newLognormalCDF(f.defineParameter(0, eta), f.defineLogScale(s, eta))
}

func (f *lognormal) getCDFRange(trials float64) (lower, upper float64) {
	return positiveSupport{}.getCDFRange(trials)
}

// defineCDF uses P(|T| > |z|) = I_x(nu/2, ½), where x has the odds nu/z².
func (f *student) defineCDF(s *scope, eta []autodiff.Value) cdf {
	mu, logScale, logNu := f.defineParameter(0, eta), f.defineLogScale(s, eta), f.defineLogParameter(len(eta)-1, eta)
	return func(y autodiff.Value) logTails {
		const tiny = 1e-15 // keeps log |z| finite, and the derivative right
		z, zero := standardize(y, mu, logScale), y.Constant(0)
		twoSided := computeBetaLogOdds(logNu.Shift(-math.Ln2), y.Constant(-math.Ln2), z.Abs().Shift(tiny).Log().Scale(-2))
		logOdds := logAddExpFunction.Apply(zero, twoSided.Neg().Shift(math.Ln2))
		return convertLogOdds(autodiff.SelectLess(z, zero, logOdds.Neg(), logOdds))
	}
}

func newGammaCDF(logMean, logShape autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		return convertLogOdds(computeGammaLogOdds(logShape, y.Log().Sub(logMean)))
	}
}

func (f *gamma) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return newGammaCDF(f.defineLogParameter(0, eta), f.defineLogParameter(1, eta))
}

func (f *gamma) getCDFRange(trials float64) (lower, upper float64) {
	return positiveSupport{}.getCDFRange(trials)
}

func newBetaCDF(logA, logB autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		return convertLogOdds(computeBetaLogOdds(logA, logB, y.Log().Sub(y.Neg().Log1p()).Sub(logA.Sub(logB))))
	}
}

func (f *beta) defineLogShapes(eta []autodiff.Value) (logA, logB autodiff.Value) {
	logP, logQ := computeLogProbabilities(f.link(0), eta[0])
	logPhi := f.defineLogParameter(1, eta)
	return logP.Add(logPhi), logQ.Add(logPhi)
}

func (f *beta) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return newBetaCDF(f.defineLogShapes(eta))
}

func (f *beta) getCDFRange(float64) (lower, upper float64) { return 0, 1 }

func (f *counting) getCDFRange(trials float64) (lower, upper float64) {
	return countSupport{}.getCDFRange(trials)
}

// newPoissonCDF uses P(Y > y) = P(y + 1, mu).
func newPoissonCDF(logMean autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		return convertLogOdds(computeGammaLogOdds(y.Log1p(), logMean.Sub(y.Log1p())).Neg())
	}
}

func (f *poisson) defineLogMean(s *scope, eta []autodiff.Value) autodiff.Value {
	if f.options.HasRate {
		return f.defineLogParameter(0, eta).Add(s.readLogRate())
	}
	return f.defineLogParameter(0, eta)
}

func (f *poisson) defineCDF(s *scope, eta []autodiff.Value) cdf {
	return newPoissonCDF(f.defineLogMean(s, eta))
}

// newNegbinomialCDF uses P(Y <= y) = I_x(shape, y + 1), where x has the odds shape/mu.
func newNegbinomialCDF(logMean, logShape autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		return convertLogOdds(computeBetaLogOdds(logShape, y.Log1p(), y.Log1p().Sub(logMean)))
	}
}

func (f *negbinomial) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return newNegbinomialCDF(f.defineLogParameter(0, eta), f.defineLogParameter(1, eta))
}

func (f *ratedNegbinomial) defineCDF(s *scope, eta []autodiff.Value) cdf {
	innerEta := f.computeInnerPredictors(s, eta)
	return newNegbinomialCDF(innerEta[0], innerEta[1])
}

func (f *ratedNegbinomial) getCDFRange(trials float64) (lower, upper float64) {
	return countSupport{}.getCDFRange(trials)
}

func (f *geometric) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	logP, _ := computeLogProbabilities(Logit, f.defineLogParameter(0, eta))
	return func(y autodiff.Value) logTails {
		upper := y.Shift(1).Mul(logP)
		return logTails{computeLogComplement(upper), upper}
	}
}

func (f *geometric) getCDFRange(trials float64) (lower, upper float64) {
	return countSupport{}.getCDFRange(trials)
}

// newBinomialCDF uses P(Y > y) = I_p(y + 1, trials - y).
func newBinomialCDF(trials, logOdds autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		logA, logB := y.Log1p(), trials.Sub(y).Log()
		return convertLogOdds(computeBetaLogOdds(logA, logB, logOdds.Sub(logA.Sub(logB))).Neg())
	}
}

func (f *binomial) defineCDF(s *scope, eta []autodiff.Value) cdf {
	logP, logQ := computeLogProbabilities(f.link(0), eta[0])
	return newBinomialCDF(s.readTrials(), logP.Sub(logQ))
}

func (f *binomial) getCDFRange(trials float64) (lower, upper float64) { return -1, trials }
