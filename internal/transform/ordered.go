package transform

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Ordered maps the logs of n-1 gaps to n ascending values, of which the one at Pivot is 0.
type Ordered struct {
	Pivot   int
	Indices []int // of the n values, in the vectors that the methods take
}

// Constrain fills values, and returns the log Jacobian.
func (o Ordered) Constrain(logGaps, values []float64) float64 {
	values[o.Indices[o.Pivot]] = 0
	for k := o.Pivot; k < len(logGaps); k++ {
		values[o.Indices[k+1]] = values[o.Indices[k]] + math.Exp(logGaps[k])
	}
	for k := o.Pivot - 1; k >= 0; k-- {
		values[o.Indices[k]] = values[o.Indices[k+1]] - math.Exp(logGaps[k])
	}
	return floats.Sum(logGaps)
}

// Backpropagate sets the derivatives in logGaps from those in the values, and adds the log Jacobian's.
func (o Ordered) Backpropagate(logGaps, valueAdjoints, gapAdjoints []float64) {
	sum := 0.0
	for k := len(logGaps) - 1; k >= o.Pivot; k-- {
		sum += valueAdjoints[o.Indices[k+1]]
		gapAdjoints[k] = sum*math.Exp(logGaps[k]) + 1
	}
	sum = 0
	for k := range o.Pivot {
		sum -= valueAdjoints[o.Indices[k]]
		gapAdjoints[k] = sum*math.Exp(logGaps[k]) + 1
	}
}
