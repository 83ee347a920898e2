package integration

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"gpusample"
	"gpusample/internal/modeltest"
)

// Without data every variable has its prior's moments, which checks the Jacobian of the move along the ridge.
func TestScaleRidgeKeepsThePriors(t *testing.T) {
	halfNormal := [2]float64{math.Sqrt(2 / math.Pi), math.Sqrt(1 - 2/math.Pi)}
	for _, formula := range []string{"exp(a) * b", "b / a"} {
		fit := sampleColumns(t, gpusample.Spec{
			Formula: "bf(y ~ " + formula + ", a ~ 1, b ~ x + (1 | top) + (1 | g), nl = TRUE)", PriorOnly: true, ESS: 4000,
			Priors: []string{"b_a ~ normal(1, 0.5)", "b_b ~ normal(-1, 2)", "sd ~ normal(0, 1)", "sd_g ~ gamma(16, 8)", "sigma ~ normal(0, 1)"},
		}, modeltest.GenerateData(200))
		assertMoments(t, fit, map[string][2]float64{
			"b_a_Intercept": {1, 0.5}, "b_b_Intercept": {-1, 2}, "b_b_x": {-1, 2}, "sd_top__b_Intercept": halfNormal,
			"sd_g__b_Intercept": {2, 0.5}, "r_g__b[g0,Intercept]": {0, math.Sqrt(4.25)},
		})
	}
}

// In a^2 * x the data determine only the size of a, so the two signs have the odds of the prior.
func TestMirrorModesHaveThePriorOdds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x := generateNormalColumn(random, 400)
	y := generateNormalColumn(random, len(x))
	for i := range y {
		y[i] = 4*x[i] + y[i]/10
	}
	fit := sampleColumns(t, gpusample.Spec{
		Formula: "bf(y ~ a^2 * x, a ~ 1, nl = TRUE)", Priors: []string{"prior(normal(1, 2), nlpar = a)"}, ESS: 4000,
	}, gpusample.Columns{"x": x, "y": y})
	_, slope := stat.LinearRegression(x, y, nil, true)
	size := math.Sqrt(slope)
	meanSign := math.Tanh(size / 4) // the log odds are 2 size × mean / sd²
	assertMoments(t, fit, map[string][2]float64{"b_a_Intercept": {size * meanSign, size * math.Sqrt(1-meanSign*meanSign)}})
}

func TestInvalidNonlinearFormulasAreRefused(t *testing.T) {
	for formula, message := range map[string]string{
		"bf(y ~ a * expp(x), a ~ 1, nl = TRUE)":          `did you mean "exp"`,
		"bf(y ~ a * log(x, 2), a ~ 1, nl = TRUE)":        "cannot take 2 arguments",
		"bf(y ~ a * f, a ~ 1, nl = TRUE)":                "3 labels",
		"bf(y ~ a * rate, a ~ 1, nl = TRUE)":             `no column "rate"`,
		"bf(y ~ a * x, a + unused ~ 1, nl = TRUE)":       "no such parameter",
		"bf(y ~ a * sigma, a ~ 1, sigma ~ 1, nl = TRUE)": "a parameter of the family",
	} {
		_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: formula}, gpusample.Options{Device: gpusample.DeviceCPU, Table: modeltest.GenerateData(20)})
		assertError(t, err, gpusample.ErrInput, message)
	}
}
