package nuts

import "math"

// A Mixture is a Density with several components, such as one parameterisation for each mode of a
// posterior. The target is the joint density of the component and the position. After each trajectory a
// chain proposes another component at the same position (Pompe, Holmes and Łatuszyński 2020), so all
// components should be close to one shape. Config.Starts holds a point for each component.
type Mixture interface {
	Density
	ComponentCount() int
	// SelectComponent sets the component that LogDensity evaluates.
	SelectComponent(index int)
}

// ComponentCounts are the statistics of one component of a Mixture, over the current draws.
type ComponentCounts struct {
	Draws   int
	Entries int // accepted jumps into the component
}

// CountComponents sums the statistics of each component over the chains. It returns nil unless the
// density is a Mixture of several components.
func (s *Sampler) CountComponents() []ComponentCounts {
	if s.chains[0].mixture == nil {
		return nil
	}
	totals := make([]ComponentCounts, s.chains[0].mixture.ComponentCount())
	for _, c := range s.chains {
		for k, counts := range c.ComponentCounts {
			totals[k].Draws += counts.Draws
			totals[k].Entries += counts.Entries
		}
	}
	return totals
}

func (c *chain) selectComponent(index int) {
	if c.mixture != nil {
		c.Component = index
		c.mixture.SelectComponent(index)
	}
}

// jump makes one Metropolis move between components, and updates sample if the move is accepted.
func (c *chain) jump(sample *point) error {
	current, count := c.Component, c.mixture.ComponentCount()
	c.selectComponent((current + 1 + c.random.IntN(count-1)) % count)
	gradient := c.allocate()
	logDensity, err := c.evaluate(sample.q.x, gradient.x)
	if err != nil {
		c.selectComponent(current)
		return err
	}
	if logRatio := logDensity - sample.logDensity; math.Log(c.random.Float64()) < logRatio && isFinitePoint(logDensity, gradient.x) {
		sample.gradient, sample.logDensity, sample.energy = gradient, logDensity, sample.energy-logRatio
		c.ComponentCounts[c.Component].Entries++
	} else {
		c.selectComponent(current)
	}
	c.ComponentCounts[c.Component].Draws++
	return nil
}
