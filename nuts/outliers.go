package nuts

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/vec"
)

// negligibleLogMass is the deficit, in nats, from which a mode holds about 1e-4 of the mass or less.
const negligibleLogMass = 9

// reinitializeOutlierChains moves each chain that spent a window in a region of negligible mass to the
// position of the chain with the highest mass, and reports whether it moved any. The log mass of a
// chain's region is its mean log density plus its entropy: a wide mode has a low density at equal mass.
func (s *Sampler) reinitializeOutlierChains() bool {
	w := &s.state.Warmup
	// Within one mode, the estimates differ by well under sqrt(dim).
	gap := negligibleLogMass + math.Sqrt(float64(len(s.state.Metric.Scale)))
	logDensities := floats.ScaleTo(make([]float64, len(s.chains)), 1/float64(w.To-w.From), w.ChainSums)
	if !(floats.Max(logDensities)-floats.Min(logDensities) > gap) {
		return false
	}
	logMasses := make([]float64, len(s.chains))
	for index := range s.chains {
		logMasses[index] = logDensities[index] + estimateEntropy(w.Draws, index)
	}
	top := floats.MaxIdx(logMasses)
	best, moved := s.chains[top], false
	for index, c := range s.chains {
		// A chain that has not moved has no entropy estimate, and is judged by its density.
		hasLowMass := !(logMasses[index] >= logMasses[top]-gap)
		if hasLowMass && logDensities[index] < logDensities[top]-gap && c.Last.LogDensity < best.Last.LogDensity-gap {
			copy(c.Position, best.Position)
			copy(c.Gradient, best.Gradient)
			c.selectComponent(best.Component)
			c.Last, moved = best.Last, true
		}
	}
	return moved
}

// estimateEntropy returns the sum of the log sds of one chain's region, or NaN if the chain has not
// moved. Each variance is the ratio of the changes in position and in gradient, which is exact for
// independent normals however correlated the draws.
func estimateEntropy(draws []Draw, chain int) float64 {
	var previous *Draw
	var positionSquares, gradientSquares, difference []float64
	for i := range draws {
		switch draw := &draws[i]; {
		case draw.Chain != chain:
			continue
		case previous == nil:
			dim := len(draw.Position)
			positionSquares, gradientSquares, difference = make([]float64, dim), make([]float64, dim), make([]float64, dim)
		default:
			vec.Sub(difference, draw.Position, previous.Position)
			vec.AddMul(positionSquares, difference, difference)
			vec.Sub(difference, draw.Gradient, previous.Gradient)
			vec.AddMul(gradientSquares, difference, difference)
		}
		previous = &draws[i]
	}
	if previous == nil {
		return math.NaN()
	}
	entropy := 0.0
	for i, square := range positionSquares {
		entropy += math.Log(square/gradientSquares[i]) / 4
	}
	if math.IsInf(entropy, 0) { // a constant gradient gives no scale
		return math.NaN()
	}
	return entropy
}
