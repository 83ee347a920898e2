// Package transform holds the bijections from unconstrained to constrained parameters, with their log
// Jacobians and adjoints.
package transform

import "math"

// An Interval is an open interval that the real line is mapped onto.
type Interval struct{ Lower, Upper float64 }

// The common intervals.
var (
	Unbounded = Interval{math.Inf(-1), math.Inf(1)}
	Positive  = Interval{0, math.Inf(1)}
)

// A Result is a constrained scalar, with what the chain rule needs.
type Result struct {
	Value, Derivative                  float64
	LogJacobian, LogJacobianDerivative float64
}

// Backpropagate turns a derivative in the value into one in the unconstrained input, and adds that of the
// log Jacobian.
func (r Result) Backpropagate(adjoint float64) float64 {
	return adjoint*r.Derivative + r.LogJacobianDerivative
}

// Constrain maps x into the interval.
func (b Interval) Constrain(x float64) Result {
	switch hasLower, hasUpper := b.Lower != Unbounded.Lower, b.Upper != Unbounded.Upper; {
	case hasLower && hasUpper:
		p, q := 1/(1+math.Exp(-x)), 1/(1+math.Exp(x))
		derivative := (b.Upper - b.Lower) * p * q
		return Result{b.Lower*q + b.Upper*p, derivative, math.Log(derivative), q - p}
	case hasLower:
		e := math.Exp(x)
		return Result{b.Lower + e, e, x, 1}
	case hasUpper:
		e := math.Exp(x)
		return Result{b.Upper - e, -e, x, 1}
	}
	return Result{Value: x, Derivative: 1}
}

// Unconstrain inverts Constrain.
func (b Interval) Unconstrain(value float64) float64 {
	switch hasLower, hasUpper := b.Lower != Unbounded.Lower, b.Upper != Unbounded.Upper; {
	case hasLower && hasUpper:
		return math.Log((value - b.Lower) / (b.Upper - value))
	case hasLower:
		return math.Log(value - b.Lower)
	case hasUpper:
		return math.Log(b.Upper - value)
	}
	return value
}

// Clamp returns value if it is within the interval, and otherwise a point about margin inside it.
func (b Interval) Clamp(value, margin float64) float64 {
	margin = min(margin, (b.Upper-b.Lower)/4)
	switch {
	case !(value > b.Lower):
		return b.Lower + max(margin, 1e-12*math.Abs(b.Lower))
	case value >= b.Upper:
		return b.Upper - max(margin, 1e-12*math.Abs(b.Upper))
	}
	return value
}
