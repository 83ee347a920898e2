package integration

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

var (
	conflictModels = flag.Int("conflict-models", 24, "models in TestConflictsMatchQuadrature")
	conflictSeed   = flag.Uint64("conflict-seed", 1, "of those models")
)

// A oneWayModel is y ~ 1 + (1 | g), with known standard errors or with sigma.
type oneWayModel struct {
	columns          gpusample.Columns
	means, variances []float64 // of each group's mean, the latter in units of sigma² if there is a sigma
	withinSquares    float64
	rowCount         int
	hasSigma         bool
	interceptSD      float64 // of a normal prior at 0
	sdPrior          distuv.StudentsT
	description      string
}

// findCriticalConflict returns about the z score at which inflating the sd costs as much as the conflict.
func findCriticalConflict(groupCount int, errorRatio float64) float64 {
	z, n := 5.0, float64(groupCount)
	for range 20 {
		z = math.Sqrt(2*n*math.Log1p(z*errorRatio/math.Sqrt(n)) + n)
	}
	return z
}

// generateOneWayModel draws a model whose conflict is near the size at which two modes share the mass.
func generateOneWayModel(random *rand.Rand, index int) *oneWayModel {
	logUniform := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	m := &oneWayModel{hasSigma: index%2 == 0, interceptSD: 5, sdPrior: distuv.StudentsT{Sigma: 2.5, Nu: []float64{1, 3, 7}[random.IntN(3)]}}
	hasOutliers, groupCount, groupSize := index%4 < 2, int(logUniform(4, 40)), 1
	groupError := logUniform(0.01, 0.3)
	if m.hasSigma {
		groupSize = int(logUniform(5, 150))
		groupError = 1 / math.Sqrt(float64(groupSize))
	}
	centre, sd, strength := 0.0, groupError*logUniform(0.1, 2), 0.8+0.45*random.Float64()
	if !hasOutliers {
		m.interceptSD = logUniform(0.5, 10)
		centre = strength * m.interceptSD * findCriticalConflict(groupCount+3, m.interceptSD*math.Sqrt(float64(groupCount))/math.Hypot(sd, groupError))
	}
	var y, se []float64
	var g []int
	addGroup := func(mean, rowSD float64, size int) {
		values := make([]float64, size)
		for i := range values {
			values[i] = mean + rowSD*random.NormFloat64()
			se, g = append(se, rowSD), append(g, len(m.means))
		}
		groupMean, variance := stat.PopMeanVariance(values, nil)
		y, m.means, m.variances = append(y, values...), append(m.means, groupMean), append(m.variances, rowSD*rowSD/float64(size))
		m.withinSquares += variance * float64(size)
	}
	rowSD := groupError * math.Sqrt(float64(groupSize))
	for range groupCount {
		addGroup(centre+sd*random.NormFloat64(), rowSD, groupSize)
	}
	if hasOutliers {
		count := 1 + random.IntN(2)
		if !m.hasSigma {
			rowSD *= logUniform(5, 100)
		}
		for range count {
			size := strength * rowSD * findCriticalConflict(groupCount, rowSD/math.Hypot(sd, groupError)) / math.Sqrt(float64(count))
			addGroup(math.Copysign(size, random.NormFloat64()), rowSD, 1)
		}
	}
	m.columns, m.rowCount = gpusample.Columns{"y": y, "se": se, "g": g}, len(y)
	m.description = fmt.Sprintf("model %d (sigma %v, outliers %v, %d groups of %d)", index, m.hasSigma, hasOutliers, groupCount, groupSize)
	return m
}

func (m *oneWayModel) buildSpec() gpusample.Spec {
	spec := gpusample.Spec{Formula: "y | se(se) ~ 1 + (1 | g)", Priors: []string{
		fmt.Sprintf("Intercept ~ normal(0, %v)", m.interceptSD), fmt.Sprintf("sd ~ student_t(%v, 0, %v)", m.sdPrior.Nu, m.sdPrior.Sigma),
	}}
	if m.hasSigma {
		spec.Formula, spec.Priors = "y ~ 1 + (1 | g)", append(spec.Priors, "sigma ~ student_t(3, 0, 2.5)")
	}
	return spec
}

