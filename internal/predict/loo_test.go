package predict

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/psis"
)

func TestLeaveOneOutHasAllConstants(t *testing.T) {
	const n = 600 // several batches, and repeated rows
	number := func(period int, scale, shift float64) []float64 {
		return generate(n, func(i int) float64 { return float64(i%period)*scale + shift })
	}
	y, x, w, s := number(3, 1, 1), number(100, 0.01, 0), number(4, 0.75, 0), number(2, 1, 1)
	first := generate(n, func(i int) float64 { return []float64{2, nan, 0}[i%3] })
	data := columns{"y": y, "x": x, "w": w, "s": s, "a": first}
	var f *fixture
	eta := func(prefix string, row, draw int) float64 {
		return f.of("b_" + prefix + "Intercept")[draw] + x[row]*f.of("b_" + prefix + "x")[draw]
	}
	logFactorial := func(k float64) float64 { return math.Log(math.Gamma(k + 1)) }
	for _, c := range []struct {
		family, formula string
		logP            func(row, draw int) float64
	}{
		{"gaussian", "y | weights(w) + se(s, sigma = TRUE) ~ x", func(row, draw int) float64 {
			return distuv.Normal{Mu: eta("", row, draw), Sigma: math.Hypot(s[row], f.of("sigma")[draw])}.LogProb(y[row])
		}},
		{"lognormal", "y | weights(w) ~ x; sigma ~ x", func(row, draw int) float64 {
			return distuv.LogNormal{Mu: eta("", row, draw), Sigma: math.Exp(eta("sigma_", row, draw))}.LogProb(y[row])
		}},
		{"gamma(log)", "y | weights(w) ~ x", func(row, draw int) float64 { // a constant shape selects scanDraws
			shape := f.of("shape")[draw]
			return distuv.Gamma{Alpha: shape, Beta: shape / math.Exp(eta("", row, draw))}.LogProb(y[row])
		}},
		{"poisson", "y | weights(w) ~ x + offset(log(s))", func(row, draw int) float64 {
			return distuv.Poisson{Lambda: s[row] * math.Exp(eta("", row, draw))}.LogProb(y[row])
		}},
		{"binomial", "y | weights(w) + trials(s + 3) ~ x", func(row, draw int) float64 {
			return distuv.Binomial{N: s[row] + 3, P: logistic(eta("", row, draw))}.LogProb(y[row])
		}},
		{"categorical", "y | weights(w) ~ x", func(row, draw int) float64 {
			odds := []float64{1, math.Exp(eta("mu2_", row, draw)), math.Exp(eta("mu3_", row, draw))}
			return distuv.NewCategorical(odds, nil).LogProb(y[row] - 1)
		}},
		{"multinomial", "cbind(a, y, s) | weights(w) ~ x", func(row, draw int) float64 {
			a, odds := first[row], 1.0
			if math.IsNaN(a) {
				a, odds = 0, 0
			}
			second, third, total := eta("muy_", row, draw), eta("mus_", row, draw), a+y[row]+s[row]
			return logFactorial(total) - logFactorial(a) - logFactorial(y[row]) - logFactorial(s[row]) +
				y[row]*second + s[row]*third - total*math.Log(odds+math.Exp(second)+math.Exp(third))
		}},
	} {
		t.Run(c.family, func(t *testing.T) {
			f = newFixture(t, c.formula, c.family, data, 101)
			workspace := psis.NewWorkspace(2, 101)
			for row, got := range must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{})) {
				want := workspace.ComputeLOO(generate(f.count, func(draw int) float64 { return w[row] * c.logP(row, draw) }))
				near(t, "elpd", got.ELPD, want.ELPD, 1e-9)
				near(t, "lpd", got.LPD, want.LPD, 1e-9)
				near(t, "k", got.K, want.K, 1e-6)
			}
		})
	}
}

func TestObservations(t *testing.T) {
	data := columns{
		"y": []int{1, 2, 3, 3}, "z": []int{3, 2, 1, 1}, "flag": []bool{true, false, true, true}, "bit": []int{1, 0, 1, 1},
		"early": []float64{0, 1, nan, 2}, "late": []float64{0, 1, 2, nan},
	}
	observe := func(familyName, text string) Observations {
		f := newFixture(t, text, familyName, data, 1)
		return Observe(f.Structure, f.fitted)
	}
	for _, c := range []struct {
		models [4]string
		same   bool
	}{
		{[...]string{"gaussian", "y ~ 1", "cumulative", "y ~ z"}, true},
		{[...]string{"poisson", "y ~ 1", "categorical", `relevel(factor(y), ref = "3") ~ 1`}, true},
		{[...]string{"bernoulli", "flag ~ 1", "binomial", "bit | trials(1) ~ 1"}, true},
		{[...]string{"categorical", "flag ~ 1", "bernoulli", "bit ~ 1"}, true},
		{[...]string{"multinomial", "cbind(y, z, early) ~ 1", "multinomial", "cbind(early, z, y) ~ 1"}, true},
		{[...]string{"gaussian", "y ~ 1", "gaussian", "log(y) ~ 1"}, false},
		{[...]string{"gaussian", "y ~ early", "gaussian", "y ~ late"}, false},
		{[...]string{"gaussian", "y ~ 1", "gaussian", "y | weights(z) ~ 1"}, false},
		{[...]string{"binomial", "y | trials(3) ~ 1", "binomial", "y | trials(4) ~ 1"}, false},
	} {
		if got := observe(c.models[0], c.models[1]).Difference(observe(c.models[2], c.models[3])); (got == "") != c.same {
			t.Errorf("%q differ in %q", c.models, got)
		}
	}
}

func BenchmarkLeaveOneOut(b *testing.B) {
	const n = 50_000
	rng := rand.New(rand.NewPCG(1, 1))
	below := func(limit int) []int { return generate(n, func(int) int { return rng.IntN(limit) }) }
	data := columns{"y": below(4), "x": generate(n, func(int) float64 { return rng.NormFloat64() }), "g": below(500), "h": below(1000)}
	f := newFixture(b, "y ~ x + (1 | g) + (1 | h)", "poisson", data, 750)
	for b.Loop() {
		must(LeaveOneOut(b.Context(), f.Structure, f.draws, f.fitted, Placement{}))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*n), "µs/row")
}
