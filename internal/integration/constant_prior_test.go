package integration

import (
	"math"
	"slices"
	"testing"

	"gpusample"
	"gpusample/internal/modeltest"
)

// With sigma, the sd and the other coefficients fixed, each group effect has a conjugate normal posterior.
func TestConstantPriorsGiveTheConjugatePosterior(t *testing.T) {
	const intercept, slope, sd, sigma = 0.3, 0.5, 0.25, 2
	columns := modeltest.GenerateData(200)
	fit := sampleColumns(t, gpusample.Spec{Formula: "y ~ x + (1 | h)", Priors: []string{
		"b_Intercept ~ constant(0.3)", "c(prior(constant(0.5)), prior(constant(0.25), class = sd), prior(constant(2), class = sigma))",
	}}, columns)
	precision, score := 1/(sd*sd), 0.0
	for row, group := range columns["h"].([]string) {
		if group == "h0" {
			precision += 1.0 / (sigma * sigma)
			score += (columns["y"].([]float64)[row] - intercept - slope*columns["x"].([]float64)[row]) / (sigma * sigma)
		}
	}
	summary, err := fit.Summary()
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]float64{"b_Intercept": intercept, "b_x": slope, "sd_h__Intercept": sd, "sigma": sigma} {
		if s := summary[slices.Index(fit.Names(), name)]; s.Mean != expected || s.SD != 0 {
			t.Errorf("%s has mean %v and sd %v, expected the constant %v", name, s.Mean, s.SD, expected)
		}
	}
	assertMoments(t, fit, map[string][2]float64{"r_h[h0,Intercept]": {score / precision, 1 / math.Sqrt(precision)}})
}

func TestImpossibleConstantsAreRefused(t *testing.T) {
	for priors, message := range map[string]string{
		"sigma ~ constant(0)": "must lie above 0",
		"prior(constant(1), class = sigma) + prior(constant(0), class = Intercept)": "nothing to estimate",
	} {
		_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: "y ~ 1", Priors: []string{priors}},
			gpusample.Options{Device: gpusample.DeviceCPU, Table: modeltest.GenerateData(20)})
		assertError(t, err, gpusample.ErrInput, message)
	}
}
