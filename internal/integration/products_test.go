package integration

import (
	"math"
	"testing"

	"gpusample"
	"gpusample/internal/modeltest"
)

// With two steps and a known error the posterior has two dimensions, and a grid gives its moments.
func TestMonotonicPosteriorMatchesQuadrature(t *testing.T) {
	dose, y := []float64{0, 1, 1, 1, 2, 2}, []float64{0.2, 1.1, 0.4, 0.9, 2.5, 1.2}
	var total, sums, squares [2]float64
	for slope := -4.0; slope < 4; slope += 0.02 {
		for fraction := 0.0025; fraction < 1; fraction += 0.005 {
			var residualSum, residualSquares float64
			for i, value := range y {
				residual := value - 2*slope*[]float64{0, fraction, 1}[int(dose[i])]
				residualSum, residualSquares = residualSum+residual, residualSquares+residual*residual
			}
			weight := fraction * math.Exp(-(slope*slope+residualSquares-residualSum*residualSum/float64(len(y)))/2) // the flat intercept is integrated out
			for k, value := range []float64{slope, fraction} {
				total[k], sums[k], squares[k] = total[k]+weight, sums[k]+weight*value, squares[k]+weight*value*value
			}
		}
	}
	expected := map[string][2]float64{}
	for k, name := range []string{"bsp_modose", "simo_modose1[1]"} {
		mean := sums[k] / total[k]
		expected[name] = [2]float64{mean, math.Sqrt(squares[k]/total[k] - mean*mean)}
	}
	assertMoments(t, sampleColumns(t, gpusample.Spec{
		Formula: "y | se(1) ~ mo(dose)", ESS: 4000,
		Priors: []string{"Intercept ~ flat", "prior(normal(0, 1), class = b)", "prior(dirichlet(2, 1), class = simo, coef = modose1)"},
	}, gpusample.Columns{"dose": dose, "y": y}), expected)
}

// With every other parameter constant, a latent value is normal, with the sum of its sources' precisions.
func TestLatentValuesCombineTheirSources(t *testing.T) {
	data := gpusample.Columns{"y": []float64{3, 1, 2}, "x": []float64{1, math.NaN(), 2}, "z": []float64{1, 0, 2}}
	for _, test := range []struct {
		formula  string
		priors   []string
		expected map[string][2]float64
	}{
		{"y ~ 0 + me(z, 0.5)", []string{"meanme ~ constant(1)", "sdme ~ constant(1)"}, map[string][2]float64{"Xme_mez[1]": {(6 + 4 + 1) / 9.0, 1 / 3.0}}},
		{"bf(y ~ 0 + mi(x)) + bf(x | mi() ~ 1) + set_rescor(FALSE)", []string{"Intercept_x ~ constant(1)"}, map[string][2]float64{"Ymi_x[2]": {(2 + 1) / 5.0, math.Sqrt(0.2)}}},
		{"bf(y ~ 0 + mi(x)) + bf(x | mi(0.5) ~ 1) + set_rescor(FALSE)", []string{"Intercept_x ~ constant(1)"}, map[string][2]float64{
			"Yl_x[1]": {(6 + 4 + 1) / 9.0, 1 / 3.0}, "Yl_x[2]": {(2 + 1) / 5.0, math.Sqrt(0.2)},
		}},
	} {
		spec := gpusample.Spec{Formula: test.formula, Priors: append(test.priors, "b ~ constant(2)", "sigma ~ constant(1)"), ESS: 4000}
		assertMoments(t, sampleColumns(t, spec, data), test.expected)
	}
}

func TestInvalidProductTermsAreRefused(t *testing.T) {
	for formula, message := range map[string]string{
		"y ~ mo(f)":                           "unordered labels",
		"y ~ mo(x)":                           "takes integers",
		"y ~ log(mo(level))":                  "cannot stand here",
		"y ~ (mo(level) | h)":                 "needs a population-level term",
		"y ~ mo(level, 1) + mo(rating, 1)":    "4 and 3 steps",
		"y ~ me(x, level)":                    "must be a positive number",
		"y ~ me(x, w, gr = g)":                "one measurement per level",
		"y ~ me(x, w) + me(x, a):f":           "two descriptions",
		"y ~ mi(x)":                           "needs a formula for its missing values",
		"y | mi() ~ mi(y)":                    "also a predictor",
		"y | mi() + trunc(lb = -9) ~ x":       "cannot be combined",
		"bf(count | mi() ~ x) + poisson()":    "not supported for poisson",
		"y | subset(level > 1) ~ me(x, 1)":    "cannot be combined",
		"bf(rating ~ cs(mo(level))) + acat()": "inside cs()",
	} {
		_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: formula}, gpusample.Options{Device: gpusample.DeviceCPU, Table: modeltest.GenerateData(60)})
		assertError(t, err, gpusample.ErrInput, message)
	}
}
