package cpu

import "gpusample/likelihood"

// A serialChain evaluates cells that have a likelihood.Serial, on one core. It allocates when it is first used.
type serialChain struct {
	cells     *likelihood.Cells
	evaluator likelihood.SerialEvaluator
}

func (c *serialChain) Begin() {}
func (c *serialChain) End()   {}

func (c *serialChain) Eval(coef, grad []float64) (float64, error) {
	if c.evaluator == nil {
		c.evaluator = c.cells.Serial.NewEvaluator(c.cells)
	}
	return c.evaluator.Eval(coef, grad)
}
