// Package special holds special functions, each with its partial derivatives. Their twins in OpenCL C are in
// kernels/function.
//
// A CDF is returned as its log odds, log F - log(1 - F), from which both tails follow with full relative accuracy.
package special

import "math"

const halfLog2Pi = 0.91893853320467274178032973640562

// stirlingShift is the smallest argument at which sumStirlingSeries is accurate to rounding.
const stirlingShift = 8

// sumStirlingSeries returns the asymptotic series of δ(x) = lgamma(x) - (x - ½) log x + x - ½ log 2π at x = 1/r, and
// its derivative in x.
func sumStirlingSeries(r float64) (value, derivative float64) {
	s := r * r
	return r * (1.0/12 + s*(-1.0/360+s*(1.0/1260+s*(-1.0/1680+s*(1.0/1188+s*(-691.0/360360+s*(1.0/156-s*(3617.0/122400)))))))),
		-s * (1.0/12 + s*(-1.0/120+s*(1.0/252+s*(-1.0/240+s*(1.0/132+s*(-691.0/32760+s*(1.0/12-s*(3617.0/8160))))))))
}

// ComputeStirlingError returns δ(x) and its derivative in log x.
func ComputeStirlingError(x, logX float64) (value, derivative float64) {
	if x >= stirlingShift {
		value, derivative = sumStirlingSeries(1 / x)
		return value, x * derivative
	}
	z, u := x+stirlingShift, x*(x+8) // the factors x + 1 to x + 7 pair up around x + 4
	a, b, c, d := u+7, u+12, u+15, x+4
	product, logZ := a*b*c*d, math.Log(z)
	reciprocals := (2*d*d*(a*b+(a+b)*c) + a*b*c) / product
	value, derivative = sumStirlingSeries(1 / z)
	return value + (z-0.5)*logZ - stirlingShift - (x+0.5)*logX - math.Log(product),
		x*(derivative+logZ-logX-0.5/z-reciprocals) - 0.5
}

// convertToLogOdds returns log p - log(1 - p) and its derivative in log p, both times sign.
func convertToLogOdds(logP, sign float64) (logOdds, derivative float64) {
	complement := -math.Expm1(logP)
	return sign * (logP - math.Log(complement)), sign / complement
}
