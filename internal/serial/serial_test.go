package serial_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
	"gpusample/internal/partition"
	"gpusample/internal/serial"
	"gpusample/internal/transform"
)

// Two series, of which the second lacks time 2.
var (
	responses      = []float64{0.3, 1.9, -0.4, 2.2, -1.5, 0.1, 0.8}
	covariates     = []float64{1, -0.5, 0.2, 2, -1, 0.4, 1.5}
	standardErrors = []float64{0.2, 0.5, 0.1, 0.9, 0.4, 0.3, 0.7}
	times          = []float64{1, 2, 3, 4, 1, 3, 4}
	groups         = []string{"a", "a", "a", "a", "b", "b", "b"}
	seriesRanges   = [][2]int{{0, 4}, {4, 7}}
	// timeCorrelations are in the order (1, 2), (1, 3), (2, 3), (1, 4), ...
	timeCorrelations = []float64{0.5, 0.2, -0.1, 0.3, 0.1, 0.4}
)

const slope, sigma, nu = 0.8, 1.3, 5.0

func buildShuffledData() map[string]any {
	order := []int32{2, 6, 0, 4, 3, 1, 5}
	return map[string]any{
		"y": partition.Pick(responses, order), "x": partition.Pick(covariates, order), "s": partition.Pick(standardErrors, order),
		"t": partition.Pick(times, order), "g": partition.Pick(groups, order),
	}
}

// buildEvaluator returns the coefficients of the constants above, followed by the process's parameters.
func buildEvaluator(t *testing.T, text string, parameters []float64) (*serial.Evaluator, []float64) {
	t.Helper()
	m, coef := modeltest.MustBuild(t, text, buildShuffledData(), model.Options{}), []float64{slope, math.Log(sigma)}
	if strings.HasPrefix(text, "student") {
		coef = append(coef, math.Log(nu-1))
	}
	if parameters = slices.Clone(parameters); strings.Contains(text, "unstr") {
		transform.NewCorrelation(4).UnconstrainCorrelations(parameters)
	}
	return serial.NewEvaluator(m.Cells.Serial.(*serial.Model), m.Cells), append(coef, parameters...)
}

func computeARMACovariance(ar, ma float64) func(i, j int) float64 {
	return func(i, j int) float64 {
		if i == j {
			return (1 + ma*ma + 2*ar*ma) / (1 - ar*ar)
		}
		return (1 + ar*ma) * (ar + ma) * math.Pow(ar, float64(j-i-1)) / (1 - ar*ar)
	}
}

var covarianceCases = []struct {
	term       string
	parameters []float64
	getEntry   func(i, j int) float64 // for rows i <= j
}{
	{"ar(t, g, cov = TRUE)", []float64{-0.6}, computeARMACovariance(-0.6, 0)},
	{"ma(t, g, cov = TRUE)", []float64{0.7}, computeARMACovariance(0, 0.7)},
	{"arma(t, g, cov = TRUE)", []float64{0.5, 0.3}, computeARMACovariance(0.5, 0.3)},
	{"cosy(t, g)", []float64{0.4}, func(i, j int) float64 { return math.Pow(0.4, float64(min(j-i, 1))) }},
	{"unstr(t, g)", timeCorrelations, func(i, j int) float64 {
		if i == j {
			return 1
		}
		return timeCorrelations[transform.PackedIndex(int(times[j])-2, int(times[i])-1)]
	}},
}

func buildScaleMatrix(getEntry func(i, j int) float64, start, end int, hasSE bool) *mat.SymDense {
	matrix := mat.NewSymDense(end-start, nil)
	for j := start; j < end; j++ {
		for i := start; i <= j; i++ {
			entry := sigma * sigma * getEntry(i, j)
			if i == j && hasSE {
				entry += standardErrors[i] * standardErrors[i]
			}
			matrix.SetSym(i-start, j-start, entry)
		}
	}
	return matrix
}

