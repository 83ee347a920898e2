package predict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// claims has more distinct rows than a batch, and each of them twice.
func claims(t testing.TB) (f *fixture, data columns, rate func(row, draw int) float64) {
	const n = 1400
	x := generate(n, func(i int) float64 { return float64(i%700) / 700 })
	exposure := generate(n, func(i int) float64 { return float64(1 + i%5) })
	kind := generate(n, func(i int) string { return string(rune('a' + i%4)) })
	group := generate(n, func(i int) int { return i * 3 % 70 })
	data = columns{"y": make([]int, n), "x": x, "e": exposure, "kind": kind, "g": group}
	f = newFixture(t, "y ~ x + kind + offset(log(e)) + (x | g)", "poisson", data, 21)
	return f, data, func(row, draw int) float64 {
		eta := f.of("b_Intercept")[draw] + f.of(fmt.Sprintf("r_g[%d,Intercept]", group[row]))[draw] +
			x[row]*(f.of("b_x")[draw]+f.of(fmt.Sprintf("r_g[%d,x]", group[row]))[draw])
		if kind[row] != "a" {
			eta += f.of("b_kind" + kind[row])[draw]
		}
		return exposure[row] * math.Exp(eta)
	}
}

func checkUnits(t *testing.T, p *Predictor, want func(unit, k, draw int) float64) {
	t.Helper()
	estimates, all := must(p.Summarise(t.Context(), []float64{0, 1}, false)), collect(t, p)
	for unit := range p.Units() {
		for k := range p.Width() {
			got, draws := estimates.At(unit, k), generate(p.draws.count, func(draw int) float64 { return want(unit, k, draw) })
			what := fmt.Sprintf("unit %d, value %d: the ", unit, k)
			near(t, what+"mean", got.Mean, stat.Mean(draws, nil), 1e-10)
			near(t, what+"sd", got.SD, stat.StdDev(draws, nil), 1e-10)
			near(t, what+"least", got.Quantiles[0], slices.Min(draws), 1e-10)
			near(t, what+"greatest", got.Quantiles[1], slices.Max(draws), 1e-10)
			for draw, x := range draws {
				near(t, what+"draw", all[unit*p.Width()+k][draw], x, 1e-10)
			}
		}
	}
}

func TestRowsByHand(t *testing.T) {
	f, data, rate := claims(t)
	p := f.predictor(data, Request{Type: Expected}, Options{})
	if p.classes.Size() != 700 {
		t.Errorf("%d distinct rows, want 700", p.classes.Size())
	}
	checkUnits(t, p, func(row, _, draw int) float64 { return rate(row, draw) })
	subset := []int{40, 3, 17}
	checkUnits(t, f.predictor(data, Request{Type: Linear}, Options{Draws: subset}),
		func(row, _, draw int) float64 { return math.Log(rate(row, subset[draw])) })
	checkUnits(t, f.predictor(columns{"x": []int{2}, "e": []int{1}, "kind": []string{"a"}}, Request{Type: Linear, Groups: design.NoGroups}, Options{}),
		func(_, _, draw int) float64 { return f.of("b_Intercept")[draw] + 2*f.of("b_x")[draw] })
}

func TestPoolsByHand(t *testing.T) {
	defer func(values int) { poolValues = values }(poolValues)
	poolValues = 200 // several rounds
	f, data, rate := claims(t)
	weights := generate(1400, func(i int) float64 { return float64(i % 13) })
	data["w"], data["region"] = weights, generate(1400, func(i int) int { return 10 - i%11 })
	pools := must(NewPools(must(table.New("new", data)), []string{"region"}, "w"))
	if last := pools.Labels[10][0]; last != "10" {
		t.Errorf("the last pool is %s, want 10", last)
	}
	checkUnits(t, f.predictor(data, Request{Type: Expected}, Options{Pools: pools}), func(region, _, draw int) float64 {
		sum, total := 0.0, 0.0
		for row := 10 - region; row < len(weights); row += 11 {
			sum, total = sum+weights[row]*rate(row, draw), total+weights[row]
		}
		return sum / total
	})
}

