package integration

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

func sampleColumns(t *testing.T, spec gpusample.Spec, columns gpusample.Columns) *gpusample.Fit {
	t.Helper()
	fit, err := gpusample.Run(t.Context(), spec, gpusample.Options{Device: gpusample.DeviceCPU, Table: columns})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fit.Close() })
	return fit
}

// assertMoments holds a trusted fit to exact means, within Monte Carlo error, and sds, within 8%.
func assertMoments(t *testing.T, fit *gpusample.Fit, expected map[string][2]float64) {
	t.Helper()
	if !fit.Trusted() {
		t.Fatal(fit.Problems)
	}
	summary, err := fit.Summary()
	if err != nil {
		t.Fatal(err)
	}
	for name, moments := range expected {
		got := summary[slices.Index(fit.Names(), name)]
		if !(math.Abs(got.Mean-moments[0]) < 4.5*got.MCSEMean && math.Abs(got.SD/moments[1]-1) < 0.08) {
			t.Errorf("%s: mean %.5g ± %.2g and sd %.5g, expected %.5g and %.5g", name, got.Mean, got.MCSEMean, got.SD, moments[0], moments[1])
		}
	}
}

func generateNormalColumn(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

func TestDirichletPosterior(t *testing.T) {
	fit := sampleColumns(t, gpusample.Spec{Formula: "cbind(a, b, c) ~ 1", Family: "multinomial", Priors: []string{"alpha ~ dirichlet(1, 2, 3)"}, ESS: 8000},
		gpusample.Columns{"a": []int{0, 1}, "b": []int{4, 2}, "c": []int{5, 9}})
	expected := map[string][2]float64{}
	for name, count := range map[string]float64{"alpha[a]": 2, "alpha[b]": 8, "alpha[c]": 17} {
		marginal := distuv.Beta{Alpha: count, Beta: 27 - count}
		expected[name] = [2]float64{marginal.Mean(), marginal.StdDev()}
	}
	assertMoments(t, fit, expected)
}

// Under flat priors a slope is a Student t about its least-squares estimate, in any units.
func TestRegressionInAnyUnits(t *testing.T) {
	const n = 20
	var gradients []int
	for _, units := range []struct{ level, y, x float64 }{{0, 1, 1}, {1e9, 1, 1e-6}, {0, 1e-9, 1e12}} {
		random := rand.New(rand.NewPCG(1, 1))
		x, y := generateNormalColumn(random, n), generateNormalColumn(random, n)
		for i := range x {
			x[i], y[i] = (x[i]+50)*units.x, units.level+(x[i]+y[i])*units.y
		}
		intercept, slope := stat.LinearRegression(x, y, nil, false)
		squares := 0.0
		for i := range x {
			residual := y[i] - intercept - slope*x[i]
			squares += residual * residual
		}
		fit := sampleColumns(t, gpusample.Spec{Formula: "y ~ x", Priors: []string{"Intercept ~ flat", "sigma ~ flat"}, ESS: 8000}, gpusample.Columns{"x": x, "y": y})
		assertMoments(t, fit, map[string][2]float64{"b_x": {slope, math.Sqrt(squares / (n - 5) / (stat.Variance(x, nil) * (n - 1)))}})
		gradients = append(gradients, fit.Gradients.Setup+fit.Gradients.Warmup)
	}
	if slices.Max(gradients) > 2*slices.Min(gradients) {
		t.Errorf("the units changed the gradients before sampling: %v", gradients)
	}
}

// With known standard errors, all but the sd integrates out, and that is done on a grid.
func TestFunnelMatchesQuadrature(t *testing.T) {
	y, se := []float64{3, -1, 0.5, 6, -2, 1}, []float64{1, 2, 0.3, 4, 3, 1.5}
	var weights, sds, firsts, firstVariances []float64
	for sd := 0.0005; sd < 20; sd += 0.001 {
		precision, weightedSum, logWeight := 1.0/25, 0.0, -sd*sd/8
		for i := range y {
			variance := sd*sd + se[i]*se[i]
			precision, weightedSum = precision+1/variance, weightedSum+y[i]/variance
			logWeight -= (math.Log(variance) + y[i]*y[i]/variance) / 2
		}
		shrink := sd * sd / (sd*sd + se[0]*se[0])
		weights, sds = append(weights, math.Exp(logWeight+weightedSum*weightedSum/precision/2)/math.Sqrt(precision)), append(sds, sd)
		firsts = append(firsts, shrink*(y[0]-weightedSum/precision))
		firstVariances = append(firstVariances, shrink*se[0]*se[0]+shrink*shrink/precision)
	}
	sdMean, sdSD := stat.PopMeanStdDev(sds, weights)
	firstMean, firstVariance := stat.PopMeanVariance(firsts, weights)
	for _, chains := range []int{1, 4, 67} {
		fit := sampleColumns(t, gpusample.Spec{Formula: "y | se(se) ~ (1 | g)", Priors: []string{"Intercept ~ normal(0, 5)", "sd ~ normal(0, 2)"}, ESS: 8000, Chains: chains},
			gpusample.Columns{"y": y, "se": se, "g": []int{1, 2, 3, 4, 5, 6}})
		assertMoments(t, fit, map[string][2]float64{
			"sd_g__Intercept":  {sdMean, sdSD},
			"r_g[1,Intercept]": {firstMean, math.Sqrt(firstVariance + stat.Mean(firstVariances, weights))},
		})
		if fit.MinESSBulk < 8000 || fit.MinESSTail < 3200 {
			t.Errorf("%d chains stopped at bulk ESS %.0f and tail ESS %.0f", chains, fit.MinESSBulk, fit.MinESSTail)
		}
	}
}

func TestPriorOnlyGivesThePrior(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	columns := gpusample.Columns{"y": []int{1, 2, 3, 1}, "x": generateNormalColumn(random, 4), "z": generateNormalColumn(random, 4), "g": []int{1, 1, 2, 2}}
	weibull, gamma := distuv.Weibull{K: 2, Lambda: 3}, distuv.Gamma{Alpha: 3, Beta: 2}
	lkj := [2]float64{0, 1 / math.Sqrt(2*2+3-1)} // a correlation's variance is 1/(2 eta + d - 1)
	assertMoments(t, sampleColumns(t, gpusample.Spec{
		Formula: "y ~ x + z + (x + z | g)", PriorOnly: true, ESS: 8000,
		Priors: []string{"b_x ~ weibull(2, 3)", "b_z ~ uniform(-1, 5)", "b_Intercept ~ normal(4, 2)", "sd ~ gamma(3, 2)", "cor ~ lkj(2)", "sigma ~ normal(0, 1)"},
	}, columns), map[string][2]float64{
		"b_x": {weibull.Mean(), weibull.StdDev()}, "b_z": {2, math.Sqrt(3)}, "b_Intercept": {4, 2},
		"sd_g__x": {gamma.Mean(), gamma.StdDev()}, "r_g[2,z]": {0, math.Hypot(gamma.Mean(), gamma.StdDev())},
		"cor_g__Intercept__x": lkj, "cor_g__Intercept__z": lkj, "cor_g__x__z": lkj,
		"sigma": {math.Sqrt(2 / math.Pi), math.Sqrt(1 - 2/math.Pi)},
	})
	ordered := math.Sqrt(1 - 1/math.Pi) // two thresholds are the smaller and the larger of two normals
	assertMoments(t, sampleColumns(t, gpusample.Spec{Formula: "y ~ 1", Family: "cumulative", Priors: []string{"Intercept ~ normal(0, 1)"}, PriorOnly: true, ESS: 8000}, columns),
		map[string][2]float64{"b_Intercept[1]": {-1 / math.SqrtPi, ordered}, "b_Intercept[2]": {1 / math.SqrtPi, ordered}})
}

func TestNoFalseAlarmAmongTenThousandVariables(t *testing.T) {
	const groups, each = 5000, 8
	y, g := generateNormalColumn(rand.New(rand.NewPCG(1, 1)), groups*each), make([]int, groups*each)
	for i := range g {
		g[i] = i / each
	}
	fit := sampleColumns(t, gpusample.Spec{Formula: "y ~ 0 + factor(g); sigma ~ 0 + factor(g)", Priors: []string{"b_sigma ~ normal(0, 0.5)"}}, gpusample.Columns{"y": y, "g": g})
	if !fit.Trusted() || len(fit.Names()) != 2*groups || fit.Cells != groups {
		t.Errorf("%d variables, %d cells, problems %v", len(fit.Names()), fit.Cells, fit.Problems)
	}
}

func TestUntrustworthyFitsAreNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	apart := generateNormalColumn(random, 60)
	for i := range 30 {
		apart[i] = 200 + apart[30+i]
	}
	for name, test := range map[string]struct {
		spec     gpusample.Spec
		columns  gpusample.Columns
		expected string
	}{
		"a flat sd on two levels": {
			gpusample.Spec{Formula: "y ~ (1 | g)", Priors: []string{"sd ~ flat", "Intercept ~ flat"}},
			gpusample.Columns{"y": generateNormalColumn(random, 6), "g": []int{1, 1, 1, 2, 2, 2}}, "sd_g__Intercept has a flat prior",
		},
		"a level with one row and its own sigma": {
			gpusample.Spec{Formula: "y ~ g; sigma ~ g"},
			gpusample.Columns{"y": generateNormalColumn(random, 9), "g": strings.Split("aaaabbbbc", "")}, "b_sigma_gc",
		},
		"a reference level with one row": {
			gpusample.Spec{Formula: "y ~ g; sigma ~ g"},
			gpusample.Columns{"y": generateNormalColumn(random, 9), "g": strings.Split("abbbbbbbb", "")}, "b_sigma_gb",
		},
		"a level that its own line fits": {
			gpusample.Spec{Formula: "y ~ g * x; sigma ~ 0 + g"},
			gpusample.Columns{"y": generateNormalColumn(random, 9), "x": generateNormalColumn(random, 9), "g": strings.Split("aaaaaaabb", "")}, "b_sigma_gb",
		},
		"too few draws": {gpusample.Spec{Formula: "y ~ 1", Draws: 10}, gpusample.Columns{"y": apart}, "raise --draws"},
	} {
		var said string
		if fit, err := gpusample.Run(t.Context(), test.spec, gpusample.Options{Device: gpusample.DeviceCPU, Table: test.columns}); err != nil {
			said = err.Error()
		} else {
			said = strings.Join(fit.Problems, "\n")
			_ = fit.Close()
		}
		if !strings.Contains(said, test.expected) {
			t.Errorf("%s: got %q, expected a mention of %q", name, said, test.expected)
		}
	}
}

