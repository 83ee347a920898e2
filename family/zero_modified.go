package family

// The families that change the probability of 0 in an inner family with density f. Their predictors are the inner
// family's, and then that of a probability p.
//
//	zero inflation: P(0) = p + (1 - p) f(0), and elsewhere (1 - p) f(y)
//	hurdle:         P(0) = p,                and elsewhere (1 - p) f(y) / (1 - f(0))
//
// A continuous family has no mass at 0, so the two are the same.

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/autodiff"
)

// This file's name sorts after those of the inner families, so they are registered first.
func init() {
	zi, hu := mixingProbability("zi"), mixingProbability("hu")
	for _, inner := range []string{"negbinomial", "binomial", "beta_binomial"} {
		registerWrapper("zero_inflated_"+inner, inner, func(w wrapper) compositeFamily { return &zeroInflated{w} }, zi)
	}
	buildHurdle := func(w wrapper) compositeFamily { return &hurdle{w} }
	for _, inner := range []string{"poisson", "negbinomial", "gamma", "lognormal"} {
		registerWrapper("hurdle_"+inner, inner, buildHurdle, hu)
	}
	registerWrapper("zero_inflated_beta", "beta", buildHurdle, zi)
	registerWrapper("zero_one_inflated_beta", "beta", func(w wrapper) compositeFamily { return &zeroOneInflated{w} },
		mixingProbability("zoi"), mixingProbability("coi"))
}

// mixingProbability is the probability of a component of a mixture.
func mixingProbability(name string) parameter {
	return parameter{
		Parameter{Name: name, Upper: 1, Prior: "beta(1, 1)", InterceptPrior: "logistic(0, 1)"},
		[]Link{Logit, Probit, Cloglog, Identity},
	}
}

// A wrapper is a family with mixing probabilities after the parameters of an inner family, whose density is one term.
type wrapper struct {
	composite
	inner Family
}

func registerWrapper(name, innerName string, build func(wrapper) compositeFamily, probabilities ...parameter) {
	inner := definitions[innerName]
	register(definition{
		name: name, kind: inner.kind, isCount: inner.isCount, parameters: slices.Concat(inner.parameters, probabilities),
		build: func(b base) Family {
			choice := Choice{Name: inner.name, Kind: inner.kind, Parameters: b.choice.Parameters[:len(inner.parameters)]}
			return compose(build(wrapper{composite{base: b}, inner.build(base{choice: choice})}))
		},
	})
}

func (f *wrapper) Traits() Traits {
	traits, inner := f.composite.Traits(), f.inner.Traits()
	traits.LogResponse, traits.RightSkewed = inner.LogResponse, inner.RightSkewed
	return traits
}

// computeLogMixingProbabilities returns log p and log(1 - p) of the mixing probability with this index, counted from 0.
func (f *wrapper) computeLogMixingProbabilities(eta []autodiff.Value, index int) (logP, logQ autodiff.Value) {
	predictor := f.inner.Predictors() + index
	return computeLogProbabilities(f.link(predictor), eta[predictor])
}

func (f *wrapper) selectInnerPredictors(eta []autodiff.Value) []autodiff.Value {
	return eta[:f.inner.Predictors()]
}

// addInnerFamily adds the inner family's log density plus logWeight, for each of the scope's rows.
func (f *wrapper) addInnerFamily(s *scope, eta []autodiff.Value, logWeight autodiff.Value) {
	s.mapTerms(s.sumWeights().Mul(logWeight).Add).addFamily(f.inner, f.selectInnerPredictors(eta)...)
}

// mixDraws returns ifTrue with the mixing probability of this index, and else otherwise. It is NaN if either of them is.
func (f *wrapper) mixDraws(rng *rand.Rand, eta []float64, index int, ifTrue, otherwise float64) float64 {
	switch isTrue := drawBinomial(rng, 1, f.value(f.inner.Predictors()+index, eta)); {
	case math.IsNaN(isTrue + ifTrue + otherwise):
		return math.NaN()
	case isTrue == 1:
		return ifTrue
	}
	return otherwise
}

func isZeroRow(r *Responses, row int) bool    { return r.Y[0][row] == 0 }
func isNonZeroRow(r *Responses, row int) bool { return r.Y[0][row] != 0 }

