package transform

import "math"

// A Skew maps the real line onto itself, with the derivative Scale-Skewness far to the left and
// Scale+Skewness far to the right. It standardises a parameter such as the log of an sd, whose posterior has
// a long tail on one side and a steep one on the other.
type Skew struct{ Centre, Scale, Skewness float64 }

// Constrain applies the map.
func (s Skew) Constrain(x float64) Result {
	root := math.Sqrt(1 + x*x)
	derivative := s.Scale + s.Skewness*x/root
	return Result{s.Centre + s.Scale*x + s.Skewness*(root-1), derivative, math.Log(derivative), s.Skewness / (root * root * root * derivative)}
}

// Unconstrain inverts Constrain.
func (s Skew) Unconstrain(value float64) float64 {
	y := value - s.Centre + s.Skewness
	return (s.Scale*y - s.Skewness*math.Sqrt(y*y+s.Scale*s.Scale-s.Skewness*s.Skewness)) / (s.Scale*s.Scale - s.Skewness*s.Skewness)
}
