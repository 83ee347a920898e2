package nuts

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	targetAccept  = 0.82
	firstStepSize = 0.5
	// halfTurn is a little more than the time π after which a standard normal's trajectory turns.
	halfTurn = 1.13 * math.Pi
	// The longest step makes that time in three, and is kept only where the posterior is all but normal.
	maxStepSize   = halfTurn / 3
	maxStepAccept = 0.9
	// A step is lengthened by up to these factors to halve the tree. With many coordinates the energy error
	// is a sum of small parts and not a sign of trouble in one, and an acceptance of 0.65 is still efficient.
	maxStepGrowthLowDim, maxStepGrowthHighDim = 1.15, 1.4
	manyCoordinates                           = 1000
)

// A StepTuner tunes one step size for all chains, over one phase of warm-up. Each slice has a value
// per iteration.
type StepTuner struct {
	LogSteps, Accepts []float64
	Times             []float64 // the trajectories' mean length
	Interruptions     []float64 // the fraction of the trajectories that were blocked or diverged
}

// observe takes the chains' means of one iteration, and returns the next step size.
func (t *StepTuner) observe(step, accept, steps, interruptions float64) float64 {
	t.Accepts, t.Times, t.Interruptions = append(t.Accepts, accept), append(t.Times, step*steps), append(t.Interruptions, interruptions)
	// Robbins-Monro; acceptance falls by about 0.4 per unit of log step size, hence a gain near 2.
	gain := 2 / math.Sqrt(float64(len(t.Accepts)))
	step = min(maxStepSize, step*math.Exp(gain*(accept-targetAccept)))
	t.LogSteps = append(t.LogSteps, math.Log(step))
	return step
}

// computeLateMean averages a statistic over the last two thirds of the iterations.
func computeLateMean(values []float64) float64 { return stat.Mean(values[len(values)/3:], nil) }

func (t *StepTuner) computeMeanStepSize() float64 { return math.Exp(computeLateMean(t.LogSteps)) }

// hasShortTrajectories reports whether the trajectories were about as long as a standard normal's.
func (t *StepTuner) hasShortTrajectories() bool { return computeLateMean(t.Times) <= 2.3*halfTurn }

// fitStepSizeToTree returns the final step size for short NUTS trajectories.
//
// A tree has 2^k - 1 steps, so where all trajectories turn at about the same time, a whole range of step
// sizes costs the same. The result is the shortest of its range: it diverges least, and overshoots the
// turn least, which would repeat a draw's distance from the centre and so lower the tail ESS.
func (t *StepTuner) fitStepSizeToTree(dim int) float64 {
	step := t.computeMeanStepSize()
	if step*1.02 > maxStepSize && computeLateMean(t.Accepts) > maxStepAccept {
		return maxStepSize
	}
	steps, growth := 7.0, maxStepGrowthLowDim
	if dim >= manyCoordinates {
		growth = maxStepGrowthHighDim
	}
	for halfTurn/steps > growth*step {
		steps = 2*steps + 1
	}
	return halfTurn / steps
}
