package model

import "slices"

// A LinearCombination is a linear function of the coefficients. Its first weight is 1, except in the unbounded
// priors of decomp = "QR".
type LinearCombination struct {
	Indices []int
	Weights []float64
}

var unitWeight = []float64{1}

// SelectCoefficient returns the combination that is one coefficient.
func SelectCoefficient(index int) LinearCombination {
	return LinearCombination{[]int{index}, unitWeight}
}

// Evaluate returns the combination's value.
func (c LinearCombination) Evaluate(coef []float64) float64 {
	sum := 0.0
	for k, index := range c.Indices {
		sum += c.Weights[k] * coef[index]
	}
	return sum
}

// addGradient adds the combination's gradient, times adjoint, to grad.
func (c LinearCombination) addGradient(grad []float64, adjoint float64) {
	for k, index := range c.Indices {
		grad[index] += adjoint * c.Weights[k]
	}
}

func (c LinearCombination) dropFirst() LinearCombination {
	return LinearCombination{c.Indices[1:], c.Weights[1:]}
}

func (c *LinearCombination) add(index int, weight float64) {
	c.Indices, c.Weights = append(c.Indices, index), append(c.Weights, weight)
}

// subtract returns the combination c - other.
func (c LinearCombination) subtract(other LinearCombination) LinearCombination {
	difference := LinearCombination{slices.Clone(c.Indices), slices.Clone(c.Weights)}
	for k, index := range other.Indices {
		difference.add(index, -other.Weights[k])
	}
	return difference
}