// integrate returns the exact means and sds. The intercept and the effects integrate out in closed form,
// which leaves a grid over log sd and log sigma.
func (m *oneWayModel) integrate() map[string][2]float64 {
	logSigmas := []float64{0}
	if m.hasSigma {
		logSigmas = floats.Span(make([]float64, 20+int(8*math.Sqrt(2*float64(m.rowCount)))), -1.5, 6.5)
	}
	var logWeights, sds, sigmas, intercepts, interceptVariances []float64
	for _, logSigma := range logSigmas {
		sigma, sigmaTerm := math.Exp(logSigma), 0.0
		if m.hasSigma {
			sigmaTerm = distuv.StudentsT{Sigma: 2.5, Nu: 3}.LogProb(sigma) - float64(m.rowCount-len(m.means)-1)*logSigma - m.withinSquares/(2*sigma*sigma)
		}
		for logSD := -13.0; logSD < 10; logSD += 0.1 {
			sd, precision, weightedSum, logVariances, product := math.Exp(logSD), 1/(m.interceptSD*m.interceptSD), 0.0, 0.0, 1.0
			logWeight := sigmaTerm + m.sdPrior.LogProb(sd) + logSD
			for j, mean := range m.means {
				variance := sd*sd + sigma*sigma*m.variances[j]
				precision, weightedSum, logWeight = precision+1/variance, weightedSum+mean/variance, logWeight-mean*mean/variance/2
				if product *= variance; j%8 == 7 || j == len(m.means)-1 {
					logVariances, product = logVariances+math.Log(product), 1
				}
			}
			logWeights = append(logWeights, logWeight+(weightedSum*weightedSum/precision-math.Log(precision)-logVariances)/2)
			sds, sigmas = append(sds, sd), append(sigmas, sigma)
			intercepts, interceptVariances = append(intercepts, weightedSum/precision), append(interceptVariances, 1/precision)
		}
	}
	weights := normaliseLogWeights(logWeights)
	mean, variance := stat.PopMeanVariance(intercepts, weights)
	moments := map[string][2]float64{
		"b_Intercept": {mean, math.Sqrt(variance + stat.Mean(interceptVariances, weights))}, "sd_g__Intercept": computeMoments(sds, weights),
	}
	if m.hasSigma {
		moments["sigma"] = computeMoments(sigmas, weights)
	}
	return moments
}

func normaliseLogWeights(logWeights []float64) []float64 {
	logTotal, weights := floats.LogSumExp(logWeights), make([]float64, len(logWeights))
	for i, logWeight := range logWeights {
		weights[i] = math.Exp(logWeight - logTotal)
	}
	return weights
}

func computeMoments(values, weights []float64) [2]float64 {
	mean, sd := stat.PopMeanStdDev(values, weights)
	return [2]float64{mean, sd}
}

// checkMeans holds a fit's means to five Monte Carlo standard errors: the fit's own, or that of independent
// draws from the exact posterior, which is the larger if a rare mode has had no draw.
func checkMeans(t *testing.T, description string, fit *gpusample.Fit, expected map[string][2]float64) {
	t.Helper()
	summary, err := fit.Summary()
	if err != nil {
		t.Fatal(err)
	}
	for name, moments := range expected {
		got := summary[slices.Index(fit.Names(), name)]
		standardError := max(min(got.MCSEMean, moments[1]/30), moments[1]/math.Sqrt(float64(fit.Chains*fit.Draws)))
		if !(math.Abs(got.Mean-moments[0]) < 5*standardError) {
			t.Errorf("%s: %s has the mean %.5g ± %.2g, expected %.5g (sd %.3g)", description, name, got.Mean, got.MCSEMean, moments[0], moments[1])
		}
	}
}

func TestConflictsMatchQuadrature(t *testing.T) {
	trustedCount, multimodalCount := 0, 0
	for index := range *conflictModels {
		m := generateOneWayModel(rand.New(rand.NewPCG(*conflictSeed, uint64(index))), index)
		fit, err := gpusample.Run(t.Context(), m.buildSpec(), gpusample.Options{Device: gpusample.DeviceCPU, Table: m.columns, Note: func(note string) {
			if strings.Contains(note, "modes") {
				multimodalCount++
			}
		}})
		if err != nil {
			t.Fatal(m.description, err)
		}
		if fit.Trusted() {
			trustedCount++
			checkMeans(t, m.description, fit, m.integrate())
		} else {
			t.Log(m.description, fit.Problems)
		}
		_ = fit.Close()
	}
	t.Logf("%d of %d fits are trusted, and %d of those weigh several modes", trustedCount, *conflictModels, multimodalCount)
	if 100*trustedCount < 95**conflictModels || multimodalCount == 0 {
		t.Error("expected 95% to be trusted, and some with several modes")
	}
}

