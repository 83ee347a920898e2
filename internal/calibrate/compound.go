package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A sampler is the draw of a family.
type sampler = func(r *rand.Rand, mu float64, others []float64) float64

// The families that mix others.
func init() {
	phi := parameter{"phi", "log", gamma(4, 0.2), 3}
	families = append(families,
		wrapFamily("zero_inflated_", "negbinomial", inflateZeros, "zi"),
		wrapFamily("zero_inflated_", "beta", inflateZeros, "zi"),
		wrapFamily("zero_one_inflated_", "beta", inflateZerosAndOnes, "zoi", "coi"),
		wrapFamily("hurdle_", "poisson", addHurdle, "hu"),
		wrapFamily("hurdle_", "negbinomial", addHurdle, "hu"),
		wrapFamily("hurdle_", "gamma", inflateZeros, "hu"),
		wrapFamily("hurdle_", "lognormal", inflateZeros, "hu"),
		family{name: "zero_inflated_binomial", links: fractionLinks, others: []parameter{newMixingProbability("zi")}},
		family{name: "beta_binomial", links: fractionLinks, others: []parameter{phi}},
		family{name: "zero_inflated_beta_binomial", links: fractionLinks, others: []parameter{phi, newMixingProbability("zi")}},
		family{name: "dirichlet", links: []string{"logit"}, others: []parameter{phi}},
		family{name: "dirichlet_multinomial", links: []string{"logit"}, others: []parameter{phi}},
	)
}

func newMixingProbability(name string) parameter { return parameter{name, "logit", beta(1, 1), -1} }

func wrapFamily(prefix, innerName string, wrap func(inner sampler) sampler, probabilities ...string) family {
	f := families[slices.IndexFunc(families, func(f family) bool { return f.name == innerName })]
	f.name, f.others, f.draw = prefix+f.name, slices.Clone(f.others), wrap(f.draw)
	for _, name := range probabilities {
		f.others = append(f.others, newMixingProbability(name))
	}
	return f
}

// inflateZeros keeps a NaN of the inner family only in the rows that it describes, as the likelihood does for a hurdle.
func inflateZeros(inner sampler) sampler {
	return func(r *rand.Rand, mu float64, others []float64) float64 {
		if drawBernoulli(r, others[len(others)-1]) {
			return 0
		}
		return inner(r, mu, others)
	}
}

func inflateZerosAndOnes(inner sampler) sampler {
	return func(r *rand.Rand, mu float64, others []float64) float64 {
		if drawBernoulli(r, others[len(others)-2]) {
			return distuv.Bernoulli{P: others[len(others)-1], Src: r}.Rand()
		}
		return inner(r, mu, others)
	}
}

func addHurdle(inner sampler) sampler {
	return inflateZeros(func(r *rand.Rand, mu float64, others []float64) float64 {
		for {
			if y := inner(r, mu, others); y != 0 {
				return y
			}
		}
	})
}

// getParameter returns a row's value of one of the family's other parameters, and whether the family has it.
func (s *simulation) getParameter(name string, row int) (float64, bool) {
	index := slices.IndexFunc(s.family.others, func(p parameter) bool { return p.name == name })
	switch {
	case index < 0:
		return 0, false
	case s.eta[name] == nil:
		return s.constant[name], true
	}
	return inverseLinks[s.family.others[index].link](s.eta[name][row]), true
}

// perturbProbabilities replaces probabilities by a Dirichlet draw with those means, if the family has phi.
func (s *simulation) perturbProbabilities(row int, probabilities []float64) {
	phi, hasPhi := s.getParameter("phi", row)
	if !hasPhi {
		return
	}
	for k, p := range probabilities { // in logs, since a gamma with a small shape underflows
		probabilities[k] = math.Log(distuv.Gamma{Alpha: phi*p + 1, Beta: 1, Src: s.random}.Rand()) - s.random.ExpFloat64()/(phi*p)
	}
	logTotal := floats.LogSumExp(probabilities)
	for k, logGamma := range probabilities {
		probabilities[k] = math.Exp(logGamma - logTotal)
	}
}

// drawSuccessProbability returns the probability that a row's trials share.
func (s *simulation) drawSuccessProbability(row int) float64 {
	if zi, isInflated := s.getParameter("zi", row); isInflated && drawBernoulli(s.random, zi) {
		return 0
	}
	probabilities := []float64{s.mean(row), 1 - s.mean(row)}
	s.perturbProbabilities(row, probabilities)
	return probabilities[0]
}

// drawProportions is respond for the Dirichlet.
func (s *simulation) drawProportions() (string, bool) {
	columns := repeat(s.categories, func() []float64 { return make([]float64, s.rows) })
	for row := range s.rows {
		for k, p := range s.drawProbabilities(row, nil) {
			if columns[k][row] = p; !(p > tiny) {
				return "", false
			}
		}
	}
	names := labels("c", s.categories)
	for k, name := range names {
		s.table[name] = columns[k]
	}
	return "cbind(" + strings.Join(names, ", ") + ")", true
}
