package family

import (
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

func init() {
	register(definition{
		name: "asym_laplace", kind: Number,
		parameters: []parameter{realMean(Identity, Log, Inverse), sigma, newProbabilityParameter("quantile")},
		build:      func(b base) Family { return compose(&asymLaplace{base: b}) },
	})
}

// newProbabilityParameter returns a parameter between 0 and 1 whose default priors are uniform.
func newProbabilityParameter(name string) parameter {
	return parameter{Parameter{Name: name, Upper: 1, Prior: "beta(1, 1)", InterceptPrior: "logistic(0, 1)"}, []Link{Logit, Identity}}
}

// asymLaplace is the likelihood of quantile regression. With p = quantile and q = 1 - p, it is below mu with the
// probability p. Its density decays at the rate q/sigma below mu, and p/sigma above.
type asymLaplace struct{ unbounded }

func (f *asymLaplace) Traits() Traits { return Traits{HasKink: true, Cost: f.composite.Traits().Cost} }

// defineDecay returns the standardised y, and the log of the density there over that at mu.
func (f *asymLaplace) defineDecay(y autodiff.Value, eta []autodiff.Value) (z, logDecay autodiff.Value) {
	logP, logQ := computeLogProbabilities(f.link(2), eta[2])
	z = standardize(y, f.defineParameter(0, eta), f.defineLogParameter(1, eta))
	return z, z.Mul(autodiff.SelectLess(z, y.Constant(0), logQ.Exp(), logP.Exp().Neg()))
}

func (f *asymLaplace) defineDensity(s *scope, eta []autodiff.Value) {
	logP, logQ := computeLogProbabilities(f.link(2), eta[2])
	mu, logSigma := f.defineParameter(0, eta), f.defineLogParameter(1, eta)
	z, logDecay := f.defineDecay(s.readResponse(), eta)
	s.definition.markSurrogate(logDecay, func(freeze func(autodiff.Value) autodiff.Value) autodiff.Value {
		information := freeze(logP.Add(logQ).Sub(logSigma.Scale(2)).Exp()) // Fisher's, about mu
		tangent := z.Mul(autodiff.SelectLess(freeze(z), z.Constant(0), logQ.Exp(), logP.Exp().Neg()))
		return tangent.Sub(information.Mul(mu.Sub(freeze(mu)).Square()).Scale(0.5))
	})
	s.addPerRow(logP.Add(logQ).Sub(logSigma).Add(logDecay))
}

func (f *asymLaplace) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	logP, logQ := computeLogProbabilities(f.link(2), eta[2])
	return func(y autodiff.Value) logTails {
		z, logDecay := f.defineDecay(y, eta)
		zero := y.Constant(0)
		outer := autodiff.SelectLess(z, zero, logP, logQ).Add(logDecay) // the tail on the side of y
		inner := computeLogComplement(outer)
		return logTails{autodiff.SelectLess(z, zero, outer, inner), autodiff.SelectLess(z, zero, inner, outer)}
	}
}

func (f *asymLaplace) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	logP, logQ := computeLogProbabilities(f.link(2), eta[2])
	logSigma := f.defineLogParameter(1, eta)
	return f.defineParameter(0, eta).Add(logSigma.Sub(logP).Exp().Sub(logSigma.Sub(logQ).Exp()))
}

func (f *asymLaplace) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	p := f.value(2, eta)
	out[0] = f.value(0, eta) + nonNegative(f.value(1, eta))*(rng.ExpFloat64()/nonNegative(p)-rng.ExpFloat64()/nonNegative(1-p))
}
