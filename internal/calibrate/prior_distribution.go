package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// A priorDistribution is a prior twice over: as the text that is fitted, and as the source of the truth.
type priorDistribution struct {
	text string
	draw func(*rand.Rand) float64
}

func normal(mu, sigma float64) priorDistribution {
	return priorDistribution{fmt.Sprintf("normal(%g, %g)", mu, sigma), func(r *rand.Rand) float64 {
		return distuv.Normal{Mu: mu, Sigma: sigma, Src: r}.Rand()
	}}
}

func student(nu, mu, sigma float64) priorDistribution {
	return priorDistribution{fmt.Sprintf("student_t(%g, %g, %g)", nu, mu, sigma), func(r *rand.Rand) float64 {
		return distuv.StudentsT{Nu: nu, Mu: mu, Sigma: sigma, Src: r}.Rand()
	}}
}

func exponential(rate float64) priorDistribution {
	return priorDistribution{fmt.Sprintf("exponential(%g)", rate), func(r *rand.Rand) float64 {
		return distuv.Exponential{Rate: rate, Src: r}.Rand()
	}}
}

func gamma(shape, rate float64) priorDistribution {
	return priorDistribution{fmt.Sprintf("gamma(%g, %g)", shape, rate), func(r *rand.Rand) float64 {
		return distuv.Gamma{Alpha: shape, Beta: rate, Src: r}.Rand()
	}}
}

func beta(a, b float64) priorDistribution {
	return priorDistribution{fmt.Sprintf("beta(%g, %g)", a, b), func(r *rand.Rand) float64 {
		return distuv.Beta{Alpha: a, Beta: b, Src: r}.Rand()
	}}
}

// truncated restricts the draws alone, for the bounds that a parameter has of itself.
func (l priorDistribution) truncated(lower, upper float64) priorDistribution {
	return priorDistribution{l.text, func(r *rand.Rand) float64 {
		for {
			if x := l.draw(r); lower < x && x < upper {
				return x
			}
		}
	}}
}

func (l priorDistribution) above(lower float64) priorDistribution {
	return l.truncated(lower, math.Inf(1))
}

// bounded gives the prior bounds of its own; either may be infinite.
func (l priorDistribution) bounded(lower, upper float64) priorDistribution {
	if !math.IsInf(lower, 0) {
		l.text += fmt.Sprintf(", lb = %g", lower)
	}
	if !math.IsInf(upper, 0) {
		l.text += fmt.Sprintf(", ub = %g", upper)
	}
	return l.truncated(lower, upper)
}

// lkjFactor draws the rows of the Cholesky factor of an LKJ(eta) correlation matrix, by the onion method
// (Lewandowski, Kurowicka and Joe 2009, section 3.2).
func lkjFactor(r *rand.Rand, size int, eta float64) [][]float64 {
	factor := make([][]float64, size)
	for i := range factor {
		factor[i] = make([]float64, size)
		explained := 0.0
		if i > 0 {
			explained = beta(float64(i)/2, eta+float64(size-1-i)/2).draw(r)
		}
		direction, length := normals(r, i), 0.0
		for _, z := range direction {
			length = math.Hypot(length, z)
		}
		for j, z := range direction {
			factor[i][j] = math.Sqrt(explained) * z / length
		}
		factor[i][i] = math.Sqrt(1 - explained)
	}
	return factor
}

func normals(r *rand.Rand, n int) []float64 { return repeat(n, r.NormFloat64) }

func repeat[T any](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func drawBernoulli(r *rand.Rand, p float64) bool { return r.Float64() < p }

func logUniform(r *rand.Rand, least, most int) int {
	return int(float64(least) * math.Pow(float64(most+1)/float64(least), r.Float64()))
}
