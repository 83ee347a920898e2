package serial

// A Latent is the distribution of residuals that are parameters, at an sd of 1. A ConditionalARMA process must have one
// coefficient: its residuals are then independent innovations plus that multiple of the previous innovation.
type Latent struct{ correlation correlation }

// NewLatent allocates a Latent.
func NewLatent(p Process) Latent { return Latent{newCorrelation(p)} }

// DrawLast turns the last element of z, a standard normal draw, into a draw given the others, and returns it. It
// overwrites z.
func (l Latent) DrawLast(parameters, times, z []float64) float64 {
	last := len(z) - 1
	innovation := z[last]
	l.correlation.setParameters(parameters)
	l.correlation.factorize(times, nil)
	l.correlation.whiten(z)
	z[last] = innovation
	l.correlation.color(z)
	return z[last]
}
