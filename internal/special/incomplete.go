package special

import "math"

const (
	fractionTolerance = 1e-14
	// maxFractionTerms suffices for shapes up to 1e10. At the mean, the term count grows as the shape's cube root.
	maxFractionTerms = 20_000
)

// Shapes is a set of the shapes a and b.
type Shapes int

// The sets of shapes in which a caller needs derivatives. The others' derivatives are unspecified, which lets the
// continued fraction of an integer shape end early.
const (
	NoShape Shapes = iota
	ShapeA
	BothShapes = ShapeA | shapeB
	shapeB     = Shapes(2)
)

// A dual is a value with its derivatives in the logs of the shapes a and b.
type dual struct{ value, da, db float64 }

// A continuedFraction evaluates b0 + a1/(b1 + a2/(b2 + ...)) by Steed's algorithm, in forward mode.
type continuedFraction struct {
	sum, increment dual
	ratio          dual // of the previous convergent's denominator to the last's
}

func newContinuedFraction(b0, a1, b1 dual) continuedFraction {
	r := 1 / b1.value
	ratio := dual{r, -r * r * b1.da, -r * r * b1.db}
	increment := multiply(a1, ratio)
	return continuedFraction{add(b0, increment), increment, ratio}
}

func add(x, y dual) dual { return dual{x.value + y.value, x.da + y.da, x.db + y.db} }

func multiply(x, y dual) dual {
	return dual{x.value * y.value, x.da*y.value + x.value*y.da, x.db*y.value + x.value*y.db}
}

func (f *continuedFraction) appendTerm(numerator, denominator dual) {
	tail := multiply(numerator, f.ratio)
	total := add(denominator, tail)
	r := 1 / total.value
	f.ratio = dual{r, -r * r * total.da, -r * r * total.db}
	f.increment = multiply(f.increment, multiply(tail, dual{-r, -f.ratio.da, -f.ratio.db}))
	f.sum = add(f.sum, f.increment)
}

// isConverging is false after convergence, and for NaN.
func (f *continuedFraction) isConverging(active Shapes) bool {
	size := math.Abs(f.increment.value)
	if active&ShapeA != 0 {
		size += math.Abs(f.increment.da)
	}
	if active&shapeB != 0 {
		size += math.Abs(f.increment.db)
	}
	return size > fractionTolerance*f.sum.value
}

// sumFraction returns the continued fraction whose terms computeTerm gives for m = 1, 2, ..., or NaN if it needs more
// than maxFractionTerms.
func sumFraction(active Shapes, b0 dual, computeTerm func(m float64) (numerator, denominator dual)) dual {
	a1, b1 := computeTerm(1)
	f := newContinuedFraction(b0, a1, b1)
	for m := 2.0; f.isConverging(active); m++ {
		if m > maxFractionTerms {
			return dual{value: math.NaN()}
		}
		f.appendTerm(computeTerm(m))
	}
	return f.sum
}

// ComputeGammaLogOdds returns the log odds of the regularised incomplete gamma function P(a, x), and its partial
// derivatives. logRatio is log(x/a): in that argument the derivative in log a does not cancel at a large a.
func ComputeGammaLogOdds(active Shapes, logA, logRatio float64) (logOdds, dLogA, dLogRatio float64) {
	a := math.Exp(logA)
	x, lambda := math.Exp(logA+logRatio), -a*math.Expm1(logRatio) // lambda = a - x
	var fraction dual
	sign := 1.0
	if lambda > -1 { // P, by the limit of the beta function's fraction for a large b
		q := 1 / (a + 1)
		fraction = sumFraction(active, dual{value: a * q * (lambda + 1), da: a * q * (q*(lambda+1) + lambda)}, func(m float64) (dual, dual) {
			p := q
			q = 1 / (a + (2*m + 1))
			xp, decay, shifted := x*p, (2*m-1)*p, lambda+(2*m+1)
			return dual{value: m * xp * xp * (a + (m - 1)), da: m * xp * xp * (a + 2*(a+(m-1))*decay)},
				dual{value: m + m*xp + (a+m)*q*shifted, da: m*xp*decay + q*(a*q*(m+1)*shifted+(a+m)*lambda)}
		})
	} else { // 1 - P, by Legendre's fraction
		sign = -1
		fraction = sumFraction(active, dual{value: 1 - lambda, da: -lambda}, func(m float64) (dual, dual) {
			return dual{value: m * (a - m), da: m * a}, dual{value: 2*m + 1 - lambda, da: -lambda}
		})
	}
	// The tail is x^a exp(-x)/Γ(a), divided by the fraction.
	delta, dDelta := ComputeStirlingError(a, logA)
	exponent := a*logRatio + lambda
	logOdds, factor := convertToLogOdds(exponent+logA/2-halfLog2Pi-delta-math.Log(fraction.value), sign)
	return logOdds, factor * (exponent + 0.5 - dDelta - fraction.da/fraction.value), sign * factor * fraction.value
}

