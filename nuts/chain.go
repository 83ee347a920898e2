package nuts

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gpusample/internal/vec"
)

const (
	maxDepth         = 10
	maxEnergyError   = 1000 // nats; Stan's threshold for a divergence
	coupledInitialSD = 2    // sds, of the coupled coordinates at the start
)

// ChainState is one chain between two iterations.
type ChainState struct {
	Random      rand.PCG
	Position    []float64
	Gradient    []float64 // after the warps, and in the metric's units
	Last        Stats
	Iteration   int // counted afresh after warm-up
	Gradients   int
	Divergences int

	Component       int // of a Mixture
	ComponentCounts []ComponentCounts
}

type chain struct {
	*ChainState
	density     Density
	mixture     Mixture // nil unless the density has several components
	metric      *Metric
	random      *rand.Rand
	free        []*vector
	all         []*vector
	scratch     []float64
	orbit       orbit
	warpResults []warpResult

	// The transition under way.
	ctx       context.Context
	step      float64 // signed
	energy    float64 // at the start
	steps     int
	acceptSum float64
	err       error
}

func newChain(density Density, state *ChainState, metric *Metric) *chain {
	c := &chain{
		ChainState: state, density: density, metric: metric,
		random: rand.New(&state.Random), scratch: make([]float64, len(metric.Scale)),
	}
	if mixture, ok := density.(Mixture); ok && mixture.ComponentCount() > 1 {
		c.mixture = mixture
		c.selectComponent(state.Component)
		if state.ComponentCounts == nil {
			state.ComponentCounts = make([]ComponentCounts, mixture.ComponentCount())
		}
	}
	return c
}

// start puts the chain at a random point around centre, coming closer until the density is not far lower
// than expected: behind a wall or a pole, a chain could be trapped where there is no mass.
func (c *chain) start(centre []float64, coupled []int, random *rand.Rand) error {
	offset := make([]float64, len(centre))
	for i := range offset {
		offset[i] = random.NormFloat64()
	}
	for _, i := range coupled {
		offset[i] *= coupledInitialSD
	}
	maxDecrease := 2*vec.Dot(offset, offset) + 5 // four times a standard normal's
	c.metric.apply(offset, offset)
	position, gradient := slices.Clone(centre), make([]float64, len(centre))
	top, err := c.evaluate(position, gradient)
	if err != nil {
		return err
	}
	for radius := 1.0; radius > 1e-12; radius /= 2 {
		vec.AxpyTo(position, centre, radius, offset)
		logDensity, err := c.evaluate(position, gradient)
		if err != nil {
			return err
		}
		if isFinitePoint(logDensity, gradient) && !(logDensity < top-maxDecrease) {
			logDensity -= c.unwarpPosition(position)
			c.Position, c.Gradient, c.Last.LogDensity = position, gradient, logDensity
			return nil
		}
	}
	return errors.New("nuts: the log density or its gradient is not finite around the start")
}

func isFinitePoint(logDensity float64, gradient []float64) bool {
	sum := logDensity - vec.Dot(gradient, gradient)
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// evaluate takes q after the warps.
func (c *chain) evaluate(q, gradient []float64) (float64, error) {
	c.Gradients++
	logJacobian := c.unwarpPosition(q)
	logDensity, err := c.density.LogDensity(q, gradient)
	for k, result := range c.warpResults {
		i := c.metric.Warps[k].Coordinate
		q[i], gradient[i] = result.warped, result.warpGradient(gradient[i])
	}
	c.metric.applyTranspose(gradient)
	return logDensity + logJacobian, err
}

// unwarpPosition puts q in the target's units, sets warpResults, and returns the warps' log Jacobian.
func (c *chain) unwarpPosition(q []float64) (logJacobian float64) {
	c.warpResults = c.warpResults[:0]
	for _, w := range c.metric.Warps {
		result := w.unwarp(q[w.Coordinate])
		q[w.Coordinate], c.warpResults, logJacobian = result.target, append(c.warpResults, result), logJacobian+math.Log(result.derivative)
	}
	return logJacobian
}

// getDraw returns a copy of the chain's position and gradient, in the target's units.
func (c *chain) getDraw(index int) Draw {
	d := Draw{slices.Clone(c.Position), slices.Clone(c.Gradient), index, c.Last.Blocked}
	c.metric.solveTranspose(d.Gradient)
	for _, w := range c.metric.Warps {
		result := w.warpTarget(d.Position[w.Coordinate])
		d.Gradient[w.Coordinate] = (d.Gradient[w.Coordinate] - result.logDerivative) / result.derivative
	}
	return d
}

// A trajectoryRule is the setting of one transition.
type trajectoryRule struct {
	stepSize   float64
	stepCount  int // of a fixed-length trajectory; 0 selects NUTS
	depthLimit int // of NUTS
}

// transition makes one iteration. If it fails, the chain is as it was before.
func (c *chain) transition(ctx context.Context, rule trajectoryRule) error {
	random, gradients := c.Random, c.Gradients
	c.reclaim()
	origin := point{q: c.allocate(), p: c.allocate(), gradient: c.allocate(), logDensity: c.Last.LogDensity}
	copy(origin.q.x, c.Position)
	copy(origin.gradient.x, c.Gradient)
	for _, w := range c.metric.Warps {
		result := w.warpTarget(c.Position[w.Coordinate])
		origin.q.x[w.Coordinate], origin.logDensity = result.warped, origin.logDensity+math.Log(result.derivative)
	}
	for i := range origin.p.x {
		origin.p.x[i] = c.random.NormFloat64()
	}
	origin.energy = vec.Dot(origin.p.x, origin.p.x)/2 - origin.logDensity
	c.ctx, c.step, c.energy, c.steps, c.acceptSum, c.err = ctx, rule.stepSize, origin.energy, 0, 0, nil

	var sample point
	var reason terminationReason
	depth := bits.Len(uint(rule.stepCount))
	if rule.stepCount > 0 {
		sample, reason = c.integrateFixedLength(origin, rule.stepCount)
	} else {
		sample, depth, reason = c.sampleTree(origin, rule.depthLimit)
	}
	if reason != failed && c.mixture != nil {
		c.err = c.jump(&sample)
	}
	if c.err != nil {
		c.Random, c.Gradients = random, gradients
		return c.err
	}
	copy(c.Position, sample.q.x)
	copy(c.Gradient, sample.gradient.x)
	logJacobian := c.unwarpPosition(c.Position)
	c.Last = Stats{
		LogDensity: sample.logDensity - logJacobian, Energy: sample.energy,
		Accept: c.acceptSum / float64(c.steps), StepSize: rule.stepSize,
		Depth: depth, Steps: c.steps, Divergent: reason == diverged, Blocked: reason == blocked,
	}
	c.Iteration++
	return nil
}
