// Package vec holds the loops over float64 slices that densities and the sampler spend their time in.
//
// The first slice sets the length, and the others must be at least as long. A destination may be
// the same slice as an input, but may not overlap it otherwise. An element's result does not depend
// on its position, and the order of a sum depends on the length alone.
package vec

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Exp sets dst = exp(x).
func Exp(dst, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		expSIMD(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

// Log sets dst = log(x).
func Log(dst, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		logSIMD(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = math.Log(v)
	}
}

// Log1p sets dst = log(1 + x).
func Log1p(dst, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		log1pSIMD(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = math.Log1p(v)
	}
}

// Logistic sets p = 1/(1 + exp(-x)), q = 1 - p and their logs, each to full relative accuracy.
// Its five slices must be distinct.
func Logistic(p, q, logP, logQ, x []float64) {
	q, logP, logQ, x = q[:len(p)], logP[:len(p)], logQ[:len(p)], x[:len(p)]
	if hasSIMD {
		oddsSIMD(q, x)
		log1pUnitSIMD(logQ, q)
		tailsSIMD(p, q, logP, logQ, x)
		return
	}
	for i, v := range x {
		odds := math.Exp(-math.Abs(v))
		large, logTotal := 1/(1+odds), math.Log1p(odds)
		p[i], q[i] = large, odds*large
		if v < 0 {
			p[i], q[i] = q[i], p[i]
		}
		logP[i], logQ[i] = min(v, 0)-logTotal, min(-v, 0)-logTotal
	}
}

// Add sets dst = x + y.
func Add(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		addSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

// Sub sets dst = x - y.
func Sub(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		subSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

// Mul sets dst = x * y.
func Mul(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		mulSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Div sets dst = x / y.
func Div(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		divSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

// Max sets dst to the larger of x and y. Where either is NaN the result is unspecified.
func Max(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		maxSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

// Min sets dst to the smaller of x and y. Where either is NaN the result is unspecified.
func Min(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		minSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = min(x[i], y[i])
	}
}

// InvSqrt sets dst = 1/sqrt(x).
func InvSqrt(dst, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		invSqrtSIMD(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = 1 / math.Sqrt(v)
	}
}

// SubMul subtracts x * y from dst.
func SubMul(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		subMulSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] -= x[i] * y[i]
	}
}

// AddMul adds x * y to dst.
func AddMul(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		addMulSIMD(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

// Fill sets every element of dst to a.
func Fill(dst []float64, a float64) {
	if hasSIMD {
		fillSIMD(dst, a)
		return
	}
	for i := range dst {
		dst[i] = a
	}
}

// Shift sets dst = a + x.
func Shift(dst []float64, a float64, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		shiftSIMD(dst, a, x)
		return
	}
	for i := range dst {
		dst[i] = a + x[i]
	}
}

// Scale sets dst = a * x.
func Scale(dst []float64, a float64, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		scaleSIMD(dst, a, x)
		return
	}
	for i := range dst {
		dst[i] = a * x[i]
	}
}

// AxpyTo sets dst = y + a * x.
func AxpyTo(dst, y []float64, a float64, x []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	if hasSIMD {
		axpyToSIMD(dst, y, a, x)
		return
	}
	for i := range dst {
		dst[i] = y[i] + a*x[i]
	}
}

// Axpy adds a * x to y.
func Axpy(a float64, x, y []float64) {
	y = y[:len(x)]
	AxpyTo(y, y, a, x)
}

// Dot returns the sum of x * y.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	if hasSIMD {
		return dotSIMD(x, y)
	}
	return floats.Dot(x, y)
}

// Sum returns the sum of x.
func Sum(x []float64) float64 {
	if hasSIMD {
		return sumSIMD(x)
	}
	return floats.Sum(x)
}
