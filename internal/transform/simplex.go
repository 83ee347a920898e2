package transform

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// ConstrainSimplex fills n probabilities from the log odds of the last n-1 against the first, and returns
// the log of the first. The log Jacobian is the sum of the logs of all n.
func ConstrainSimplex(logOdds, probabilities []float64) float64 {
	probabilities[0] = 0
	copy(probabilities[1:], logOdds)
	logTotal := floats.LogSumExp(probabilities)
	for k, x := range probabilities {
		probabilities[k] = math.Exp(x - logTotal)
	}
	return -logTotal
}
