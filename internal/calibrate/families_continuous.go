package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

var (
	positiveLinks = []string{"log", "identity", "inverse"}
	// Under other links, the posterior of a skewed family on 40 rows has several modes.
	identityLink = []string{"identity"}
	// The prior of ndt does not depend on the data, as the default one does.
	nonDecisionTime = parameter{"ndt", "log", gamma(4, 20), -2}
)

func init() {
	families = append(families,
		family{name: "exponential", links: positiveLinks, draw: func(r *rand.Rand, mu float64, _ []float64) float64 {
			return within(mu*r.ExpFloat64(), tiny, 1/tiny)
		}},
		family{name: "weibull", links: positiveLinks, others: []parameter{shape}, draw: func(r *rand.Rand, mu float64, p []float64) float64 {
			return within(distuv.Weibull{K: p[0], Lambda: mu / math.Gamma(1+1/p[0]), Src: r}.Rand(), tiny, 1/tiny)
		}},
		family{name: "shifted_lognormal", links: []string{"identity", "inverse"}, others: []parameter{{"sigma", "log", gamma(4, 8), -0.7}, nonDecisionTime},
			draw: func(r *rand.Rand, mu float64, p []float64) float64 { // nearer to ndt, rounding would change the likelihood
				return p[1] + within(distuv.LogNormal{Mu: mu, Sigma: p[0], Src: r}.Rand(), 1e-9, 1/tiny)
			}},
		family{name: "exgaussian", links: identityLink, others: []parameter{{"sigma", "log", gamma(4, 4), 0}, {"beta", "log", gamma(2, 2), 0}},
			draw: func(r *rand.Rand, mu float64, p []float64) float64 {
				return distuv.Normal{Mu: mu - p[1], Sigma: p[0], Src: r}.Rand() + p[1]*r.ExpFloat64()
			}},
		family{name: "skew_normal", links: identityLink, others: []parameter{sigma, {"alpha", "identity", normal(0, 3), 2}}, draw: drawSkewNormal},
		family{name: "asym_laplace", links: identityLink, others: []parameter{sigma, {"quantile", "logit", beta(3, 3), -0.5}},
			draw: func(r *rand.Rand, mu float64, p []float64) float64 {
				if drawBernoulli(r, p[1]) {
					return mu - r.ExpFloat64()*p[0]/(1-p[1])
				}
				return mu + r.ExpFloat64()*p[0]/p[1]
			}},
		family{name: "wiener", links: identityLink, draw: drawSignedPassageTime,
			others: []parameter{{"bs", "log", gamma(9, 6), 0.4}, nonDecisionTime, {"bias", "logit", beta(5, 5), 0}}},
	)
}

// takesFormula reports whether a simulated model may give p a formula. A wiener's density rises so steeply from ndt that
// effects on it leave a posterior close to a polytope, which takes minutes to sample.
func (f family) takesFormula(p parameter) bool { return f.name != "wiener" || p.name != "ndt" }

// drawSkewNormal reflects a normal z with the probability Φ(-alpha z).
func drawSkewNormal(r *rand.Rand, mu float64, p []float64) float64 {
	z, mean := r.NormFloat64(), p[1]*math.Sqrt(2/math.Pi/(1+p[1]*p[1]))
	if r.NormFloat64() > p[1]*z {
		z = -z
	}
	return mu + p[0]*(z-mean)/math.Sqrt(1-mean*mean)
}

// drawSignedPassageTime draws a wiener's response, negated for the lower boundary. It takes small normal steps, and after
// each tests whether the Brownian bridge between its ends touched a boundary.
func drawSignedPassageTime(r *rand.Rand, drift float64, p []float64) float64 {
	separation, time := p[0], p[1]
	position := p[2] * separation
	for {
		// A step is short beside the remaining time, so the time within the last one hardly matters.
		distance := max(min(position, separation-position), 1e-3*separation)
		duration := min(distance*distance/16, distance/(4*math.Abs(drift)))
		next := position + drift*duration + math.Sqrt(duration)*r.NormFloat64()
		switch time += duration; {
		case !(duration > 0):
			return math.NaN()
		case r.ExpFloat64() > 2*position*next/duration:
			return -time
		case r.ExpFloat64() > 2*(separation-position)*(separation-next)/duration:
			return time
		}
		position = next
	}
}

// observe adds to the table what is recorded of the responses y, and returns the formula's left-hand side.
// redraw draws a row's response again.
func (s *simulation) observe(y []float64, redraw func(row int) float64) (string, bool) {
	s.table["y"] = y
	switch {
	case s.family.name == "wiener":
		decisions := slices.Repeat([]string{"upper"}, len(y))
		for row, time := range y {
			if time < 0 {
				y[row], decisions[row] = -time, "lower"
			}
		}
		s.table["decision"] = decisions
		return "y | dec(decision)", true
	case s.observation == censoredObservation:
		return s.censor(y), true
	case s.observation == truncatedObservation:
		return s.truncate(y, redraw)
	}
	return "y", true
}
