package transform

import "math"

// Marginals is an elementwise monotone map, which corrects the skewness and kurtosis of coordinates that are
// about standard normal. Element i maps z to the dot product of Marginals[i] with MarginalBasis(z).
type Marginals [][4]float64

// marginalRange is the squared distance within which the basis is about that of the cubic polynomials. Beyond it
// the map is linear.
const marginalRange = 18

// MarginalBasis returns the basis functions 1, z, r and z/r, where r = sqrt(marginalRange + z²), with their first
// and second derivatives.
func MarginalBasis(z float64) (value, first, second [4]float64) {
	r := math.Sqrt(marginalRange + z*z)
	curvature := marginalRange / (r * r * r)
	return [4]float64{1, z, r, z / r}, [4]float64{0, 1, z / r, curvature}, [4]float64{0, 0, curvature, -3 * curvature * z / (r * r)}
}

// Constrain maps z to values, and returns the log Jacobian. It sets each element's derivative, and that of its log.
func (m Marginals) Constrain(z, values, derivatives, logDerivatives []float64) float64 {
	z, values, derivatives, logDerivatives = z[:len(m)], values[:len(m)], derivatives[:len(m)], logDerivatives[:len(m)]
	logJacobian, product := 0.0, 1.0
	for i := range m {
		c, x := &m[i], z[i]
		square := marginalRange + x*x
		inverse := 1 / math.Sqrt(square)
		ratio, curvature := x*inverse, marginalRange*inverse*inverse*inverse
		values[i] = c[0] + c[1]*x + c[2]*square*inverse + c[3]*ratio
		derivatives[i] = c[1] + c[2]*ratio + c[3]*curvature
		logDerivatives[i] = curvature * (c[2] - 3*c[3]*ratio*inverse) / derivatives[i]
		if product *= derivatives[i]; i%64 == 63 { // derivatives are near 1, so this saves logs without overflow
			logJacobian, product = logJacobian+math.Log(product), 1
		}
	}
	return logJacobian + math.Log(product)
}
