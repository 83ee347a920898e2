package model_test

import (
	"testing"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

func TestPriorsMayUseMinResponse(t *testing.T) {
	data := map[string]any{"y": []float64{0.75, 0.5, 2, 1}, "min_Y": []float64{1, 3, 2, 5}}
	for _, c := range []struct{ statement, parameter, expected string }{
		{"prior(uniform(0, min_Y), class = ndt)", "ndt", "uniform(0, 0.5)"},
		{`set_prior("normal(min_Y / 2, 1)", class = "ndt", ub = "min_Y")`, "ndt", "normal(0.25, 1), ub = 0.5"},
		{"prior(normal(0, 3), coef = min_Y)", "b_min_Y", "normal(0, 3)"},
	} {
		m := modeltest.MustBuild(t, "shifted_lognormal: y ~ min_Y @ "+c.statement, data, model.Options{})
		if actual := formatPriors(m)[c.parameter]; actual != c.expected {
			t.Errorf("%s gives %q, expected %q", c.statement, actual, c.expected)
		}
	}
}
