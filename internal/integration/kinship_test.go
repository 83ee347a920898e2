package integration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"gpusample"
)

// The term has a frozen factor, and without a signal its sd ranges over orders of magnitude.
func TestKinshipWithoutSignalMatchesQuadrature(t *testing.T) {
	const speciesCount, gridSize, gridStep, maxGradients = 100, 100, 0.02, 10_000
	y, kinship, matrix := generateNormalColumn(rand.New(rand.NewPCG(1, 2)), speciesCount), mat.NewSymDense(speciesCount, nil), &gpusample.Matrix{}
	for i := range speciesCount {
		matrix.Levels = append(matrix.Levels, fmt.Sprint("s", i))
		for j := range i + 1 {
			kinship.SetSym(i, j, 1/math.Sqrt(1+float64(i-j)/5))
			matrix.Rows, matrix.Columns, matrix.Values = append(matrix.Rows, int32(i)), append(matrix.Columns, int32(j)), append(matrix.Values, kinship.At(i, j))
		}
	}
	var sds, logWeights []float64
	for k := range gridSize {
		sd, covariance := (float64(k)+0.5)*gridStep, mat.NewSymDense(speciesCount, nil)
		for i := range speciesCount {
			for j := range i {
				covariance.SetSym(i, j, 1+sd*sd*kinship.At(i, j))
			}
			covariance.SetSym(i, i, 2+sd*sd)
		}
		marginal, _ := distmv.NewNormal(make([]float64, speciesCount), covariance, nil)
		sds, logWeights = append(sds, sd), append(logWeights, marginal.LogProb(y)-sd*sd/2)
	}
	fit := sampleColumns(t, gpusample.Spec{
		Formula: "y ~ (1 | gr(species, cov = A))", Matrices: map[string]*gpusample.Matrix{"A": matrix},
		Priors: []string{"Intercept ~ normal(0, 1)", "sd ~ normal(0, 1)", "sigma ~ constant(1)"},
	}, gpusample.Columns{"y": y, "species": matrix.Levels})
	assertMoments(t, fit, map[string][2]float64{"sd_species__Intercept": computeMoments(sds, normaliseLogWeights(logWeights))})
	if fit.Gradients.Sampling > maxGradients {
		t.Errorf("sampling took %d gradients, expected at most %d", fit.Gradients.Sampling, maxGradients)
	}
}
