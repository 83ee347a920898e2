package special

import (
	"math"

	"gpusample/internal/vec"
)

const sqrt2Pi = math.Sqrt2 * math.SqrtPi

// MillsCoefficients is the table mills of kernels/fp64.cl: (z + 5) times the normal's upper tail over its density, as a
// polynomial in 1 - 10/(z + 5).
var MillsCoefficients = [23]float64{
	1.9280810471531575, -1.667866595188962, 1.2415470615738677, -0.7859110755463757, 0.41364471573254236,
	-0.17325473409151873, 0.05212550241608068, -0.007503282768653042, -0.001999962021267729, 0.0013658588163496476,
	-0.00014883274148516504, -0.0001247342626600514, 4.181331469574555e-05, 9.971148298923085e-06,
	-6.941700609564945e-06, -8.298689394855559e-07, 1.0879424939523628e-06, 8.978341548404004e-08,
	-1.7001344922544334e-07, -1.2572369954898982e-08, 2.367968496638553e-08, 1.262664393784261e-09,
	-2.0469609328476833e-09,
}

// ComputeMillsRatio returns the normal distribution's upper tail over its density, for z >= 0.
func ComputeMillsRatio(z float64) float64 {
	c, r := &MillsCoefficients, 1/(z+5)
	t := 1 - 10*r
	// Estrin's scheme has short chains of dependent operations.
	t2 := t * t
	t4 := t2 * t2
	t8 := t4 * t4
	low := c[0] + c[1]*t + t2*(c[2]+c[3]*t) + t4*(c[4]+c[5]*t+t2*(c[6]+c[7]*t))
	middle := c[8] + c[9]*t + t2*(c[10]+c[11]*t) + t4*(c[12]+c[13]*t+t2*(c[14]+c[15]*t))
	high := c[16] + c[17]*t + t2*(c[18]+c[19]*t) + t4*(c[20]+c[21]*t+t2*c[22])
	return r * (low + t8*(middle+t8*high))
}

// ComputeScaledNormalTails sets value = log Φ(-z) + max(z, 0)²/2, and its derivative. With the quadratic term apart,
// differences of far tails do not cancel. The three slices must be distinct.
func ComputeScaledNormalTails(value, derivative, z []float64) {
	vec.Mul(derivative, z, z)
	vec.Scale(derivative, -0.5, derivative)
	vec.Exp(derivative, derivative)
	for i, x := range z {
		ratio := ComputeMillsRatio(math.Abs(x))
		// Arithmetic selects the side, since a jump would be unpredictable.
		isNegative := float64(math.Float64bits(x) >> 63)
		height := (isNegative*derivative[i] + (1 - isNegative)) / sqrt2Pi
		value[i] = isNegative + (1-2*isNegative)*height*ratio
		derivative[i] = (1-isNegative)*x - height/value[i]
		if x > 20 { // that difference cancels, and is the remainder of Laplace's continued fraction
			denominator := x
			for k := 9.0; k > 1; k-- {
				denominator = x + k/denominator
			}
			derivative[i] = -1 / denominator
		}
	}
	vec.Log(value, value)
}

// The positive nodes of the 20-point Gauss-Legendre rule, and their weights.
var (
	legendreNodes = [10]float64{
		0.07652652113349734, 0.22778585114164507, 0.37370608871541955, 0.5108670019508271, 0.636053680726515,
		0.7463319064601508, 0.8391169718222188, 0.912234428251326, 0.9639719272779138, 0.993128599185095,
	}
	legendreWeights = [10]float64{
		0.15275338713072628, 0.14917298647260424, 0.1420961093183824, 0.1316886384491769, 0.1181945319615186,
		0.1019301198172407, 0.08327674157670471, 0.06267204833410879, 0.040601429800386446, 0.017614007139150893,
	}
)

// integrateSkewTail returns the integral of exp((start² - v²)/2) M(delta v) over v > start, where M is the Mills ratio.
// It omits the part where the exponent is below -33.
func integrateSkewTail(start, delta float64) float64 {
	halfWidth := 33 / (math.Sqrt(start*start+66) + start)
	var exponentials, factors [2 * len(legendreNodes)]float64
	for k := range factors {
		offset := halfWidth * (1 + float64(k%2*2-1)*legendreNodes[k/2])
		exponentials[k], factors[k] = -offset*(start+offset/2), legendreWeights[k/2]*ComputeMillsRatio(delta*(start+offset))
	}
	vec.Exp(exponentials[:], exponentials[:])
	return halfWidth * vec.Dot(exponentials[:], factors[:])
}

// ComputeSkewNormalLogOdds returns the log odds of the CDF whose density is 2 φ(z) Φ(alpha z), and its partial
// derivatives.
func ComputeSkewNormalLogOdds(z, alpha float64) (logOdds, dZ, dAlpha float64) {
	sign := -math.Copysign(1, z) // 1 for the lower tail; F(z, alpha) = 1 - F(-z, -alpha)
	h, norm := math.Abs(z), math.Sqrt(1+alpha*alpha)
	k := math.Abs(alpha) * h
	// The tail, the density and -dF/dAlpha, each times π exp(-exponent), on the side where the tail is the lighter.
	exponent := -(h*h + k*k) / 2
	tail, density, skewScore := integrateSkewTail(norm*h, math.Abs(alpha)/norm)/norm, ComputeMillsRatio(k), 1/(norm*norm)
	if sign*alpha < 0 { // the two tails add up to 2 Φ(-h)
		decay := math.Exp(-k * k / 2)
		exponent, tail, density, skewScore = -h*h/2, sqrt2Pi*ComputeMillsRatio(h)-decay*tail, sqrt2Pi-decay*density, decay*skewScore
	}
	logOdds, factor := convertToLogOdds(exponent+math.Log(tail/math.Pi), sign)
	return logOdds, sign * factor * density / tail, -sign * factor * skewScore / tail
}
