package calibrate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// respond adds a response to the table and returns the formula's left-hand side. It reports false if the
// truth gives some row no response that could be written down.
func (s *simulation) respond() (string, bool) {
	if m := s.multivariate; m != nil {
		m.priors = m.drawResponses(s)
		return "", true
	}
	switch s.family.name {
	case "binomial", "zero_inflated_binomial", "beta_binomial", "zero_inflated_beta_binomial":
		s.drawSuccesses()
		return "y | trials(n)", true
	case "cox":
		return s.drawSurvivalTimes()
	case "dirichlet":
		return s.drawProportions()
	case "multinomial", "dirichlet_multinomial":
		return s.drawCounts(), true
	case "categorical":
		s.drawLabels(func(row int) int { return int(s.choice(row, nil).Rand()) })
		return "y", true
	case "cumulative", "sratio", "cratio", "acat":
		s.drawLabels(s.drawOrdinal)
		return "y", true
	}
	y, others := make([]float64, s.rows), make([]float64, len(s.family.others))
	drawRow := func(row int) float64 {
		for k, p := range s.family.others {
			others[k], _ = s.getParameter(p.name, row)
		}
		return s.family.draw(s.random, s.mean(row), others)
	}
	for row := range y {
		if y[row] = drawRow(row); math.IsNaN(y[row]) || math.IsInf(y[row], 0) {
			return "", false
		}
	}
	s.meanTerm.correlateResponse(s, y)
	return s.observe(y, drawRow)
}

func (s *simulation) mean(row int) float64 { return inverseLinks[s.link](s.eta[""][row]) }

func (s *simulation) drawSuccesses() {
	trials := s.numbers("n", func() float64 { return float64(1 + s.random.IntN(s.maxTrials)) })
	y := make([]float64, s.rows)
	for row, n := range trials.values {
		success := distuv.Bernoulli{P: s.drawSuccessProbability(row), Src: s.random}
		y[row] = floats.Sum(repeat(int(n), success.Rand))
	}
	s.table["y"] = y
}

// choice is the distribution of a row's category among those that are not withheld.
func (s *simulation) choice(row int, withheld []int) distuv.Categorical {
	return distuv.NewCategorical(s.drawProbabilities(row, withheld), s.random)
}

func (s *simulation) drawProbabilities(row int, withheld []int) []float64 {
	odds := make([]float64, s.categories)
	for k, prefix := range s.prefixes(s.parts[0]) {
		odds[k+1] = s.eta[prefix][row]
	}
	for _, k := range withheld {
		odds[k] = math.Inf(-1)
	}
	total := floats.LogSumExp(odds)
	for k, logOdds := range odds {
		odds[k] = math.Exp(logOdds - total)
	}
	s.perturbProbabilities(row, odds)
	return odds
}

func (s *simulation) drawCounts() string {
	counts := repeat(s.categories, func() []float64 { return make([]float64, s.rows) })
	for row := range s.rows {
		withheld := slices.DeleteFunc(s.random.Perm(s.categories)[2:], func(int) bool { return !drawBernoulli(s.random, s.withheld) })
		for _, k := range withheld {
			counts[k][row] = math.NaN()
		}
		choice := s.choice(row, withheld)
		for range 1 + s.random.IntN(s.maxTrials) {
			counts[int(choice.Rand())][row]++
		}
	}
	names := labels("c", s.categories)
	for k, name := range names {
		s.table[name] = counts[k]
	}
	return "cbind(" + strings.Join(names, ", ") + ")"
}

func (s *simulation) drawLabels(draw func(row int) int) {
	y := factor{"y", labels("c", s.categories), make([]int, s.rows)}
	for row := range y.codes {
		y.codes[row] = draw(row)
	}
	s.declare(y)
}
