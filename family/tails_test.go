package family

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func numbers(t *testing.T, text string) []float64 {
	t.Helper()
	var out []float64
	for field := range strings.FieldsSeq(text) {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		out = append(out, x)
	}
	return out
}

// The expected values come from testdata/tails.py.
func TestTails(t *testing.T) { checkReferenceTable(t, "testdata/tails.csv", 0) }

// The expected values come from testdata/compound.py. At phi = exp(28), the rounding of a Dirichlet's response alone
// moves the log density by 1e-4.
func TestCompoundTails(t *testing.T) { checkReferenceTable(t, "testdata/compound.csv", 1e-12) }

// readRecords returns the rows of a CSV file after its header.
func readRecords(t *testing.T, path string) [][]string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records[1:]
}

// checkReferenceTable allows a relative error of 1e-11, or predictorError times the largest derivative.
func checkReferenceTable(t *testing.T, path string, predictorError float64) {
	t.Helper()
	for _, record := range readRecords(t, path) {
		name, side, isCensored := strings.Cut(record[0], "|")
		f := mustFamily(t, name, Options{Categories: 3, Censored: isCensored})
		r := &Responses{Y: constant(numbers(t, record[1])...), Censoring: map[string][]float64{"left": {LeftCensored}, "right": {RightCensored}}[side]}
		if f.Choice().Kind == Successes { // the failures follow
			r.Y, r.Trials = r.Y[:1], []float64{r.Y[0][0] + r.Y[1][0]}
		}
		b := evaluate(f, unmerged(f, r), constant(numbers(t, record[2])...))
		got := []float64{b.LogP[0] + f.Constants(r)[0]}
		for _, slope := range b.Slope {
			got = append(got, slope[0])
		}
		absoluteTolerance := predictorError * floats.Norm(numbers(t, record[4]), math.Inf(1))
		for k, expected := range numbers(t, record[3]+" "+record[4]) {
			if !near(got[k], expected, 1e-11) && !(math.Abs(got[k]-expected) <= absoluteTolerance) {
				t.Errorf("%v: got %v", record, got)
				break
			}
		}
	}
}

func TestGaussianKeepsItsDigitsFarFromZero(t *testing.T) {
	const rows = 100_000
	y, squares := make([]float64, rows), 0.0
	rng := newRandom()
	for i := range y {
		y[i] = 1e9 + rng.NormFloat64()
		squares += (y[i] - 1e9) * (y[i] - 1e9) // the difference is exact
	}
	f := mustFamily(t, "gaussian", Options{})
	b := evaluate(f, f.Reduce(&Responses{Y: [][]float64{y}}, make([]int32, rows), 1), constant(1e9, 0))
	// The mean rounds by up to 6e-8, and is about 3e-3 from mu.
	if got := b.LogP[0]; !(math.Abs(got+squares/2) <= 1e-4) {
		t.Errorf("LogP = %v, want %v", got, -squares/2)
	}
}

func TestPoissonTakesHugeOffsets(t *testing.T) {
	f := mustFamily(t, "poisson", Options{})
	r := &Responses{Y: [][]float64{{1, 4}}, Offset: []float64{900, 901}}
	b := evaluate(f, f.Reduce(r, []int32{0, 0}, 1), constant(-900))
	if want := 5 - 1 - math.E; !near(b.Slope[0][0], want, 1e-12) {
		t.Errorf("slope = %v, want %v", b.Slope[0][0], want)
	}
}

func TestImpossiblePoints(t *testing.T) {
	for _, c := range []struct {
		family string
		y      float64
		eta    []float64
	}{
		{"gaussian(link_sigma = identity)", 1, []float64{0, -1}},
		{"gaussian(link_sigma = identity)", 1, []float64{0, 0}},
		{"student(link_nu = identity)", 1, []float64{0, 0, 0.5}},
		{"poisson(identity)", 0, []float64{-1}},
		{"negbinomial(link_shape = identity)", 0, []float64{0, -1}},
		{"zero_inflated_poisson(link_zi = identity)", 2, []float64{0, -0.1}},
		{"zero_inflated_poisson(link_zi = identity)", 0, []float64{0, 1.1}},
		{"gamma(inverse)", 1, []float64{-1, 0}},
		{"beta(link_phi = identity)", 0.5, []float64{0, -1}},
		{"cumulative", 0, []float64{0, 1, 0}},
		{"cumulative(probit)", 1, []float64{0, 1, 1}},
		{"cumulative(cloglog)", 1, []float64{0, 1, 0}},
		{"categorical", 0, []float64{math.NaN(), 0}},
		{"bernoulli", 0, []float64{math.NaN()}},
	} {
		f := mustFamily(t, c.family, Options{Categories: 3})
		b := evaluate(f, unmerged(f, &Responses{Y: [][]float64{{c.y}}}), constant(c.eta...))
		if b.LogP[0] > math.Inf(-1) {
			t.Errorf("%s at %v: LogP = %v", c.family, c.eta, b.LogP[0])
		}
	}
}
