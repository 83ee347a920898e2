package nuts

import (
	"math"

	"gpusample/internal/vec"
)

const (
	energyRange = 4 // nats over one step, beyond which it is taken again in more parts
	maxParts    = 64
	// Leaving the support misses no mass, unless the density was rising by this many nats a step.
	spikeIncrease = 1
)

// advance takes one step of the tree, in the fewest parts that keep the energy: 1, 2, 4 and so on. A
// funnel's neck thus gets short steps without the whole posterior paying for them. The step counts only if
// the way back would take as many parts, which keeps the sampler exact (Bou-Rabee, Carpenter, Kleppe and
// Liu 2025, the within-orbit adaptive leapfrog).
func (c *chain) advance(from point) (to point, parts int, reason terminationReason) {
	for parts = 1; ; parts *= 2 {
		if to, reason = c.integrate(from, c.step, parts); reason == growing {
			break
		}
		if reason == failed || parts == maxParts {
			return to, parts, reason
		}
	}
	for fewer := parts / 2; fewer > 0; fewer /= 2 {
		switch _, reason := c.integrate(to, -c.step, fewer); reason {
		case growing:
			return to, parts, irreversible
		case failed:
			return to, parts, failed
		}
	}
	return to, parts, growing
}

// integrate takes a step in equal parts, and gives up once the energy error is too large.
func (c *chain) integrate(from point, step float64, parts int) (point, terminationReason) {
	step /= float64(parts)
	at, low, high, reason := from, from.energy, from.energy, growing
	for part := 0; part < parts && reason == growing; part++ {
		next, err := c.leapfrog(at, step)
		switch low, high = min(low, next.energy), max(high, next.energy); {
		case err != nil:
			c.err, reason = err, failed
		case high-low < energyRange:
		case !(next.logDensity > math.Inf(-1)) && predictIncrease(at, step) < spikeIncrease:
			reason = blocked
		default:
			reason = diverged
		}
		if part > 0 {
			c.releasePoint(at)
		}
		at = next
	}
	if reason != growing {
		c.releasePoint(at)
	}
	return at, reason
}

// predictIncrease is the change of the log density over a step, if its gradient held.
func predictIncrease(from point, step float64) float64 {
	gradient := from.gradient.x
	return step * (vec.Dot(gradient, from.p.x) + step/2*vec.Dot(gradient, gradient))
}

// leapfrog takes one step from a point, with the momentum in the metric's units.
//
// The usual kick and drift, h/2 and h, make an energy error in every coordinate, so the step must shrink
// as the dimension grows. With tan(h/2) and sin(h) the three shears are an exact rotation by h for a
// standard normal, and only the posterior's departure from that costs accuracy. The step is as
// reversible and as volume-preserving as before, which is all that NUTS needs.
func (c *chain) leapfrog(from point, step float64) (point, error) {
	to := point{q: c.allocate(), p: c.allocate(), gradient: c.allocate()}
	p := to.p.x
	kick, drift := math.Tan(step/2), math.Sin(step)
	vec.AxpyTo(p, from.p.x, kick, from.gradient.x)
	c.metric.apply(c.scratch, p)
	vec.AxpyTo(to.q.x, from.q.x, drift, c.scratch)
	var err error
	if to.logDensity, err = c.evaluate(to.q.x, to.gradient.x); err != nil {
		return to, err
	}
	vec.Axpy(kick, to.gradient.x, p)
	to.energy = vec.Dot(p, p)/2 - to.logDensity
	return to, c.ctx.Err()
}
