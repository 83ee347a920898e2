package special

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

func listResults(results ...float64) []float64 { return results }

var functions = map[string]func(x []float64) []float64{
	"gamma": func(x []float64) []float64 { return listResults(ComputeGammaLogOdds(ShapeA, x[0], x[1])) },
	"beta":  func(x []float64) []float64 { return listResults(ComputeBetaLogOdds(BothShapes, x[0], x[1], x[2])) },
	"normal_tail": func(x []float64) []float64 {
		results := make([]float64, 2)
		ComputeScaledNormalTails(results[:1], results[1:], x[:1])
		return results
	},
	"skew_normal": func(x []float64) []float64 { return listResults(ComputeSkewNormalLogOdds(x[0], x[1])) },
	"wiener":      func(x []float64) []float64 { return listResults(ComputeWienerLogDensity(x[0], x[1])) },
}

func parseNumbers(t *testing.T, text string) (numbers []float64) {
	t.Helper()
	for field := range strings.FieldsSeq(text) {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, x)
	}
	return numbers
}

// The expected values come from testdata/expected.py.
func TestValuesAndDerivatives(t *testing.T) {
	file, err := os.Open("testdata/expected.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		actual := functions[record[0]](parseNumbers(t, record[1]))
		for k, expected := range parseNumbers(t, record[2]) {
			if !scalar.EqualWithinAbsOrRel(actual[k], expected, 1e-11, 1e-11) {
				t.Errorf("%s(%s): result %d is %v, expected %v", record[0], record[1], k, actual[k], expected)
			}
		}
	}
}

func TestInvalidArgumentsGiveNaN(t *testing.T) {
	for _, c := range []struct {
		name string
		args []float64
	}{
		{"gamma", []float64{math.NaN(), 0}},
		{"gamma", []float64{60, 0}}, // exceeds maxFractionTerms
		{"beta", []float64{0, 0, math.NaN()}},
		{"beta", []float64{60, 60, 0}},
		{"skew_normal", []float64{0, math.NaN()}},
		{"wiener", []float64{-0.1, 0.5}},
	} {
		if value := functions[c.name](c.args)[0]; !math.IsNaN(value) {
			t.Errorf("%s(%v) = %v, expected NaN", c.name, c.args, value)
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	for name, function := range functions {
		b.Run(name, func(b *testing.B) {
			args := []float64{1.2, 0.4, -0.3}
			for b.Loop() {
				function(args)
			}
		})
	}
}
