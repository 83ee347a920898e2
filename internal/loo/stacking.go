package loo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

// ComputeStackingWeights returns the weights of the mixture of models with the highest log score (Yao, Vehtari, Simpson
// and Gelman 2018), from each model's pointwise ELPD, as [model][row]. They are NaN if no model gives some row a density.
func ComputeStackingWeights(elpd [][]float64) []float64 {
	modelCount, rowCount := len(elpd), len(elpd[0])
	maxima, densities := slices.Clone(elpd[0]), make([][]float64, modelCount)
	for _, own := range elpd {
		vec.Max(maxima, maxima, own)
	}
	for k, own := range elpd {
		densities[k] = make([]float64, rowCount)
		vec.Sub(densities[k], own, maxima)
		vec.Exp(densities[k], densities[k])
	}
	// The score plus barrier·Σ log w is maximised for a shrinking barrier, which bounds the error in the score.
	const finalBarrier, maxSteps = 1e-7, 100
	weights := slices.Repeat([]float64{1 / float64(modelCount)}, modelCount)
	if math.IsNaN(floats.Sum(slices.Concat(densities...))) {
		vec.Fill(weights, math.NaN())
		return weights
	}
	for barrier := 1.0; barrier >= finalBarrier; barrier /= 10 {
		for range maxSteps {
			if !(takeNewtonStep(weights, densities, barrier) > barrier/100) {
				break
			}
		}
	}
	return weights
}

// takeNewtonStep updates weights, and returns the squared Newton decrement. It works in relative changes of the weights,
// on the objective minus (rows + barrier·models)·Σ w, whose maximum has Σ w = 1 without a constraint.
func takeNewtonStep(weights []float64, densities [][]float64, barrier float64) float64 {
	modelCount, rowCount := len(weights), len(densities[0])
	mixture, fractions := make([]float64, rowCount), mat.NewDense(modelCount, rowCount, nil)
	for k, weight := range weights {
		vec.Axpy(weight, densities[k], mixture)
	}
	gradient, hessian := make([]float64, modelCount), mat.NewSymDense(modelCount, nil)
	for k, weight := range weights {
		own := fractions.RawRowView(k)
		vec.Div(own, densities[k], mixture)
		vec.Scale(own, weight, own)
		gradient[k] = vec.Sum(own) + barrier - (float64(rowCount)+barrier*float64(modelCount))*weight
		for j := range k + 1 {
			hessian.SetSym(j, k, vec.Dot(own, fractions.RawRowView(j)))
		}
		hessian.SetSym(k, k, hessian.At(k, k)+barrier)
	}
	var step mat.VecDense
	if step.SolveVec(hessian, mat.NewVecDense(modelCount, gradient)) != nil {
		return 0
	}
	changes := step.RawVector().Data
	length := 1 / (1 + floats.Norm(changes, math.Inf(1))) // keeps the weights positive, and the Hessian within a known factor
	for k, change := range changes {
		weights[k] *= 1 + length*change
	}
	vec.Scale(weights, 1/vec.Sum(weights), weights)
	return vec.Dot(changes, gradient)
}
