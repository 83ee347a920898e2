package predict

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

var ratings = columns{
	"y": []int{1, 2, 3, 1, 2, 2}, "x": []float64{0.5, -1, 2, 0, 1, -2}, "z": []float64{1, 0, 3, -1, 2, 1},
	"f": []string{"a", "b", "c", "a", "b", "c"}, "g": []string{"u", "u", "u", "v", "v", "v"},
}

func TestCategorySpecificPredictions(t *testing.T) {
	f := newFixture(t, "y ~ x + cs(z + f) + (cs(1) | g); disc ~ 0 + x", "sratio", ratings, 5)
	x, z, level, group := ratings["x"].([]float64), ratings["z"].([]float64), ratings["f"].([]string), ratings["g"].([]string)
	computeLinear := func(row, k, draw int) float64 {
		eta := x[row]*f.of("b_x")[draw] + z[row]*f.of(fmt.Sprintf("bcs_z[%d]", k+1))[draw] + f.of(fmt.Sprintf("r_g[%s,Intercept[%d]]", group[row], k+1))[draw]
		if level[row] != "a" {
			eta += f.of(fmt.Sprintf("bcs_f%s[%d]", level[row], k+1))[draw]
		}
		return eta
	}
	linear := f.predictor(ratings, Request{Type: Linear}, Options{})
	if labels := linear.Outputs[0].Labels; !slices.Equal(labels, []string{"1", "2"}) {
		t.Fatalf("the linear predictors have the labels %v, expected one for each threshold", labels)
	}
	checkUnits(t, linear, computeLinear)
	checkUnits(t, f.predictor(ratings, Request{Type: Expected}, Options{}), func(row, category, draw int) float64 {
		computeHazard := func(k int) float64 {
			threshold := f.of(fmt.Sprintf("b_Intercept[%d]", k+1))[draw]
			return logistic(math.Exp(x[row]*f.of("b_disc_x")[draw]) * (threshold - computeLinear(row, k, draw)))
		}
		first, second := computeHazard(0), computeHazard(1)
		return []float64{first, (1 - first) * second, (1 - first) * (1 - second)}[category]
	})
}

func TestGroupedThresholdPredictions(t *testing.T) {
	f := newFixture(t, "y | thres(gr = g) ~ x", "cumulative", ratings, 2)
	f.pin(map[string]float64{"b_Intercept[u,1]": -1, "b_Intercept[u,2]": 1, "b_Intercept[v,1]": 0.25, "b_x": 0.5})
	expected := [][]float64{{logistic(-0.75), logistic(0.75), 0}, {logistic(-1), logistic(1) - logistic(-1), logistic(-1)}}
	newRows := columns{"x": []float64{2, 0}, "g": []string{"v", "u"}}
	checkUnits(t, f.predictor(newRows, Request{Type: Expected}, Options{}), func(row, k, _ int) float64 { return expected[row][k] })
	checkUnits(t, f.predictor(columns{"x": []float64{2}}, Request{Type: Linear}, Options{}), func(_, _, _ int) float64 { return 1 })
}

func TestReferenceCategoryAndOwnFormulaPredictions(t *testing.T) {
	data := columns{"a": []int{1, 2}, "b": []int{3, 1}, "c": []int{0, 2}, "x": []float64{1, 2}, "z": []float64{3, 5}}
	f := newFixture(t, "cbind(a, b, c) ~ x; muc ~ z", `multinomial(refcat = "b")`, data, 2)
	f.pin(map[string]float64{"b_mua_x": math.Log(2), "b_muc_z": math.Log(3)})
	newRows := columns{"a": []float64{0, nan}, "b": []float64{0, 0}, "c": []float64{0, 0}, "x": []float64{1, 1}, "z": []float64{1, 1}}
	p := f.predictor(newRows, Request{Type: Expected, Shares: true}, Options{})
	expected := []map[string]float64{{"a": 2.0 / 6, "b": 1.0 / 6, "c": 3.0 / 6}, {"b": 0.25, "c": 0.75}}
	checkUnits(t, p, func(row, k, _ int) float64 { return expected[row][p.Outputs[0].Labels[k]] })
}
