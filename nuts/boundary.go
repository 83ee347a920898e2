package nuts

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// minBlockedFraction is the fraction of blocked trajectories from which the support's boundary shapes the posterior.
const minBlockedFraction = 0.2

// correctBoundaryGradients replaces the coupled coordinates' gradients by those of a normal with the draws'
// covariance, if many trajectories were blocked. The metric then estimates that covariance. The true gradients do
// not show a boundary: those of an exponential distribution have no variance, which suggests an infinite scale.
func correctBoundaryGradients(draws []Draw, coupled []int) {
	blockedCount := 0
	for _, d := range draws {
		if d.IsBlocked {
			blockedCount++
		}
	}
	if len(coupled) == 0 || float64(blockedCount) < minBlockedFraction*float64(len(draws)) {
		return
	}
	deviations, column := mat.NewDense(len(draws), len(coupled), nil), make([]float64, len(draws))
	for k, coordinate := range coupled {
		for i, d := range draws {
			column[i] = d.Position[coordinate]
		}
		mean := stat.Mean(column, nil)
		for i, x := range column {
			deviations.Set(i, k, x-mean)
		}
	}
	var covariance mat.SymDense
	var factor mat.Cholesky
	var solution mat.Dense
	stat.CovarianceMatrix(&covariance, deviations, nil)
	if !factor.Factorize(&covariance) || factor.SolveTo(&solution, deviations.T()) != nil {
		return
	}
	for i, d := range draws {
		for k, coordinate := range coupled {
			d.Gradient[coordinate] = -solution.At(k, i)
		}
	}
}