func TestSpikePriorMatchesQuadrature(t *testing.T) {
	for _, test := range []struct{ estimate, nu, scale float64 }{{4.4, 1, 0.001}, {6, 1, 1e-6}, {9, 3, 0.001}, {12, 3, 0.001}, {3, 1, 0.05}} {
		prior := distuv.StudentsT{Sigma: test.scale, Nu: test.nu}
		var logWeights, values []float64
		for u := -20.0; u < 20; u += 0.002 {
			x := test.scale * math.Sinh(u)
			values, logWeights = append(values, x), append(logWeights, prior.LogProb(x)+math.Log(math.Cosh(u))-(x-test.estimate)*(x-test.estimate)/2)
		}
		spec := gpusample.Spec{Formula: "y | se(s) ~ 0 + x", Priors: []string{fmt.Sprintf("b ~ student_t(%v, 0, %v)", test.nu, test.scale)}}
		fit := sampleColumns(t, spec, gpusample.Columns{"y": []float64{test.estimate}, "s": []int{1}, "x": []int{1}})
		if !fit.Trusted() {
			t.Error(test, fit.Problems)
		}
		checkMeans(t, fmt.Sprint(test), fit, map[string][2]float64{"b_x": computeMoments(values, normaliseLogWeights(logWeights))})
	}
}

// Thirty groups have exactly their expected count, and one small group has far more or far fewer.
func TestPoissonOutlierMatchesQuadrature(t *testing.T) {
	const groupCount, typicalCount = 30, 1000
	for _, outlier := range []struct{ count, exposure float64 }{{36, 1}, {45, 1}, {60, 1}, {0, 130}, {0, 160}} {
		// The log of a count's marginal likelihood, by the trapezoid rule over the effect's plausible range.
		integrateEffect := func(count, exposure, sd, low, high float64) float64 {
			effects := floats.Span(make([]float64, 4000), max(low, -30*sd), min(high, 30*sd))
			logWidth := math.Log((effects[1] - effects[0]) / sd)
			for i, u := range effects {
				effects[i] = count*u - exposure*math.Expm1(u) - u*u/(2*sd*sd)
			}
			return floats.LogSumExp(effects) + logWidth
		}
		var logWeights, sds []float64
		for logSD := -11.0; logSD < 2; logSD += 0.05 {
			sd := math.Exp(logSD)
			sds, logWeights = append(sds, sd), append(logWeights, logSD-sd*sd/2+
				groupCount*integrateEffect(typicalCount, typicalCount, sd, -0.3, 0.3)+integrateEffect(outlier.count, outlier.exposure, sd, -30, 8))
		}
		columns := gpusample.Columns{
			"y":        append(slices.Repeat([]float64{typicalCount}, groupCount), outlier.count),
			"exposure": append(slices.Repeat([]float64{typicalCount}, groupCount), outlier.exposure),
			"g":        floats.Span(make([]float64, groupCount+1), 0, groupCount),
		}
		fit := sampleColumns(t, gpusample.Spec{Formula: "y ~ 0 + offset(log(exposure)) + (1 | g)", Family: "poisson", Priors: []string{"sd ~ normal(0, 1)"}}, columns)
		if !fit.Trusted() {
			t.Error(outlier, fit.Problems)
		}
		checkMeans(t, fmt.Sprint(outlier), fit, map[string][2]float64{"sd_g__Intercept": computeMoments(sds, normaliseLogWeights(logWeights))})
	}
}

// The data are symmetric about 100, so the two modes have equal mass.
func TestHeavyTailedLikelihoodWeighsItsModes(t *testing.T) {
	y := generateNormalColumn(rand.New(rand.NewPCG(1, 1)), 60)
	for i := range 30 {
		y[i] = 200 - y[30+i]
	}
	spec := gpusample.Spec{Formula: "y ~ 1", Family: "student", Priors: []string{"nu ~ normal(2, 0.1)", "sigma ~ normal(1, 0.01)", "Intercept ~ flat"}}
	fit := sampleColumns(t, spec, gpusample.Columns{"y": y})
	if !fit.Trusted() {
		t.Error(fit.Problems)
	}
	checkMeans(t, spec.Formula, fit, map[string][2]float64{"b_Intercept": {100, 100}})
}
