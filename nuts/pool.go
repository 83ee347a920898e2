package nuts

// A vector is shared by the spans that refer to it, so that building a tree copies nothing.
type vector struct {
	x    []float64
	uses int
}

// A point is a state on a trajectory. Its vectors do not change once it is made.
type point struct {
	q, p, gradient     *vector
	logDensity, energy float64
}

// allocate returns a vector with one use. It allocates only when a tree is deeper than any before.
func (c *chain) allocate() *vector {
	if len(c.free) == 0 {
		v := &vector{x: make([]float64, len(c.scratch))}
		c.all, c.free = append(c.all, v), append(c.free, v)
	}
	v := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	v.uses = 1
	return v
}

func (c *chain) release(v *vector) {
	if v.uses--; v.uses == 0 {
		c.free = append(c.free, v)
	}
}

func (c *chain) releasePoint(p point) {
	c.release(p.q)
	c.release(p.p)
	c.release(p.gradient)
}

// reclaim frees every vector, so that a tree which stops early need not tidy up.
func (c *chain) reclaim() { c.free = append(c.free[:0], c.all...) }
