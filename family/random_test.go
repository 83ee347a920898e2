package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func checkMean(t *testing.T, what string, draws []float64, want float64) {
	t.Helper()
	mean, sd := stat.MeanStdDev(draws, nil)
	if !(math.Abs(mean-want) <= 4.5*sd/math.Sqrt(float64(len(draws)))) {
		t.Errorf("%s: the draws average %v with sd %v, want %v", what, mean, sd, want)
	}
}

// Draws from a density have its mean, and give each of its slopes a mean of 0, which also tests their spread.
func TestSimulateFollowsMeanAndDensity(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		const draws = 20_000
		rng := newRandom()
		eta, row := randomEta(rng, f), randomRow(rng, f)
		row.Trials = 45
		kind := f.Choice().Kind
		r := &Responses{Y: make([][]float64, 1)}
		if kind.HasCategoryColumns() {
			r.Y, row.Offered = make([][]float64, testCategories), []bool{false, true, true, true}
		}
		out := make([]float64, testCategories)
		for range draws {
			simulateRow(rng, f, eta, row, out, r)
			for k := range r.Y {
				r.Y[k] = append(r.Y[k], out[k])
			}
			r.SE = append(r.SE, row.SE)
			r.ThresholdGroup = append(r.ThresholdGroup, float64(row.ThresholdGroup))
			if kind == Successes {
				r.Trials = append(r.Trials, row.Trials)
			}
		}

		f.Mean(eta, row, out)
		outcomes := r.Y
		if kind == Category || kind == Ordinal {
			outcomes = make([][]float64, testCategories)
			for k := range outcomes {
				for _, y := range r.Y[0] {
					outcomes[k] = append(outcomes[k], indicator(y == float64(k)))
				}
			}
		}
		for k, outcome := range outcomes {
			if f.Choice().Name != Cox { // it has no Mean
				checkMean(t, "response", outcome, out[k])
			}
		}

		if kind == Counts {
			for i := range draws {
				r.Y[0][i] = math.NaN()
			}
		}
		for _, slope := range evaluate(f, unmerged(f, r), constant(eta...)).Slope {
			checkMean(t, "slope", slope, 0)
		}
	})
}

func TestCountsHaveTheirMeanAndVariance(t *testing.T) {
	rng := newRandom()
	check := func(what string, draw func() float64, mean, variance float64) {
		draws, squares := make([]float64, 20_000), make([]float64, 20_000)
		for i := range draws {
			draws[i] = draw()
			squares[i] = (draws[i] - mean) * (draws[i] - mean)
		}
		checkMean(t, what, draws, mean)
		checkMean(t, what+" variance", squares, variance)
	}
	for _, rate := range []float64{0, 0.01, 9.9, 10, 40, 1e4, 9e9, 1e18} {
		check("poisson", func() float64 { return drawPoisson(rng, rate) }, rate, rate)
	}
	for _, c := range [][2]float64{{0, 0.5}, {5, 0.2}, {17, 0.9}, {1000, 0.001}, {1e12, 0.3}, {1e6, 0}, {1e6, 1}} {
		n, p := c[0], c[1]
		check("binomial", func() float64 { return drawBinomial(rng, n, p) }, n*p, n*p*(1-p))
	}
}

func TestSimulateSurvivesAnyPredictor(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		rng, out := newRandom(), make([]float64, testCategories)
		for k := range f.Predictors() {
			eta := randomEta(rng, f)
			for _, eta[k] = range []float64{0, -3, -800, 700, 800, 1e300, math.Inf(1), math.Inf(-1), math.NaN()} {
				f.Simulate(rng, eta, Row{Trials: 100, SE: 1}, out)
			}
			if k == 0 && !math.IsNaN(out[0]) {
				t.Errorf("a mean of NaN gave the draw %v", out[0])
			}
		}
	})
}
