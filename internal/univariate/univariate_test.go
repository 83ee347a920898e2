package univariate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestMeansAndQuantiles(t *testing.T) {
	infinity, exponential := math.Inf(1), distuv.Exponential{Rate: 0.5}
	for _, c := range []struct {
		name         string
		distribution Distribution
		cdf          func(y float64) float64
		mean, median float64
	}{
		{"narrow normal", Distribution{Lower: -infinity, Upper: infinity}, distuv.Normal{Mu: -1e4, Sigma: 3}.CDF, -1e4, -1e4},
		{"lognormal", Distribution{Upper: infinity, Guess: 1e6}, distuv.LogNormal{Mu: -9, Sigma: 1.5}.CDF, math.Exp(-9 + 1.125), math.Exp(-9)},
		{"singular beta", Distribution{Upper: 1, Guess: 7}, distuv.Beta{Alpha: 0.1, Beta: 1}.CDF, 1 / 11.0, 1 / 1024.0},
		{"atom at 0", Distribution{Lower: -math.SmallestNonzeroFloat64, Upper: infinity, Guess: 1}, func(y float64) float64 { return 0.6 + 0.4*exponential.CDF(y) }, 0.8, 0},
		{"small count", Distribution{Lower: -1, Upper: infinity, IsInteger: true}, distuv.Poisson{Lambda: 2.2}.CDF, 2.2, 2},
		{"large count", Distribution{Lower: -1, Upper: 5000, IsInteger: true, Guess: 3}, distuv.Binomial{N: 5000, P: 0.3}.CDF, 1500, 1500},
	} {
		d := c.distribution
		d.ComputeLogOdds = func(logOdds, y []float64) {
			for i := range y {
				logOdds[i] = math.Log(c.cdf(y[i]) / (1 - c.cdf(y[i])))
			}
		}
		if mean := d.ComputeMean(); !scalar.EqualWithinRel(mean, c.mean, 1e-7) {
			t.Errorf("%s: the mean is %v, expected %v", c.name, mean, c.mean)
		}
		if median := d.FindQuantile(0); !scalar.EqualWithinRel(median, c.median, 1e-12) {
			t.Errorf("%s: the median is %v, expected %v", c.name, median, c.median)
		}
	}
}

func TestNaNPropagates(t *testing.T) {
	d := Distribution{Upper: math.Inf(1), Guess: 1, ComputeLogOdds: func(logOdds, _ []float64) { logOdds[0] = math.NaN() }}
	if mean, median := d.ComputeMean(), d.FindQuantile(0); !math.IsNaN(mean) || !math.IsNaN(median) {
		t.Errorf("the mean is %v and the median %v", mean, median)
	}
}
