package family

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/inputerr"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" gaussian ":          "gaussian",
		`"Gamma"`:             "gamma",
		`brmsfamily("Gamma")`: "gamma",
		`stats::binomial(link = "probit") # a comment`: "binomial(link = probit)",
		`c("gaussian", "log")`:                         "gaussian(link = log)",
		`'zi_poisson'`:                                 "zero_inflated_poisson",
		`brms::brmsfamily(link_sigma = "identity", link_nu = "logm1", family = "gaussian", link = NULL)`: "gaussian(link_sigma = identity)",
		`cumulative("probit", link_disc = "log", threshold = "flexible")`:                                "cumulative(link = probit)",
		`cumulative(threshold = "equidistant")`:                                                          `cumulative(threshold = "equidistant")`,
		`categorical(link = logit, refcat = NULL)`:                                                       "categorical",
		`categorical(refcat = 'a, "b"')`:                                                                 `categorical(refcat = "a, \"b\"")`,
		`multinomial(refcat = 2)`:                                                                        `multinomial(refcat = "2")`,
		"normal":                                                                                         "gaussian",
		`Gamma(link = "log")`:                                                                            "gamma",
		"Gamma()":                                                                                        "gamma(link = inverse)",
		"Gamma('inverse')":                                                                               "gamma(link = inverse)",
		"brms::Beta()":                                                                                   "beta",
		"bernoulli(probit)":                                                                              "bernoulli(link = probit)",
		"gaussian(link_sigma=identity)":                                                                  "gaussian(link_sigma = identity)",
		"student(identity, link = log)":                                                                  "student(link = log, link_sigma = identity)",
		"negbinomial(sqrt,\n\"identity\")":                                                               "negbinomial(link = sqrt, link_shape = identity)",
	} {
		choice, err := Parse(text)
		if err != nil || choice.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, choice, err, want)
		}
		if again, _ := Parse(want); !reflect.DeepEqual(again, choice) {
			t.Errorf("%s parses back to %+v", want, again)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"", Options{}, "cannot read the family"},
		{"gaussian(log", Options{}, "cannot read the family"},
		{"gausian", Options{}, `did you mean "gaussian"?`},
		{"quantile", Options{}, "bernoulli, beta,"},
		{"negbinomial2", Options{}, "brms family negbinomial2 is not supported"},
		{"mixture(gaussian(), gaussian())", Options{}, "brms family mixture is not supported"},
		{"bernoulli(probt)", Options{}, `did you mean "probit"?`},
		{"bernoulli(sqrt)", Options{}, "only these are supported: logit,"},
		{"betabinomial", Options{}, "the family betabinomial is not supported"},
		{"poisson(cauchit)", Options{}, "are supported: log, identity,"},
		{`poisson("")`, Options{}, `does not support link = ""`},
		{"poisson(link =)", Options{}, "cannot read the family"},
		{"poisson(log, log)", Options{}, "too many arguments"},
		{"poisson(link = log, link = sqrt)", Options{}, "link twice"},
		{`cumulative(threshold = "equidistent")`, Options{}, `did you mean "equidistant"?`},
		{`gaussian(threshold = "flexible")`, Options{}, "gaussian(threshold = ) is not supported"},
		{"categorical(refcat = NA)", Options{}, "does not support refcat = NA"},
		{"brmsfamily(link = log)", Options{}, "lacks the family's name"},
		{"lognormal", Options{SE: true}, "se() is not supported"},
		{"cumulative", Options{Categories: 1}, "2 or more categories"},
		{"multinomial", Options{}, "2 or more categories"},
	} {
		choice, err := Parse(c.text)
		if err == nil {
			_, err = choice.New(c.options)
		}
		if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestDefaultPriors(t *testing.T) {
	for text, want := range map[string]string{
		"gaussian":                        "sigma log  ",
		"gaussian(link_sigma = identity)": "sigma identity  ",
		"student":                         "nu logm1 gamma(2, 0.1) normal(2.7, 0.8)",
		"poisson":                         "mu log  ",
		"negbinomial":                     "shape log inv_gamma(0.4, 0.3) student_t(3, 0, 2.5)",
		"zero_inflated_poisson":           "zi logit beta(1, 1) logistic(0, 1)",
		"beta":                            "phi log gamma(0.01, 0.01) student_t(3, 0, 2.5)",
		"cumulative":                      "mu logit  student_t(3, 0, 2.5)",
	} {
		parameters := mustFamily(t, text, Options{Categories: 2}).Choice().Parameters
		p := parameters[len(parameters)-1]
		if got := strings.Join([]string{p.Name, string(p.Link), p.Prior, p.InterceptPrior}, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestSEReplacesSigma(t *testing.T) {
	if got := mustFamily(t, "student", Options{SE: true}).Choice().Parameters; len(got) != 2 || got[1].Name != "nu" {
		t.Errorf("parameters = %+v, want mu and nu", got)
	}
}

func TestLinks(t *testing.T) {
	const eta = 0.5
	for link, want := range map[Link]float64{
		Identity: 0.5, Log: 1.6487212707001282, Inverse: 2, Sqrt: 0.25, LogM1: 2.6487212707001282,
		Logit:        distuv.Logistic{S: 1}.CDF(eta),
		Probit:       distuv.UnitNormal.CDF(eta),
		Cauchit:      distuv.StudentsT{Sigma: 1, Nu: 1}.CDF(eta),
		ProbitApprox: distuv.Logistic{S: 1}.CDF(0.07056/8 + 1.5976/2),
		Softplus:     0.9740769841801067,
		Cloglog:      distuv.GumbelRight{Beta: 1}.Survival(-eta),
	} {
		slope := fd.Derivative(link.Inverse, eta, &fd.Settings{Formula: fd.Central})
		if !near(link.Inverse(eta), want, 1e-15) || !near(link.Apply(want), eta, 1e-15) || !near(link.Slope(eta), slope, 1e-8) {
			t.Errorf("%s: Inverse %v, Apply %v, Slope %v; want %v, %v, %v", link, link.Inverse(eta), link.Apply(want), link.Slope(eta), want, eta, slope)
		}
	}
}