// computeLogMixture returns log(complement + weight exp(t)), where the two weights add up to 1.
func computeLogMixture(weight, complement, t float64) float64 {
	const maxExponent = 80 // exp is finite in fp32
	if t > maxExponent {
		return t + math.Log(weight+complement*math.Exp(-t))
	}
	if excess := weight * math.Expm1(t); excess > -0.5 {
		return math.Log1p(excess)
	}
	return math.Log(complement + weight*math.Exp(t))
}

// ComputeBetaLogOdds returns the log odds of the regularised incomplete beta function I_x(a, b), and its partial
// derivatives. logRatio is the log odds of x minus log(a/b), which are those of the mean.
func ComputeBetaLogOdds(active Shapes, logA, logB, logRatio float64) (logOdds, dLogA, dLogB, dLogRatio float64) {
	a, b := math.Exp(logA), math.Exp(logB)
	total := a + b
	xMean, yMean := a/total, b/total
	logXRatio, logYRatio := -computeLogMixture(yMean, xMean, -logRatio), -computeLogMixture(xMean, yMean, logRatio)
	x, y := xMean*math.Exp(logXRatio), yMean*math.Exp(logYRatio) // y = 1 - x
	lambda := math.Expm1(-math.Abs(logRatio))                    // a y - b x
	if logRatio < 0 {
		lambda *= -a * y
	} else {
		lambda *= b * x
	}
	var fraction dual
	sign := 1.0
	if lambda > x-y {
		fraction = sumBetaFraction(active, a, b, x, y, lambda)
	} else {
		sign, fraction = -1, sumBetaFraction(active>>1|active&ShapeA<<1, b, a, y, x, -lambda)
		fraction.da, fraction.db = fraction.db, fraction.da
	}
	// The tail is x^a y^b/B(a, b), divided by the fraction.
	logTotal := math.Log(total)
	deltaA, dDeltaA := ComputeStirlingError(a, logA)
	deltaB, dDeltaB := ComputeStirlingError(b, logB)
	deltaTotal, dDeltaTotal := ComputeStirlingError(total, logTotal)
	logOdds, factor := convertToLogOdds(a*logXRatio+b*logYRatio+(logA+logB-logTotal)/2-halfLog2Pi+
		deltaTotal-deltaA-deltaB-math.Log(fraction.value), sign)
	return logOdds,
		factor * (a*logXRatio + lambda + yMean/2 + xMean*dDeltaTotal - dDeltaA - fraction.da/fraction.value),
		factor * (b*logYRatio - lambda + xMean/2 + yMean*dDeltaTotal - dDeltaB - fraction.db/fraction.value),
		sign * factor * fraction.value
}

// sumBetaFraction returns x^a y^b/(B(a, b) I_x(a, b)), for x below (a + 1)/(a + b + 2). It is the even part of the
// fraction of DLMF 8.17.22, written in lambda so that no term cancels. At a fixed logRatio, the log odds of x have the
// derivative 1 in log a and -1 in log b.
func sumBetaFraction(active Shapes, a, b, x, y, lambda float64) dual {
	q := 1 / (a + 1)
	b0 := multiply(dual{a * q, a * q * q, 0}, dual{lambda + 1, y * lambda, x * lambda})
	return sumFraction(active, b0, func(m float64) (dual, dual) {
		p := q
		q = 1 / (a + (2*m + 1))
		ap, rising, falling := a*p, (a+b+(m-1))*x*p, m*(b-m)*x
		fallingTerm := dual{falling, falling * y, m*b*x - falling*y}
		numerator := multiply(multiply(dual{(a + (m - 1)) * p, ap * m * p, 0},
			dual{rising, ap*x + rising*(y-ap), b*x*p - rising*y}), fallingTerm)
		shifted := dual{lambda + 1 + m*(1+y), y * (lambda - m*x), x * (lambda + m*y)}
		denominator := add(multiply(fallingTerm, dual{p, -ap * p, 0}), multiply(dual{(a + m) * q, a * q * (m + 1) * q, 0}, shifted))
		denominator.value += m
		return numerator, denominator
	})
}
