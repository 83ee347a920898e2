package integration

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
	"gpusample/internal/modeltest"
)

// With orthogonal columns and a known sigma, the posterior follows from weighting draws of the prior's variances by the
// marginal likelihood of the least-squares estimates.
func TestShrinkagePriorsMatchImportanceSampling(t *testing.T) {
	const rowCount, sigma = 16, 2
	estimates := [2]float64{0.4, 1.5}
	columns := gpusample.Columns{}
	var u, v, y []float64
	for row := range rowCount {
		u, v = append(u, float64(row%2*2-1)), append(v, float64(row/2%2*2-1))
		y = append(y, estimates[0]*u[row]+estimates[1]*v[row]+float64(row/4%2*2-1))
	}
	columns["u"], columns["v"], columns["y"] = u, v, y
	random := rand.New(rand.NewPCG(1, 2))
	drawStudent := func(freedom float64) float64 { return distuv.StudentsT{Sigma: 1, Nu: freedom, Src: random}.Rand() }
	for text, drawVariances := range map[string]func() [2]float64{
		"horseshoe(3, scale_slab = 1.5, par_ratio = 0.5)": func() (variances [2]float64) {
			global := drawStudent(1) * sigma * 0.5 / math.Sqrt(rowCount)
			slab := 1.5 * 1.5 * distuv.InverseGamma{Alpha: 2, Beta: 2, Src: random}.Rand()
			for j := range variances {
				scale := global * drawStudent(3)
				variances[j] = slab * scale * scale / (slab + scale*scale)
			}
			return variances
		},
		"R2D2(0.3, 5, 0.8)": func() [2]float64 {
			explained, proportion := distuv.Beta{Alpha: 1.5, Beta: 3.5, Src: random}.Rand(), distuv.Beta{Alpha: 0.8, Beta: 0.8, Src: random}.Rand()
			total := sigma * sigma * explained / (1 - explained)
			return [2]float64{total * proportion, total * (1 - proportion)}
		},
	} {
		const errorVariance = float64(sigma*sigma) / rowCount
		var weights []float64
		var draws [2][]float64
		for range 200_000 {
			weight := 1.0
			for j, variance := range drawVariances() {
				fraction := variance / (variance + errorVariance)
				weight *= distuv.Normal{Sigma: math.Sqrt(variance + errorVariance)}.Prob(estimates[j])
				draws[j] = append(draws[j], fraction*estimates[j]+math.Sqrt(fraction*errorVariance)*random.NormFloat64())
			}
			weights = append(weights, weight)
		}
		expected := map[string][2]float64{}
		for j, name := range []string{"b_u", "b_v"} {
			mean, sd := stat.PopMeanStdDev(draws[j], weights)
			expected[name] = [2]float64{mean, sd}
		}
		assertMoments(t, sampleColumns(t, gpusample.Spec{
			Formula: "y ~ 0 + u + v", Priors: []string{"prior(" + text + ")", "sigma ~ constant(2)"}, ESS: 4000,
		}, columns), expected)
	}
}

func TestShrinkagePriorCoversAllSlopes(t *testing.T) {
	_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: "y ~ x + w", Priors: []string{"b ~ horseshoe()", "b_x ~ normal(0, 1)"}},
		gpusample.Options{Device: gpusample.DeviceCPU, Table: modeltest.GenerateData(20)})
	assertError(t, err, gpusample.ErrInput, "covers all slopes")
}