// A zeroProbabilityDefiner is a family on the counts that has a hurdle.
type zeroProbabilityDefiner interface {
	// computeLogZeroProbability returns log f(0).
	computeLogZeroProbability(eta []autodiff.Value) autodiff.Value
}

func (f *poisson) computeLogZeroProbability(eta []autodiff.Value) autodiff.Value {
	return f.defineLogParameter(0, eta).Exp().Neg()
}

func (f *negbinomial) computeLogZeroProbability(eta []autodiff.Value) autodiff.Value {
	logShape := f.defineLogParameter(1, eta)
	_, logQ := computeLogProbabilities(Logit, f.defineLogParameter(0, eta).Sub(logShape))
	return logShape.Exp().Mul(logQ)
}

// computeZeroTails returns log f(0) and log(1 - f(0)).
func computeZeroTails(f zeroProbabilityDefiner, eta []autodiff.Value) logTails {
	const minHazard = 1e-280 // keeps the second finite where the first underflows
	logP := f.computeLogZeroProbability(eta)
	return logTails{logP, log1mExpFunction.Apply(logP.Constant(minHazard).Sub(logP))}
}

// readTrials is readColumn for the number of trials.
func (s *scope) readTrials() autodiff.Value {
	return s.readColumn(func(r *Responses) []float64 {
		trials := make([]float64, r.countRows())
		for row := range trials {
			trials[row] = r.trials(row)
		}
		return trials
	})
}

type zeroInflated struct{ wrapper }

func (f *zeroInflated) Check(r *Responses) (int, string) { return f.inner.Check(r) }

// defineDensity has one term for all rows, which is faster than gathering the zeros and the others. The zeros in a cell
// agree in their trials, so the inner log density per unit of weight is log f(0), of which Constants omits nothing.
func (f *zeroInflated) defineDensity(s *scope, eta []autodiff.Value) {
	logP, logQ := f.computeLogMixingProbabilities(eta, 0)
	zeroKey := s.readColumn(func(r *Responses) []float64 {
		keys := make([]float64, r.countRows())
		for row := range keys {
			keys[row] = indicator(isZeroRow(r, row)) * (1 + r.trials(row))
		}
		return keys
	})
	zero, weight := logP.Constant(0), s.sumWeights()
	logInflation := logP.Add(autodiff.SelectLess(zero, zeroKey, zero, zero.Constant(math.Inf(-1))))
	s.mapTerms(func(inner autodiff.Value) autodiff.Value {
		return weight.Mul(logAddExpFunction.Apply(logInflation, logQ.Add(inner.Mul(zero.Constant(1).Div(weight)))))
	}).addFamily(f.inner, f.selectInnerPredictors(eta)...)
}

func (f *zeroInflated) defineMean(eta []autodiff.Value, row rowValues) autodiff.Value {
	_, logQ := f.computeLogMixingProbabilities(eta, 0)
	return logQ.Exp().Mul(computeMean(f.inner, eta, row))
}

func (f *zeroInflated) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.inner.Simulate(rng, eta, row, out)
	out[0] = f.mixDraws(rng, eta, 0, 0, out[0])
}

type hurdle struct{ wrapper }

func (f *hurdle) Traits() Traits {
	traits := f.wrapper.Traits()
	traits.HasHurdle = true
	return traits
}

func (f *hurdle) Check(r *Responses) (int, string) {
	switch {
	case f.choice.HasCountResponse():
		return f.inner.Check(r)
	case f.choice.Parameters[0].Upper == 1:
		return r.check("numbers of 0 or more and below 1", func(y float64) bool { return y >= 0 && y < 1 })
	}
	return r.check("numbers of 0 or more", func(y float64) bool { return y == 0 || isPositive(y) })
}

// computeLogInnerWeight returns log((1 - p) / (1 - f(0))).
func (f *hurdle) computeLogInnerWeight(eta []autodiff.Value) autodiff.Value {
	_, logQ := f.computeLogMixingProbabilities(eta, 0)
	if counts, isDiscrete := f.inner.(zeroProbabilityDefiner); isDiscrete {
		return logQ.Sub(computeZeroTails(counts, eta).upper)
	}
	return logQ
}

