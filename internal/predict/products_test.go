package predict

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/design"
)

var doses = columns{
	"y": []float64{1, 2, 3, 1, 2, 2}, "dose": []int{2, 3, 5, 2, 5, 3}, "x": []float64{0.5, 1, 2, 3, 1, nan}, "z": []float64{1, 0, 3, -1, 2, 1},
	"g": []string{"u", "u", "u", "v", "v", "v"},
}

func TestMonotonicPredictions(t *testing.T) {
	f := newFixture(t, "y ~ mo(dose) * z + (mo(dose) | g)", "poisson", doses, 5)
	newRows := columns{"dose": []int{2, 4, 5}, "z": []float64{1, -2, 0.5}, "g": []string{"u", "v", "v"}}
	for _, noGroups := range []bool{false, true} {
		computeLinear := func(row, _, draw int) float64 {
			sumSteps := func(name string) (sum float64) {
				for k := range newRows["dose"].([]int)[row] - 2 {
					sum += 3 * f.of(fmt.Sprintf("%s[%d]", name, k+1))[draw]
				}
				return sum
			}
			z, group := newRows["z"].([]float64)[row], newRows["g"].([]string)[row]
			eta := f.of("b_Intercept")[draw] + z*f.of("b_z")[draw] + f.of("bsp_modose")[draw]*sumSteps("simo_modose1") + z*f.of("bsp_modose:z")[draw]*sumSteps("simo_modose:z1")
			if !noGroups {
				eta += f.of("r_g[" + group + ",Intercept]")[draw] + f.of("r_g[" + group + ",modose]")[draw]*sumSteps("simo_modose1")
			}
			return eta
		}
		groups := map[bool]design.GroupSelection{true: design.NoGroups}[noGroups]
		checkUnits(t, f.predictor(newRows, Request{Type: Linear, Groups: groups}, Options{}), computeLinear)
		checkUnits(t, f.predictor(newRows, Request{Type: Expected, Groups: groups}, Options{}), func(row, k, draw int) float64 { return math.Exp(computeLinear(row, k, draw)) })
	}
}

// With true values of covariance S and errors of variance 1, the true values given the observations x have the mean
// μ + S(S + I)⁻¹(x - μ) and the covariance S(S + I)⁻¹, which here is [7 2; 2 7] / 15.
func TestNewMeasurementsAreShrunk(t *testing.T) {
	f := newFixture(t, "y ~ me(dose, 1) + me(z, 1)", "gaussian", doses, 10_000)
	f.pin(map[string]float64{
		"bsp_medose1": 1, "bsp_mez1": 2, "meanme_medose": 1, "meanme_mez": -1, "sdme_medose": 1, "sdme_mez": 1, "corme__medose__mez": 0.5,
	})
	draws := collect(t, f.predictor(columns{"dose": []float64{4, 4}, "z": []float64{-1, -1}}, Request{Type: Linear}, Options{}))
	mean, variance := stat.MeanVariance(draws[0], nil)
	near(t, "the mean", mean, 1+3*7.0/15+2*(-1+3*2.0/15), 0.05)
	near(t, "the variance", variance, (7+4*7+4*2)/15.0, 0.12)
	near(t, "the correlation of equal rows", stat.Correlation(draws[0], draws[1], nil), 0, 0.03)
}

func TestImputedPredictorPredictions(t *testing.T) {
	f := newFixture(t, "bf(y ~ mi(x)) + bf(x | mi() ~ z)", "list(gaussian, lognormal)", doses, 5)
	computeLinear := func(x, z float64, response, draw int) float64 {
		return []float64{f.of("b_y_Intercept")[draw] + x*f.of("bsp_y_mix")[draw], f.of("b_x_Intercept")[draw] + z*f.of("b_x_z")[draw]}[response]
	}
	checkUnits(t, f.predictor(columns{"x": []float64{4}, "z": []float64{2}}, Request{Type: Linear}, Options{}), func(_, k, draw int) float64 { return computeLinear(4, 2, k, draw) })
	checkUnits(t, must(New(f.Structure, f.draws, f.fitted, Options{Type: Linear})), func(row, k, draw int) float64 {
		x := doses["x"].([]float64)[row]
		if math.IsNaN(x) {
			x = f.of("Ymi_x[6]")[draw]
		}
		return computeLinear(x, doses["z"].([]float64)[row], k, draw)
	})
}
