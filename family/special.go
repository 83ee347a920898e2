package family

import (
	"math"

	"gpusample/internal/vec"
)

const halfLog2Pi = 0.91893853320467274178032973640562

func logFactorial(n float64) float64 {
	value, _ := math.Lgamma(n + 1)
	return value
}

// probitTails returns log Φ(x), log Φ(-x) and the derivative of the first.
func probitTails(x float64) (logP, logQ, up float64) {
	z := math.Abs(x)
	logDensity := -z*z/2 - halfLog2Pi
	density := math.Exp(logDensity)
	var tail, logTail, hazard float64
	if z < 20 {
		tail = math.Erfc(z/math.Sqrt2) / 2
		logTail, hazard = math.Log(tail), density/tail
	} else { // erfc underflows near 38; Laplace's continued fraction has long converged by then
		hazard = z
		for k := 10.0; k > 0; k-- {
			hazard = z + k/hazard
		}
		tail, logTail = density/hazard, logDensity-math.Log(hazard)
	}
	if x < 0 {
		return logTail, math.Log1p(-tail), hazard
	}
	return math.Log1p(-tail), logTail, density / (1 - tail)
}

// cloglogTails returns the fields of a chance for p = 1 - exp(-exp(x)).
func cloglogTails(x float64) (logP, logQ, up, down float64) {
	rate := math.Exp(min(x, maxCloglog))
	if x < minCloglog {
		return x, -rate, 1, rate
	}
	odds := 1 / math.Expm1(rate)
	return -math.Log1p(odds), -rate, rate * odds, rate
}

// Below minCloglog, p equals exp(x). maxCloglog keeps log q finite, so that a count of 0 times it is 0.
const minCloglog, maxCloglog = -40, 700

// computeCloglogChance is cloglogTails in vector instructions.
func computeCloglogChance(c chance, eta []float64) {
	vec.Fill(c.down, maxCloglog)
	vec.Min(c.down, c.down, eta)
	vec.Exp(c.down, c.down)
	vec.Scale(c.logQ, -1, c.down)
	computeLog1mExp(c.logP, c.up, c.down)
	vec.Mul(c.up, c.up, c.down)
	for i, x := range eta {
		if !(x >= minCloglog) {
			c.logP[i], c.logQ[i], c.up[i], c.down[i] = cloglogTails(x)
		}
	}
}

// computeLog1mExp sets value = log(1 - exp(-x)) and its derivative. They are NaN for x < 0.
func computeLog1mExp(value, derivative, x []float64) {
	vec.Scale(value, -1, x)
	computeExpm1(value, derivative, value)
	for i, expm1 := range value {
		value[i] = 0 - expm1 // +0 at x = 0
	}
	vec.Div(derivative, derivative, value)
	vec.Log1p(value, derivative)
	vec.Scale(value, -1, value)
}

// computeExpm1 sets expm1 = exp(x) - 1 and exp = exp(x). expm1 may be x.
func computeExpm1(expm1, exp, x []float64) {
	const seriesRadius = 0.125 // outside it, the subtraction loses at most 3 bits
	vec.Exp(exp, x)
	for i, v := range x {
		if expm1[i] = exp[i] - 1; math.Abs(v) < seriesRadius {
			s := v * v
			expm1[i] = v + s*(1.0/2+s*(1.0/24+s*(1.0/720+s*(1.0/40320+s*(1.0/3628800))))+v*(1.0/6+s*(1.0/120+s*(1.0/5040+s*(1.0/362880)))))
		}
	}
}

// stirling returns the error of Stirling's formula, δ(x) = lgamma(x) - (x - ½) log x + x - ½ log 2π,
// and its derivative in log x. Written with δ, the large parts of a ratio of gamma functions cancel
// on paper and not in floating point. Taking log x as well keeps it right where x underflows.
func (w *workspace) stirling(x, logX []float64) (value, slope []float64) {
	// Below 8 the series is used at x + 8, with Γ(x + 8) = Γ(x) x product.
	const shift = 8
	n := len(x)
	value, slope = w.take(n), w.take(n)
	logShifted, logProduct := w.take(n), w.take(n)
	for i, v := range x {
		z, product, sum := v, 1.0, 0.0
		if v < shift {
			u := v * (v + 8) // the factors x + 1 to x + 7 pair up around x + 4
			a, b, c, d := u+7, u+12, u+15, v+4
			z, product = v+shift, a*b*c*d
			sum = (2*d*d*(a*b+(a+b)*c) + a*b*c) / product // of the factors' reciprocals
		}
		r := 1 / z
		s := r * r
		logShifted[i], logProduct[i] = z, product
		value[i] = r * (1.0/12 + s*(-1.0/360+s*(1.0/1260+s*(-1.0/1680+s*(1.0/1188+s*(-691.0/360360+s*(1.0/156-s*(3617.0/122400))))))))
		slope[i] = -v * s * (1.0/12 + s*(-1.0/120+s*(1.0/252+s*(-1.0/240+s*(1.0/132+s*(-691.0/32760+s*(1.0/12-s*(3617.0/8160))))))))
		if v < shift {
			slope[i] -= v*(r/2+sum) + 0.5
		}
	}
	vec.Log(logShifted, logShifted)
	vec.Log(logProduct, logProduct)
	for i, v := range x {
		if v < shift {
			value[i] += (v+shift-0.5)*logShifted[i] - shift - (v+0.5)*logX[i] - logProduct[i]
			slope[i] += v * (logShifted[i] - logX[i])
		}
	}
	return value, slope
}
