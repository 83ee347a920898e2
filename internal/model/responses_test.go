package model_test

import (
	"math"
	"strings"
	"testing"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

func makeMultivariateData() map[string]any {
	return map[string]any{
		"y_a": []float64{0, 10, 20, 40, 1000}, "z": []float64{1, 2, 3, 4, 5}, "k": []float64{0, 3, 3, 4, 9},
		"x": []float64{1, 0, 2, 5, 3}, "g": []int{1, 1, 2, 2, 3}, "rating": []int{1, 2, 3, 1, 2},
	}
}

// The expected names are brms's.
func TestMultivariateVariableNames(t *testing.T) {
	for text, expected := range map[string]string{
		"student: mvbind(y_a, log(z)) ~ x + (1 | p | g)": "b_ya_Intercept b_logz_Intercept b_ya_x b_logz_x sd_g__ya_Intercept sd_g__logz_Intercept " +
			"cor_g__ya_Intercept__logz_Intercept sigma_ya sigma_logz nu rescor__ya__logz r_g__ya[1,Intercept]",
		"student: bf(y_a ~ 1, sigma ~ (1 | g), nu = 4) + bf(rating ~ 1, family = cumulative)": "b_ya_Intercept b_sigma_ya_Intercept " +
			"b_rating_Intercept[1] b_rating_Intercept[2] sd_g__sigma_ya_Intercept r_g__sigma_ya[1,Intercept]",
	} {
		m := modeltest.MustBuild(t, text, makeMultivariateData(), model.Options{})
		if got := strings.Join(m.Names[:m.MainVariables+1], " "); got != expected {
			t.Errorf("%s:\n     got %s\nexpected %s", text, got, expected)
		}
	}
}

// The defaults follow brms's rule, with R's median and mad of each response's rows.
func TestEachResponseHasItsOwnPriors(t *testing.T) {
	const both = "gaussian: bf(mvbind(y_a, z) ~ x + (1 | p | g), sigma ~ (1 | p | g))"
	for text, expected := range map[string]map[string]string{
		"gaussian: mvbind(y_a, z) ~ (1 | g)": {
			"Intercept_ya": "student_t(3, 20, 29.7)", "sigma_ya": "student_t(3, 0, 29.7)", "sd_g__ya_Intercept": "student_t(3, 0, 29.7)",
			"Intercept_z": "student_t(3, 3, 2.5)", "sigma_z": "student_t(3, 0, 2.5)", "sd_g__z_Intercept": "student_t(3, 0, 2.5)", "rescor": "lkj(1)",
		},
		"list(gaussian, poisson): bf(y_a | subset(z < 4) ~ 1) + bf(k ~ 1)": {"Intercept_ya": "student_t(3, 10, 14.8)", "Intercept_k": "student_t(3, 1.1, 2.5)"},
		both + " @ prior(normal(0, 1), class = sd, resp = z) @ prior(normal(0, 2), class = sd, resp = ya, group = g)": {
			"sd_g__ya_Intercept": "normal(0, 2)", "sd_g__sigma_ya_Intercept": "normal(0, 2)",
			"sd_g__z_Intercept": "normal(0, 1)", "sd_g__sigma_z_Intercept": "student_t(3, 0, 2.5)",
		},
		both + " @ b ~ normal(0, 1) @ prior(normal(0, 2), coef = x, resp = z) @ Intercept_sigma ~ normal(0, 3) @ prior(lkj(4), class = rescor)": {
			"b_ya_x": "normal(0, 1)", "b_z_x": "normal(0, 2)", "Intercept_sigma_ya": "normal(0, 3)", "Intercept_sigma_z": "normal(0, 3)", "rescor": "lkj(4)",
		},
		"gaussian: bf(y_a ~ z) + bf(z ~ x) @ prior(normal(0, 1), class = b, resp = z)": {"b_ya_z": "flat", "b_z_x": "normal(0, 1)"},
	} {
		m := modeltest.MustBuild(t, text, makeMultivariateData(), model.Options{})
		got := formatPriors(m)
		for parameter, expectedPrior := range expected {
			if got[parameter] != expectedPrior {
				t.Errorf("%s: %s ~ %s, expected %s", text, parameter, got[parameter], expectedPrior)
			}
		}
		modelText, _, _ := strings.Cut(text, " @ ")
		checkRoundTrip(t, m, modelText, makeMultivariateData())
	}
}

func TestInvalidMultivariateModelsAreRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"list(gaussian, poisson): bf(z ~ 1) + bf(k ~ 1) + set_rescor(TRUE)": "all gaussian or all student",
		"list(gaussian, poisson): z ~ 1":                                    "2 elements, but the formula has 1",
		"gaussian: bf(z | subset(x) ~ 1) + bf(k ~ 1)":                       "set_rescor(FALSE)",
		"gaussian: bf(z | weights(x) ~ 1) + bf(k | weights(g) ~ 1)":         "a row has one weight",
		"student: bf(mvbind(z, k) ~ 1, nu = 4)":                             "share one nu",
		"poisson: bf(z | subset(x > 9) ~ 1) + bf(k ~ 1)":                    "no complete row for the response z",
		"poisson: bf(z ~ 1) + bf(I(k - 4) | subset(z > 1) ~ 1)":             "data:2: the response I(k - 4) is -1",
		"student: bf(z ~ 1, nu = 0.5)":                                      "outside its range",
		"gaussian: bf(z ~ 1, sigm = 1)":                                     `did you mean "sigma"`,
		"gaussian: bf(z ~ x, decomp = 'QR') @ b ~ normal(0, 1), lb = 0":     "no bounds",
	} {
		if _, err := modeltest.Build(text, makeMultivariateData(), model.Options{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error with %s", text, err, expected)
		}
	}
}

// The scaled columns of Q are orthogonal with a variance of 1, so the squares of their coefficients add up to the
// variance of the linear predictor. The last column is the residual of its regression on the others.
func TestQRPriorsApplyToOrthogonalColumns(t *testing.T) {
	m := modeltest.MustBuild(t, "gaussian: bf(z ~ factor(g) + x, decomp = 'QR') @ b ~ normal(0, 1) @ Intercept ~ flat", makeMultivariateData(), model.Options{})
	coef := make([]float64, len(m.Start.Latent))
	for k, value := range []float64{1, -2, 3} {
		coef[m.Coefficients[0].Columns[k]] = value
	}
	var squares, last float64
	for _, p := range m.Populations[0].Priors {
		last = p.Evaluate(coef)
		squares += last * last
	}
	// The predictor is 3, 0, 7, 16, 7, and x has the residuals ±0.5, ±1.5 and 0.
	if expectedSquares, expectedLast := 145.2/4, 3*math.Sqrt(5.0/4); !(math.Abs(squares-expectedSquares)+math.Abs(last-expectedLast) < 1e-10) {
		t.Errorf("got %v and %v, expected %v and %v", squares, last, expectedSquares, expectedLast)
	}
}

func TestNormalResponsesAreCompressed(t *testing.T) {
	for _, rescor := range []string{"TRUE", "FALSE"} {
		m := modeltest.MustBuild(t, "gaussian: bf(mvbind(y, positive) ~ x + w + (1 | h)) + set_rescor("+rescor+")", modeltest.GenerateData(500), model.Options{})
		if expected := 5 * 3; m.Cells.Count != expected {
			t.Errorf("rescor = %s gives %d cells, expected %d", rescor, m.Cells.Count, expected)
		}
	}
}
