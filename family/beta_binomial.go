package family

import (
	"math/rand/v2"

	"gpusample/internal/autodiff"
	"gpusample/internal/special"
)

func init() {
	register(definition{
		name: "beta_binomial", kind: Successes,
		parameters: []parameter{binomialMean, concentration},
		build:      func(b base) Family { return compose(&betaBinomial{composite{base: b}}) },
	})
}

// concentration is the sum of the shapes of a beta or Dirichlet distribution.
var concentration = dispersion("phi", "gamma(0.01, 0.01)", 0)

// betaBinomial is the Dirichlet-multinomial of successes and failures.
type betaBinomial struct{ composite }

func (f *betaBinomial) Check(r *Responses) (int, string) { return (&binomial{}).Check(r) }

func (f *betaBinomial) defineDensity(s *scope, eta []autodiff.Value) {
	logP, logQ := computeLogProbabilities(f.link(0), eta[0])
	successes, trials, isOffered := s.readResponse(), s.readTrials(), logP.Constant(1)
	categories := []categoryCount{{logP, successes, isOffered}, {logQ, trials.Sub(successes), isOffered}}
	s.addPerRow(computeDirichletMultinomial(categories, trials, f.defineLogParameter(1, eta)))
}

func (f *betaBinomial) defineMean(eta []autodiff.Value, row rowValues) autodiff.Value {
	return computeMean(&binomial{f.base}, eta, row)
}

func (f *betaBinomial) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	(&beta{f.base}).Simulate(rng, eta, row, out)
	out[0] = drawBinomial(rng, row.Trials, out[0])
}

// betaBinomialLogOddsFunction takes y and the trials, which must be data or not be differentiated, and the log shapes.
var betaBinomialLogOddsFunction = autodiff.NewScalarFunction("beta_binomial_log_odds", 2000, func(x, partials []float64) (value float64) {
	value, partials[2], partials[3] = special.ComputeBetaBinomialLogOdds(x[0], x[1], x[2], x[3])
	return value
})

func newBetaBinomialCDF(trials, logA, logB autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		return convertLogOdds(betaBinomialLogOddsFunction.Apply(y, trials, logA, logB))
	}
}

func (f *betaBinomial) getCDFRange(trials float64) (lower, upper float64) { return -1, trials }

func (f *betaBinomial) defineCDF(s *scope, eta []autodiff.Value) cdf {
	logA, logB := (&beta{f.base}).defineLogShapes(eta)
	return newBetaBinomialCDF(s.readTrials(), logA, logB)
}

func (f *betaBinomial) defineTruncatedMean(s *scope, eta []autodiff.Value, i interval) autodiff.Value {
	logP, _ := computeLogProbabilities(f.link(0), eta[0])
	logA, logB := (&beta{f.base}).defineLogShapes(eta)
	trials := s.readTrials()
	biased := newBetaBinomialCDF(trials.Shift(-1), computeLogIncrement(logA), logB).shiftCount(logA)
	return f.defineCDF(s, eta).computeBiasedMean(i, logP.Add(trials.Log()), biased)
}
