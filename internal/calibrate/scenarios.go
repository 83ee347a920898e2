package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Replications lists count cases of each scenario, for a test of ranks. Every family has two scenarios, and
// each case takes one of the family's links. They are small, since the more the prior matters, the more
// a fault in it shows.
func Replications(seed uint64, count int) []Source {
	var sources []Source
	for n := range count {
		sources = append(sources, listCensoredReplications(seed, n)...)
		for _, f := range families {
			add := func(structure string, build func(*caseBuilder)) {
				scenario := f.name + "-" + structure
				sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, n+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
					c := newCaseBuilder(r, f, pick(r, f.links...), 40)
					c.categories, c.maxTrials, c.lkj = 3, 12, pick(r, 1.0, 2, 4)
					build(c)
					return c
				}})
			}
			add("groups", crossedAndNested)
			add("walks", walksAndFormulas)
		}
		sources = append(sources, listOrdinalReplications(seed, n)...)
		sources = append(sources, listTemporalReplications(seed, n)...)
	}
	for n := range count {
		sources = append(sources, listProductReplications(seed, n)...)
		sources = append(sources, listNonlinearReplications(seed, n)...)
		sources = append(sources, listShrinkageReplications(seed, n)...)
		sources = append(sources, listMultivariateReplications(seed, n)...)
		sources = append(sources, listSpatialReplications(seed, n)...)
		sources = append(sources, listSmoothReplications(seed, n)...)
	}
	return sources
}

// crossedAndNested has crossed, nested and correlated terms, and priors with bounds on one side and on both.
func crossedAndNested(c *caseBuilder) {
	centre, size := c.meanScale()
	x := c.numbers("x", func() float64 { return 1 + c.random.NormFloat64()/2 })
	g, h, one := c.factor("g", 4, 0.5), c.factor("h", 5, 1), c.intercept()
	intercept := normal(centre, size)
	if !c.family.isOrdinal() { // thresholds take no bounds
		intercept = intercept.bounded(centre-size, math.Inf(1))
	}
	c.addPart(part{
		intercept: intercept,
		slopes: append(c.factor("f", 3, 0).dummies(normal(0, size).bounded(math.Inf(-1), size/2)),
			slope{x, student(5, 0, size/2).bounded(-size/2, size)}, slope{c.groupLevel("w", g), normal(0, size/2)}),
		groups: []groupTerm{
			{g, "|", []slope{{one, normal(0, size/2)}, {x, exponential(4 / size)}}},
			{combined(g, c.factor("k", 2, 0)), "|", []slope{{one, gamma(3, 8/size)}}},
			{h, "|", []slope{{one, normal(0, size).bounded(size/10, size)}}},
		},
	})
}

// walksAndFormulas has both kinds of walk, a formula for every parameter with effects correlated across
// them, and categories that are not on offer.
func walksAndFormulas(c *caseBuilder) {
	centre, size := c.meanScale()
	x, t, g, one := c.numbers("x", c.random.NormFloat64), c.times("t", 6), c.factor("g", 4, 0.5), c.intercept()
	c.categories, c.withheld = 4, 0.5
	c.addPart(part{
		intercept: normal(centre, size),
		slopes:    []slope{{x, normal(0, size/2)}},
		groups:    []groupTerm{{g, labelled, []slope{{one, normal(0, size/2)}}}},
		walks:     []walkTerm{{t, nil, normal(0, size/4)}, {c.times("u", 3), &g, gamma(2, 10/size)}},
	})
	for _, p := range c.family.others {
		if !c.family.takesFormula(p) {
			continue
		}
		other := part{
			parameter: p.name,
			intercept: normal(p.typical, 0.5),
			slopes:    []slope{{x, normal(0, 0.3)}},
			groups:    []groupTerm{{g, labelled, []slope{{one, normal(0, 0.3)}}}},
			walks:     []walkTerm{{t, nil, exponential(10)}},
		}
		if p.name == nonDecisionTime.name { // 40 rows put its effects against the responses, and most such fits are untrusted
			other.groups, other.walks = nil, nil
		}
		c.addPart(other)
	}
}

// meanScale is where a user would put the mean's linear predictor, and the size of an effect on it. Under a
// link that needs it positive, that is well above zero.
func (c *caseBuilder) meanScale() (centre, size float64) {
	if c.link == "inverse" || c.link == "sqrt" || c.link == "identity" && c.family.links[0] != "identity" {
		return 3, 0.25
	}
	return 0, 1
}
