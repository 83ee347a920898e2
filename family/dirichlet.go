package family

// The Dirichlet and the Dirichlet-multinomial. Their predictors are the log odds of each category but the first, and
// then phi. Category k has the shape a = phi mu, where mu is the softmax of the log odds.

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/autodiff"
)

func init() {
	parameters := []parameter{probabilityMean(Logit), concentration}
	register(definition{
		name: "dirichlet", kind: Proportions, parameters: parameters,
		build: func(b base) Family { return compose(&dirichlet{newDirichletBase(b)}) },
	})
	register(definition{
		name: "dirichlet_multinomial", kind: Counts, parameters: parameters,
		build: func(b base) Family { return compose(&dirichletMultinomial{newDirichletBase(b)}) },
	})
}

// dirichletBase is what the two families share.
type dirichletBase struct {
	composite
	multinomial *multinomial // with the same means
}

func newDirichletBase(b base) dirichletBase {
	return dirichletBase{composite{base: b}, &multinomial{softmax{b}}}
}

func (f *dirichletBase) Predictors() int { return f.options.Categories }

func (f *dirichletBase) computeLogPhi(eta []autodiff.Value) autodiff.Value {
	return computeParameter(f.link(1), eta[len(eta)-1]).Log()
}

// listLogOdds returns the log odds of every category.
func listLogOdds(eta []autodiff.Value) []autodiff.Value {
	return append([]autodiff.Value{eta[0].Constant(0)}, eta[:len(eta)-1]...)
}

func computeLogSumExp(values []autodiff.Value) autodiff.Value {
	total := values[0]
	for _, value := range values[1:] {
		total = logAddExpFunction.Apply(total, value)
	}
	return total
}

// drawProportions fills out with a Dirichlet draw, which is 0 for a category that is not on offer.
func (f *dirichletBase) drawProportions(rng *rand.Rand, eta []float64, isOffered []bool, out []float64) {
	means, phi := f.multinomial.shares(eta, isOffered), f.link(1).Inverse(eta[len(eta)-1])
	for k := range out {
		out[k] = drawLogGamma(rng, phi*means.of(k))
	}
	logTotal := floats.LogSumExp(out)
	for k, logGamma := range out {
		out[k] = math.Exp(logGamma - logTotal)
	}
}

type dirichlet struct{ dirichletBase }

// simplexTolerance is the largest difference of a row's sum from 1. It is that of R's all.equal, which brms applies.
const simplexTolerance = 1.5e-8

func (f *dirichlet) Check(r *Responses) (int, string) {
	return r.checkRows(func(row int) string {
		total := 0.0
		for _, y := range r.Y {
			if total += y[row]; !isPositive(y[row]) {
				return "proportions above 0"
			}
		}
		if math.Abs(total-1) > simplexTolerance {
			return fmt.Sprintf("proportions that add up to 1, not to %.10g (divide each column by the row's sum)", total)
		}
		return ""
	})
}

// defineDensity uses each category's mean g of log y. With δ from stirling and ρ from expRemainderFunction,
//
//	LogP / n = Σ (½ log a - δ(a) - a ρ(g - log mu) - g) - ½ log phi + δ(phi) + phi (Σ exp g - 1) - ½ (K - 1) log 2π
//
// in which no terms of the size of phi cancel.
func (f *dirichlet) defineDensity(s *scope, eta []autodiff.Value) {
	logOdds, logPhi := listLogOdds(eta), f.computeLogPhi(eta)
	logNormalizer := computeLogSumExp(logOdds)
	logDensity := stirlingFunction.Apply(logPhi).Sub(logPhi.Scale(0.5))
	constant, deficit := logPhi.Constant(-float64(len(logOdds)-1)*halfLog2Pi), logPhi.Constant(1)
	weight := s.sumWeights()
	for k := range logOdds {
		meanLog := s.sumRows(func(r *Responses, row int) float64 { return math.Log(r.Y[k][row]) }).Div(weight)
		logMu := logOdds[k].Sub(logNormalizer)
		logShape := logMu.Add(logPhi)
		deviance := logShape.Exp().Mul(expRemainderFunction.Apply(meanLog.Sub(logMu)))
		logDensity = logDensity.Add(logShape.Scale(0.5).Sub(stirlingFunction.Apply(logShape)).Sub(deviance))
		constant, deficit = constant.Sub(meanLog), deficit.Sub(meanLog.Exp())
	}
	s.addPerCell(weight.Mul(logDensity.Sub(logPhi.Exp().Mul(deficit)).Add(constant)))
}

func (f *dirichlet) Mean(eta []float64, _ Row, out []float64) {
	f.multinomial.Mean(eta, Row{Trials: 1}, out)
}

func (f *dirichlet) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	f.drawProportions(rng, eta, nil, out[:f.options.Categories])
}

type dirichletMultinomial struct{ dirichletBase }

func (f *dirichletMultinomial) Check(r *Responses) (int, string) { return f.multinomial.Check(r) }

