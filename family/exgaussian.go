package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

func init() {
	exponentialMean := parameter{
		Parameter{Name: "beta", Upper: math.Inf(1), Prior: "gamma(1, 0.1)", InterceptPrior: "normal(1.7, 1.3)", HasResponseUnits: true},
		[]Link{Log, Identity},
	}
	register(definition{
		name: "exgaussian", kind: Number,
		parameters: []parameter{realMean(Identity, Log, Inverse), sigma, exponentialMean},
		build:      func(b base) Family { return compose(&exgaussian{base: b}) },
	})
}

// unbounded is a family on the real line.
type unbounded struct {
	composite
	realSupport
}

func (f *unbounded) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	return f.defineParameter(0, eta)
}

func (f *unbounded) Check(r *Responses) (int, string) { return (&scaled{f.base}).Check(r) }

// exgaussian is a normal with the mean mu - beta, plus an exponential with the mean beta.
type exgaussian struct{ unbounded }

// defineTerms returns the normal's z at y. With k = sigma/beta, beta times the density is
// exp(k²/2 - k z) Φ(z - k), and its log is quadratic + tail. At a large k neither of those is large.
func (f *exgaussian) defineTerms(y autodiff.Value, eta []autodiff.Value) (z, quadratic, tail autodiff.Value) {
	logSigma, logBeta := f.defineLogParameter(1, eta), f.defineLogParameter(2, eta)
	z, k := standardize(y.Add(logBeta.Exp()), f.defineParameter(0, eta), logSigma), logSigma.Sub(logBeta).Exp()
	return z, autodiff.SelectLess(z, k, z.Square().Scale(-0.5), k.Mul(k.Scale(0.5).Sub(z))), scaledNormalTailFunction.Apply(k.Sub(z))
}

func (f *exgaussian) defineDensity(s *scope, eta []autodiff.Value) {
	_, quadratic, tail := f.defineTerms(s.readResponse(), eta)
	s.addPerRow(quadratic.Add(tail).Sub(f.defineLogParameter(2, eta)))
}

// defineCDF uses P(Y <= y) = Φ(z) - beta times the density.
func (f *exgaussian) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		z, quadratic, tail := f.defineTerms(y, eta)
		zero := y.Constant(0)
		// Below 0 the quadratic terms of the density and of Φ(z) are equal.
		logRatio := autodiff.SelectLess(z, zero, zero, quadratic).Add(tail).Sub(scaledNormalTailFunction.Apply(z.Neg()))
		return logTails{
			computeLogNormalCDF(z).Add(computeLogComplement(logRatio)),
			logAddExpFunction.Apply(computeLogNormalCDF(z.Neg()), quadratic.Add(tail)),
		}
	}
}

func (f *exgaussian) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = f.value(0, eta) + nonNegative(f.value(1, eta))*rng.NormFloat64() + nonNegative(f.value(2, eta))*(rng.ExpFloat64()-1)
}
