package nuts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Warp gives one coordinate a distribution closer to the normal, which no linear metric can. It is the
// sinh-arcsinh map (Jones and Pewsey 2009), scaled to be the identity to first order at Centre.
type Warp struct {
	Coordinate    int
	Centre, Scale float64
	Skewness      float64
	// TailWeight is at most 1. A lower value shortens both tails, which then grow as its power.
	TailWeight float64
}

// A warpResult is a coordinate in both units, with the derivative of the target's in the sampler's.
type warpResult struct {
	warped, target            float64
	derivative, logDerivative float64 // the latter is the derivative of the former's log
}

// warpTarget maps a value from the target's units to the sampler's.
func (w *Warp) warpTarget(target float64) warpResult {
	x := (target - w.Centre) / w.Scale
	y := math.Sinh(w.TailWeight*math.Asinh(x) - w.Skewness)
	result := w.differentiate(x, y)
	result.target, result.warped = target, w.Centre+w.Scale*(y+math.Sinh(w.Skewness))/w.getSlope()
	return result
}

// unwarp is the inverse of warpTarget.
func (w *Warp) unwarp(warped float64) warpResult {
	y := (warped-w.Centre)/w.Scale*w.getSlope() - math.Sinh(w.Skewness)
	x := math.Sinh((math.Asinh(y) + w.Skewness) / w.TailWeight)
	result := w.differentiate(x, y)
	result.target, result.warped = w.Centre+w.Scale*x, warped
	return result
}

// getSlope is the derivative of y in x at x = 0.
func (w *Warp) getSlope() float64 { return w.TailWeight * math.Cosh(w.Skewness) }

// differentiate takes a point of the standard map y = sinh(TailWeight·asinh(x) - Skewness).
func (w *Warp) differentiate(x, y float64) warpResult {
	xSquare, ySquare, slope := 1+x*x, 1+y*y, w.getSlope()
	derivative := slope * math.Sqrt(xSquare/ySquare) / w.TailWeight
	return warpResult{derivative: derivative, logDerivative: (x/xSquare*derivative - y/ySquare*slope) / w.Scale}
}

func (r warpResult) warpGradient(gradient float64) float64 {
	return gradient*r.derivative + r.logDerivative
}

// warpDraw converts a position and its gradient from the target's units to the sampler's, in place.
func warpDraw(warps []Warp, position, gradient []float64) {
	for _, w := range warps {
		result := w.warpTarget(position[w.Coordinate])
		position[w.Coordinate], gradient[w.Coordinate] = result.warped, result.warpGradient(gradient[w.Coordinate])
	}
}

const (
	minWarpDraws = 60
	// minWarpGain is the fall in log inefficiency that a warp must bring, beyond its penalty.
	minWarpGain = 0.05
	// warpPenalty, in draws, shrinks the shape towards the identity.
	warpPenalty  = 5
	skewnessStep = 0.15
	maxSkewness  = 1.5
)

var tailWeights = []float64{1, 0.85, 0.72, 0.6, 0.5}

// Beyond the coupled coordinates, those with this inefficiency are candidates, unless there are more than the limit.
const (
	minCandidateInefficiency = 1.5
	maxOtherCandidates       = 50
)

// selectWarpCandidates returns the coupled coordinates, and any few others that are far from normal.
func selectWarpCandidates(draws []Draw, coupled []int) []int {
	var moments [2]coordinateMoments
	for _, d := range draws {
		moments[0].add(d.Position, draws[0].Position)
		moments[1].add(d.Gradient, draws[0].Gradient)
	}
	var others []int
	for i := range draws[0].Position {
		if moments[0].computeVariance(i)*moments[1].computeVariance(i) > minCandidateInefficiency && !slices.Contains(coupled, i) {
			if others = append(others, i); len(others) > maxOtherCandidates {
				return coupled
			}
		}
	}
	return slices.Concat(coupled, others)
}

// fitWarps returns a warp for each of the coordinates that needs one.
func fitWarps(draws []Draw, coordinates []int) (warps []Warp) {
	if len(draws) < minWarpDraws {
		return nil
	}
	positions, gradients := make([]float64, len(draws)), make([]float64, len(draws))
	for _, coordinate := range coordinates {
		for i, d := range draws {
			positions[i], gradients[i] = d.Position[coordinate], d.Gradient[coordinate]
		}
		if w, isNeeded := fitWarp(positions, gradients); isNeeded {
			w.Coordinate = coordinate
			warps = append(warps, w)
		}
	}
	return warps
}

// fitWarp minimises the inefficiency, the variance of the position times the mean square of the gradient. That is 1
// for an independent normal and larger for all else, and the gradient makes it accurate even from few draws.
func fitWarp(positions, gradients []float64) (best Warp, isNeeded bool) {
	sorted := slices.Sorted(slices.Values(positions))
	getQuantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	best = Warp{Centre: getQuantile(0.5), Scale: (getQuantile(0.95) - getQuantile(0.05)) / 3.3, TailWeight: 1}
	warped, count := make([]float64, len(positions)), float64(len(positions))
	computeLoss := func(w Warp) float64 {
		squares := 0.0
		for i, position := range positions {
			result := w.warpTarget(position)
			gradient := result.warpGradient(gradients[i])
			warped[i], squares = result.warped, squares+gradient*gradient
		}
		logTail := math.Log(w.TailWeight)
		return math.Log(stat.Variance(warped, nil)*squares/count) + warpPenalty/count*(w.Skewness*w.Skewness+logTail*logTail)
	}
	initialLoss := computeLoss(best)
	lowestLoss, tailIndex := initialLoss, 0
	tryMove := func(skewnessChange float64, tailChange int) bool {
		w, index := best, tailIndex+tailChange
		if w.Skewness += skewnessChange; index < 0 || index >= len(tailWeights) || math.Abs(w.Skewness) > maxSkewness {
			return false
		}
		w.TailWeight = tailWeights[index]
		loss := computeLoss(w)
		if loss < lowestLoss {
			best, lowestLoss, tailIndex = w, loss, index
			return true
		}
		return false
	}
	for hasMoved := initialLoss > minWarpGain; hasMoved; {
		hasMoved = tryMove(skewnessStep, 0) || tryMove(-skewnessStep, 0) || tryMove(0, 1) || tryMove(0, -1)
	}
	return best, lowestLoss < initialLoss-minWarpGain
}
