package family

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/mspline"
)

var testKnots = mspline.Knots{0, 2, 7}

// computeCompoundReference is textbook for the families that are built from others, or NaN.
func computeCompoundReference(f Family, s *sample, row int, parameters map[string]float64) float64 {
	y, eta := s.Y[0][row], s.eta[row]
	switch f.Choice().Name {
	case Cox:
		values, integrals := make([]float64, len(eta)-1), make([]float64, len(eta)-1)
		testKnots.Evaluate(y, values, integrals)
		return math.Log(parameters["mu"]*floats.Dot(values, eta[1:])) - parameters["mu"]*floats.Dot(integrals, eta[1:])
	case "beta_binomial":
		a, b := parameters["mu"]*parameters["phi"], (1-parameters["mu"])*parameters["phi"]
		trials := s.Trials[row]
		return mathext.Lbeta(a+y, b+trials-y) - mathext.Lbeta(a, b) - mathext.Lbeta(y+1, trials-y+1) - math.Log(trials+1)
	case "dirichlet", "dirichlet_multinomial":
		var shapes, values []float64
		for k, logOdds := range slices.Insert(slices.Clone(eta[:len(eta)-1]), 0, 0) {
			if !math.IsNaN(s.Y[k][row]) {
				shapes, values = append(shapes, math.Exp(logOdds)), append(values, s.Y[k][row])
			}
		}
		floats.Scale(f.Choice().Parameters[1].Link.Inverse(eta[len(eta)-1])/floats.Sum(shapes), shapes)
		if f.Choice().Kind == Proportions {
			return distmv.NewDirichlet(shapes, nil).LogProb(values)
		}
		logRatio := func(a, y float64) float64 { return logFactorial(a+y-1) - logFactorial(a-1) - logFactorial(y) }
		logP := -logRatio(floats.Sum(shapes), floats.Sum(values))
		for k, shape := range shapes {
			logP += logRatio(shape, values[k])
		}
		return logP
	}
	return computeWrapperReference(f, s, row, parameters)
}

func computeWrapperReference(f Family, s *sample, row int, parameters map[string]float64) float64 {
	y := s.Y[0][row]
	computeInner := func(inner Family, y float64) float64 {
		single := &sample{Y: [][]float64{{y}}, eta: s.eta[row:][:1]}
		if s.Trials != nil {
			single.Trials = s.Trials[row:][:1]
		}
		return textbook(inner, single, 0)
	}
	switch f := f.(type) {
	case *zeroInflated:
		if y == 0 {
			return math.Log(parameters["zi"] + (1-parameters["zi"])*math.Exp(computeInner(f.inner, 0)))
		}
		return math.Log1p(-parameters["zi"]) + computeInner(f.inner, y)
	case *hurdle:
		p, zeroProbability := parameters["zi"]+parameters["hu"], 0.0
		if y == 0 {
			return math.Log(p)
		}
		if f.choice.HasCountResponse() {
			zeroProbability = math.Exp(computeInner(f.inner, 0))
		}
		return math.Log((1-p)/(1-zeroProbability)) + computeInner(f.inner, y)
	case *zeroOneInflated:
		if y == 0 || y == 1 {
			return math.Log(parameters["zoi"]) + distuv.Bernoulli{P: parameters["coi"]}.LogProb(y)
		}
		return math.Log1p(-parameters["zoi"]) + computeInner(f.inner, y)
	}
	return math.NaN()
}

func TestCompoundFamiliesRefuseInvalidRows(t *testing.T) {
	for _, test := range []struct {
		family   string
		r        Responses
		expected string
	}{
		{"hurdle_poisson", Responses{Y: [][]float64{{0, 0.5}}}, "whole counts"},
		{"hurdle_gamma", Responses{Y: [][]float64{{0, -1}}}, "numbers of 0 or more"},
		{"hurdle_lognormal", Responses{Y: [][]float64{{0, math.Inf(1)}}}, "numbers of 0 or more"},
		{"zero_inflated_beta", Responses{Y: [][]float64{{0, 1}}}, "numbers of 0 or more and below 1"},
		{"zero_one_inflated_beta", Responses{Y: [][]float64{{1, 1.5}}}, "numbers from 0 to 1"},
		{"zero_inflated_beta_binomial", Responses{Y: [][]float64{{0, 3}}, Trials: []float64{0, 2}}, "no more successes than trials"},
		{"dirichlet", Responses{Y: [][]float64{{0.1, 0}, {0.9, 1}}}, "proportions above 0"},
		{"dirichlet", Responses{Y: [][]float64{{0.333333333, 0.333}, {0.666666666, 0.666}}}, "proportions that add up to 1, not to 0.999 "},
		{"dirichlet_multinomial", Responses{Y: [][]float64{{math.NaN(), 0.5}, {1, 1}}}, "whole counts"},
	} {
		f := mustFamily(t, test.family, Options{Categories: 2})
		if row, requirement := f.Check(&test.r); row != 1 || !strings.HasPrefix(requirement, test.expected) {
			t.Errorf("%s: row %d needs %q, expected row 1 and %q", test.family, row, requirement, test.expected)
		}
	}
}

func TestWrappersKeepSufficientStatistics(t *testing.T) {
	r := &Responses{Y: [][]float64{{0, 0.25, 0.5}}}
	for _, name := range []string{"hurdle_poisson", "hurdle_gamma", "hurdle_lognormal", "zero_inflated_beta", "zero_one_inflated_beta"} {
		if keys := mustFamily(t, name, Options{}).Keys(r); len(keys) > 0 {
			t.Errorf("%s merges only the rows that agree in %v", name, keys)
		}
	}
}

// Rejection sampling would need up to 1e9 attempts for one of these draws.
func TestPositiveCountsHaveTheirMeans(t *testing.T) {
	rng := newRandom()
	for _, test := range []struct{ mean, shape float64 }{{0.02, 5}, {3, 1e-9}, {200, 0.01}, {40, 1e9}} {
		draws := make([]float64, 20_000)
		for i := range draws {
			draws[i] = drawPositiveNegbinomial(rng, test.mean, test.shape)
		}
		onePerPositive := test.mean / (1 + test.mean/test.shape) / math.Expm1(test.shape*math.Log1p(test.mean/test.shape))
		if test.mean < test.shape {
			checkMean(t, "count", draws, test.mean/-math.Expm1(-test.shape*math.Log1p(test.mean/test.shape)))
			continue
		}
		for i, draw := range draws { // the tail is too heavy for a test of the mean
			draws[i] = indicator(draw == 1)
		}
		checkMean(t, "fraction of ones", draws, onePerPositive)
	}
}
