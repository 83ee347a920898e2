package prior

import (
	"testing"

	"gonum.org/v1/gonum/diff/fd"
)

// The expected values are scipy.stats's quantiles, and its log densities there relative to the median.
func TestSkewedDistributionsMatchSciPy(t *testing.T) {
	for text, expected := range map[string][2][3]float64{
		"skew_normal(1, 2, 4)":               {{-0.0617731894194, 2.34847095313, 6.1516586071}, {-3.99328293062, 0, -3.08664645198}},
		"skew_normal(1, 2, -0.5)":            {{-5.55848366529, 0.293817572068, 4.60226499126}, {-4.80423999865, 0, -2.69101316934}},
		"exp_mod_normal(1, 2, 0.25)":         {{-3.90910497921, 4.15359965455, 19.920680744}, {-4.29206485184, 0, -3.79003434818}},
		"skew_double_exponential(1, 2, 0.2)": {{-5.62289670819, 3.35001814623, 22.9101331734}, {-4.8283137373, 0, -3.91202300543}},
		"frechet(3, 2)":                      {{1.05014922094, 2.25989455267, 9.26765384279}, {-3.14906455909, 0, -4.96175156355}},
		"loglogistic(2, 3)":                  {{0.200066711146, 2, 9.25213001837}, {-3.22020982531, 0, -4.76063277743}},
		"pareto_type_2(-1, 2, 3)":            {{-0.999332888543, -0.48015790021, 6.28317766723}, {0.922862240302, 0, -5.2160306739}},
	} {
		p := mustParse(t, text)
		density := p.Density()
		atMedian, _ := density(expected[0][1])
		for i, probability := range []float64{0.001, 0.5, 0.99} {
			x := expected[0][i]
			logDensity, derivative := density(x)
			difference := fd.Derivative(func(x float64) float64 { logDensity, _ := density(x); return logDensity }, x, &fd.Settings{Formula: fd.Central, Step: 1e-6})
			if quantile := p.Quantile(probability); !near(quantile, x, 1e-7) || !near(logDensity-atMedian, expected[1][i], 1e-9) || !near(derivative, difference, 1e-6) {
				t.Errorf("%s: quantile %v, log density %v, derivative %v; expected %v, %v, %v", text, quantile, logDensity-atMedian, derivative, x, expected[1][i], difference)
			}
		}
	}
}