func checkGradient(t *testing.T, text string, e *serial.Evaluator, coef []float64) {
	t.Helper()
	grad := make([]float64, len(coef))
	expected := fd.Gradient(nil, func(x []float64) float64 { value, _ := e.Eval(x, grad); return value }, coef, &fd.Settings{Formula: fd.Central})
	if _, _ = e.Eval(coef, grad); !floats.EqualApprox(grad, expected, 1e-6) {
		t.Errorf("%s: the gradient is %v, and differences give %v", text, grad, expected)
	}
}

func TestCovarianceFormsMatchMultivariateDensities(t *testing.T) {
	means := floats.ScaleTo(make([]float64, len(covariates)), slope, covariates)
	for _, c := range covarianceCases {
		for _, left := range []string{"gaussian: y", "student: y", "gaussian: y | se(s, sigma = TRUE)", "student: y | se(s, sigma = TRUE)"} {
			text := left + " ~ 0 + x + " + c.term
			isStudent, expected := strings.HasPrefix(left, "student"), 0.0
			for _, r := range seriesRanges {
				matrix := buildScaleMatrix(c.getEntry, r[0], r[1], strings.Contains(left, "se("))
				// Eval omits the constants that are added here.
				if count := float64(r[1] - r[0]); isStudent {
					density, _ := distmv.NewStudentsT(means[r[0]:r[1]], matrix, nu, nil)
					expected += density.LogProb(responses[r[0]:r[1]]) + count/2*math.Log(math.Pi)
				} else {
					density, _ := distmv.NewNormal(means[r[0]:r[1]], matrix, nil)
					expected += density.LogProb(responses[r[0]:r[1]]) + count/2*math.Log(2*math.Pi)
				}
			}
			e, coef := buildEvaluator(t, text, c.parameters)
			if actual, _ := e.Eval(coef, make([]float64, len(coef))); !scalar.EqualWithinAbs(actual, expected, 1e-10) {
				t.Errorf("%s: the log-likelihood is %v, expected %v", text, actual, expected)
			}
			checkGradient(t, text, e, coef)
		}
	}
}

// The expected values are from the R functions behind log_lik() in brms 2.23.
func TestPointwiseLogLikelihoodMatchesBrms(t *testing.T) {
	for _, c := range []struct {
		text                 string
		parameters, expected []float64
		constant             float64 // that ComputePointwise omits
	}{
		{"gaussian: y ~ 0 + x + arma(t, g, p = 2)", []float64{0.5, -0.2, 0.3}, []float64{-1.2552672947, -3.3381075314, -3.2121903716, -2.5185442178, -1.3262732119, -1.2155039811, -1.2650377089}, -math.Log(2*math.Pi) / 2},
		{"gaussian: y | se(s, sigma = TRUE) ~ 0 + x + arma(t, g, cov = TRUE)", []float64{0.5, 0.3}, []float64{-2.5155923399, -4.3052359016, -2.7911882462, -1.8160332939, -1.3363223793, -1.0859644782, -1.3491558557}, 0},
		{"student: y ~ 0 + x + cosy(t, g)", []float64{0.4}, []float64{-1.5269764417, -3.5320936937, -1.5789795528, -1.2267730787, -1.0897947225, -0.9531920188, -0.9582195514}, 0},
		{"gaussian: y ~ 0 + x + unstr(t, g)", timeCorrelations, []float64{-2.2037585229, -3.4769403207, -1.0674492199, -1.3278477580, -1.2380743421, -1.0899510311, -1.0729710859}, 0},
	} {
		e, coef := buildEvaluator(t, c.text, c.parameters)
		actual := slices.Clone(e.ComputePointwise(coef))
		if floats.AddConst(c.constant, actual); !floats.EqualApprox(actual, c.expected, 1e-9) {
			t.Errorf("%s: the log-likelihoods are %v, expected %v", c.text, actual, c.expected)
		}
		checkGradient(t, c.text, e, coef)
	}
}