// With a wide prior, a Poisson mean that has seen three zeros is exponential, and densest at its boundary.
func TestBoundaryModeIsSampledExactly(t *testing.T) {
	spec := gpusample.Spec{Formula: "y ~ 1", Family: "poisson(link = identity)", Priors: []string{"Intercept ~ normal(0, 1000)"}, ESS: 8000}
	assertMoments(t, sampleColumns(t, spec, gpusample.Columns{"y": []int{0, 0, 0}}), map[string][2]float64{"b_Intercept": {1. / 3, 1. / 3}})
}

// Under the identity link this mean's density is 1/mean over twelve powers of ten, which no step can follow.
func TestDivergencesGetThreeRetries(t *testing.T) {
	spec := gpusample.Spec{Formula: "y ~ 0 + x", Family: "gamma(link = identity)", Priors: []string{"shape ~ normal(1, 0.001)", "b ~ student_t(3, 0, 2.5)"}, Draws: 200}
	fit := sampleColumns(t, spec, gpusample.Columns{"y": []float64{1e-12}, "x": []float64{1}})
	if len(fit.Attempts) != 4 || fit.Trusted() || !strings.Contains(fit.Problems[0], "diverged") {
		t.Fatalf("attempts %v, problems %v", fit.Attempts, fit.Problems)
	}
	for i, attempt := range fit.Attempts[1:] {
		if !(attempt.StepSize <= 0.6*fit.Attempts[i].StepSize) {
			t.Errorf("attempts %v", fit.Attempts)
		}
	}
}
