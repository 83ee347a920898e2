package family

// Predictors: mu; the weight s of each function of an M-spline basis. The hazard is mu Σ s M(y), and the cumulative
// hazard mu Σ s I(y), with the I-splines I.

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/autodiff"
)

func init() {
	register(definition{
		name: Cox, kind: Number,
		parameters: []parameter{positiveMean(Log, Identity, Softplus)},
		build:      func(b base) Family { return compose(&cox{composite{base: b}}) },
	})
}

// Cox is the name of the family that needs Options.BaselineKnots, and BaselineWeights that of its simplex.
const (
	Cox             = "cox"
	BaselineWeights = "sbhaz"
)

type cox struct{ composite }

func (f *cox) Predictors() int { return 1 + f.options.BaselineKnots.CountFunctions() }

func (f *cox) Check(r *Responses) (int, string) {
	return r.check("times of 0 or more", func(y float64) bool { return y == 0 || isPositive(y) })
}

// computeBaseline returns the baseline hazard at y and its integral. y must be data: the basis has no OpenCL twin.
func (f *cox) computeBaseline(y autodiff.Value, weights []autodiff.Value) (hazard, cumulativeHazard autodiff.Value) {
	count := len(weights)
	basis := &autodiff.Function{Name: "m_splines", Results: 2 * count, Evaluate: func(c *autodiff.Call) {
		results := make([]float64, 2*count)
		for i, x := range c.Args[0] {
			f.options.BaselineKnots.Evaluate(x, results[:count], results[count:])
			for k, result := range results {
				c.Outputs[2*k][i] = result
			}
		}
	}}
	results := basis.ApplyAll(y)
	hazard, cumulativeHazard = y.Constant(0), y.Constant(0)
	for k, weight := range weights {
		hazard, cumulativeHazard = hazard.Add(weight.Mul(results[k])), cumulativeHazard.Add(weight.Mul(results[count+k]))
	}
	return hazard, cumulativeHazard
}

func (f *cox) defineDensity(s *scope, eta []autodiff.Value) {
	logMu := f.defineLogParameter(0, eta)
	hazard, cumulativeHazard := f.computeBaseline(s.readResponse(), eta[1:])
	s.addPerRow(logMu.Add(hazard.Log()).Sub(logMu.Exp().Mul(cumulativeHazard)))
}

func (f *cox) getCDFRange(float64) (lower, upper float64) {
	return f.options.BaselineKnots[0], math.Inf(1)
}

func (f *cox) defineCDF(_ *scope, eta []autodiff.Value) cdf {
	return func(y autodiff.Value) logTails {
		_, cumulativeBaseline := f.computeBaseline(y, eta[1:])
		logMu := f.defineLogParameter(0, eta) // the upper tail, which most censored rows need, takes no log
		return logTails{convertLogHazard(logMu.Add(cumulativeBaseline.Log())).lower, logMu.Exp().Mul(cumulativeBaseline).Neg()}
	}
}

// computeLogIntervalMass is the probability of surviving to the interval, and then not through it. Nothing cancels.
func (f *cox) computeLogIntervalMass(_ *scope, eta []autodiff.Value, i interval) autodiff.Value {
	_, before := f.computeBaseline(i.lower, eta[1:])
	_, after := f.computeBaseline(i.upper, eta[1:])
	logMu := f.defineLogParameter(0, eta)
	return convertLogHazard(logMu.Add(after.Sub(before).Log())).lower.Sub(logMu.Exp().Mul(before))
}

// Mean is NaN, as it would depend on the hazard after the last time in the data.
func (f *cox) Mean(_ []float64, _ Row, out []float64) { out[0] = math.NaN() }

// Simulate inverts the cumulative hazard by bisection.
func (f *cox) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	knots, target := f.options.BaselineKnots, rng.ExpFloat64()/nonNegative(f.value(0, eta))
	values, integrals := make([]float64, len(eta)-1), make([]float64, len(eta)-1)
	lower, upper := knots[0], knots[len(knots)-1]
	knots.Evaluate(upper, values, integrals)
	if excess := target - floats.Sum(eta[1:]); !(excess < 0) { // the hazard is constant from the last knot on
		out[0] = upper + excess/floats.Dot(values, eta[1:])
		return
	}
	for range 60 {
		out[0] = (lower + upper) / 2
		if knots.Evaluate(out[0], values, integrals); floats.Dot(integrals, eta[1:]) < target {
			lower = out[0]
		} else {
			upper = out[0]
		}
	}
}
