package gpusample

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestLOOOfANormalMean(t *testing.T) {
	const n = 30
	rng := rand.New(rand.NewPCG(5, 6))
	y := make([]float64, n)
	for i := range y {
		y[i] = 20 + 2*rng.NormFloat64()
	}
	data := Columns{"y": y}
	fitWith := func(formula string) *Fit {
		return fitInMemory(t, Spec{Formula: formula, Priors: []string{"Intercept ~ normal(0, 1000)"}, ESS: 4000}, data)
	}
	// With a known sd, a row is predicted by the mean of the others.
	exact := func(sd float64) []float64 {
		elpd := make([]float64, n)
		for i := range y {
			elpd[i] = distuv.Normal{Mu: (floats.Sum(y) - y[i]) / (n - 1), Sigma: sd * math.Sqrt(1+1.0/(n-1))}.LogProb(y[i])
		}
		return elpd
	}
	check := func(what string, got Total, terms []float64) {
		t.Helper()
		want := Total{Estimate: floats.Sum(terms), SE: math.Sqrt(n) * stat.StdDev(terms, nil)}
		if !(math.Abs(got.Estimate-want.Estimate) < 0.15 && math.Abs(got.SE-want.SE) < 0.05) {
			t.Errorf("%s is %v, want %v", what, got, want)
		}
	}
	right, wide := fitWith("y | se(2) ~ 1"), fitWith("y | se(6) ~ 1")
	l, err := right.LOO(t.Context())
	if err != nil || len(l.Unreliable()) > 0 {
		t.Fatal(l, err)
	}
	check("elpd", l.ELPD, exact(2))
	lpd := make([]float64, n)
	for i := range y {
		lpd[i] = distuv.Normal{Mu: stat.Mean(y, nil), Sigma: 2 * math.Sqrt(1+1.0/n)}.LogProb(y[i])
	}
	check("p_loo", l.P, floats.SubTo(lpd, lpd, exact(2)))

	ranking, err := Compare(t.Context(), map[string]*Fit{"a wide one": wide, "right": right})
	if err != nil || ranking[0].Name != "right" || ranking[0].Difference != (Total{}) {
		t.Fatal(ranking, err)
	}
	check("the difference", ranking[1].Difference, floats.SubTo(make([]float64, n), exact(6), exact(2)))

	for want, other := range map[string]*Fit{
		"responses (y and log(y))":   fitWith("log(y) ~ 1"),
		"numbers of rows (30 and 9)": fitInMemory(t, Spec{Formula: "y ~ 1"}, Columns{"y": y[:9]}),
		"b is of the prior only":     fitInMemory(t, Spec{Formula: "y ~ 1", PriorOnly: true}, data),
	} {
		if _, err := Compare(t.Context(), map[string]*Fit{"a": right, "b": other}); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
