package gpusample_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

func mustFit(t *testing.T, spec gpusample.Spec, data gpusample.Columns) *gpusample.Fit {
	t.Helper()
	fit, err := gpusample.Run(t.Context(), spec, gpusample.Options{Table: data, Device: gpusample.DeviceCPU})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { fit.Close() })
	return fit
}

// computeExactSensitivity is the diagnostic of Kallioinen et al. (2023) for exact posteriors: the cumulative
// Jensen-Shannon distances at the powers 0.99 and 1.01, by quadrature from lower to upper.
func computeExactSensitivity(getPosterior func(power float64) distuv.Normal, lower, upper float64) float64 {
	sum := 0.0
	for _, power := range []float64{0.99, 1.01} {
		distance := 0.0
		for _, getTail := range []func(distuv.Normal, float64) float64{distuv.Normal.CDF, distuv.Normal.Survival} {
			var divergence, bound float64
			for _, x := range floats.Span(make([]float64, 2000), lower, upper) {
				p, q := getTail(getPosterior(1), x), getTail(getPosterior(power), x)
				divergence, bound = divergence+p*math.Log2(2*p/(p+q))+q*math.Log2(2*q/(p+q)), bound+p+q
			}
			distance = max(distance, math.Sqrt(divergence/bound))
		}
		sum += distance
	}
	return sum / (2 * math.Log2(1.01))
}

func TestSensitivityOfConjugateNormal(t *testing.T) {
	for _, c := range []struct {
		priorMean, priorSD float64
		expected           gpusample.Diagnosis
	}{
		{0, 10, gpusample.Insensitive}, {1, 0.1, gpusample.PriorDriven}, {-2, 0.5, gpusample.PriorDataConflict},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			const dataMean, dataPrecision = 1, 4
			spec := gpusample.Spec{Formula: "y | se(se) ~ 1", Priors: []string{fmt.Sprintf("Intercept ~ normal(%v, %v)", c.priorMean, c.priorSD)}, Seed: 1, Draws: 10_000}
			fit := mustFit(t, spec, gpusample.Columns{"y": []float64{0, 0.5, 1.5, 2}, "se": []float64{1, 1, 1, 1}})
			rows, err := fit.Sensitivity(t.Context(), gpusample.SensitivityOptions{Variables: []string{"b_Intercept"}, Expressions: []string{"-2 * b_Intercept"}})
			draws, drawsErr := fit.Variable("b_Intercept")
			if err != nil || drawsErr != nil || len(rows) != 2 {
				t.Fatal(rows, err, drawsErr)
			}
			getPosterior := func(priorPower, likelihoodPower float64) distuv.Normal {
				a, b := priorPower/(c.priorSD*c.priorSD), likelihoodPower*dataPrecision
				return distuv.Normal{Mu: (a*c.priorMean + b*dataMean) / (a + b), Sigma: 1 / math.Sqrt(a+b)}
			}
			prior := computeExactSensitivity(func(power float64) distuv.Normal { return getPosterior(power, 1) }, slices.Min(draws), slices.Max(draws))
			likelihood := computeExactSensitivity(func(power float64) distuv.Normal { return getPosterior(1, power) }, slices.Min(draws), slices.Max(draws))
			for _, row := range rows {
				if t.Log(row, prior, likelihood); !(math.Abs(row.Prior.Value/prior-1) < 0.05 && math.Abs(row.Likelihood.Value/likelihood-1) < 0.05) || row.Diagnosis != c.expected {
					t.Errorf("the row is %v, expected %v, %v and %q", row, prior, likelihood, c.expected)
				}
			}
		})
	}
}

// Among 400 group effects the likelihood's sensitivity is noise, and a saved fit must resolve a prior on a whole factor.
func TestSensitivityAmongManyEffects(t *testing.T) {
	data := reportData(800)
	factor, unobserved := make([]string, 800), make([]float64, 800)
	for i := range factor {
		factor[i], unobserved[i] = []string{"a", "b"}[i%2], 1e-6*float64(i%7)
	}
	data["f"], data["unobserved"] = factor, unobserved
	spec := gpusample.Spec{Formula: "normal ~ f + unobserved + (1 | pair)", Priors: []string{"b_f ~ normal(0.3, 0.05)", "b_unobserved ~ normal(0, 1)"}, Seed: 1}
	rows, err := mustFit(t, spec, data).Sensitivity(t.Context(), gpusample.SensitivityOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]gpusample.Diagnosis{"b_fb": gpusample.PriorDataConflict, "b_unobserved": gpusample.PriorDriven, "sd_pair__Intercept": gpusample.Insensitive} {
		if i := slices.IndexFunc(rows, func(row gpusample.SensitivityRow) bool { return row.Name == name }); i < 0 || rows[i].Diagnosis != expected {
			t.Errorf("the rows are %v, expected %q for %s", rows, expected, name)
		}
	}
	spec.PriorOnly, spec.Draws = true, 10
	if _, err := mustFit(t, spec, data).Sensitivity(t.Context(), gpusample.SensitivityOptions{}); err == nil || !strings.Contains(err.Error(), "--prior-only") {
		t.Errorf("a fit of the prior gives the error %v", err)
	}
}
