package family

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/univariate"
)

// The expected values come from testdata/censoring.py.
func TestCensoredAndTruncatedRowsInTheTails(t *testing.T) {
	const weight = 2.5
	codes := map[string]float64{"left": LeftCensored, "right": RightCensored, "interval": IntervalCensored}
	for _, record := range readRecords(t, "testdata/censoring.csv") {
		hasCDF := record[0] != "wiener"
		f, row := mustFamily(t, record[0], Options{Censored: hasCDF, Truncated: hasCDF}), constant(numbers(t, record[3])...)
		r := &Responses{
			Y: row[:1], IntervalEnd: row[1], LowerBound: row[2], UpperBound: row[3], Censoring: []float64{codes[record[2]]},
			Trials: []float64{2000}, Decision: []float64{1}, Weights: []float64{weight},
		}
		b := evaluate(f, unmerged(f, r), constant(numbers(t, record[1])...))
		actual := append([]float64{b.LogP[0] + f.Constants(r)[0]}, slices.Concat(b.Slope...)...)
		for k, expected := range numbers(t, record[4]) {
			if !near(actual[k]/weight, expected, 1e-9) {
				t.Errorf("%v: result %d is %v, expected %v", record[:4], k, actual[k]/weight, expected)
			}
		}
	}
}

// forEachCDF runs a test on every family with a CDF, with each addition that changes that, and with both cens() and trunc().
func forEachCDF(t *testing.T, test func(t *testing.T, f *censored)) {
	for _, name := range Names() {
		for _, o := range []Options{{}, {SE: true}, {SE: true, SEAndSigma: true}, {HasRate: true}} {
			o.Censored, o.Truncated = true, true
			choice, _ := Parse(name)
			if f, err := choice.New(o); err == nil {
				t.Run(fmt.Sprintf("%s se=%t sigma=%t rate=%t", name, o.SE, o.SEAndSigma, o.HasRate), func(t *testing.T) { test(t, f.(*censored)) })
			}
		}
	}
}

// listTruncatedRows returns rows with each kind of bounds in the bulk, and one whose bounds rejection never hits.
func listTruncatedRows(f *censored, eta []float64) (rows []Row) {
	row := Row{Trials: 45, SE: 0.7 * indicator(f.options.SE), Rate: 1.5}
	findQuantile := func(logOdds float64) float64 {
		return f.applyToDistribution(eta, row, bounds{math.Inf(-1), math.Inf(1)}, func(d *univariate.Distribution) float64 { return d.FindQuantile(logOdds) })
	}
	lower, upper := findQuantile(-0.5), findQuantile(2.5)
	for _, limits := range [][2]float64{{lower, math.Inf(1)}, {math.Inf(-1), upper}, {lower, upper}, {findQuantile(11), findQuantile(16)}} {
		row.LowerBound, row.UpperBound = limits[0], limits[1]
		rows = append(rows, row)
	}
	return rows
}

// Draws from a truncated density have its mean, and give each score a mean of 0.
func TestTruncatedDrawsFollowMeanAndDensity(t *testing.T) {
	forEachCDF(t, func(t *testing.T, f *censored) {
		rng, out := newRandom(), []float64{0}
		eta := randomEta(rng, f)
		for index, row := range listTruncatedRows(f, eta) {
			drawCount := []int{3000, 3000, 3000, 150}[index]
			repeat := func(x float64) []float64 { return slices.Repeat([]float64{x}, drawCount) }
			r := &Responses{
				Y: make([][]float64, 1), Trials: repeat(row.Trials), SE: repeat(row.SE), Rate: repeat(row.Rate),
				LowerBound: repeat(row.LowerBound), UpperBound: repeat(row.UpperBound), Censoring: repeat(Uncensored),
			}
			for range drawCount {
				if f.Simulate(rng, eta, row, out); !(row.LowerBound <= out[0] && out[0] <= row.UpperBound) {
					t.Fatalf("the draw %v is outside %+v", out[0], row)
				}
				r.Y[0] = append(r.Y[0], out[0])
			}
			if slices.Min(r.Y[0]) == slices.Max(r.Y[0]) { // the bounds hold one count
				continue
			}
			f.Mean(eta, row, out)
			checkMean(t, fmt.Sprintf("response of %+v", row), r.Y[0], out[0])
			for _, scores := range evaluate(f, unmerged(f, r), constant(eta...)).Slope {
				if slices.Max(scores)-slices.Min(scores) > 1e-6 { // the far tail can be the same at every value of a parameter
					checkMean(t, fmt.Sprintf("score of %+v", row), scores, 0)
				}
			}
		}
	})
}

