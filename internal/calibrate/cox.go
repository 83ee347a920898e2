package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

func init() { families = append(families, family{name: "cox", links: []string{"log", "identity"}}) }

// drawSurvivalTimes is respond for cox. The knots must not depend on the truth, so the basis has no interior ones, and
// two rows of weight 0 fix its boundaries. Its I-splines are then the CDFs of four beta distributions.
func (s *simulation) drawSurvivalTimes() (string, bool) {
	const size, concentration, lastTime, upperKnot = 4, 2, 50, 51
	s.constants["sbhaz"] = priorDistribution{text: fmt.Sprintf("dirichlet(%d)", concentration)}
	weights := repeat(size, func() float64 { return gamma(concentration, 1).draw(s.random) })
	floats.Scale(1/floats.Sum(weights), weights)
	for k, weight := range weights {
		s.record("sbhaz", fmt.Sprintf("sbhaz[%d]", k+1), weight)
	}
	times, isCensored, rowWeights := make([]float64, s.rows), slices.Repeat([]float64{1}, s.rows), slices.Repeat([]float64{1}, s.rows)
	for row := range times {
		if !(s.mean(row) > 0) {
			return "", false
		}
		// Each basis function is a Poisson process of its own, and the first of all their events is observed.
		times[row] = lastTime * math.Sqrt(s.random.Float64())
		for k, weight := range weights {
			if u := s.random.ExpFloat64() / (s.mean(row) * weight); u < 1 {
				if time := upperKnot * (distuv.Beta{Alpha: float64(k + 1), Beta: float64(size - k)}).Quantile(u); time < times[row] {
					times[row], isCensored[row] = time, 0
				}
			}
		}
	}
	times[0], times[1], rowWeights[0], rowWeights[1] = 0, lastTime, 0, 0
	s.table["y"], s.table["censored"], s.table["weight"] = times, isCensored, rowWeights
	return "y | cens(censored) + weights(weight) + bhaz(df = 4)", true
}
