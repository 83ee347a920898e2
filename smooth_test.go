package gpusample

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/modeltest"
)

// With known hyperparameters and a normal response, the posterior of a Gaussian process has a closed form.
func TestGaussianProcessAgreesWithKriging(t *testing.T) {
	const sd, lengthScale, sigma, fittedCount, ess = 1.5, 2.0, 0.4, 7, 4000
	x := []float64{0, 1, 1, 2.5, 6, 7, 8, -1.5, 4, 4.1, 10}
	y := []float64{0.3, 1.1, 0.9, 2, -1, -1.6, -0.4, math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	kernel := mat.NewDense(len(x), len(x), nil)
	kernel.Apply(func(i, j int, _ float64) float64 {
		return sd * sd * math.Exp(-(x[i]-x[j])*(x[i]-x[j])/(2*lengthScale*lengthScale))
	}, kernel)
	var marginal, weights mat.Dense
	marginal.Add(kernel.Slice(0, fittedCount, 0, fittedCount), mat.NewDiagDense(fittedCount, slices.Repeat([]float64{sigma * sigma}, fittedCount)))
	cross := mat.DenseCopyOf(kernel.Slice(0, fittedCount, 0, len(x)))
	if err := weights.Solve(&marginal, cross); err != nil {
		t.Fatal(err)
	}
	for _, term := range []string{"gp(x)", "gp(x, k = 25, c = 2)"} {
		fit := fitInMemory(t, Spec{
			Formula: "y ~ 0 + " + term, ESS: ess,
			Priors: []string{"sdgp ~ constant(1.5)", "prior(constant(0.25), class = lscale, coef = gpx)", "sigma ~ constant(0.4)"},
		}, Columns{"x": x, "y": y})
		for i, actual := range predicted(t, fit, PredictOptions{}) {
			mean := mat.Dot(weights.ColView(i), mat.NewVecDense(fittedCount, y[:fittedCount]))
			expectedSD := math.Sqrt(sd*sd - mat.Dot(weights.ColView(i), cross.ColView(i)))
			if !(math.Abs(actual.Mean-mean) < 4.5*expectedSD/math.Sqrt(ess) && math.Abs(actual.SD/expectedSD-1) < 0.07) {
				t.Errorf("%s at %v is %.3f ± %.3f, expected %.3f ± %.3f", term, x[i], actual.Mean, actual.SD, mean, expectedSD)
			}
		}
	}
}

// The names, and the default prior of a length scale, are those of brms 2.23.
func TestSmoothsHaveBrmsNamesPriorsAndFigures(t *testing.T) {
	fit := fitInMemory(t, Spec{
		Formula: "bf(y ~ f + s(x, by = f, k = 4) + gp(level), sigma ~ gp(x, k = 3))", ESS: 100,
		Priors: []string{"prior(normal(0, 7), class = sds, coef = s(x, by = f, k = 4))", "prior(normal(0, 1), class = sdgp, dpar = sigma)"},
	}, modeltest.GenerateData(100))
	for _, name := range []string{"bs_sx:ff0_1", "sds_sxff2_1", "s_sxff1_1[2]", "lscale_gplevel", "zgp_gplevel[5]", "sdgp_sigma_gpx", "zgp_sigma_gpx[3]"} {
		if !slices.Contains(fit.Names(), name) {
			t.Errorf("no variable %s among %v", name, fit.Names())
		}
	}
	var page strings.Builder
	if err := fit.Report(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"lscale_sigma_gpx ~ inv_gamma(1.494197, 0.056607)", "sds_sxbyfk4 ~ normal(0, 7)", "sdgp__sigma ~ normal(0, 1)",
		"<figcaption>s(x, by = f, k = 4): f = f2<", "<figcaption>gp(level)<", "<figcaption>gp(x, k = 3) in sigma<",
	} {
		if !strings.Contains(page.String(), text) {
			t.Errorf("the report lacks %q", text)
		}
	}
}
