package initialize

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

func TestRefusals(t *testing.T) {
	data := modeltest.GenerateData(200)
	x, f := data["x"].([]float64), data["f"].([]string)
	var twice, split, zeros, equal, constant []float64
	for i := range x {
		inLevel := 0.0
		if f[i] == "f2" {
			inLevel = 1
		}
		twice, split = append(twice, 2*x[i]+1), append(split, max(0, math.Copysign(1, x[i]-0.3)))
		zeros, equal, constant = append(zeros, (1-inLevel)*float64(i%4)), append(equal, (1-inLevel)*x[i]+5), append(constant, 0.1)
	}
	data["twice"], data["split"], data["zeros"], data["equal"], data["constant"] = twice, split, zeros, equal, constant
	for text, expected := range map[string]string{
		"gaussian: y ~ x @ b_z ~ normal(0, 1)":                           "b_z: the model has no such parameter",
		"gaussian: y ~ x @ b ~ normal(0, 1) @ b ~ normal(0, 2)":          "given twice",
		"gaussian: y ~ share @ b_sh ~ normal(0, 1)":                      "b_sh: the model has no such parameter",
		"gaussian: y ~ share @ prior(normal(0, 1), coef = sh)":           "b_sh: the model has no such parameter",
		"gaussian: y ~ f @ prior(normal(0, 1), coef = f)":                "write 'b_f ~ normal(0, 1)'",
		"gaussian: y ~ x; sigma ~ x @ prior(normal(0, 1), coef = sigma)": "b_sigma: the model has no such parameter",
		"gaussian: y ~ x @ b ~ lkj(1)":                                   "no prior for a single number",
		"gaussian: y ~ (x | g) @ cor ~ normal(0, 1)":                     "such as lkj(1)",
		"gaussian: y ~ x @ sigma ~ uniform(-2, -1)":                      "leaves it no value",
		"gaussian: y ~ x; sgma ~ x":                                      `did you mean "sigma"`,
		"multinomial: cbind(a, b) ~ x @ alpha ~ dirichlet(1, 1)":         "the formula ~ 1",
		"multinomial: cbind(a, b) ~ 1 @ alpha ~ dirichlet(1, 1, 1)":      "such as dirichlet(1, 1)",
		"poisson: y ~ x":                                             "the response y is",
		"gaussian: y ~ x + twice":                                    "improper in b_",
		"gaussian: y ~ x + constant":                                 "improper in b_constant",
		"gaussian: y ~ f:h":                                          "improper in b_f",
		"gaussian: y ~ level + factor(level) + (1 | g)":              "improper in b_",
		"bernoulli: split ~ x + w":                                   "b_x",
		"bernoulli: split ~ x + (1 | g)":                             "improper in b_x",
		"categorical: split ~ x":                                     "improper in b_mu1_x",
		"cumulative: I(split + 1) ~ x":                               "improper in b_x",
		"poisson: zeros ~ x + f + (1 | g)":                           "improper in b_ff2",
		"gaussian: equal ~ f; sigma ~ f":                             "improper in b_sigma_ff2",
		"gaussian: twice ~ x":                                        "improper in sigma",
		"gaussian: y ~ x + twice @ b_twice ~ normal(0, 1)":           "",
		"bernoulli: split ~ x @ b ~ normal(0, 5)":                    "",
		"poisson: I(0 * zeros) ~ 1":                                  "",
		"gaussian: equal ~ f; sigma ~ f @ b_sigma ~ normal(0, 0.1)":  "",
		"gaussian: y ~ I(x + 2000) + I((x + 2000)^2) + I(x * 1e-12)": "improper in b_",
		"gaussian: y ~ I(x + 2000) + I((x + 2000)^2) + I(w * 1e-12)": "",
	} {
		m, err := modeltest.Build(text, data, model.Options{})
		if err == nil {
			_, err = Run(context.Background(), m)
		}
		if expected == "" && err != nil || expected != "" && (!errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), expected)) {
			t.Errorf("%s: got %v, expected %q", text, err, expected)
		}
	}
	if _, err := modeltest.Build("gaussian: y ~ x", data, model.Options{PriorOnly: true}); err == nil || !strings.Contains(err.Error(), "b_x has a flat prior") {
		t.Errorf("sampling a flat prior: %v", err)
	}
}
