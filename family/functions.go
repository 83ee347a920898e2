package family

// The functions of expressions that package autodiff lacks. Their twins are in kernels/function/basic.cl.

import (
	"math"
	"strings"
	"sync"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// newVectorFunction returns a function that computes with a workspace.
func newVectorFunction(name string, cost float64, evaluate func(w workspace, args, outputs [][]float64)) *autodiff.Function {
	return &autodiff.Function{Name: name, Cost: cost, Evaluate: func(c *autodiff.Call) {
		evaluate(workspace{block: getCallBlock(c)}, c.Args, c.Outputs)
	}}
}

// newUnaryFunction returns a function from its form for one element.
func newUnaryFunction(name string, evaluate func(x float64) (value, derivative float64)) *autodiff.Function {
	return &autodiff.Function{Name: name, Cost: 10, Evaluate: func(c *autodiff.Call) {
		for i, x := range c.Args[0] {
			c.Outputs[0][i], c.Outputs[1][i] = evaluate(x)
		}
	}}
}

var (
	expm1Function = newVectorFunction("expm1_function", 4, func(_ workspace, args, outputs [][]float64) {
		computeExpm1(outputs[0], outputs[1], args[0])
	})
	// expRemainderFunction is ρ(x) = exp(x) - 1 - x. Its absolute error near 0 is proportional to x. It is NaN
	// where it overflows, so that its product with a subnormal number is the same on a backend that flushes those to 0.
	expRemainderFunction = newVectorFunction("exp_remainder_function", 4, func(_ workspace, args, outputs [][]float64) {
		computeExpm1(outputs[1], outputs[0], args[0])
		vec.Scale(outputs[0], 0, outputs[0])
		vec.Add(outputs[0], outputs[0], outputs[1])
		vec.Sub(outputs[0], outputs[0], args[0])
	})
	sqrtFunction = newUnaryFunction("sqrt_function", func(x float64) (float64, float64) { return math.Sqrt(x), 0.5 / math.Sqrt(x) })
	// log1mExpFunction is log(1 - exp(-x)), for x > 0.
	log1mExpFunction = newVectorFunction("log1m_exp_function", 8, func(_ workspace, args, outputs [][]float64) {
		computeLog1mExp(outputs[0], outputs[1], args[0])
	})
	// logAddExpFunction is log(exp(x) + exp(y)).
	logAddExpFunction = newVectorFunction("log_add_exp_function", 3, func(w workspace, args, outputs [][]float64) {
		vec.LogAddExp(outputs[0], outputs[1], outputs[2], w.filled(1), args[0], args[1])
	})
	// stirlingFunction is δ(exp(x)); see workspace.stirling.
	stirlingFunction = newVectorFunction("stirling_function", 10, func(w workspace, args, outputs [][]float64) {
		value, derivative := w.stirling(w.power(args[0], 1), args[0])
		copy(outputs[0], value)
		copy(outputs[1], derivative)
	})
)

// computeLogGamma returns log Γ(x), given log x. Where large values cancel, write the ratio with stirlingFunction.
func computeLogGamma(logX autodiff.Value) autodiff.Value {
	x := logX.Exp()
	return x.Shift(-0.5).Mul(logX).Sub(x).Add(stirlingFunction.Apply(logX)).Shift(halfLog2Pi)
}

// linkFunctions holds each link's functions once, so that equal calls share a node.
var linkFunctions sync.Map

func getLinkFunction(link Link, f *autodiff.Function) *autodiff.Function {
	f.Selector = strings.ToUpper(string(link))
	known, _ := linkFunctions.LoadOrStore(f.Name+" "+f.Selector, f)
	return known.(*autodiff.Function)
}

// computeParameter returns the parameter, not a probability, whose linear predictor is eta.
func computeParameter(link Link, eta autodiff.Value) autodiff.Value {
	switch link {
	case Identity:
		return eta
	case Log:
		return eta.Exp()
	}
	return getLinkFunction(link, newUnaryFunction("natural_function", func(x float64) (float64, float64) { return link.Inverse(x), link.Slope(x) })).Apply(eta)
}

// computeLogProbabilities returns log p and log(1 - p), for the probability p whose linear predictor is eta. Under the
// probit link they are the logs of the normal distribution's two tails.
func computeLogProbabilities(link Link, eta autodiff.Value) (logP, logQ autodiff.Value) {
	f := newVectorFunction("probability_function", 3, func(w workspace, args, outputs [][]float64) {
		c := w.chance(link, args[0])
		copy(outputs[0], c.logP)
		copy(outputs[1], c.up)
		copy(outputs[2], c.logQ)
		vec.Scale(outputs[3], -1, c.down)
	})
	f.Results = 2
	results := getLinkFunction(link, f).ApplyAll(eta)
	return results[0], results[1]
}
