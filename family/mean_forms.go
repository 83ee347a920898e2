package family

// HasLinearMean reports whether the expected response is the first linear predictor itself.
func HasLinearMean(f Family) bool {
	switch f.(type) {
	case *gaussian, *student, *skewNormal, *exgaussian:
		return f.Choice().Parameters[0].Link == Identity
	}
	return false
}

// HasExponentialMean reports whether the expected response is proportional to the exponential of the first linear predictor.
func HasExponentialMean(f Family) bool {
	switch f.(type) {
	case *lognormal:
		return f.Choice().Parameters[0].Link == Identity
	case *gaussian, *student, *gamma, *poisson, *negbinomial, *geometric:
		return f.Choice().Parameters[0].Link == Log
	}
	return false
}
