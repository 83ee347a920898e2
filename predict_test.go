package gpusample

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/table"
)

func fitInMemory(t *testing.T, spec Spec, data Columns) *Fit {
	t.Helper()
	fit, err := Run(t.Context(), spec, Options{Device: DeviceCPU, Table: data})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fit.Close() })
	return fit
}

func predicted(t *testing.T, fit *Fit, o PredictOptions) []Predicted {
	t.Helper()
	p, err := fit.Predict(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(p.All())
}

// kalmanSmooth is the Rauch-Tung-Striebel smoother of a local level with a diffuse start. NaN is not observed.
func kalmanSmooth(times, y []float64, sd, sigma float64) (mean, variance []float64) {
	n := len(times)
	mean, variance = make([]float64, n), make([]float64, n)
	ahead := make([]float64, n) // the variance before each observation
	m, v := 0.0, 1e8
	for i := range times {
		if i > 0 {
			v += sd * sd * (times[i] - times[i-1])
		}
		if ahead[i] = v; !math.IsNaN(y[i]) {
			gain := v / (v + sigma*sigma)
			m, v = m+gain*(y[i]-m), gain*sigma*sigma
		}
		mean[i], variance[i] = m, v
	}
	for i := n - 2; i >= 0; i-- {
		gain := variance[i] / ahead[i+1]
		mean[i] += gain * (mean[i+1] - mean[i])
		variance[i] += gain * gain * (variance[i+1] - ahead[i+1])
	}
	return mean, variance
}

func TestWalkAgreesWithKalmanSmoother(t *testing.T) {
	const sd, sigma = 0.5, 0.8
	rng := rand.New(rand.NewPCG(3, 4))
	var times, y []float64
	for day, level := 0.0, 10.0; day < 90; {
		gap := float64(1 + rng.IntN(4))
		day, level = day+gap, level+sd*math.Sqrt(gap)*rng.NormFloat64()
		observation := level + sigma*rng.NormFloat64()
		if day < 10 || day > 70 || day > 30 && day < 42 || rng.IntN(5) == 0 {
			observation = math.NaN()
		}
		times, y = append(times, day), append(y, observation)
	}
	fit := fitInMemory(t, Spec{
		Formula: "y ~ rw(day)", ESS: 4000,
		Priors: []string{"Intercept ~ normal(0, 1000)", "sd ~ normal(0.5, 0.0001)", "sigma ~ normal(0.8, 0.0001)"},
	}, Columns{"day": times, "y": y})
	mean, variance := kalmanSmooth(times, y, sd, sigma)
	for kind, noise := range map[string]float64{"epred": 0, "response": sigma * sigma} {
		for i, got := range predicted(t, fit, PredictOptions{Type: kind}) {
			want := math.Sqrt(variance[i] + noise)
			if !(math.Abs(got.Mean-mean[i]) < 4.5*want/math.Sqrt(4000) && math.Abs(got.SD/want-1) < 0.07) {
				t.Errorf("%s on day %v is %.3f ± %.3f, want %.3f ± %.3f", kind, times[i], got.Mean, got.SD, mean[i], want)
			}
		}
	}
}

func TestPredictDirichletShares(t *testing.T) {
	fit := fitInMemory(t, Spec{Formula: "cbind(a, b, c) ~ 1", Family: "multinomial", Priors: []string{"alpha ~ dirichlet(1, 1, 1)"}},
		Columns{"a": []int{10}, "b": []int{12}, "c": []int{3}})
	a, _ := fit.Variable("alpha[a]")
	b, _ := fit.Variable("alpha[b]")
	headToHead, leads := make([]float64, len(a)), 0.0
	for draw := range a {
		if headToHead[draw] = b[draw] / (a[draw] + b[draw]); b[draw] > a[draw] {
			leads++
		}
	}
	got := predicted(t, fit, PredictOptions{Shares: true, Lead: true, Table: Columns{"a": []int{0}, "b": []int{0}, "c": []float64{math.NaN()}}})[1]
	if got.Category != "b" || !(math.Abs(got.Mean-stat.Mean(headToHead, nil)) <= 1e-12) || got.Lead != leads/float64(len(a)) {
		t.Errorf("got %+v, want a mean of %v and %v leads", got, stat.Mean(headToHead, nil), leads)
	}
	if want := 13.0 / 24; !(math.Abs(got.Mean-want) <= 5*got.MCSEMean) { // beta(13, 11)
		t.Errorf("the mean is %v, want %v", got.Mean, want)
	}
}

func lineFit(t *testing.T) *Fit {
	return fitInMemory(t, Spec{Formula: "y ~ x", Chains: 2, Draws: 50},
		Columns{"x": []int{1, 2, 3, 4, 5, 6}, "y": []float64{2.1, 3.9, 6.2, 7.7, 10.4, 11.8}})
}

func TestSavedDrawsStayAligned(t *testing.T) {
	fit := lineFit(t)
	intercept, _ := fit.Variable("b_Intercept")
	slope, _ := fit.Variable("b_x")
	for _, name := range []string{"draws.csv", "draws.arrow"} {
		path := filepath.Join(t.TempDir(), name)
		rows := predicted(t, fit, PredictOptions{Table: Columns{"x": []float64{math.NaN(), 2}}, SaveDraws: path})
		if len(rows) != 2 || !math.IsNaN(rows[0].Mean) || !math.IsNaN(rows[0].Quantiles[2]) || rows[1].Row != 2 {
			t.Fatalf("the rows are %+v", rows)
		}
		saved, err := table.Read(path, nil)
		if want := []string{".chain", ".iteration", ".draw", "epred[1]", "epred[2]"}; err != nil || !slices.Equal(saved.Names(), want) || saved.Rows() != 100 {
			t.Fatalf("%s: %v, %v", name, saved, err)
		}
		at := func(name string, draw int) float64 {
			column, _ := saved.Column(name)
			values, _ := column.Numbers()
			return values[draw]
		}
		for draw := range slope {
			if !(math.Abs(at("epred[2]", draw)-intercept[draw]-2*slope[draw]) <= 1e-12) || !math.IsNaN(at("epred[1]", draw)) ||
				50*(at(".chain", draw)-1)+at(".iteration", draw) != float64(draw+1) || at(".draw", draw) != float64(draw+1) {
				t.Fatalf("%s: draw %d is wrong", name, draw+1)
			}
		}
	}
}

func TestPredictRefuses(t *testing.T) {
	fit, x := lineFit(t), []int{1, 2}
	for want, o := range map[string]PredictOptions{
		"must be epred":                 {Type: "mean"},
		"no trials":                     {Shares: true},
		"predicts one value":            {Lead: true},
		"from 0 to 1":                   {Quantiles: []float64{95}},
		"give the rows with --data":     {By: []string{"region"}},
		`"x" twice`:                     {By: []string{"x", "x"}},
		"no rows":                       {Table: Columns{"x": []int{}}},
		`data:2: column "g" is missing`: {By: []string{"g"}, Table: Columns{"x": x, "g": []string{"a", ""}}},
		`data:1: column "w" is missing`: {Weights: "w", Table: Columns{"x": x, "w": []float64{math.NaN(), 1}}},
		`data:2: column "w" holds -1`:   {Weights: "w", Table: Columns{"x": x, "w": []int{2, -1}}},
		"0 in every row":                {Weights: "w", Table: Columns{"x": x, "w": []int{0, 0}}},
		"both be named epred[a,b,c]": {
			By: []string{"g", "h"}, SaveDraws: filepath.Join(t.TempDir(), "draws.csv"),
			Table: Columns{"x": x, "g": []string{"a,b", "a"}, "h": []string{"c", "b,c"}},
		},
	} {
		if _, err := fit.Predict(t.Context(), o); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
