package special

import "math"

// ComputeWienerLogDensity returns the log density of the time at which a Wiener process without drift is absorbed at 0,
// and its partial derivatives. The process starts between the absorbing boundaries 0 and 1, at the position with the
// log odds logOdds. It sums the series of Navarro and Fuss (2009) for small or for large times, each to the fixed length
// that time = ½ needs.
func ComputeWienerLogDensity(time, logOdds float64) (value, dTime, dLogOdds float64) {
	// Below exp(-maxLogOdds), the density is proportional to the distance to the nearer boundary.
	const maxLogOdds = 60
	excess := max(math.Abs(logOdds)-maxLogOdds, 0)
	odds := math.Exp(-min(math.Abs(logOdds), maxLogOdds))
	distance := odds / (1 + odds)
	sumSeries := sumWienerImages
	if time >= 0.5 {
		sumSeries = sumWienerEigenfunctions
	}
	value, dTime, dStart := sumSeries(time, distance, logOdds > 0)
	return value - excess, dTime, dStart * distance * (1 - distance)
}

// sumWienerImages is the series for small times, in the terms x exp(-x²/(2 time)) at x = start + 2k. Their pairs at
// n ± distance are subtracted analytically, where n is odd if the start is nearer to 1, and otherwise even.
func sumWienerImages(time, distance float64, isNearOne bool) (value, dTime, dStart float64) {
	r, start := 1/time, 1-distance
	unitDecay := math.Expm1(-2 * distance * r)
	stepDecay := unitDecay * (2 + unitDecay)
	// decay is the ratio of a pair's exponentials, minus 1.
	n, decay, factor := 1.0, unitDecay, 1.0
	var sum, squares, cubes float64
	if !isNearOne {
		n, decay, factor, start = 2, stepDecay, -math.Exp(-2*(1-distance)*r), distance
		sum, squares, cubes = start, 1-start*start*r, start*start*start
	}
	ratio, ratioStep := math.Exp(-2*(n+1-distance)*r), math.Exp(-4*r)
	for range 3 {
		near, far := n-distance, n+distance
		sum -= factor * (far*decay + 2*distance)
		squares += math.Abs(factor) * (1 - near*near*r + (1+decay)*(1-far*far*r))
		cubes -= factor * (far*far*far*decay + 2*distance*(3*n*n+distance*distance))
		n, decay, factor, ratio = n+2, decay+stepDecay*(1+decay), factor*ratio, ratio*ratioStep
	}
	return math.Log(sum) - 1.5*math.Log(time) - start*start*r/2 - halfLog2Pi, r * (r*cubes/sum - 3) / 2, squares / sum
}

// sumWienerEigenfunctions is the series for large times, in the terms k sin(kπ start) exp(-k²π² time/2).
func sumWienerEigenfunctions(time, distance float64, isNearOne bool) (value, dTime, dStart float64) {
	const rate = math.Pi * math.Pi / 2
	sine, cosine := math.Sincos(math.Pi * distance)
	if isNearOne {
		cosine = -cosine
	}
	decay := math.Exp(-rate * time)
	sum, squares, cubes := sine, cosine, sine
	term, factor, sineK, cosineK := 1.0, decay, sine, cosine
	for k := 2.0; k <= 4; k++ {
		factor *= decay * decay
		term, sineK, cosineK = term*factor, sineK*cosine+cosineK*sine, cosineK*cosine-sineK*sine
		sum += k * term * sineK
		squares += k * k * term * cosineK
		cubes += k * k * k * term * sineK
	}
	return math.Log(math.Pi*sum) - rate*time, -rate * cubes / sum, math.Pi * squares / sum
}
