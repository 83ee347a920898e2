package family

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// A Link maps a parameter to its linear predictor. It is named as in R.
type Link string

// The links. Their methods return NaN for any other.
const (
	Identity Link = "identity"
	Log      Link = "log"
	Inverse  Link = "inverse"
	Sqrt     Link = "sqrt"
	LogM1    Link = "logm1" // log(x - 1)
	Logit    Link = "logit"
	Probit   Link = "probit"
	Cloglog  Link = "cloglog"
	Cauchit  Link = "cauchit"
	// ProbitApprox inverts Stan's Phi_approx, the logistic function of a cubic (Bowling et al. 2009).
	ProbitApprox Link = "probit_approx"
	Softplus     Link = "softplus" // log(exp(x) - 1)
)

// The coefficients of ProbitApprox's cubic.
const probitCubic, probitLinear = 0.07056, 1.5976

// computeProbitLogOdds returns the log odds under ProbitApprox, and their derivative.
func computeProbitLogOdds(eta float64) (logOdds, derivative float64) {
	return eta * (probitCubic*eta*eta + probitLinear), 3*probitCubic*eta*eta + probitLinear
}

// Apply returns the linear predictor of the parameter x.
func (l Link) Apply(x float64) float64 {
	switch l {
	case Identity:
		return x
	case Log:
		return math.Log(x)
	case Inverse:
		return 1 / x
	case Sqrt:
		return math.Sqrt(x)
	case LogM1:
		return math.Log(x - 1)
	case Logit:
		return math.Log(x) - math.Log1p(-x)
	case Probit:
		if x >= 0 && x <= 1 {
			return mathext.NormalQuantile(x)
		}
	case Cloglog:
		return math.Log(-math.Log1p(-x))
	case Cauchit:
		return -1 / math.Tan(math.Pi*x)
	case ProbitApprox: // the real root of a depressed cubic
		radius := 2 * math.Sqrt(probitLinear/(3*probitCubic))
		return radius * math.Sinh(math.Asinh(3*Logit.Apply(x)/(probitLinear*radius))/3)
	case Softplus:
		return x + math.Log(-math.Expm1(-x))
	}
	return math.NaN()
}

// Inverse returns the parameter whose linear predictor is eta.
func (l Link) Inverse(eta float64) float64 {
	switch l {
	case Identity:
		return eta
	case Log:
		return math.Exp(eta)
	case Inverse:
		return 1 / eta
	case Sqrt:
		return eta * eta
	case LogM1:
		return 1 + math.Exp(eta)
	case Logit:
		return 1 / (1 + math.Exp(-eta))
	case Probit:
		return math.Erfc(-eta/math.Sqrt2) / 2
	case Cloglog:
		return -math.Expm1(-math.Exp(eta))
	case Cauchit:
		return math.Atan2(1, -eta) / math.Pi
	case ProbitApprox:
		logOdds, _ := computeProbitLogOdds(eta)
		return Logit.Inverse(logOdds)
	case Softplus:
		if eta < -708 { // the kernels have no subnormal exponentials
			return 0
		}
		return max(eta, 0) + math.Log1p(math.Exp(-math.Abs(eta)))
	}
	return math.NaN()
}

// Slope returns the derivative of Inverse.
func (l Link) Slope(eta float64) float64 {
	switch l {
	case Identity:
		return 1
	case Log, LogM1:
		return math.Exp(eta)
	case Inverse:
		return -1 / (eta * eta)
	case Sqrt:
		return 2 * eta
	case Logit:
		return l.Inverse(eta) * l.Inverse(-eta)
	case Probit:
		return math.Exp(-eta*eta/2 - halfLog2Pi)
	case Cloglog:
		return math.Exp(eta - math.Exp(eta))
	case Cauchit:
		return 1 / (math.Pi * (1 + eta*eta))
	case ProbitApprox:
		logOdds, derivative := computeProbitLogOdds(eta)
		return derivative * Logit.Slope(logOdds)
	case Softplus:
		return -math.Expm1(-l.Inverse(eta))
	}
	return math.NaN()
}
