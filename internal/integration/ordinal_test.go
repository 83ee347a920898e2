package integration

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample"
	"gpusample/internal/modeltest"
)

// With weights of 0 every variable has its prior's moments, which checks the Jacobian of the expanded latent scale.
func TestLatentScaleKeepsThePriors(t *testing.T) {
	data := modeltest.GenerateData(40)
	data["zero"] = make([]float64, 40)
	common := []string{"Intercept ~ normal(1, 0.5)", "b ~ normal(-1, 2)", "sd ~ gamma(16, 8)"}
	t.Run("intercept", func(t *testing.T) {
		fit := sampleColumns(t, gpusample.Spec{
			Formula: "rating | weights(zero) ~ cs(x) + (1 | h); disc ~ 1", Family: "acat", ESS: 4000,
			Priors: append(slices.Clone(common), "Intercept_disc ~ normal(0.5, 0.2)"),
		}, data)
		assertMoments(t, fit, map[string][2]float64{
			"b_Intercept[1]": {1, 0.5}, "b_Intercept[3]": {1, 0.5}, "bcs_x[2]": {-1, 2}, "b_disc_Intercept": {0.5, 0.2},
			"sd_h__Intercept": {2, 0.5}, "r_h[h0,Intercept]": {0, math.Sqrt(4.25)},
		})
	})
	t.Run("cell means", func(t *testing.T) {
		fit := sampleColumns(t, gpusample.Spec{
			Formula: "rating | weights(zero) + thres(3, gr = f) ~ x + (1 | h); disc ~ 0 + f", Family: `cumulative(threshold = "equidistant")`, ESS: 4000,
			Priors: append(slices.Clone(common), "b_disc ~ normal(0.5, 0.2)", "delta ~ gamma(9, 3)"),
		}, data)
		assertMoments(t, fit, map[string][2]float64{
			"b_Intercept[f0,1]": {1, 0.5}, "b_Intercept[f2,2]": {4, math.Sqrt(1.25)}, "b_x": {-1, 2}, "b_disc_ff1": {0.5, 0.2},
			"delta_2": {3, 1}, "sd_h__Intercept": {2, 0.5},
		})
	})
}

func TestDiscWithAnInterceptNeedsFewGradients(t *testing.T) {
	const rowCount, maxGradients = 2000, 30_000
	random := rand.New(rand.NewPCG(1, 2))
	x, y := generateNormalColumn(random, rowCount), generateNormalColumn(random, rowCount)
	for i := range y {
		y[i] = min(max(math.Round(2.5+x[i]+y[i]*math.Exp(x[i]/4)), 1), 4)
	}
	fit := sampleColumns(t, gpusample.Spec{Formula: "y ~ x; disc ~ x", Family: "cumulative(probit)"}, gpusample.Columns{"x": x, "y": y})
	if count := fit.Gradients.Warmup + fit.Gradients.Sampling; !fit.Trusted() || count > maxGradients {
		t.Errorf("%d gradients and the problems %v, expected at most %d and none", count, fit.Problems, maxGradients)
	}
}
