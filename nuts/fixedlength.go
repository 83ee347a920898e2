package nuts

import "math"

// With many coordinates of about unit scale every trajectory turns at the same time, so the U-turn test tells
// nothing, and the half of the tree beyond the selected state is wasted. A trajectory of fixed length saves that half.
const (
	minFixedLengthDim = 100
	minFixedStepSize  = 0.08
	// maxInterruptedFraction limits the trajectories that are blocked or diverge, which rejects a fixed-length one entirely.
	maxInterruptedFraction = 0.05
	// fixedTime is a little over a quarter period, at which a normal's draws and their squares would be independent.
	// The negative correlation makes up for rejections.
	fixedTime = 2.0
	// maxStepGrowthFixed is the factor by which a step is lengthened to save another.
	maxStepGrowthFixed = 1.03
	// stepJitter is the relative range of the step size, which keeps a coordinate of any scale from resonating.
	stepJitter = 0.1
)

// allowsFixedLength reports whether the iterations of a phase suit trajectories of fixed length.
func (t *StepTuner) allowsFixedLength(dim int) bool {
	return dim >= minFixedLengthDim && t.hasShortTrajectories() && t.computeMeanStepSize() >= minFixedStepSize &&
		computeLateMean(t.Interruptions) <= maxInterruptedFraction
}

// countFixedSteps returns the length of a trajectory.
func countFixedSteps(stepSize float64) int {
	return min(int(math.Round(fixedTime/stepSize)), 1<<maxDepth-1)
}

// fitStepSizeToFixedTime returns the longest step, up to about stepSize, that divides the fixed time.
func fitStepSizeToFixedTime(stepSize float64) float64 {
	return fixedTime / math.Ceil(fixedTime/(maxStepGrowthFixed*stepSize))
}

// integrateFixedLength takes count steps from origin, and selects the last state or origin by the Metropolis rule.
func (c *chain) integrateFixedLength(origin point, count int) (point, terminationReason) {
	c.step *= 1 + stepJitter*(2*c.random.Float64()-1)
	at, wholeSteps := origin, 0
	for c.steps < count {
		next, parts, reason := c.advance(at)
		if c.steps++; reason != growing {
			return origin, reason
		}
		if parts == 1 {
			wholeSteps++
		}
		if c.steps > 1 {
			c.releasePoint(at)
		}
		at = next
	}
	probability := math.Exp(min(origin.energy-at.energy, 0))
	c.acceptSum = probability * float64(wholeSteps)
	if c.random.Float64() < probability {
		return at, growing
	}
	return origin, growing
}
