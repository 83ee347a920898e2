package family

// Statistics: R = Σwy for each category in order, or -Inf for one that is not on offer.
// Predictors: the log odds of each category but the first, against the first.
// With N = ΣR and alpha the softmax, both over the categories on offer, and one Poisson rate λ = N alpha for each:
//
//	LogP = Σ (R log λ - λ) = Σ R eta + N log(N / Σ exp eta) - N,  and 0 where N = 0

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "multinomial", kind: Counts,
		parameters: []parameter{probabilityMean(Logit)},
		build:      func(b base) Family { return &multinomial{softmax{b}} },
	})
}

type multinomial struct{ softmax }

func (f *multinomial) Check(r *Responses) (int, string) {
	return r.checkRows(func(row int) string {
		total, offered := 0.0, false
		for _, y := range r.Y {
			if math.IsNaN(y[row]) {
				continue
			}
			if !isCount(y[row]) {
				return "whole counts of 0 or more"
			}
			total, offered = total+y[row], true
		}
		switch {
		case !offered:
			return "a count for at least one category"
		case r.Trials != nil && r.Trials[row] != total:
			return "counts that add up to the trials"
		}
		return ""
	})
}

// Keys marks the rows without a category, for each category that some row lacks.
func (f *multinomial) Keys(r *Responses) [][]float64 {
	var keys [][]float64
	for _, y := range r.Y {
		if slices.ContainsFunc(y, math.IsNaN) {
			absent := make([]float64, len(y))
			for row, count := range y {
				absent[row] = indicator(math.IsNaN(count))
			}
			keys = append(keys, absent)
		}
	}
	return keys
}

func (f *multinomial) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	stats := make([][]float64, len(r.Y))
	for k, y := range r.Y {
		stats[k] = r.sum(cellOf, cells, func(row int) float64 { return y[row] })
		for row, cell := range cellOf {
			if math.IsNaN(y[row]) {
				stats[k][cell] = math.Inf(-1)
			}
		}
	}
	return stats
}

func (f *multinomial) Constants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 {
		total, logWays := 0.0, 0.0
		for _, y := range r.Y {
			if !math.IsNaN(y[row]) {
				total, logWays = total+y[row], logWays-logFactorial(y[row])
			}
		}
		return logWays + logFactorial(total) - total*poissonExcess(r.weight(row)*total)
	})
}

func (f *multinomial) Mean(eta []float64, row Row, out []float64) {
	shares := f.shares(eta, row.Offered)
	for k := range f.options.Categories {
		out[k] = row.Trials * shares.of(k)
	}
}

func (f *multinomial) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.Mean(eta, Row{Trials: 1, Offered: row.Offered}, out)
	drawMultinomial(rng, row.Trials, out[:f.options.Categories])
}

// drawMultinomial replaces the probabilities in values by counts. Each is a binomial of the trials that the later ones left.
func drawMultinomial(rng *rand.Rand, trials float64, values []float64) {
	total := 0.0
	for k, p := range values {
		if total += p; p != 0 {
			values[k] = p / total // exactly 1 for the first category on offer
		}
	}
	for k := len(values) - 1; k >= 0; k-- {
		values[k] = drawBinomial(rng, trials, values[k])
		trials -= values[k]
	}
}

// softmax is the density that multinomial and categorical share.
type softmax struct{ base }

func (f *softmax) Predictors() int { return f.options.Categories - 1 }

func (f *softmax) Traits() Traits { return Traits{Cost: 1.1 * float64(f.options.Categories)} }

// poissonExcess is what the Poisson form adds to Σ R log alpha, for each unit of the total.
func poissonExcess(total float64) float64 {
	if total == 0 {
		return 0
	}
	return math.Log(total) - 1
}

func (f *softmax) Density(b *Block) {
	w := workspace{block: b}
	zero, constant := w.filled(0), w.column()
	getEta := func(k int) []float64 {
		switch {
		case k == 0:
			return zero
		case len(b.Eta[k-1]) == len(zero):
			return b.Eta[k-1]
		}
		vec.Fill(constant, b.Eta[k-1][0])
		return constant
	}

	largest, total := w.filled(math.Inf(-1)), w.filled(0)
	for k, stat := range b.Stats {
		vec.SoftmaxMax(largest, total, stat, getEta(k))
	}
	sum, rate := w.filled(0), w.column()
	clear(b.LogP)
	for k, stat := range b.Stats {
		odds := rate // the first category's odds are not needed again
		if k > 0 {
			odds = b.Slope[k-1]
		}
		vec.SoftmaxOdds(odds, sum, b.LogP, stat, getEta(k), largest)
	}
	vec.SoftmaxNormalize(rate, b.LogP, total, sum)
	for k, odds := range b.Slope {
		vec.SoftmaxScore(odds, b.Stats[k+1], rate)
	}
}

// A shares gives the probabilities of one row's categories.
type shares struct {
	eta          []float64
	offered      []bool
	largest, sum float64
}

func (f *softmax) shares(eta []float64, offered []bool) shares {
	s := shares{eta: eta, offered: offered, largest: math.Inf(-1)}
	for k := range f.options.Categories {
		s.largest = max(s.largest, s.logOdds(k))
	}
	for k := range f.options.Categories {
		s.sum += math.Exp(s.logOdds(k) - s.largest)
	}
	return s
}

func (s *shares) of(k int) float64 { return math.Exp(s.logOdds(k)-s.largest) / s.sum }

func (s *shares) logOdds(k int) float64 {
	switch {
	case s.offered != nil && !s.offered[k]:
		return math.Inf(-1)
	case k == 0:
		return 0
	}
	return s.eta[k-1]
}