func TestPoolWithoutWeight(t *testing.T) {
	data := columns{"y": []int{1, 2}, "w": []int{0, 1}}
	pools := must(NewPools(must(table.New("new", data)), []string{"y"}, "w"))
	p := newFixture(t, "y ~ 1", "gaussian", data, 10).predictor(data, Request{Type: Expected}, Options{Pools: pools})
	if e := must(p.Summarise(t.Context(), nil, false)); !math.IsNaN(e.At(0, 0).Mean) || math.IsNaN(e.At(1, 0).Mean) {
		t.Errorf("the means are %v and %v, want NaN and a number", e.At(0, 0).Mean, e.At(1, 0).Mean)
	}
}

func poll(t testing.TB, text string, iterations int) *fixture {
	return newFixture(t, text, "multinomial", columns{
		"a": []int{1, 2}, "b": []int{3, 4}, "c": []int{5, 6}, "n": []int{9, 12}, "x": []int{0, 1}, "g": []string{"p", "q"},
	}, iterations)
}

func TestCategoriesOnOffer(t *testing.T) {
	f := poll(t, "cbind(a, b, c) | trials(n) ~ 1", 10)
	data := columns{"a": []float64{0, nan, 7, nan}, "b": []float64{0, 0, nan, nan}, "c": []float64{0, 0, 1, nan}}
	offered := [][]float64{{1, 1, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}
	share := func(row, k, draw int) float64 {
		on := offered[row]
		odds := []float64{on[0], on[1] * math.Exp(f.of("b_mub_Intercept")[draw]), on[2] * math.Exp(f.of("b_muc_Intercept")[draw])}
		return odds[k] / (odds[0] + odds[1] + odds[2])
	}
	checkUnits(t, f.predictor(data, Request{Type: Expected, Shares: true}, Options{}), share)
	data["n"] = []int{10, 20, 30, 40}
	checkUnits(t, f.predictor(data, Request{Type: Expected}, Options{}),
		func(row, k, draw int) float64 { return float64(10+10*row) * share(row, k, draw) })
	checkUnits(t, f.predictor(data, Request{Type: Linear}, Options{}),
		func(_, k, draw int) float64 { return f.of([]string{"b_mub_Intercept", "b_muc_Intercept"}[k])[draw] })
	counts := collect(t, f.predictor(data, Request{Type: Response}, Options{}))
	for draw := range f.count {
		near(t, "a count not on offer", counts[3][draw], 0, 0)
		near(t, "the total", counts[4][draw]+counts[5][draw], 20, 0)
	}
}

func TestLead(t *testing.T) {
	f := poll(t, "cbind(a, b, c) ~ 1", 2)
	copy(f.of("b_mub_Intercept"), []float64{1, 1, -1, 2})
	copy(f.of("b_muc_Intercept"), []float64{0, 0, -1, 2})
	e := must(f.predictor(columns{"x": []int{0}}, Request{Type: Expected, Shares: true}, Options{}).Summarise(t.Context(), nil, true))
	for k, want := range []float64{1.0 / 4, 2.5 / 4, 0.5 / 4} {
		near(t, "the chance of leading", e.At(0, k).Lead, want, 0)
	}
}

func TestOrdinal(t *testing.T) {
	f := newFixture(t, "y ~ x", "cumulative", columns{"y": []int{1, 2, 3}, "x": []int{0, 1, 2}}, 5000)
	f.pin(map[string]float64{"b_Intercept[1]": -1, "b_Intercept[2]": 2, "b_x": 0.25})
	data, want := columns{"x": []int{2}}, []float64{logistic(-1.5), logistic(1.5) - logistic(-1.5), 1 - logistic(1.5)}
	checkUnits(t, f.predictor(data, Request{Type: Expected}, Options{}), func(_, k, _ int) float64 { return want[k] })
	checkUnits(t, f.predictor(data, Request{Type: Linear}, Options{}), func(_, _, _ int) float64 { return 0.5 })
	for k, draws := range collect(t, f.predictor(data, Request{Type: Response}, Options{})) {
		near(t, "a frequency", stat.Mean(draws, nil), want[k], 0.02)
	}
}

// checkNormal compares draws with a normal distribution, to within five standard errors.
func checkNormal(t *testing.T, all [][]float64, mean func(i int) float64, covariance func(i, j int) float64) {
	t.Helper()
	n := float64(len(all[0]))
	for i, a := range all {
		near(t, fmt.Sprint("mean ", i), stat.Mean(a, nil), mean(i), 5*math.Sqrt(covariance(i, i)/n)+1e-10)
		for j, b := range all[:i+1] {
			want := covariance(i, j)
			se := math.Sqrt((covariance(i, i)*covariance(j, j) + want*want) / n)
			near(t, fmt.Sprint("covariance ", i, j), stat.Covariance(a, b, nil), want, 5*se+1e-10)
		}
	}
}

func TestIdenticalRowsHaveTheirOwnNoise(t *testing.T) {
	f := newFixture(t, "y | se(s, sigma = TRUE) ~ 1", "gaussian", columns{"y": []int{1, 2}, "s": []int{1, 1}}, 5000)
	f.pin(map[string]float64{"b_Intercept": 7, "sigma": 3})
	checkNormal(t, collect(t, f.predictor(columns{"s": []int{4, 4}}, Request{Type: Response}, Options{})),
		func(int) float64 { return 7 }, func(i, j int) float64 { return [][]float64{{25, 0}, {0, 25}}[i][j] })
}

func TestUnseenGroups(t *testing.T) {
	f := poll(t, "cbind(a, b, c) ~ (x | p | g)", 10000)
	members, sds := []string{"mub_Intercept", "mub_x", "muc_Intercept", "muc_x"}, []float64{1, 2, 3, 0.5}
	correlations := [][]float64{{1, 0.5, -0.4, 0}, {0.5, 1, 0.2, -0.3}, {-0.4, 0.2, 1, 0.1}, {0, -0.3, 0.1, 1}}
	values := map[string]float64{}
	for j, second := range members {
		values["sd_g__"+second] = sds[j]
		for i, first := range members[:j] {
			values["cor_g__"+first+"__"+second] = correlations[i][j]
		}
	}
	f.pin(values)
	x, groups := []float64{0, 2, 1, 1}, []string{"new", "new", "other", "p"}
	all := collect(t, f.predictor(columns{"x": x, "g": groups}, Request{Type: Linear}, Options{}))
	checkNormal(t, all, func(int) float64 { return 0 }, func(i, j int) (sum float64) {
		if groups[i/2] != groups[j/2] || groups[i/2] == "p" {
			return 0
		}
		for a, left := range []float64{1, x[i/2]} {
			for b, right := range []float64{1, x[j/2]} {
				m, n := i%2*2+a, j%2*2+b
				sum += left * right * sds[m] * sds[n] * correlations[m][n]
			}
		}
		return sum
	})
}

func walkFixture(t testing.TB, iterations int) *fixture {
	data := columns{"y": []int{1, 2, 3}, "day": []int{0, 10, 12}, "g": []string{"p", "p", "q"}}
	f := newFixture(t, "y ~ rw(day, by = g)", "gaussian", data, iterations)
	f.pin(map[string]float64{"sigma": 1, "sd_rw_day:g": 2, "rw_day:g[q,0]": -4, "rw_day:g[q,10]": 1, "rw_day:g[q,12]": 3})
	return f
}

func TestWalkBetweenAndBeyond(t *testing.T) {
	days := []float64{-9, -4, -1, 0, 1, 2, 6, 9, 11, 12, 13, 20, 30}
	data := columns{"day": days, "g": slices.Repeat([]string{"q"}, len(days))}
	mean := []float64{-4, -4, -4, -4, -3.5, -3, -1, 0.5, 2, 3, 3, 3, 3}
	checkNormal(t, collect(t, walkFixture(t, 10000).predictor(data, Request{Type: Expected}, Options{})),
		func(i int) float64 { return mean[i] }, func(i, j int) float64 {
			switch s, u := min(days[i], days[j]), max(days[i], days[j]); {
			case u <= 0:
				return 4 * -u
			case s >= 12:
				return 4 * (s - 12)
			case s >= 0 && u <= 10:
				return 4 * s * (10 - u) / 10
			case s >= 10 && u <= 12:
				return 4 * (s - 10) * (12 - u) / 2
			}
			return 0
		})
}

func TestWalkOfUnseenGroup(t *testing.T) {
	days, fitted := []float64{0, 10, 12, 4, 20, 4}, []float64{0, 10, 12}
	groups := []string{"new", "new", "new", "new", "new", "other"}
	all := collect(t, walkFixture(t, 10000).predictor(columns{"day": days, "g": groups}, Request{Type: Expected}, Options{}))
	near(t, "the sum over the fitted times", all[0][0]+all[1][0]+all[2][0], 0, 1e-12)
	// Brownian motion less its mean at the fitted times.
	checkNormal(t, all, func(int) float64 { return 0 }, func(i, j int) (sum float64) {
		if groups[i] != groups[j] {
			return 0
		}
		for _, a := range fitted {
			for _, b := range fitted {
				sum += min(days[i], days[j]) - min(days[i], b) - min(a, days[j]) + min(a, b)
			}
		}
		return 4 * sum / 9
	})
}

func TestSeedDecidesAlone(t *testing.T) {
	const n = 900
	f := walkFixture(t, 15)
	data := columns{"day": generate(n, func(i int) int { return i - 50 }), "g": generate(n, func(i int) string { return string(rune('p' + i%4)) })}
	run := func(cores int, seed uint64) [][]float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		p := f.predictor(data, Request{Type: Response}, Options{Seed: seed})
		all := collect(t, p)
		checkUnits(t, p, func(row, _, draw int) float64 { return all[row][draw] })
		return all
	}
	if first := run(1, 5); !reflect.DeepEqual(first, run(7, 5)) || first[0][0] == run(1, 6)[0][0] {
		t.Error("the draws must follow the seed and nothing else")
	}
}

