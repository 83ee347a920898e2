package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Survey lists count random models of mixed families, links, structures and sizes, with everyday priors, to
// be fitted with the default settings.
func Survey(seed uint64, count int) []Source {
	sources := make([]Source, count)
	for n := range sources {
		f := families[n%len(families)]
		sources[n] = Source{fmt.Sprintf("survey-%d", n+1), "survey", seed, 0, func(r *rand.Rand) *caseBuilder { return buildRandomCase(r, f) }}
	}
	return sources
}

// A surveyed caseBuilder is one whose terms are being chosen.
type surveyed struct {
	*caseBuilder
	mean part
	size float64 // of an effect on the mean's predictor
	unit float64 // of the response
	// varying is a predictor whose slope may differ among groups, and spread its sd.
	varying column
	spread  float64
}

func buildRandomCase(r *rand.Rand, f family) *caseBuilder {
	link := f.links[0]
	if drawBernoulli(r, 0.35) {
		link = pick(r, f.links...)
	}
	s := surveyed{caseBuilder: newCaseBuilder(r, f, link, logUniform(r, 30, 5000)), unit: 1}
	s.categories, s.maxTrials, s.withheld = 3+r.IntN(3), logUniform(r, 2, 500), pick(r, 0, 0.3)
	s.chooseIntercept()
	s.chooseSlopes()
	s.chooseGroups()
	s.chooseWalks()
	s.chooseCAR()
	s.chooseSmooths()
	s.chooseLatentResiduals()
	s.addPart(s.mean)
	s.chooseOtherFormulas()
	s.chooseProducts()
	return s.caseBuilder
}

func (s *surveyed) chooseIntercept() {
	var centre float64
	centre, s.size = s.meanScale()
	switch name := s.family.name; {
	case (name == "gaussian" || name == "student") && s.link == "identity" && drawBernoulli(s.random, 0.3):
		s.unit = pick(s.random, 1e-6, 1e-2, 1e3, 1e6)
		centre, s.size, s.constants["sigma"] = pick(s.random, 0.0, 10, 1000)*s.unit, s.unit, exponential(1/s.unit)
	case name == "bernoulli" && drawBernoulli(s.random, 0.3): // a rare event, which most groups never see
		centre = -3
	case name == "poisson" && s.link == "log" && drawBernoulli(s.random, 0.5):
		exposure := s.numbers("exposure", s.random.NormFloat64)
		s.mean.offset = &exposure
	}
	s.mean.intercept = normal(centre, s.size*pick(s.random, 1, 1.5))
}

func (s *surveyed) chooseSlopes() {
	r := s.random
	for _, name := range labels("x", 1+r.IntN(4)) {
		unit, origin := 1.0, 0.0
		if drawBernoulli(r, 0.2) {
			unit, origin = pick(r, 1e-6, 1e-2, 10, 1e4), pick(r, 0.0, 2, 200)
		}
		draw := pick(r, r.NormFloat64, r.NormFloat64, r.ExpFloat64, func() float64 { return float64(r.IntN(2)) })
		x := s.numbers(name, func() float64 { return unit * (origin + draw()) })
		s.mean.slopes = append(s.mean.slopes, slope{x, normal(0, s.size*pick(r, 0.5, 1)/unit)})
		if s.varying.values == nil || drawBernoulli(r, 0.5) {
			s.varying, s.spread = x, unit*math.Max(1, origin)
		}
	}
	if drawBernoulli(r, 0.3) {
		s.mean.slopes = append(s.mean.slopes, s.factor("f", 2+r.IntN(6), 0.5).dummies(normal(0, s.size))...)
	}
}

// sdPrior is now and then one that keeps the sd near zero.
func (s *surveyed) sdPrior(size float64) priorDistribution {
	return pick(s.random, exponential(1/size), exponential(1/size), normal(0, size), normal(0, size), normal(0, size/2), exponential(20/size))
}

func (s *surveyed) chooseGroups() {
	r := s.random
	for _, name := range labels("g", pick(r, 0, 1, 1, 1, 1, 2, 2, 2, 3)) {
		g := s.factor(name, logUniform(r, 2, min(300, s.rows)), pick(r, 0.0, 1))
		term := groupTerm{g, pick(r, "|", "|", labelled), []slope{{s.intercept(), s.sdPrior(s.size)}}}
		if drawBernoulli(r, 0.35) {
			term.bar = pick(r, term.bar, term.bar, "||")
			term.effects = append(term.effects, slope{s.varying, s.sdPrior(s.size / s.spread / 2)})
		}
		s.mean.groups = append(s.mean.groups, term)
		if drawBernoulli(r, 0.3) {
			s.mean.slopes = append(s.mean.slopes, slope{s.groupLevel("w"+name, g), normal(0, s.size)})
		}
		if len(g.labels) <= 75 && drawBernoulli(r, 0.2) {
			inner := combined(g, s.factor("k"+name, 2+r.IntN(3), 0))
			s.mean.groups = append(s.mean.groups, groupTerm{inner, "|", []slope{{s.intercept(), s.sdPrior(s.size)}}})
		}
	}
}

func (s *surveyed) chooseWalks() {
	if !drawBernoulli(s.random, 0.15) {
		return
	}
	walk := walkTerm{time: s.times("t", logUniform(s.random, 5, 100)), sd: s.sdPrior(s.size / 10)}
	if drawBernoulli(s.random, 0.4) {
		by := s.factor("s", 2+s.random.IntN(7), 0.5)
		walk.by = &by
	}
	s.mean.walks = append(s.mean.walks, walk)
}

func (s *surveyed) chooseOtherFormulas() {
	for _, p := range s.family.others {
		if !drawBernoulli(s.random, 0.25) || !s.family.takesFormula(p) {
			continue
		}
		if p.name == "sigma" {
			p.typical += math.Log(s.unit)
		}
		other := part{parameter: p.name, intercept: normal(p.typical, 1), slopes: []slope{{s.varying, normal(0, 0.5/s.spread)}}}
		if len(s.mean.groups) > 0 && drawBernoulli(s.random, 0.6) {
			g := s.mean.groups[0]
			other.groups = []groupTerm{{g.factor, g.bar, []slope{{s.intercept(), s.sdPrior(0.5)}}}}
		}
		s.addPart(other)
	}
}
