// Package mspline holds cubic M-splines, which are B-splines scaled to an integral of 1, and their integrals, the
// I-splines (Ramsay 1988).
package mspline

import "slices"

// MinSize is the number of functions in a basis without interior knots.
const MinSize = order

const order = 4

// Knots define a basis: the lower boundary, the interior knots and the upper boundary, strictly ascending. Its
// functions are 0 below the lower boundary, and constant above the upper one.
type Knots []float64

// IsValid reports whether the knots define a basis.
func (k Knots) IsValid() bool {
	for i := 1; i < len(k); i++ {
		if !(k[i-1] < k[i]) {
			return false
		}
	}
	return len(k) >= 2
}

// CountFunctions returns the size of the basis.
func (k Knots) CountFunctions() int { return len(k) + order - 2 }

// getKnot repeats the boundaries for an index outside the slice.
func (k Knots) getKnot(index int) float64 { return k[min(max(index, 0), len(k)-1)] }

// Evaluate fills values with the M-splines at x, and integrals with the I-splines.
func (k Knots) Evaluate(x float64, values, integrals []float64) {
	clear(values)
	clear(integrals)
	if x < k[0] {
		return
	}
	inside := min(x, k[len(k)-1])
	span, isKnot := slices.BinarySearch(k[:len(k)-1], inside)
	if !isKnot {
		span = max(span-1, 0)
	}
	// The Cox-de Boor recursion, over the B-splines that are not 0 in the span.
	bSplines := [order + 1]float64{1}
	for degree := 1; degree <= order; degree++ {
		carry := 0.0
		for j := range degree {
			left, right := k.getKnot(span+1+j-degree), k.getKnot(span+1+j)
			scaled := bSplines[j] / (right - left)
			if degree == order {
				values[span+j] = order * scaled
			}
			bSplines[j], carry = carry+(right-inside)*scaled, (inside-left)*scaled
		}
		bSplines[degree] = carry
	}
	total := 0.0 // an I-spline is the sum of the later B-splines of the next order
	for j := order - 1; j >= 0; j-- {
		total += bSplines[j+1]
		integrals[span+j] = total + (x-inside)*values[span+j]
	}
	for j := range span {
		integrals[j] = 1
	}
}