func TestRefusedRows(t *testing.T) {
	withTrials, withSums := poll(t, "cbind(a, b, c) | trials(n) ~ x", 2), poll(t, "cbind(a, b, c) ~ 1", 2)
	for _, c := range []struct {
		f    *fixture
		data columns
		want string
	}{
		{withTrials, columns{"x": []int{1, 1}, "n": []int{1, -1}}, "new:2: the row has -1 trials"},
		{withTrials, columns{"x": []int{1}, "n": []float64{2.5}}, "2.5 trials"},
		{withTrials, columns{"x": []int{1}, "n": []float64{1e300}}, "1e+300 trials"},
		{withTrials, columns{"x": []int{1}}, "--shares"},
		{withTrials, columns{"x": []float64{1, nan}, "n": []int{1, 1}}, `new:2: column "x" is missing`},
		{withTrials, columns{"x": []int{1}, "n": []float64{nan}}, `new:1: column "n" is missing`},
		{withSums, columns{"b": []int{2}, "c": []int{2}}, "lacks a, and each row's number of trials comes from cbind(a, b, c); add the column, or predict per trial with --shares"},
		{withSums, columns{"a": []int{-1}, "b": []int{2}, "c": []int{2}}, "counts of 0 or more"},
	} {
		_, err := NewFrame(c.f.Structure, must(table.New("new", c.data)), Request{Type: Expected, Complete: true})
		if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v gives %v, want %q", c.data, err, c.want)
		}
	}
}

type unreadable struct{ diagnostics.Matrix }

func (unreadable) Read(int, int, []float64) error { return errors.ErrUnsupported }

func TestFailures(t *testing.T) {
	f, data, _ := claims(t)
	if _, err := LeaveOneOut(t.Context(), f.Structure, unreadable{f.draws}, f.fitted, Placement{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("unreadable draws give %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.predictor(data, Request{Type: Expected}, Options{}).Summarise(ctx, nil, false); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gives %v", err)
	}
}
