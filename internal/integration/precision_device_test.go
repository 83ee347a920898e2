package integration

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/diagnostics"
	"gpusample/internal/run"
)

func fitAndSummarise(t *testing.T, spec config.Spec, o run.Options) (precision string, summary []diagnostics.Summary) {
	t.Helper()
	fit, err := run.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	defer fit.Close()
	if summary, err = fit.Summary(); err != nil || !fit.Trusted() {
		t.Fatalf("got the error %v and the problems %q", err, fit.Problems)
	}
	return fit.Precision, summary
}

// Without fp64, auto tries mixed precision however small the model is, so the measured error alone decides.
func TestAutoPrecisionOnDataThatBreakFP32(t *testing.T) {
	t.Setenv(gpu.DisableDoubleVariable, "1")
	if devices, err := gpu.Devices(); err != nil || devices[0].Unusable != "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("no usable device: ", err)
		}
		t.Skip("no usable device: ", err)
	}
	for name, c := range map[string]struct {
		family, formula, expectedPrecision string
		simulate                           func(x, year, noise float64) float64
	}{
		"counts of 1e9": {"poisson", "y ~ x", backend.Double, func(x, _, noise float64) float64 {
			mean := 1e9 * math.Exp(0.1*x)
			return math.Round(mean + math.Sqrt(mean)*noise)
		}},
		"mean of 1e8": {"gaussian", "y ~ x", backend.Mixed, func(x, _, noise float64) float64 { return 1e8 + x + noise }},
		"mean of 1e8, log link": {"gaussian(log)", "y ~ x", backend.Double, func(x, _, noise float64) float64 {
			return 1e8*math.Exp(1e-8*x) + noise
		}},
		"raw years": {"poisson", "y ~ 0 + Intercept + year + I(year^2)", backend.Mixed, func(_, year, noise float64) float64 {
			return math.Round(20*math.Exp(0.02*(year-2010)) + 3*noise)
		}},
		"far tails": {"bernoulli(probit)", "y ~ x + offset(20 * x)", backend.Mixed, func(x, _, noise float64) float64 {
			return float64(min(1, max(0, int(math.Ceil(20*x+noise)))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			var xs, years, ys []float64
			for row := range 600 {
				x, year := random.NormFloat64(), float64(2000+row%21)
				xs, years, ys = append(xs, x), append(years, year), append(ys, c.simulate(x, year, random.NormFloat64()))
			}
			spec := config.Spec{Formula: c.formula, Family: c.family, Priors: []string{"b ~ normal(0, 1000)"}, Likelihood: "standard", Seed: 1}
			table := config.Columns{"x": xs, "year": years, "y": ys}
			_, expected := fitAndSummarise(t, spec, run.Options{Device: backend.CPU, Table: table})
			precision, summary := fitAndSummarise(t, spec, run.Options{Device: "0", Table: table})
			if precision != c.expectedPrecision {
				t.Errorf("got the precision %q, expected %q", precision, c.expectedPrecision)
			}
			for v, got := range summary {
				e := expected[v]
				if !(math.Abs(got.Mean-e.Mean) <= 4*math.Hypot(got.MCSEMean, e.MCSEMean) && math.Abs(got.SD/e.SD-1) <= 0.15) {
					t.Errorf("variable %d has the mean %v and the sd %v, expected %v and %v", v, got.Mean, got.SD, e.Mean, e.SD)
				}
			}
		})
	}
}
