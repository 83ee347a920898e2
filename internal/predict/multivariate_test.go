package predict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

var correlatedValues = map[string]float64{
	"b_a_Intercept": 1, "b_b_Intercept": -2, "b_c_Intercept": 1e6, "b_a_x": 0.5, "b_b_x": 2,
	"sigma_a": 0.5, "sigma_b": 2, "sigma_c": 3, "rescor__a__b": 0.6, "rescor__a__c": -0.4, "rescor__b__c": 0.2,
}

func newCorrelatedFixture(t *testing.T, text, familyName string, data columns, iterations int) *fixture {
	t.Helper()
	f := newFixture(t, text, familyName, data, iterations)
	if f.pin(correlatedValues); familyName == "student" {
		copy(f.of("nu"), generate(f.count, func(int) float64 { return 7 }))
	}
	return f
}

// buildScaleMatrix returns that of correlatedValues, with a standard error beside the first sigma.
func buildScaleMatrix(standardError float64) *mat.SymDense {
	scales, matrix := []float64{math.Hypot(0.5, standardError), 2, 3}, mat.NewSymDense(3, []float64{1, 0.6, -0.4, 0.6, 1, 0.2, -0.4, 0.2, 1})
	for i := range scales {
		for j := range i + 1 {
			matrix.SetSym(i, j, matrix.At(i, j)*scales[i]*scales[j])
		}
	}
	return matrix
}

func TestPointwiseLikelihoodIsTheJointDensity(t *testing.T) {
	x, a, b, c := []float64{0, 1, -2}, []float64{0.3, 2, -9}, []float64{-1, 4, 0}, []float64{1e6 + 1, 1e6 - 4, 1e6}
	weights, standardErrors := []float64{1, 2.5, 0.5}, []float64{0.2, 1, 3}
	data := columns{"x": x, "a": a, "b": b, "c": c, "w": weights, "s": standardErrors}
	for _, familyName := range []string{"gaussian", "student"} {
		f := newCorrelatedFixture(t, "bf(a | weights(w) + se(s, sigma = TRUE) ~ x) + bf(b ~ x) + bf(c ~ 1)", familyName, data, 20)
		for row, got := range must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{})) {
			means, y, scale := []float64{1 + 0.5*x[row], -2 + 2*x[row], 1e6}, []float64{a[row], b[row], c[row]}, buildScaleMatrix(standardErrors[row])
			normal, _ := distmv.NewNormal(means, scale, nil)
			expected := normal.LogProb(y)
			if familyName == "student" {
				student, _ := distmv.NewStudentsT(means, scale, 7, rand.NewPCG(1, 1))
				expected = student.LogProb(y)
			}
			near(t, fmt.Sprint(familyName, " row ", row), got.LPD, weights[row]*expected, 1e-8)
		}
	}
}

func TestSimulatedResponsesHaveTheResidualCovariance(t *testing.T) {
	data := columns{"x": []float64{0, 1}, "a": []float64{0, 1}, "b": []float64{0, 1}, "c": []float64{0, 1}}
	for familyName, varianceFactor := range map[string]float64{"gaussian": 1, "student": 7.0 / 5} {
		f := newCorrelatedFixture(t, "bf(mvbind(a, b) ~ x) + bf(c ~ 1)", familyName, data, 20_000)
		simulated, scale := collect(t, f.predictor(columns{"x": []float64{2}}, Request{Type: Response}, Options{})), buildScaleMatrix(0)
		for i, mean := range []float64{2, 2, 1e6} {
			near(t, fmt.Sprint(familyName, " mean ", i), stat.Mean(simulated[i], nil), mean, 0.03*math.Sqrt(scale.At(i, i)))
			for j := range i + 1 {
				near(t, fmt.Sprint(familyName, " covariance ", i, j), stat.Covariance(simulated[i], simulated[j], nil),
					varianceFactor*scale.At(i, j), 0.06*math.Sqrt(scale.At(i, i)*scale.At(j, j)))
			}
		}
	}
}

func newSubsetFixture(t *testing.T) (*fixture, columns) {
	t.Helper()
	data := columns{
		"y": []float64{1, nan, 3}, "x": []float64{1, nan, 3}, "s": []float64{1, 0, 1}, "k": []float64{0, 4, 2}, "choice": []string{"u", "v", "v"},
	}
	f := newFixture(t, "bf(y | subset(s) ~ x, nu = 4) + bf(choice ~ 1) + bf(k ~ 1)", "list(student, categorical, poisson)", data, 20)
	f.pin(map[string]float64{"b_y_x": 2, "sigma_y": 1.5, "b_muv_choice_Intercept": math.Log(3), "b_k_Intercept": math.Log(5)})
	return f, data
}

func TestRowOutsideSubsetHasTheOtherResponsesAlone(t *testing.T) {
	f, data := newSubsetFixture(t)
	student, poisson := distuv.StudentsT{Sigma: 1.5, Nu: 4}, distuv.Poisson{Lambda: 5}
	expected := []float64{
		student.LogProb(1-2) + math.Log(0.25) + poisson.LogProb(0), math.Log(0.75) + poisson.LogProb(4), student.LogProb(3-6) + math.Log(0.75) + poisson.LogProb(2),
	}
	for row, got := range must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{})) {
		near(t, fmt.Sprint("row ", row), got.LPD, expected[row], 1e-10)
	}
	for _, test := range []struct {
		data     columns
		kind     Type
		pools    *Pools
		expected string
	}{
		{data, Expected, nil, "[2 0.25 0.75 5 NaN 0.25 0.75 5 6 0.25 0.75 5]"},
		{data, Linear, nil, "[2 1.1 1.61 NaN 1.1 1.61 6 1.1 1.61]"},
		{data, Expected, &Pools{Labels: [][]string{nil}, Of: []int32{0, 0, 0}, Weights: []float64{1, 5, 3}}, "[5 0.25 0.75 5]"},
		{data, Expected, &Pools{Labels: [][]string{nil, nil}, Of: []int32{0, 1, 0}}, "[4 0.25 0.75 5 NaN 0.25 0.75 5]"},
		{columns{"x": []float64{4}}, Expected, nil, "[8 0.25 0.75 5]"},
		{columns{"x": []float64{nan}, "s": []float64{0}}, Expected, nil, "[NaN 0.25 0.75 5]"},
	} {
		p := f.predictor(test.data, Request{Type: test.kind}, Options{Pools: test.pools})
		series, estimates := collect(t, p), must(p.Summarise(t.Context(), nil, false))
		for method, getValue := range map[string]func(i int) float64{
			"EachDraw": func(i int) float64 { return series[i][0] }, "Summarise": func(i int) float64 { return estimates.At(i/p.Width(), i%p.Width()).Mean },
		} {
			if got := fmt.Sprintf("%.3g", generate(len(series), getValue)); got != test.expected {
				t.Errorf("%s of %s gives %s, expected %s", method, test.kind, got, test.expected)
			}
		}
	}
}
