package model_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
)

// makeAmbiguousData adds columns whose names extend a factor's name or equal a parameter's.
func makeAmbiguousData() map[string]any {
	data := modeltest.GenerateData(100)
	data["fraction"], data["sigma"], data["mu"] = data["share"], data["w"], data["day"]
	return data
}

func TestMostSpecificPriorApplies(t *testing.T) {
	const (
		gaussian   = "gaussian: y ~ x * f + (x | g) + (1 | g:h); sigma ~ x + (1 | g)"
		categories = "multinomial: cbind(a, b, c) ~ x + w + (1 | g)"
		set        = " ~ normal(7, 7)"
	)
	for _, test := range []struct{ model, target, expected string }{
		{gaussian, "b", "b_x b_ff1 b_ff2 b_x:ff1 b_x:ff2"},
		{gaussian, "b_x", "b_x"},
		{gaussian, "b_f", "b_ff1 b_ff2"},
		{gaussian, "b_x:f", "b_x:ff1 b_x:ff2"},
		{"gaussian: y ~ f + fraction + poly(x, 2)", "b_f", "b_ff1 b_ff2"},
		{"gaussian: y ~ f + fraction + poly(x, 2)", "b_polyx2", "b_polyx21 b_polyx22"},
		{"categorical: h ~ f + fraction", "b_muh1_f", "b_muh1_ff1 b_muh1_ff2"},
		{"gaussian: y ~ sigma; sigma ~ x", "b_sigma", "b_sigma"},
		{gaussian, "b_sigma", "b_sigma_x"},
		{gaussian, "Intercept", "Intercept"},
		{gaussian, "b_Intercept", "b_Intercept"},
		{gaussian, "sd", "sd_g__Intercept sd_g__x sd_g__sigma_Intercept sd_g:h__Intercept"},
		{gaussian, "sd_g", "sd_g__Intercept sd_g__x sd_g__sigma_Intercept"},
		{gaussian, "sd_g__Intercept", "sd_g__Intercept"},
		{gaussian, "sd__mu", "sd_g__Intercept sd_g__x sd_g:h__Intercept"},
		{gaussian, "sd_g__mu", "sd_g__Intercept sd_g__x"},
		{"gaussian: y ~ (1 | p | g); sigma ~ (1 | p | g)", "sd_g__mu", "sd_g__Intercept"},
		{categories, "sd__mu", "sd_g__mub_Intercept sd_g__muc_Intercept"},
		{gaussian, "sd__sigma", "sd_g__sigma_Intercept"},
		{gaussian + " @ sd_g__x ~ exponential(1)", "sd_g", "sd_g__Intercept sd_g__sigma_Intercept"},
		{categories, "b_x", "b_mub_x b_muc_x"},
		{categories, "b_muc", "b_muc_x b_muc_w"},
		{categories, "Intercept", "Intercept_mub Intercept_muc"},
		{"cumulative: rating ~ x", "Intercept[2]", "Intercept[2]"},
		{"poisson: count ~ rw(day) + rw(day, by = h)", "sd_rw_day", "sd_rw_day"},
	} {
		var got []string
		for _, p := range modeltest.MustBuild(t, test.model+" @ "+test.target+set, makeAmbiguousData(), model.Options{}).Priors {
			if slices.Equal(p.Prior.Args, []float64{7, 7}) {
				got = append(got, p.Parameter)
			}
		}
		if strings.Join(got, " ") != test.expected {
			t.Errorf("%s in %s covers %v, expected %s", test.target, test.model, got, test.expected)
		}
	}
}

func formatPriors(m *model.Model) map[string]string {
	priors := map[string]string{}
	for _, p := range m.Priors {
		priors[p.Parameter] = p.Prior.String()
	}
	return priors
}

// checkRoundTrip verifies that the statements that a fit records resolve to the same priors.
func checkRoundTrip(t *testing.T, m *model.Model, modelText string, data map[string]any) {
	t.Helper()
	text := strings.Join(append([]string{modelText}, m.PriorStatements()...), " @ ")
	if got, expected := formatPriors(modeltest.MustBuild(t, text, data, model.Options{})), formatPriors(m); !maps.Equal(got, expected) {
		t.Errorf("%s:\n     got %v\nexpected %v", text, got, expected)
	}
}

func TestBrmsCallsDistinguishClassesFromColumns(t *testing.T) {
	for _, test := range []struct{ model, statement, expected string }{
		{"gaussian: y ~ sigma; sigma ~ x", "prior(normal(7, 7), coef = sigma)", "b_sigma"},
		{"gaussian: y ~ sigma; sigma ~ x", "prior(normal(7, 7), dpar = sigma)", "b_sigma_x"},
		{"gaussian: y ~ (mu | g)", "prior(normal(7, 7), sd, group = g)", "sd_g__Intercept sd_g__mu"},
		{"gaussian: y ~ (mu | g)", "prior(normal(7, 7), sd, mu, g)", "sd_g__mu"},
	} {
		data := makeAmbiguousData()
		m := modeltest.MustBuild(t, test.model+" @ "+test.statement, data, model.Options{})
		var got []string
		for _, p := range m.Priors {
			if !p.Default {
				got = append(got, p.Parameter)
			}
		}
		if strings.Join(got, " ") != test.expected {
			t.Errorf("%s in %s covers %v, expected %s", test.statement, test.model, got, test.expected)
		}
		checkRoundTrip(t, m, test.model, data)
	}
}

