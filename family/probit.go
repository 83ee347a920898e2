package family

import (
	"math"
	"slices"

	"gpusample/internal/special"
	"gpusample/internal/vec"
)

// computeProbitChance is probitTails in vector instructions. Its columns have the length of eta.
func (w *workspace) computeProbitChance(eta []float64) chance {
	n := len(eta)
	// Each pair holds the smaller tail's column and then the larger's.
	logs, slopes := w.take(2*n), w.take(2*n)
	logTail, logBulk, hazard, bulkSlope := logs[:n], logs[n:], slopes[:n], slopes[n:]
	c := chance{w.take(n), w.take(n), w.take(n), w.take(n)}
	z, t, polynomial, density := c.logP, c.logQ, c.up, c.down

	vec.Scale(z, -1, eta)
	vec.Max(z, z, eta)
	vec.Shift(hazard, 5, z)
	vec.Fill(t, -10)
	vec.Div(t, t, hazard)
	vec.Shift(t, 1, t)
	clear(polynomial)
	for _, coefficient := range slices.Backward(special.MillsCoefficients[:]) {
		vec.Mul(polynomial, polynomial, t)
		vec.Shift(polynomial, coefficient, polynomial)
	}
	vec.Div(hazard, hazard, polynomial)

	vec.Mul(logTail, eta, eta)
	vec.Scale(logTail, -0.5, logTail)
	vec.Shift(logTail, -halfLog2Pi, logTail)
	vec.Exp(density, logTail)
	vec.Log(t, hazard)
	vec.Sub(logTail, logTail, t)
	vec.Div(t, density, hazard)
	vec.Scale(t, -1, t)
	vec.Log1p(logBulk, t)
	vec.Shift(t, 1, t)
	vec.Div(bulkSlope, density, t)

	for i, x := range eta {
		offset := int(math.Float64bits(x)>>63) * n // a look-up, since a branch on the sign is unpredictable
		c.logP[i], c.logQ[i], c.up[i], c.down[i] = logs[i+n-offset], logs[i+offset], slopes[i+n-offset], slopes[i+offset]
	}
	return c
}
