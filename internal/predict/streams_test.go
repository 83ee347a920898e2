package predict

import (
	"maps"
	"math"
	"reflect"
	"testing"
)

// predictSeparately predicts each table in its own call, and concatenates the draws.
func (f *fixture) predictSeparately(kind Type, tables ...columns) (draws [][]float64) {
	for _, data := range tables {
		draws = append(draws, collect(f.t, f.predictor(data, Request{Type: kind}, Options{}))...)
	}
	return draws
}

func assertIndependent(t *testing.T, draws [][]float64, variance float64) {
	t.Helper()
	checkNormal(t, draws, func(int) float64 { return 0 }, func(i, j int) float64 {
		if i != j {
			return 0
		}
		return variance
	})
}

func TestUnseenGroupsAreIndependentAcrossCalls(t *testing.T) {
	labels := []string{"p", "q"}
	f := newFixture(t, "y ~ (1 | g) + (1 | h) + (1 | g:h)", "gaussian", columns{"y": []int{1, 2}, "g": labels, "h": labels}, 5000)
	f.pin(map[string]float64{"sd_g__Intercept": 1, "sd_h__Intercept": 2, "sd_g:h__Intercept": 3})
	assertIndependent(t, f.predictSeparately(Expected,
		columns{"g": []string{"a"}, "h": []string{"bc"}}, columns{"g": []string{"ab"}, "h": []string{"c"}}, columns{"g": []string{"z"}, "h": []string{"z"}},
	), 1+4+9)
}

func TestResponsesAreIndependentAcrossCalls(t *testing.T) {
	data := columns{"y": []int{1, 2, 3}, "x": []int{1, 2, 4}, "f": []string{"a", "b", "c"}, "g": []string{"p", "q", "q"}, "day": []int{1, 2, 3}, "z": []int{0, 0, 0}}
	f := newFixture(t, "y ~ x + f + (z | g) + rw(day)", "gaussian", data, 5000)
	f.pin(map[string]float64{"sigma": 3})
	var tables []columns
	for _, change := range []columns{
		{}, {"x": []int{2}}, {"f": []string{"b"}}, {"g": []string{"q"}}, {"g": []string{"new"}}, {"g": []string{"other"}}, {"day": []int{9}}, {"z": []int{1}},
	} {
		row := columns{"x": []int{1}, "f": []string{"a"}, "g": []string{"p"}, "day": []int{1}, "z": []int{0}}
		maps.Copy(row, change)
		tables = append(tables, row)
	}
	assertIndependent(t, f.predictSeparately(Response, tables...), 9)
}

func TestWalkFollowsOnePathAcrossCalls(t *testing.T) {
	days := []float64{12.001, 12.7, 13, 17.3, 500, 0.1, 3.3, 3.31, 9.99}
	var tables []columns
	for _, day := range days {
		tables = append(tables, columns{"day": []float64{day}, "g": []string{"p"}})
	}
	checkNormal(t, walkFixture(t, 5000).predictSeparately(Expected, tables...), func(int) float64 { return 0 }, func(i, j int) float64 {
		earlier, later := math.Min(days[i], days[j]), math.Max(days[i], days[j])
		if later < 10 {
			return 4 * earlier * (10 - later) / 10
		}
		return 4 * max(earlier-12, 0)
	})
}

func TestDrawsDoNotDependOnOtherRows(t *testing.T) {
	f := newFixture(t, "y ~ rw(day, by = g) + (1 | g)", "gaussian", columns{"y": []int{1, 2, 3}, "day": []int{0, 10, 12}, "g": []string{"p", "p", "q"}}, 10)
	days, groups := []float64{3, 15.5, -2, 10, 40}, []string{"new", "other", "p", "new", "q"}
	var tables []columns
	for row := range days {
		tables = append(tables, columns{"day": days[row : row+1], "g": groups[row : row+1]})
	}
	for _, kind := range []Type{Expected, Response} {
		if !reflect.DeepEqual(f.predictSeparately(kind, tables...), f.predictSeparately(kind, columns{"day": days, "g": groups})) {
			t.Errorf("%s: rows predicted together differ from rows predicted one by one", kind)
		}
	}
}
