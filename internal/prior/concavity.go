package prior

// IsLogConcave reports whether the log density is concave. Any other prior can give a normal likelihood
// a second mode.
func (p Prior) IsLogConcave() bool {
	switch p.Name {
	case "student_t", "cauchy", "inv_gamma", "lognormal", "frechet", "loglogistic", "inv_chi_square", "scaled_inv_chi_square", "pareto", "pareto_type_2":
		return false
	case "gamma", "weibull":
		return p.Args[0] >= 1
	case "chi_square":
		return p.Args[0] >= 2
	case "beta_proportion":
		return min(p.Args[0], 1-p.Args[0])*p.Args[1] >= 1
	case "beta":
		return p.Args[0] >= 1 && p.Args[1] >= 1
	}
	return true
}