func (f *dirichletMultinomial) defineDensity(s *scope, eta []autodiff.Value) {
	const excludedLogOdds = -1e30 // finite in fp32
	logOdds, zero, one := listLogOdds(eta), eta[0].Constant(0), eta[0].Constant(1)
	categories, trials := make([]categoryCount, len(logOdds)), zero
	for k := range categories {
		count := s.readColumn(func(r *Responses) []float64 { return replaceNaN(r.Y[k], -1) })
		isOffered := autodiff.SelectLess(count, zero, zero, one)
		categories[k] = categoryCount{count: count.Mul(isOffered), isOffered: isOffered}
		logOdds[k], trials = logOdds[k].Add(one.Sub(isOffered).Scale(excludedLogOdds)), trials.Add(categories[k].count)
	}
	logNormalizer := computeLogSumExp(logOdds)
	for k := range categories {
		categories[k].logMu = logOdds[k].Sub(logNormalizer).Mul(categories[k].isOffered)
	}
	s.addPerRow(computeDirichletMultinomial(categories, trials, f.computeLogPhi(eta)))
}

func replaceNaN(column []float64, replacement float64) []float64 {
	replaced := make([]float64, len(column))
	for row, x := range column {
		if replaced[row] = x; math.IsNaN(x) {
			replaced[row] = replacement
		}
	}
	return replaced
}

func (f *dirichletMultinomial) Mean(eta []float64, row Row, out []float64) {
	f.multinomial.Mean(eta, row, out)
}

func (f *dirichletMultinomial) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.drawProportions(rng, eta, row.Offered, out[:f.options.Categories])
	drawMultinomial(rng, row.Trials, out[:f.options.Categories])
}

// A categoryCount is one category of a row. isOffered is 1 or 0; in the second case count is 0, and logMu finite.
type categoryCount struct{ logMu, count, isOffered autodiff.Value }

// computeDirichletMultinomial returns the log probability of one row.
//
// Write each category's ratio Γ(a + y) / (Γ(a) y!), and the reciprocal one in phi and the trials n, with Stirling's
// formula. With p = (a + y) / (phi + n), their large terms add up to Σ a log(p / mu) + y log(n p / y). The first-order
// parts of these two logs cancel within each category, which leaves -a ρ(log(p / mu)) - y ρ(log(n p / y)), for ρ from
// expRemainderFunction (after Loader 2000). The rounding error then grows only as the square root of min(phi, n).
func computeDirichletMultinomial(categories []categoryCount, trials, logPhi autodiff.Value) autodiff.Value {
	// Below minLogPhi the probability is proportional to a power of phi, and larger logs would cancel in fp32.
	minLogPhi := logPhi.Constant(-40)
	clampedLogPhi := autodiff.SelectLess(logPhi, minLogPhi, minLogPhi, logPhi)
	total := expandGammaRatio(clampedLogPhi, trials)
	logDensity, constant, power := total.remainder.Neg(), total.constant.Neg(), total.isPositive.Neg()
	for _, c := range categories {
		logShape := c.logMu.Add(clampedLogPhi)
		ratio := expandGammaRatio(logShape, c.count)
		// A count of 0 has no first-order part, and contributes a log(p / mu) = a log(phi / (phi + n)).
		logMeanRatio := total.logShapeFraction.Sub(ratio.logShapeFraction)
		shapeTerm := ratio.isPositive.Mul(expRemainderFunction.Apply(logMeanRatio)).Sub(c.isOffered.Sub(ratio.isPositive).Mul(total.logShapeFraction))
		countTerm := expRemainderFunction.Apply(total.logCountFraction.Sub(ratio.logCountFraction))
		logDensity = logDensity.Add(ratio.remainder.Sub(logShape.Exp().Mul(shapeTerm)).Sub(c.count.Mul(countTerm)))
		constant, power = constant.Add(ratio.constant), power.Add(ratio.isPositive)
	}
	return logDensity.Add(constant).Add(power.Mul(logPhi.Sub(clampedLogPhi)))
}

// A gammaRatio holds the parts of
//
//	log(Γ(a + y) / (Γ(a) y!)) = -a logShapeFraction - y logCountFraction + remainder + constant
//
// The fractions are a / (a + y) and y / (a + y). Where y is 0, logCountFraction is finite, and the other fields are 0.
type gammaRatio struct{ isPositive, logShapeFraction, logCountFraction, remainder, constant autodiff.Value }

func expandGammaRatio(logShape, count autodiff.Value) gammaRatio {
	zero, one := count.Constant(0), count.Constant(1)
	isPositive, logCount := autodiff.SelectLess(zero, count, one, zero), autodiff.SelectLess(zero, count, count, one).Log()
	logShapeFraction, logCountFraction := computeLogProbabilities(Logit, logShape.Sub(logCount))
	remainder := logShapeFraction.Scale(0.5).Add(stirlingFunction.Apply(logCount.Sub(logCountFraction))).Sub(stirlingFunction.Apply(logShape))
	constant := logCount.Scale(0.5).Add(stirlingFunction.Apply(logCount)).Shift(halfLog2Pi).Neg()
	return gammaRatio{isPositive, isPositive.Mul(logShapeFraction), logCountFraction, isPositive.Mul(remainder), isPositive.Mul(constant)}
}
