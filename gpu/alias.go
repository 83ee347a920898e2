package gpu

import "gpusample/likelihood"

// An aliasedChain evaluates cells from likelihood.Cells.SeparateAliases, since the kernel writes each gradient from
// one term. It copies the coefficients that terms share, and adds up the copies' gradients.
type aliasedChain struct {
	likelihood.Evaluator
	sources    []int
	coef, grad []float64
}

func newAliasedChain(inner likelihood.Evaluator, sources []int) *aliasedChain {
	return &aliasedChain{inner, sources, make([]float64, len(sources)), make([]float64, len(sources))}
}

func (c *aliasedChain) Eval(coef, grad []float64) (float64, error) {
	logp, err := c.Evaluator.Eval(gatherCoefficients(c.coef, coef, c.sources), c.grad)
	clear(grad)
	for k, source := range c.sources {
		grad[source] += c.grad[k]
	}
	return logp, err
}

// gatherCoefficients sets and returns copies[k] = coef[sources[k]].
func gatherCoefficients(copies, coef []float64, sources []int) []float64 {
	for k, source := range sources {
		copies[k] = coef[source]
	}
	return copies
}
