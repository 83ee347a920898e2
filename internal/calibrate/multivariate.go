package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

// A multivariateModel gives a caseBuilder several responses. The parameter of each part is a response's name, or
// "sigma_" and that name.
type multivariateModel struct {
	// formula has a %s for the terms of each part.
	formula string
	// drawResponses adds the responses to the table, and returns the priors of the variables that it records.
	drawResponses func(s *simulation) (priors []string)
	priors        []string
}

// listMultivariateReplications returns replication index of each model of several responses.
func listMultivariateReplications(seed uint64, index int) (sources []Source) {
	add := func(familyName, structure string, build func(*caseBuilder)) {
		scenario := "multivariate-" + structure
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, family{name: familyName}, "identity", 40)
			c.lkj = pick(r, 1.0, 2, 4)
			build(c)
			return c
		}})
	}
	add("gaussian", "normal", addCorrelatedResponses)
	add("student", "student", addCorrelatedResponses)
	add("gaussian", "subsets", addIndependentResponses)
	return sources
}

// addCorrelatedResponses has three responses with residual correlations, whose rows the normal model compresses.
func addCorrelatedResponses(c *caseBuilder) {
	x, g, one := c.numbers("x", func() float64 { return 1 + c.random.NormFloat64() }), c.factor("g", 4, 0.5), c.intercept()
	shared := []groupTerm{{g, labelled, []slope{{one, normal(0, 1)}}}}
	c.addPart(part{parameter: "ya", intercept: normal(0, 1), slopes: []slope{{x, normal(0, 0.5)}}, groups: shared})
	c.addPart(part{parameter: "yb", intercept: normal(10, 2), slopes: []slope{{x, normal(1, 1)}}, groups: shared})
	c.addPart(part{parameter: "yc", intercept: normal(0, 1), slopes: []slope{{c.groupLevel("w", g), normal(0, 0.5)}}})
	c.addPart(part{parameter: "sigma_yc", intercept: normal(0, 0.5), groups: []groupTerm{{g, "|", []slope{{one, normal(0, 0.3)}}}}})
	c.multivariate = &multivariateModel{formula: "bf(ya ~ %s) + bf(yb ~ %s) + bf(yc ~ %s, sigma ~ %s) + set_rescor(TRUE)", drawResponses: drawCorrelatedResponses}
}

func drawCorrelatedResponses(s *simulation) []string {
	names, sigmaPrior, nuPrior := []string{"ya", "yb", "yc"}, gamma(4, 4), gamma(4, 0.5)
	priors := []string{fmt.Sprintf("rescor ~ lkj(%g)", s.lkj), "sigma ~ " + sigmaPrior.text}
	root, columns := lkjFactor(s.random, len(names), s.lkj), repeat(len(names), func() []float64 { return make([]float64, s.rows) })
	sigmas := []float64{s.record("sigma", "sigma_ya", sigmaPrior.draw(s.random)), s.record("sigma", "sigma_yb", sigmaPrior.draw(s.random)), 0}
	for j, name := range names {
		for i, earlier := range names[:j] {
			s.record("rescor", "rescor__"+earlier+"__"+name, floats.Dot(root[i], root[j]))
		}
		s.table[name] = columns[j]
	}
	drawScale := func() float64 { return 1 }
	if s.family.name == "student" {
		nu := s.record("nu", "nu", nuPrior.above(1).draw(s.random))
		priors, drawScale = append(priors, "nu ~ "+nuPrior.text), func() float64 { return math.Sqrt(nu / distuv.ChiSquared{K: nu, Src: s.random}.Rand()) }
	}
	for row := range s.rows {
		z, scale := normals(s.random, len(names)), drawScale()
		sigmas[2] = math.Exp(s.eta["sigma_yc"][row])
		for j, name := range names {
			columns[j][row] = s.eta[name][row] + scale*sigmas[j]*floats.Dot(root[j], z)
		}
	}
	return priors
}

// addIndependentResponses has a count, and a student response with a fixed nu whose columns are missing outside its subset.
func addIndependentResponses(c *caseBuilder) {
	x, g, one := c.numbers("x", c.random.NormFloat64), c.factor("g", 4, 0.5), c.intercept()
	subsetSize := c.rows / 2
	dose := c.numbers("dose", func() float64 { return 2 + c.random.NormFloat64() })
	c.table["dose"] = slices.Concat(dose.values[:subsetSize], slices.Repeat([]float64{math.NaN()}, c.rows-subsetSize))
	c.table["measured"] = slices.Concat(slices.Repeat([]float64{1}, subsetSize), make([]float64, c.rows-subsetSize))
	// The intercept's prior holds at the subset's mean.
	copy(dose.values[subsetSize:], slices.Repeat([]float64{stat.Mean(dose.values[:subsetSize], nil)}, c.rows-subsetSize))
	shared := []groupTerm{{g, labelled, []slope{{one, normal(0, 0.5)}}}}
	c.addPart(part{parameter: "count", intercept: normal(1, 0.5), slopes: []slope{{x, normal(0, 0.3)}}, groups: shared})
	c.addPart(part{parameter: "level", intercept: normal(0, 0.3), slopes: []slope{{dose, normal(0, 1)}}, groups: shared})
	c.multivariate = &multivariateModel{
		formula: "bf(count ~ %s) + poisson() + bf(level | subset(measured) ~ %s, nu = 4, family = student())",
		drawResponses: func(s *simulation) []string {
			sigmaPrior, counts, levels := gamma(4, 4), make([]float64, s.rows), slices.Repeat([]float64{math.NaN()}, s.rows)
			sigma := s.record("sigma", "sigma_level", sigmaPrior.draw(s.random))
			for row := range s.rows {
				if counts[row] = (distuv.Poisson{Lambda: math.Exp(s.eta["count"][row]), Src: s.random}).Rand(); row < subsetSize {
					levels[row] = distuv.StudentsT{Nu: 4, Mu: s.eta["level"][row], Sigma: sigma, Src: s.random}.Rand()
				}
			}
			s.table["count"], s.table["level"] = counts, levels
			return []string{"prior(" + sigmaPrior.text + ", class = sigma, resp = level)"}
		},
	}
}

// rewriteSpec replaces the formula of a spec and adds the responses' priors, unless m is nil.
func (m *multivariateModel) rewriteSpec(spec *gpusample.Spec, parts []part) {
	if m == nil {
		return
	}
	spec.Formula, spec.Priors = m.formula, append(spec.Priors, m.priors...)
	for _, p := range parts {
		spec.Formula = strings.Replace(spec.Formula, "%s", p.formula(), 1)
	}
}
