package family

import (
	"math"

	"gpusample/internal/autodiff"
	"gpusample/internal/special"
)

// logTails holds log P(Y <= y) and log P(Y > y). Each needs only a small absolute error, but in both tails.
type logTails struct{ lower, upper autodiff.Value }

// A cdf returns the tails at a y inside the family's CDF range, which for a count is whole.
type cdf func(y autodiff.Value) logTails

// A cdfDefiner is a family with a CDF, which gives it cens() and trunc().
type cdfDefiner interface {
	Family
	// defineCDF returns the CDF given the linear predictors. It may read the Trials, SE and Rate of the scope's rows.
	defineCDF(s *scope, eta []autodiff.Value) cdf
	// getCDFRange returns the bounds within which a cdf is evaluated: P(Y <= lower) and P(Y > upper) are 0.
	getCDFRange(trials float64) (lower, upper float64)
}

// A family embeds one of these for its getCDFRange.
type (
	realSupport     struct{}
	positiveSupport struct{}
	countSupport    struct{}
)

func (realSupport) getCDFRange(float64) (lower, upper float64)     { return math.Inf(-1), math.Inf(1) }
func (positiveSupport) getCDFRange(float64) (lower, upper float64) { return 0, math.Inf(1) }
func (countSupport) getCDFRange(float64) (lower, upper float64)    { return -1, math.Inf(1) }

// An interval is (lower, upper]. An end is noBound where the interval is unbounded.
type interval struct{ lower, upper autodiff.Value }

var noBound autodiff.Value

// computeLogMass returns the log probability of an interval that has at least one bound.
func (c cdf) computeLogMass(i interval) autodiff.Value {
	switch {
	case i.lower == noBound:
		return c(i.upper).lower
	case i.upper == noBound:
		return c(i.lower).upper
	}
	// F(b) - F(a) = F(b) (1 - F(a)) (1 - odds(a)/odds(b)), which cancels in neither tail.
	a, b := c(i.lower), c(i.upper)
	return b.lower.Add(a.upper).Add(computeLogComplement(a.lower.Sub(a.upper).Sub(b.lower.Sub(b.upper))))
}

// computeLogComplement returns log(1 - p), given log p. Its gradient is finite where log p is -Inf.
func computeLogComplement(logP autodiff.Value) autodiff.Value {
	const negligible = -100
	return autodiff.SelectLess(logP, logP.Constant(negligible), logP.Constant(0), log1mExpFunction.Apply(logP.Neg()))
}

// shift returns the CDF of Y + offset, where c is that of a Y above minimum.
func (c cdf) shift(offset autodiff.Value, minimum float64) cdf {
	return func(y autodiff.Value) logTails {
		y = y.Sub(offset)
		tails, threshold := c(y), y.Constant(minimum)
		return logTails{
			autodiff.SelectLess(threshold, y, tails.lower, y.Constant(math.Inf(-1))),
			autodiff.SelectLess(threshold, y, tails.upper, y.Sub(y)), // 0, but NaN for an offset of NaN
		}
	}
}

func convertLogOdds(logOdds autodiff.Value) (tails logTails) {
	tails.lower, tails.upper = computeLogProbabilities(Logit, logOdds)
	return tails
}

// computeLogNormalCDF returns log Φ(z).
func computeLogNormalCDF(z autodiff.Value) autodiff.Value {
	zero := z.Constant(0)
	return scaledNormalTailFunction.Apply(z.Neg()).Sub(autodiff.SelectLess(z, zero, z, zero).Square().Scale(0.5))
}

// computeLogNormalDensity returns log φ(z).
func computeLogNormalDensity(z autodiff.Value) autodiff.Value {
	return z.Square().Scale(-0.5).Shift(-halfLog2Pi)
}

// standardize returns (y - location)/scale.
func standardize(y, location, logScale autodiff.Value) autodiff.Value {
	return y.Sub(location).Mul(logScale.Neg().Exp())
}

// defineParameter returns a parameter that is not a probability.
func (b *base) defineParameter(index int, eta []autodiff.Value) autodiff.Value {
	return computeParameter(b.link(index), eta[index])
}

// defineLogParameter returns the log of a positive parameter, or NaN where its predictor makes it negative.
func (b *base) defineLogParameter(index int, eta []autodiff.Value) autodiff.Value {
	return b.defineParameter(index, eta).Log()
}

// The functions of package special. Their twins are in kernels/function.
var (
	// scaledNormalTailFunction is log Φ(-z) + max(z, 0)²/2.
	scaledNormalTailFunction = &autodiff.Function{Name: "scaled_normal_tail", Cost: 10, Evaluate: func(c *autodiff.Call) {
		special.ComputeScaledNormalTails(c.Outputs[0], c.Outputs[1], c.Args[0])
	}}
	// gammaLogOddsFunctions and betaLogOddsFunctions are indexed by the shapes that are not data.
	gammaLogOddsFunctions = newShapeFunctions("gamma_log_odds", 200, func(active special.Shapes, x, partials []float64) (value float64) {
		value, partials[0], partials[1] = special.ComputeGammaLogOdds(active, x[0], x[1])
		return value
	})
	betaLogOddsFunctions = newShapeFunctions("beta_log_odds", 400, func(active special.Shapes, x, partials []float64) (value float64) {
		value, partials[0], partials[1], partials[2] = special.ComputeBetaLogOdds(active, x[0], x[1], x[2])
		return value
	})
)

func newShapeFunctions(name string, cost float64, evaluate func(active special.Shapes, args, partials []float64) float64) (functions []*autodiff.Function) {
	for active, selector := range []string{"NO_SHAPE", "SHAPE_A", "SHAPE_B", "BOTH_SHAPES"} {
		f := autodiff.NewScalarFunction(name, cost, func(args, partials []float64) float64 { return evaluate(special.Shapes(active), args, partials) })
		f.Selector, functions = selector, append(functions, f)
	}
	return functions
}

func findActiveShapes(logShapes ...autodiff.Value) (active special.Shapes) {
	for k, logShape := range logShapes {
		if !logShape.IsData() {
			active |= special.ShapeA << k
		}
	}
	return active
}

// computeGammaLogOdds is special.ComputeGammaLogOdds as an expression.
func computeGammaLogOdds(logA, logRatio autodiff.Value) autodiff.Value {
	return gammaLogOddsFunctions[findActiveShapes(logA)].Apply(logA, logRatio)
}

// computeBetaLogOdds is special.ComputeBetaLogOdds as an expression.
func computeBetaLogOdds(logA, logB, logRatio autodiff.Value) autodiff.Value {
	return betaLogOddsFunctions[findActiveShapes(logA, logB)].Apply(logA, logB, logRatio)
}