func TestTildeStatementDoesNotInheritBounds(t *testing.T) {
	m := modeltest.MustBuild(t, "gaussian: y ~ x + w @ b ~ normal(0, 2), lb = 0 @ b_x ~ normal(0, 1)", modeltest.GenerateData(50), model.Options{})
	if got := formatPriors(m); got["b_x"] != "normal(0, 1)" || got["b_w"] != "normal(0, 2), lb = 0" {
		t.Errorf("got %v", got)
	}
}

// readBrmsData decodes the columns of testdata/brms_priors.json, which are numbers or labels.
func readBrmsData(t *testing.T, columns map[string]json.RawMessage) map[string]any {
	t.Helper()
	data := map[string]any{}
	for name, column := range columns {
		var numbers []float64
		var labels []string
		if json.Unmarshal(column, &numbers) == nil {
			data[name] = numbers
			continue
		}
		if err := json.Unmarshal(column, &labels); err != nil {
			t.Fatal(err)
		}
		data[name] = labels
	}
	return data
}

// naturalBounds returns the range of a parameter, which Stan declares and a PriorInForce omits.
func naturalBounds(m *model.Model, parameter string) transform.Interval {
	for _, predictor := range m.Predictors {
		if p := predictor.Parameter; p.Name == parameter {
			return transform.Interval{Lower: p.Lower, Upper: p.Upper}
		}
	}
	if strings.HasPrefix(parameter, "sd_") {
		return transform.Interval{Lower: 0, Upper: math.Inf(1)}
	}
	return transform.Unbounded
}

// The expected values are those in brms's Stan code; see testdata/brms_priors.R.
func TestPriorsMatchBrms(t *testing.T) {
	var sample struct {
		Data  map[string]json.RawMessage
		Cases []struct {
			Family, Formula string
			Priors          []string
			Expected        map[string]string
		}
	}
	content, err := os.ReadFile("testdata/brms_priors.json")
	if err = errors.Join(err, json.Unmarshal(content, &sample)); err != nil {
		t.Fatal(err)
	}
	data, untested := readBrmsData(t, sample.Data), family.Names()
	for _, c := range sample.Cases {
		modelText := c.Family + ": " + c.Formula
		m := modeltest.MustBuild(t, strings.Join(append([]string{modelText}, c.Priors...), " @ "), data, model.Options{})
		untested = slices.DeleteFunc(untested, func(name string) bool { return name == m.Family.Choice().Name })
		if len(m.Priors) != len(c.Expected) {
			t.Errorf("%s:\n     got %v\nexpected %v", modelText, formatPriors(m), c.Expected)
			continue
		}
		for _, p := range m.Priors {
			expected, err := prior.ParseDistribution(c.Expected[p.Parameter])
			got, natural := p.Prior, naturalBounds(m, p.Parameter)
			got.Lower, got.Upper = max(got.Lower, natural.Lower), min(got.Upper, natural.Upper)
			if err != nil || got.Name != expected.Name || got.Lower != expected.Lower || got.Upper != expected.Upper ||
				!floats.EqualApprox(got.Args, expected.Args, 1e-13) { // R prints 15 digits
				t.Errorf("%s with %v: %s ~ %s, expected %s", modelText, c.Priors, p.Parameter, got, c.Expected[p.Parameter])
			}
		}
		checkRoundTrip(t, m, modelText, data)
	}
	if len(untested) > 0 {
		t.Errorf("testdata/brms_priors.R has no case for %v", untested)
	}
}

// The expected values follow brms's rule, with R's median and mad.
func TestDefaultPriors(t *testing.T) {
	data := map[string]any{"y": []float64{0, 10, 20, 40, 1000}, "o": []float64{1, 1, 1, 1, 2}, "g": []int{1, 1, 2, 2, 3}}
	for text, expected := range map[string]string{
		"gaussian: y ~ (1 | g)":            "Intercept ~ student_t(3, 20, 29.7); sigma ~ student_t(3, 0, 29.7); sd ~ student_t(3, 0, 29.7)",
		"gaussian: y ~ o; sigma ~ 1":       "b ~ flat; Intercept ~ student_t(3, 20, 29.7); Intercept_sigma ~ student_t(3, 0, 2.5)",
		"negbinomial: y ~ offset(o)":       "Intercept ~ student_t(3, 1.8, 2.5); shape ~ inv_gamma(0.4, 0.3)",
		"binomial: y | trials(1000) ~ 1+o": "b ~ flat; Intercept ~ student_t(3, 0, 2.5)",
	} {
		if got := strings.Join(modeltest.MustBuild(t, text, data, model.Options{}).PriorStatements(), "; "); got != expected {
			t.Errorf("%s:\n got %s\nwant %s", text, got, expected)
		}
	}
}