// A unitSimulator draws innovations that are 1 at one index, and otherwise 0.
type unitSimulator struct {
	serial.Simulator
	index int
}

func (s unitSimulator) DrawInnovations(_, _ int, _ float64, innovations []float64) {
	if clear(innovations); s.index < len(innovations) {
		innovations[s.index] = 1
	}
}

func TestSimulatedResidualsHaveTheScaleMatrix(t *testing.T) {
	for _, c := range covarianceCases {
		e, coef := buildEvaluator(t, "gaussian: y | se(s, sigma = TRUE) ~ 0 + x + "+c.term, c.parameters)
		for _, r := range seriesRanges {
			actual := mat.NewSymDense(r[1]-r[0], nil)
			for index := range r[1] - r[0] {
				actual.SymRankOne(actual, 1, mat.NewVecDense(r[1]-r[0], e.PredictShifts(coef, unitSimulator{index: index})[0][r[0]:r[1]]))
			}
			if expected := buildScaleMatrix(c.getEntry, r[0], r[1], true); !mat.EqualApprox(actual, expected, 1e-12) {
				t.Errorf("%s: the covariance is %v, expected %v", c.term, actual.RawSymmetric().Data, expected.RawSymmetric().Data)
			}
		}
	}
}

func TestEverySpellingGivesTheSameVariables(t *testing.T) {
	expected := []string{"b_Intercept", "b_x", "ar[1]", "ar[2]", "ma[1]", "sigma"}
	for _, text := range []string{
		"y ~ x + arma(t, g, 2, 1)", "bf(y ~ x, autocor = ~arma(gr = g, time = t, p = 2))", "bf(y ~ x) + acformula(~ arma(NA, g, p = 2))",
		"y ~ arma(p = 2) + x @ prior(normal(0, 1), class = ar) @ ma[1] ~ constant(0.5)",
	} {
		if m := modeltest.MustBuild(t, "gaussian: "+text, buildShuffledData(), model.Options{}); !slices.Equal(m.Names, expected) {
			t.Errorf("%s: the variables are %v, expected %v", text, m.Names, expected)
		}
	}
}

func TestInvalidAutocorrelationIsRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"gaussian: y ~ ar(t)":                           "repeats the time of",
		"gaussian: y ~ ar(g, t)":                        "labels whose order is unknown",
		"gaussian: y ~ ar(t, g, p = 4)":                 "more than 4 rows",
		"gaussian: y ~ ar(t, g, p = 2, cov = TRUE)":     "orders up to 1",
		"gaussian: y ~ ar(t, g) + ma(t, g)":             "takes one such term",
		"gaussian: y ~ mo(t) + ar(t, g)":                "not supported in a model with mo()",
		"gaussian: y ~ x:ar(t, g)":                      "cannot be crossed",
		"gaussian: y ~ x; sigma ~ ar(t, g)":             "not to sigma",
		"gaussian: y | se(s) ~ ar(t, g)":                "needs cov = TRUE",
		"gaussian: y | weights(s) ~ cosy(t, g)":         "takes no weights()",
		"gaussian: mvbind(y, x) ~ cosy(t, g)":           "set_rescor(FALSE)",
		"gaussian: bf(y ~ ar(t, g)) + bf(x ~ ar(s, g))": "must be the same",
		"gaussian: bf(y ~ 1, autocor = ~x)":             "no autocorrelation term",
		"gamma: s ~ ma(t, g)":                           "needs cov = TRUE",
		"gamma: s ~ ar(t, g, p = 2)":                    "only with p = 1",
		"gamma: s ~ cosy(gr = g)":                       "needs a time column",
		"gamma: s ~ ar(t, cov = TRUE)":                  "repeats the time of",
		"gaussian(log): y ~ ar(t, g)":                   "identity link",
	} {
		if _, err := modeltest.Build(text, buildShuffledData(), model.Options{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected %q", text, err, expected)
		}
	}
}
