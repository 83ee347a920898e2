package initialize

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// lbfgs holds the settings of L-BFGS with a backtracking line search. The coordinates have about unit
// curvature, so the first step is already Newton's. gonum's optimiser would discard that step, and stops at
// the first point that is not finite.
type lbfgs struct {
	maxSteps   []float64 // the step limit of the first coordinates
	iterations int
	tolerance  float64 // the predicted increase, in nats, below which it stops
}

const maxBacktracks = 30

// maximize improves q in place, and returns the values of f at the start and at the end.
func (o lbfgs) maximize(f func(q, grad []float64) float64, q []float64) (first, last float64) {
	grad := make([]float64, len(q))
	first = f(q, grad)
	last = first
	var steps, gradientChanges [][]float64
	for range o.iterations {
		direction := applyInverseHessian(grad, steps, gradientChanges)
		derivative := vec.Dot(direction, grad)
		if !(derivative > o.tolerance) {
			break
		}
		length := 1.0
		for i, limit := range o.maxSteps {
			length = min(length, limit/math.Abs(direction[i]))
		}
		next, nextGrad := make([]float64, len(q)), make([]float64, len(q))
		value := math.Inf(-1)
		// This is Armijo's condition. An increase far beyond the predicted one is rounding error at an extreme point.
		isAcceptable := func() bool {
			return value >= last+1e-4*length*derivative && value < last+100*(1+length*derivative) && vec.IsFinite(vec.Dot(nextGrad, nextGrad))
		}
		for backtracks := 0; !isAcceptable(); backtracks++ {
			if backtracks == maxBacktracks {
				return first, last
			}
			if backtracks > 0 {
				length /= 4
			}
			vec.AxpyTo(next, q, length, direction)
			value = f(next, nextGrad)
		}
		vec.Scale(direction, length, direction)
		vec.Axpy(-1, nextGrad, grad)
		if vec.Dot(direction, grad) > 1e-3*length*derivative {
			steps, gradientChanges = append(steps, direction), append(gradientChanges, grad)
		}
		copy(q, next)
		grad, last = nextGrad, value
	}
	return first, last
}

// applyInverseHessian is the two-loop recursion (Nocedal and Wright 2006, algorithm 7.4).
func applyInverseHessian(grad []float64, steps, gradientChanges [][]float64) []float64 {
	direction, alphas := slices.Clone(grad), make([]float64, len(steps))
	for k, step := range slices.Backward(steps) {
		alphas[k] = vec.Dot(step, direction) / vec.Dot(step, gradientChanges[k])
		vec.Axpy(-alphas[k], gradientChanges[k], direction)
	}
	for k, step := range steps {
		vec.Axpy(alphas[k]-vec.Dot(gradientChanges[k], direction)/vec.Dot(step, gradientChanges[k]), step, direction)
	}
	return direction
}