func (f *hurdle) defineDensity(s *scope, eta []autodiff.Value) {
	logP, _ := f.computeLogMixingProbabilities(eta, 0)
	s.filterRows(isZeroRow).addPerRow(logP)
	f.addInnerFamily(s.filterRows(isNonZeroRow), eta, f.computeLogInnerWeight(eta))
}

func (f *hurdle) defineMean(eta []autodiff.Value, row rowValues) autodiff.Value {
	return f.computeLogInnerWeight(eta).Exp().Mul(computeMean(f.inner, eta, row))
}

func (f *lognormal) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	variance := f.defineLogParameter(1, eta).Scale(2).Exp() // NaN for a negative sigma
	return computeParameter(f.link(0), eta[0]).Add(variance.Scale(0.5)).Exp()
}

func (f *hurdle) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	switch inner := f.inner.(type) {
	case *poisson:
		out[0] = drawPositivePoisson(rng, inner.value(0, eta))
	case *negbinomial:
		out[0] = drawPositiveNegbinomial(rng, inner.value(0, eta), inner.value(1, eta))
	default:
		inner.Simulate(rng, eta, row, out)
	}
	out[0] = f.mixDraws(rng, eta, 0, 0, out[0])
}

// drawPositivePoisson draws a count given that it is above 0. It takes a Poisson process on [0, 1], draws the time of
// its first event by inversion, and adds the events after that.
func drawPositivePoisson(rng *rand.Rand, mean float64) float64 {
	hazard := drawTruncatedExponential(rng, nonNegative(mean))
	return 1 + drawPoisson(rng, max(0, mean-hazard))
}

// drawPositiveNegbinomial is drawPositivePoisson for a gamma rate, which is drawn given the time of the first event.
func drawPositiveNegbinomial(rng *rand.Rand, mean, shape float64) float64 {
	hazard := drawTruncatedExponential(rng, nonNegative(shape)*math.Log1p(nonNegative(mean)/shape))
	elapsedMean := shape * math.Expm1(hazard/shape) // mean times the time of the first event
	return 1 + drawPoisson(rng, max(0, mean-elapsedMean)*math.Exp(drawLogGamma(rng, shape+1))/(shape+elapsedMean))
}

// drawTruncatedExponential draws a standard exponential given that it is below upperBound.
func drawTruncatedExponential(rng *rand.Rand, upperBound float64) float64 {
	return -math.Log1p(rng.Float64() * math.Expm1(-upperBound))
}

// zeroOneInflated is 0 or 1 with the probability zoi, and is then 1 with the probability coi.
type zeroOneInflated struct{ wrapper }

func (f *zeroOneInflated) Check(r *Responses) (int, string) {
	return r.check("numbers from 0 to 1", func(y float64) bool { return y >= 0 && y <= 1 })
}

func (f *zeroOneInflated) defineDensity(s *scope, eta []autodiff.Value) {
	logBoundary, logInterior := f.computeLogMixingProbabilities(eta, 0)
	logOne, logZero := f.computeLogMixingProbabilities(eta, 1)
	s.filterRows(isZeroRow).addPerRow(logBoundary.Add(logZero))
	s.filterRows(func(r *Responses, row int) bool { return r.Y[0][row] == 1 }).addPerRow(logBoundary.Add(logOne))
	interior := s.filterRows(func(r *Responses, row int) bool { return r.Y[0][row] != 0 && r.Y[0][row] != 1 })
	f.addInnerFamily(interior, eta, logInterior)
}

func (f *zeroOneInflated) defineMean(eta []autodiff.Value, row rowValues) autodiff.Value {
	logBoundary, logInterior := f.computeLogMixingProbabilities(eta, 0)
	logOne, _ := f.computeLogMixingProbabilities(eta, 1)
	return logBoundary.Add(logOne).Exp().Add(logInterior.Exp().Mul(computeMean(f.inner, eta, row)))
}

func (f *zeroOneInflated) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.inner.Simulate(rng, eta, row, out)
	out[0] = f.mixDraws(rng, eta, 0, f.mixDraws(rng, eta, 1, 1, 0), out[0])
}
