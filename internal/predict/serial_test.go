package predict

import (
	"testing"

	"gonum.org/v1/gonum/stat"
)

func buildSeriesData() columns {
	return columns{"y": []float64{1, 3, 2, 5}, "t": []float64{1, 2, 1, 2}, "g": []string{"a", "a", "b", "b"}}
}

func TestAutoregressionFollowsObservedResponsesAndForecastsMissingOnes(t *testing.T) {
	f := newFixture(t, "y ~ ar(t, g)", "gaussian", buildSeriesData(), 4000)
	f.pin(map[string]float64{"b_Intercept": 1, "ar[1]": 0.5, "sigma": 2})
	data := columns{"y": []float64{nan, 9, nan, 7, 3}, "t": []float64{4, 2, 3, 1, 1}, "g": []string{"c", "c", "c", "c", "a"}}
	means := collect(t, f.predictor(data, Request{Type: Expected}, Options{}))
	simulated := collect(t, f.predictor(data, Request{Type: Response}, Options{}))
	for row, expected := range map[int]float64{3: 1, 1: 4, 2: 5, 4: 1} {
		near(t, "the conditional mean", means[row][0], expected, 1e-12)
	}
	for draw, previous := range simulated[2] {
		near(t, "the mean after a simulated response", means[0][draw], 1+0.5*(previous-1), 1e-12)
	}
	near(t, "the variance two steps ahead", stat.Variance(simulated[0], nil), 4*(1+0.25), 0.3)
}

func TestResidualCovarianceAffectsOnlySimulatedResponses(t *testing.T) {
	f := newFixture(t, "y ~ unstr(t, g)", "gaussian", buildSeriesData(), 4000)
	f.pin(map[string]float64{"b_Intercept": 1, "cortime__1__2": -0.6, "sigma": 2})
	near(t, "the mean", collect(t, f.predictor(buildSeriesData(), Request{Type: Expected}, Options{}))[1][0], 1, 1e-12)
	simulated := collect(t, f.predictor(buildSeriesData(), Request{Type: Response}, Options{}))
	near(t, "the variance", stat.Variance(simulated[1], nil), 4, 0.25)
	near(t, "the correlation within a series", stat.Correlation(simulated[0], simulated[1], nil), -0.6, 0.03)
	near(t, "the correlation between series", stat.Correlation(simulated[1], simulated[3], nil), 0, 0.04)
}

func TestLatentResidualsContinueTheirSeries(t *testing.T) {
	f := newFixture(t, "y ~ ar(t, g, cov = TRUE)", "poisson", buildSeriesData(), 4000)
	f.pin(map[string]float64{"ar[1]": 0.6, "sderr": 0.4, "err[3]": -1, "err[4]": 2})
	data := columns{"t": []float64{1, 4, 3, 1}, "g": []string{"b", "b", "b", "c"}}
	predictors := collect(t, f.predictor(data, Request{Type: Linear}, Options{}))
	for row, expected := range [][2]float64{{-1, 0}, {0.72, 0.16 * 1.36}, {1.2, 0.16}, {0, 0.25}} {
		mean, variance := stat.MeanVariance(predictors[row], nil)
		near(t, "the mean", mean, expected[0], 0.02)
		near(t, "the variance", variance, expected[1], 0.015)
	}
}

func TestLatentResidualsFollowTheirConditionalDistributions(t *testing.T) {
	fitted := columns{"y": []float64{1, 3, 2}, "t": []float64{1, 2, 2}, "g": []string{"a", "a", "b"}}
	for _, c := range []struct {
		term, parameter string
		time            float64
		mean, variance  float64 // of series b at that time, given err[3] = 2, sderr = 0.5 and a parameter of 0.6
	}{
		{"ar(t, g)", "ar[1]", 3, 0.6 * 2, 0.25},
		{"ma(t, g, cov = TRUE)", "ma[1]", 3, 0.6 / 1.36 * 2, 0.25 * (1.36 - 0.36/1.36)},
		{"cosy(t, g)", "cosy", 1, 0.6 * 2, 0.25 * 0.64},
		{"unstr(t, g)", "cortime__1__2", 1, 0.6 * 2, 0.25 * 0.64},
	} {
		f := newFixture(t, "y ~ "+c.term, "poisson", fitted, 4000)
		f.pin(map[string]float64{c.parameter: 0.6, "sderr": 0.5, "err[1]": -1, "err[2]": 3, "err[3]": 2})
		predictors := collect(t, f.predictor(columns{"t": []float64{c.time, 2}, "g": []string{"b", "a"}}, Request{Type: Linear}, Options{}))
		mean, variance := stat.MeanVariance(predictors[0], nil)
		near(t, c.term+": the mean", mean, c.mean, 0.03)
		near(t, c.term+": the variance", variance, c.variance, 0.02)
		expectedFitted := 3.0
		if c.term == "ar(t, g)" {
			expectedFitted += 0.6 * -1
		}
		near(t, c.term+": a fitted row", predictors[1][0], expectedFitted, 1e-12)
	}
}
