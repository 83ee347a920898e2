package nuts

import (
	"math"

	"gpusample/internal/vec"
)

// A span is a segment of a trajectory, from first to last in the direction that it was built.
type span struct {
	first, last, sample point
	rho                 *vector // the sum of the momenta
	logWeight           float64 // log of the sum of exp(H0 - H) over the span
}

// terminationReason says why a tree cannot grow further.
type terminationReason int

const (
	growing terminationReason = iota
	uTurn
	blocked      // by the edge of the support
	irreversible // a split step could not be retraced
	diverged
	failed // the chain's err says why
)

// selection is the rule by which a merged span picks its sample.
type selection int

const (
	proportional selection = iota // within a subtree
	favourNew                     // at the top, which carries the sample further from the origin
)

// leaf makes a span of one point, and takes over the point's vectors.
func leaf(p point, logWeight float64) span {
	p.q.uses, p.gradient.uses, p.p.uses = 3, 3, 4
	return span{first: p, last: p, sample: p, rho: p.p, logWeight: logWeight}
}

// sampleTree builds a NUTS trajectory through origin, and returns the selected state and the depth.
func (c *chain) sampleTree(origin point, depthLimit int) (point, int, terminationReason) {
	tree := leaf(origin, 0)
	c.orbit.reset()
	c.orbit.record(origin, 0, true)
	tree, depth, reason := c.grow(tree, depthLimit)
	// The choice of rule depends on the orbit alone, and both rules keep its multinomial distribution.
	if size := 1 << depth; size <= maxOrbitStates && float64(size/2)*math.Abs(c.step) < maxShiftTime {
		tree.sample = c.orbit.selectAntipode(size, c.random.Float64())
	}
	return tree.sample, depth, reason
}

// grow doubles the tree, in random directions, until it turns, diverges or reaches the depth limit.
func (c *chain) grow(tree span, depthLimit int) (span, int, terminationReason) {
	for depth := range depthLimit {
		if c.random.Uint64()&1 == 0 {
			c.step = -c.step
			tree.first, tree.last = tree.last, tree.first
		}
		half, reason := c.build(tree.last, depth)
		if reason != growing {
			return tree, depth, reason
		}
		if tree, reason = c.merge(tree, half, favourNew); reason != growing {
			return tree, depth + 1, reason
		}
	}
	return tree, depthLimit, growing
}

// build takes 2^depth steps on from a point.
func (c *chain) build(from point, depth int) (span, terminationReason) {
	if depth == 0 {
		return c.extend(from)
	}
	near, reason := c.build(from, depth-1)
	if reason != growing {
		return near, reason
	}
	far, reason := c.build(near.last, depth-1)
	if reason != growing {
		return far, reason
	}
	return c.merge(near, far, proportional)
}

func (c *chain) extend(from point) (span, terminationReason) {
	to, parts, reason := c.advance(from)
	c.steps++
	if reason != growing {
		return span{}, reason
	}
	logWeight := c.energy - to.energy
	if !(math.Abs(logWeight) < maxEnergyError) {
		return span{}, diverged
	}
	if parts == 1 { // a step that had to be split was too long, however well that went
		c.acceptSum += math.Exp(min(logWeight, 0))
	}
	next := leaf(to, logWeight)
	c.orbit.record(to, logWeight, c.step > 0)
	return next, growing
}

// merge joins l and the span r that continues it.
func (c *chain) merge(l, r span, rule selection) (span, terminationReason) {
	whole := span{first: l.first, last: r.last, sample: l.sample, rho: c.allocate()}
	vec.Add(whole.rho.x, l.rho.x, r.rho.x)
	whole.logWeight = max(l.logWeight, r.logWeight) + math.Log1p(math.Exp(-math.Abs(l.logWeight-r.logWeight)))
	against, unused := whole.logWeight, r.sample
	if rule == favourNew {
		against = l.logWeight
	}
	if c.random.Float64() < math.Exp(r.logWeight-against) {
		whole.sample, unused = r.sample, l.sample
	}
	reason := growing
	if isUTurn(&l, &r, whole.rho.x, c.scratch) {
		reason = uTurn
	}
	c.releasePoint(unused)
	c.releasePoint(l.last)
	c.releasePoint(r.first)
	c.release(l.rho)
	c.release(r.rho)
	return whole, reason
}

// isUTurn reports whether l followed by r doubles back (Betancourt 2017, appendix A.4.2). The last two
// checks catch a turn at the seam, which the whole span and both halves can all miss.
func isUTurn(l, r *span, rho, scratch []float64) bool {
	if hasTurned(l.first, r.last, rho) {
		return true
	}
	if l.first.p == l.last.p { // two single points: the seam is the whole span
		return false
	}
	if vec.Add(scratch, l.rho.x, r.first.p.x); hasTurned(l.first, r.first, scratch) {
		return true
	}
	vec.Add(scratch, l.last.p.x, r.rho.x)
	return hasTurned(l.last, r.last, scratch)
}

func hasTurned(a, b point, rho []float64) bool {
	return vec.Dot(a.p.x, rho) <= 0 || vec.Dot(b.p.x, rho) <= 0
}
