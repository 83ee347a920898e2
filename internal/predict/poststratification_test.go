package predict

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/diagnostics"
	"gpusample/internal/table"
)

func TestSelectedGroupsNeedNoOtherColumns(t *testing.T) {
	data := columns{"y": []float64{1, 2, 3, 4}, "x": []int{1, 2, 3, 5}, "a": []string{"p", "p", "q", "q"}, "b": []string{"u", "v", "u", "v"}, "c": []int{1, 2, 2, 1}}
	f := newFixture(t, "y ~ (1 | a) + (1 | a:b) + (x | c); sigma ~ (1 | a) + (1 | c)", "gaussian", data, 5)
	for factor, variable := range map[string]string{"a": "r_a[q,Intercept]", "b:a": "r_a:b[q_u,Intercept]"} {
		request := Request{Type: Expected, Groups: must(f.Design.SelectGroups([]string{factor}))}
		checkUnits(t, f.predictor(columns{"a": []string{"q"}, "b": []string{"u"}}, request, Options{}), func(_, _, draw int) float64 {
			return f.of("b_Intercept")[draw] + f.of(variable)[draw]
		})
	}
	request := Request{Type: Expected, Parameter: "sigma", Groups: must(f.Design.SelectGroups([]string{"a"}))}
	checkUnits(t, f.predictor(columns{"a": []string{"p"}}, request, Options{Parameter: "sigma"}), func(_, _, draw int) float64 {
		return math.Exp(f.of("b_sigma_Intercept")[draw] + f.of("r_a__sigma[p,Intercept]")[draw])
	})
}

func TestParameterOfCategories(t *testing.T) {
	f := poll(t, "cbind(a, b, c) | trials(n) ~ x", 5)
	for name, categories := range map[string][]string{"mu": {"b", "c"}, "muc": {"c"}} {
		p := f.predictor(columns{"x": []int{2}}, Request{Type: Expected, Parameter: name}, Options{Parameter: name})
		if !slices.Equal(p.Outputs[0].Labels, categories) {
			t.Fatalf("%s has the categories %v", name, p.Outputs[0].Labels)
		}
		checkUnits(t, p, func(_, k, draw int) float64 {
			return f.of("b_mu" + categories[k] + "_Intercept")[draw] + 2*f.of("b_mu" + categories[k] + "_x")[draw]
		})
	}
}

// Summarise sums the inputs of a linear mean, and EachDraw its rows.
func TestLinearPoolsWithUnseenGroups(t *testing.T) {
	f := newFixture(t, "y ~ x + offset(o) + (x | g)", "student", columns{"y": []float64{1, 2, 4}, "x": []int{1, 2, 4}, "o": []int{0, 1, 0}, "g": []int{1, 2, 1}}, 6)
	const rowCount = 900
	rows := columns{
		"x": generate(rowCount, func(i int) float64 { return math.Sin(float64(i)) }), "o": generate(rowCount, func(i int) int { return i % 3 }),
		"g": generate(rowCount, func(i int) int { return i % 400 }), "pool": generate(rowCount, func(i int) int { return i / 800 }),
	}
	p := f.predictor(rows, Request{Type: Expected}, Options{Pools: must(NewPools(must(table.New("new", rows)), []string{"pool"}, "o"))})
	draws := collect(t, p)
	checkUnits(t, p, func(unit, _, draw int) float64 { return draws[unit][draw] })
}

func TestSeatsSplitTies(t *testing.T) {
	rows := columns{"x": []int{-1, -1, 0, 1}, "g": []string{"p", "p", "q", "r"}, "n": []int{3, 5, 2, 4}}
	for _, test := range []struct {
		formula, family, slope string
		seats                  []float64
		totals, majorities     []float64
	}{
		{"cbind(a, b) ~ x", "binomial", "b_x", []float64{5, 2, 4}, []float64{5, 6}, []float64{0, 1}},
		{"cbind(a, b) ~ x", "binomial", "b_x", []float64{4, 2, 4}, []float64{5, 5}, []float64{0, 0}},
		{"cbind(a, b, c) | trials(n) ~ x", "multinomial", "b_mub_x", []float64{2, 3, 7}, []float64{2, 8, 2}, []float64{0, 1, 0}},
	} {
		f := newFixture(t, test.formula, test.family, columns{"a": []int{1, 2}, "b": []int{3, 4}, "c": []int{5, 6}, "n": []int{9, 12}, "x": []int{0, 1}}, 4)
		f.pin(map[string]float64{test.slope: 1})
		request, pools := Request{Type: Expected, Shares: test.family == "binomial"}, must(NewPools(must(table.New("new", rows)), []string{"g"}, ""))
		p := &Prediction{predictor: f.predictor(rows, request, Options{Pools: pools}), seats: test.seats}
		if err := p.awardSeats(t.Context(), &Query{}); err != nil {
			t.Fatal(err)
		}
		var totals, majorities []float64
		for value := range p.All() {
			totals, majorities = append(totals, value.Mean), append(majorities, value.Majority)
		}
		if !slices.Equal(totals, test.totals) || !slices.Equal(majorities, test.majorities) {
			t.Errorf("%+v: got the totals %v and majorities %v", test, totals, majorities)
		}
	}
}

// Summarise expands the cells of an exponential mean if its slopes are precise, and EachDraw sums its rows.
func TestExponentialPools(t *testing.T) {
	const rowCount = 3000
	rows := columns{
		"y": generate(rowCount, func(i int) int { return 1 + i%3 }), "g": generate(rowCount, func(i int) int { return i % 3 }),
		"x": generate(rowCount, func(i int) float64 { return math.Sin(float64(i)) }), "z": generate(rowCount, func(i int) float64 { return 2 + math.Cos(float64(3*i)) }),
		"pool": generate(rowCount, func(i int) int { return i / 2990 }),
	}
	for familyName, text := range map[string]string{"lognormal": "y ~ x + z + (1 | g); sigma ~ (1 | g)", "poisson": "y ~ offset(log(z)) + (x | g)"} {
		for _, scale := range []float64{0.01, 1, 20} {
			f := newFixture(t, text, familyName, rows, 100)
			for _, name := range f.Names {
				if name == "b_x" || name == "b_z" || strings.HasSuffix(name, ",x]") {
					floats.AddConst(-0.5, f.of(name))
					floats.Scale(scale, f.of(name))
					floats.AddConst(-0.2, f.of(name))
				}
			}
			p := f.predictor(rows, Request{Type: Expected}, Options{Pools: must(NewPools(must(table.New("new", rows)), []string{"pool"}, "z"))})
			estimates := must(p.Summarise(t.Context(), []float64{0, 0.5, 1}, false))
			for unit, draws := range collect(t, p) {
				got, expected := estimates.At(unit, 0).Quantiles, diagnostics.Quantiles(draws, []float64{0, 0.5, 1})
				if p.findExponentialCells() == nil || !floats.EqualApprox(got, expected, 1e-12) {
					t.Errorf("%s, scale %v, pool %d: got the quantiles %v, expected %v", familyName, scale, unit, got, expected)
				}
			}
		}
	}
}
