package prior

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/special"
)

// computeLogNormalCDF returns log Φ(z) and its derivative.
func computeLogNormalCDF(z float64) (logCDF, derivative float64) {
	logDensity := distuv.UnitNormal.LogProb(z)
	if z < 0 {
		ratio := special.ComputeMillsRatio(-z)
		return logDensity + math.Log(ratio), 1 / ratio
	}
	logCDF = math.Log1p(-distuv.UnitNormal.CDF(-z))
	return logCDF, math.Exp(logDensity - logCDF)
}

func newSkewNormal(xi, omega, alpha float64) law {
	return law{-infinity, infinity, func(x float64) (float64, float64) {
		z := (x - xi) / omega
		logCDF, derivative := computeLogNormalCDF(alpha * z)
		return logCDF - z*z/2, (alpha*derivative - z) / omega
	}, func(x float64) (below, above float64) {
		logOdds, _, _ := special.ComputeSkewNormalLogOdds((x-xi)/omega, alpha)
		return 1 / (1 + math.Exp(-logOdds)), 1 / (1 + math.Exp(logOdds))
	}}
}

func newExpModNormal(mu, sigma, lambda float64) law {
	rate := lambda * sigma
	// computeLogDensity returns the log of the density over lambda, and its derivative in z.
	computeLogDensity := func(z float64) (logDensity, derivative float64) {
		logCDF, hazard := computeLogNormalCDF(z - rate)
		if z < rate { // the squares of rate would cancel
			return distuv.UnitNormal.LogProb(z) - math.Log(hazard), hazard - rate
		}
		return logCDF + rate*(rate/2-z), hazard - rate
	}
	return law{-infinity, infinity, func(x float64) (float64, float64) {
		logDensity, derivative := computeLogDensity((x - mu) / sigma)
		return logDensity, derivative / sigma
	}, func(x float64) (below, above float64) {
		z := (x - mu) / sigma
		logDensity, _ := computeLogDensity(z)
		return max(0, distuv.UnitNormal.CDF(z)-math.Exp(logDensity)), distuv.UnitNormal.CDF(-z) + math.Exp(logDensity)
	}}
}

func newSkewLaplace(mu, sigma, tau float64) law {
	density := func(x float64) (logDensity, derivative float64) {
		if derivative = -2 * tau / sigma; x < mu {
			derivative = 2 * (1 - tau) / sigma
		}
		return derivative * (x - mu), derivative
	}
	return law{-infinity, infinity, density, func(x float64) (below, above float64) {
		logDensity, _ := density(x)
		if x < mu {
			return tau * math.Exp(logDensity), 1 - tau*math.Exp(logDensity)
		}
		return tau - (1-tau)*math.Expm1(logDensity), (1 - tau) * math.Exp(logDensity)
	}}
}

func newGumbel(mu, beta float64) law {
	return law{-infinity, infinity, func(x float64) (float64, float64) {
		z := (x - mu) / beta
		return -z - math.Exp(-z), math.Expm1(-z) / beta
	}, func(x float64) (below, above float64) {
		logCDF := -math.Exp((mu - x) / beta)
		return math.Exp(logCDF), -math.Expm1(logCDF)
	}}
}

// newPareto returns the distribution of type 2. That of type 1 has lambda = mu.
func newPareto(mu, lambda, alpha float64) law {
	return law{mu, infinity, func(x float64) (float64, float64) {
		return -(alpha + 1) * math.Log1p((x-mu)/lambda), -(alpha + 1) / (lambda + (x - mu))
	}, func(x float64) (below, above float64) {
		logSurvival := -alpha * math.Log1p((x-mu)/lambda)
		return -math.Expm1(logSurvival), math.Exp(logSurvival)
	}}
}
