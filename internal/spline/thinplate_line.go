package spline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"gpusample/internal/vec"
)

// evaluateThinPlateLine evaluates a thin plate of one input. Its radial function is an odd power of |x - knot|, so each
// function is a polynomial between knots, and the time per row does not depend on their number.
func (b *Basis) evaluateThinPlateLine(input []float64) [][]float64 {
	knots, order := slices.Clone(b.Knots[0]), make([]int, len(b.Knots[0]))
	floats.Argsort(knots, order)
	polynomials := b.computeIntervalPolynomials(order)
	return tabulate(len(input), len(b.Weights), func() func(int, []float64) {
		return func(i int, row []float64) {
			x := input[i] - b.Shifts[0]
			interval, _ := slices.BinarySearch(knots, x)
			for _, coefficients := range slices.Backward(polynomials[interval]) {
				vec.AxpyTo(row, coefficients, x, row)
			}
		}
	})
}

// computeIntervalPolynomials returns coefficients by [number of knots below x][power of x][function]. order sorts the knots.
func (b *Basis) computeIntervalPolynomials(order []int) [][][]float64 {
	degree, sign := 2*b.Order-1, b.computeRadialSign()
	addKnot := func(polynomial [][]float64, index int, factor float64) {
		for power, coefficients := range polynomial {
			coefficient := factor * float64(combin.Binomial(degree, power)) * math.Pow(-b.Knots[0][index], float64(degree-power))
			for j, weights := range b.Weights {
				coefficients[j] += coefficient * weights[index]
			}
		}
	}
	polynomials := [][][]float64{newColumns(len(b.Weights), degree+1)}
	for _, index := range order {
		addKnot(polynomials[0], index, -sign)
	}
	for j, weights := range b.Weights {
		for power, weight := range weights[len(order):] {
			polynomials[0][power][j] += weight
		}
	}
	for interval, index := range order {
		next := make([][]float64, degree+1)
		for power := range next {
			next[power] = slices.Clone(polynomials[interval][power])
		}
		addKnot(next, index, 2*sign)
		polynomials = append(polynomials, next)
	}
	return polynomials
}
