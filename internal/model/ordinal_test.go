package model_test

import (
	"maps"
	"strings"
	"testing"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

// generateOrdinalData adds grade, which has 3 categories, and mixed, which has 2 where side is "b c" and otherwise 3.
func generateOrdinalData() map[string]any {
	const rowCount = 60
	data, grades, mixed, sides := modeltest.GenerateData(rowCount), []int{}, []int{}, []string{}
	for row := range rowCount {
		grades, mixed, sides = append(grades, 1+row%3), append(mixed, 1+row/2%(3-row%2)), append(sides, []string{"a", "b c"}[row%2])
	}
	data["grade"], data["mixed"], data["side"] = grades, mixed, sides
	return data
}

// The expected names are brms's, in its order.
func TestOrdinalAndCategoryVariableNames(t *testing.T) {
	const thresholds = "b_Intercept[1] b_Intercept[2] "
	for text, expected := range map[string]string{
		"cumulative: grade ~ x":                      thresholds + "b_x",
		"cumulative: bf(grade ~ x, disc = 2)":        thresholds + "b_x",
		"sratio: grade | thres(3) ~ x":               thresholds + "b_Intercept[3] b_x",
		"acat: grade ~ x; disc ~ y":                  thresholds + "b_disc_Intercept b_x b_disc_y",
		"acat: grade ~ cs(y) + x + cs(0 + side) - 0": thresholds + "b_x bcs_y[1] bcs_y[2] bcs_sidebc[1] bcs_sidebc[2]",
		"acat: grade ~ (0 + cs(x) || g)":             thresholds + "sd_g__Intercept[1] sd_g__Intercept[2] sd_g__x[1] sd_g__x[2]",
		"acat: grade ~ (cs(0 + x) | g)":              thresholds + "sd_g__x[1] sd_g__x[2] cor_g__x[1]__x[2]",
		"cratio: grade ~ (cs(1) | p | g) + (0 + x | p | g)": thresholds + "sd_g__Intercept[1] sd_g__Intercept[2] sd_g__x " +
			"cor_g__Intercept[1]__Intercept[2] cor_g__Intercept[1]__x cor_g__Intercept[2]__x",
		"cumulative(threshold = equidistant): grade ~ (1 | g)":             thresholds + "sd_g__Intercept delta",
		"cumulative: mixed | thres(gr = side) ~ 1":                         "b_Intercept[a,1] b_Intercept[a,2] b_Intercept[bc,1]",
		"acat(threshold = equidistant): mixed | thres(2, side) ~ 1":        "b_Intercept[a,1] b_Intercept[a,2] b_Intercept[bc,1] b_Intercept[bc,2] delta_1 delta_2",
		`categorical(refcat = "f1"): f ~ x; muf0 ~ y`:                      "b_muf0_Intercept b_muf2_Intercept b_muf0_y b_muf2_x",
		`categorical(refcat = 2): grade ~ x; mu1 ~ 1; mu3 ~ 0 + y`:         "b_mu1_Intercept b_mu3_y",
		`dirichlet_multinomial(refcat = "c"): cbind(a, b, c) ~ 1; mub ~ x`: "b_mua_Intercept b_mub_Intercept b_mub_x phi",
	} {
		m := modeltest.MustBuild(t, text, generateOrdinalData(), model.Options{})
		if got := strings.Join(m.Names[:m.MainVariables], " "); got != expected {
			t.Errorf("%s:\n     got %s\nexpected %s", text, got, expected)
		}
	}
}

// The expected priors are those in brms's Stan code.
func TestOrdinalPriors(t *testing.T) {
	const weak, own = "student_t(3, 0, 2.5)", "normal(0, 1)"
	for text, expected := range map[string]map[string]string{
		"sratio: grade ~ cs(x + y) @ prior(normal(0, 2), class = b) @ prior(normal(0, 1), coef = y)": {
			"Intercept[1]": weak, "Intercept[2]": weak, "bcs_x[1]": "normal(0, 2)", "bcs_x[2]": "normal(0, 2)", "bcs_y[1]": own, "bcs_y[2]": own,
		},
		`acat: grade ~ (cs(1) || g) @ prior(normal(0, 1), class = sd, group = g, coef = "Intercept[2]")`: {
			"Intercept[1]": weak, "Intercept[2]": weak, "sd_g__Intercept[1]": weak, "sd_g__Intercept[2]": own,
		},
		"cumulative(threshold = equidistant): grade ~ 1": {"Intercept[1]": weak, "delta": "flat"},
		"cumulative: mixed | thres(gr = side) ~ 1 @ prior(normal(0, 2), class = Intercept, group = a) @ prior(normal(0, 1), class = Intercept, group = a, coef = 2)": {
			"Intercept[a,1]": "normal(0, 2)", "Intercept[a,2]": own, "Intercept[bc,1]": weak,
		},
		"acat(threshold = equidistant): mixed | thres(gr = side) ~ 1 @ prior(normal(0, 1), class = delta, group = bc)": {
			"Intercept[a,1]": weak, "Intercept[bc,1]": weak, "delta_1": "flat", "delta_2": own,
		},
	} {
		data := generateOrdinalData()
		m := modeltest.MustBuild(t, text, data, model.Options{})
		if got := formatPriors(m); !maps.Equal(got, expected) {
			t.Errorf("%s:\n     got %v\nexpected %v", text, got, expected)
		}
		modelText, _, _ := strings.Cut(text, " @ ")
		checkRoundTrip(t, m, modelText, data)
	}
}

func TestOrdinalAndCategoryErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"gaussian: y ~ cs(x)":                                         "cs() is for an ordinal family",
		"poisson: count | thres(3) ~ x":                               "thres() is for an ordinal family",
		"acat: grade ~ x; disc ~ cs(x)":                               "cs() cannot stand here",
		"acat: grade ~ cs(x):y":                                       "cs() cannot stand here",
		"acat: grade ~ cs(offset(x))":                                 "offset(x) cannot be",
		"acat: grade ~ 0 + cs(x)":                                     "cannot be removed",
		"acat: grade ~ (x + cs(1) | g)":                               "has both cs() and other effects",
		"acat: grade | thres(gr = side) ~ cs(x)":                      "cs() cannot be combined with thres(gr = )",
		"acat: grade | thres(1) ~ x":                                  "is in category 3, but thres() allows only 2",
		"acat: grade | thres(2.5) ~ x":                                "thres() needs whole numbers",
		"acat: grade | thres(grade + 2) ~ x":                          "thres() needs one number for all rows",
		"acat: grade ~ x; dics ~ x":                                   `it has mu, disc`,
		"acat(threshold = sum_to_zero): grade ~ x":                    `does not support threshold = "sum_to_zero"`,
		"acat(threshold = equidistant): mixed | thres(gr = side) ~ 1": "a single threshold has no spacing",
		`categorical(refcat = "f7"): f ~ x`:                           `refcat = "f7" is no category of f`,
		`multinomial(refcat = "d"): cbind(a, b, c) ~ x`:               `refcat = "d" is no category`,
		"categorical: f ~ x; muf0 ~ y":                                "it has mu, muf1, muf2",
		`categorical(refcat = "f1"): f ~ 1 @ alpha ~ dirichlet(1)`:    "and no refcat has alpha",
	} {
		if _, err := modeltest.Build(text, generateOrdinalData(), model.Options{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got the error %v, expected %q", text, err, expected)
		}
	}
}