func TestTruncatedMeansAgreeWithIntegration(t *testing.T) {
	forEachCDF(t, func(t *testing.T, f *censored) {
		eta, out := randomEta(newRandom(), f), []float64{0}
		for _, row := range listTruncatedRows(f, eta) {
			f.Mean(eta, row, out)
			if integral := f.applyToDistribution(eta, row, f.getRowBounds(row), (*univariate.Distribution).ComputeMean); !near(out[0], integral, 1e-7) {
				t.Errorf("%+v: the mean is %v, and the integral %v", row, out[0], integral)
			}
		}
	})
}

func TestBoundsOutsideTheSupportChangeNothing(t *testing.T) {
	for name, limits := range map[string][2]float64{
		"lognormal": {0, math.Inf(1)}, "weibull": {-1, 1e300}, "beta": {0, 1}, "poisson": {0, 1e9}, "binomial": {-0.5, 300},
		"shifted_lognormal": {0.1, math.Inf(1)}, // below ndt
	} {
		plain, truncated := mustFamily(t, name, Options{}), mustFamily(t, name, Options{Truncated: true})
		s := newSample(plain, 20)
		s.Offset, s.LowerBound, s.UpperBound = nil, slices.Repeat(limits[:1], 20), slices.Repeat(limits[1:], 20)
		expected, actual := evaluate(plain, unmerged(plain, &s.Responses), s.columns()), evaluate(truncated, unmerged(truncated, &s.Responses), s.columns())
		actualValues := slices.Concat(append(actual.Slope, actual.LogP)...)
		for k, value := range slices.Concat(append(expected.Slope, expected.LogP)...) {
			if !near(actualValues[k], value, 1e-12) {
				t.Fatalf("%s: value %d is %v, expected %v", name, k, actualValues[k], value)
			}
		}
	}
}

func TestCensoredRangesEndAtTheTruncationBounds(t *testing.T) {
	r := &Responses{
		Y: [][]float64{{2, 2, 2}}, Censoring: []float64{LeftCensored, RightCensored, IntervalCensored}, IntervalEnd: []float64{0, 0, 9},
		LowerBound: []float64{1, 1, 1}, UpperBound: []float64{4, 4, 4},
	}
	for name, c := range map[string]struct {
		cdf   func(y float64) float64
		lower float64
	}{"exponential": {distuv.Exponential{Rate: 1 / math.E}.CDF, 1}, "poisson": {distuv.Poisson{Lambda: math.E}.CDF, 0}} {
		f, below := mustFamily(t, name, Options{Censored: true, Truncated: true}), (c.cdf(2)-c.cdf(c.lower))/(c.cdf(4)-c.cdf(c.lower))
		for row, actual := range evaluate(f, unmerged(f, r), constant(1)).LogP {
			if expected := math.Log([]float64{below, 1 - below, 1 - below}[row]); !near(actual, expected, 1e-12) {
				t.Errorf("%s, row %d: got %v, expected %v", name, row, actual, expected)
			}
		}
	}
}

func TestCensoredRowsMerge(t *testing.T) {
	f := mustFamily(t, "gaussian", Options{Censored: true})
	r := &Responses{Y: [][]float64{{1, 2, 5, 5, 6}}, Censoring: []float64{Uncensored, Uncensored, RightCensored, RightCensored, RightCensored}, IntervalEnd: make([]float64, 5)}
	keys := make([]string, 5)
	for _, column := range f.Keys(r) {
		for row, key := range column {
			keys[row] += fmt.Sprint(key, " ")
		}
	}
	if keys[0] != keys[1] || keys[2] != keys[3] || keys[3] == keys[4] {
		t.Fatalf("the keys are %q", keys)
	}
	merged := evaluate(f, f.Reduce(r, []int32{0, 0, 1, 1, 2}, 3), constant(3, 0.5)).LogP
	rows := evaluate(f, unmerged(f, r), constant(3, 0.5)).LogP
	if !near(merged[0], rows[0]+rows[1], 1e-13) || !near(merged[1], rows[2]+rows[3], 1e-13) {
		t.Errorf("the cells have %v, and the rows %v", merged, rows)
	}
}

func TestCensoringRefusals(t *testing.T) {
	for _, name := range []string{"bernoulli", "wiener", "categorical"} {
		choice, _ := Parse(name)
		if _, err := choice.New(Options{Categories: 3, Censored: true}); err == nil || !strings.Contains(err.Error(), "cens()") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
	f := mustFamily(t, "binomial", Options{Censored: true})
	for _, c := range []struct{ y, censoring, end float64 }{{5, RightCensored, 0}, {2, IntervalCensored, 2.5}} {
		r := &Responses{Y: [][]float64{{5, c.y}}, Trials: []float64{5, 5}, Censoring: []float64{LeftCensored, c.censoring}, IntervalEnd: []float64{0, c.end}}
		if row, _ := f.Check(r); row != 1 {
			t.Errorf("%+v: Check returns row %d, expected 1", c, row)
		}
	}
}
