package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

var ordinalNames = []string{"cumulative", "sratio", "cratio", "acat"}

func (f family) isOrdinal() bool { return slices.Contains(ordinalNames, f.name) }

// ordinalOptions describe the thresholds of a caseBuilder. The zero value has brms's defaults.
type ordinalOptions struct {
	delta           *priorDistribution // of equidistant thresholds
	group           *factor            // of thres(gr = )
	thresholdCounts []int              // per level of group
	specificSlopes  []slope            // in cs()
	specificGroups  []groupTerm
}

// listOrdinalReplications lists case number n of each scenario for the options of the ordinal families.
func listOrdinalReplications(seed uint64, n int) (sources []Source) {
	add := func(structure string, names []string, addOptions func(*caseBuilder)) {
		scenario := "ordinal-" + structure
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, n+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, family{name: names[n%len(names)], links: fractionLinks}, pick(r, fractionLinks...), 60)
			c.categories = 4
			x := c.numbers("x", func() float64 { return 1 + r.NormFloat64() })
			c.addPart(part{
				intercept: normal(0, 1), slopes: append(c.factor("f", 3, 0).dummies(normal(0, 1)), slope{x, normal(0, 0.5)}),
				groups: []groupTerm{{c.factor("g", 4, 0.5), labelled, []slope{{c.intercept(), normal(0, 0.5)}}}},
			})
			addOptions(c)
			return c
		}})
	}
	add("disc", ordinalNames, addDiscrimination)
	add("cs", ordinalNames[1:], addCategorySpecificEffects) // the prior of a cumulative model with cs() has constraints in every row
	add("grouped", ordinalNames, addThresholdGroups)
	add("equidistant", ordinalNames, func(c *caseBuilder) {
		c.ordinal.delta = new(normal(0.5, 0.5))
		if drawBernoulli(c.random, 0.5) {
			addThresholdGroups(c)
		} else if c.family.name != "cumulative" {
			addCategorySpecificEffects(c)
		}
	})
	return sources
}

func addDiscrimination(c *caseBuilder) {
	c.addPart(part{
		parameter: "disc", intercept: normal(0, 0.3), slopes: []slope{{c.numbers("z", c.random.NormFloat64), normal(0, 0.3)}},
		groups: []groupTerm{{c.parts[0].groups[0].factor, labelled, []slope{{c.intercept(), normal(0, 0.3)}}}},
	})
}

func addCategorySpecificEffects(c *caseBuilder) {
	z := c.numbers("z", func() float64 { return 2 + c.random.NormFloat64() })
	c.ordinal.specificSlopes = append(c.factor("e", 3, 0).dummies(normal(0, 0.5)), slope{z, normal(0, 0.3)})
	c.ordinal.specificGroups = []groupTerm{{c.factor("h", 5, 0.5), "|", []slope{{c.intercept(), normal(0, 0.5)}}}}
}

func addThresholdGroups(c *caseBuilder) {
	o, row := &c.ordinal, -1
	o.group, o.thresholdCounts = new(c.factor("item", 3, 0)), []int{2, 3, 2}
	c.numbers("k", func() float64 { row++; return float64(o.thresholdCounts[o.group.codes[row]]) })
}

func nameThresholdPredictor(k int) string { return fmt.Sprint("cs", k) }

// drawThresholds draws what an ordinal mean has in place of an intercept. atMeans is the mean's value where each of its
// columns is at its mean.
func (s *simulation) drawThresholds(prior priorDistribution, atMeans float64) {
	o, isOrdered := &s.ordinal, s.family.name == "cumulative"
	counts := []int{s.categories - 1}
	if o.group != nil {
		counts, atMeans = o.thresholdCounts, 0
	}
	for group, count := range counts {
		thresholds, label, deltaName := repeat(count, func() float64 { return prior.draw(s.random) + atMeans }), "", "delta"
		if o.group != nil {
			label, deltaName = o.group.labels[group], fmt.Sprint("delta_", group+1)
		}
		if o.delta != nil {
			distribution := *o.delta
			if isOrdered {
				distribution = distribution.above(0)
			}
			delta := s.record("delta", deltaName, distribution.draw(s.random))
			floats.Span(thresholds, thresholds[0], thresholds[0]+float64(count-1)*delta)
		} else if isOrdered {
			slices.Sort(thresholds)
		}
		for k, threshold := range thresholds {
			s.record("b", "b_Intercept["+join(label, ",", fmt.Sprint(k+1))+"]", threshold)
		}
		s.thresholds = append(s.thresholds, thresholds)
	}
	s.drawCategorySpecificEffects()
}

func (s *simulation) drawCategorySpecificEffects() {
	for k := range s.categories - 1 {
		eta := make([]float64, s.rows)
		for _, x := range s.ordinal.specificSlopes {
			floats.AddScaled(eta, s.record("bcs", fmt.Sprintf("bcs_%s[%d]", x.name, k+1), x.prior.draw(s.random)), x.values)
		}
		s.eta[nameThresholdPredictor(k)] = eta
	}
	for _, g := range s.ordinal.specificGroups {
		b := &block{factor: g.factor}
		for _, effect := range g.effects {
			for k := range s.categories - 1 {
				m := member{predictor: nameThresholdPredictor(k), slope: effect}
				m.name = fmt.Sprintf("%s[%d]", effect.name, k+1)
				b.members = append(b.members, m)
			}
		}
		s.blocks = append(s.blocks, b)
	}
}

func (s *simulation) drawOrdinal(row int) int {
	thresholds, cdf, disc := s.thresholds[0], inverseLinks[s.link], 1.0
	if group := s.ordinal.group; group != nil {
		thresholds = s.thresholds[group.codes[row]]
	}
	if s.eta["disc"] != nil {
		disc = math.Exp(s.eta["disc"][row])
	}
	u, weights := s.random.Float64(), slices.Repeat([]float64{1}, len(thresholds)+1)
	for k, threshold := range thresholds {
		x := disc * (threshold - s.eta[""][row] - s.eta[nameThresholdPredictor(k)][row])
		switch s.family.name {
		case "cumulative":
			if u <= cdf(x) {
				return k
			}
		case "sratio":
			if drawBernoulli(s.random, cdf(x)) {
				return k
			}
		case "cratio":
			if !drawBernoulli(s.random, cdf(-x)) {
				return k
			}
		default: // weights[k+1]/weights[k] is the odds of cdf(-x)
			complement := cdf(x)
			if s.link == "cloglog" {
				complement = math.Exp(-math.Exp(min(-x, 5))) // capped, so that a product of several does not underflow
			}
			floats.Scale(complement, weights[:k+1])
			floats.Scale(cdf(-x), weights[k+1:])
		}
	}
	if s.family.name == "acat" {
		return int(distuv.NewCategorical(weights, s.random).Rand())
	}
	return len(thresholds)
}

// extendSpec adds the options to a model without them.
func (o *ordinalOptions) extendSpec(spec *gpusample.Spec) {
	if o.delta != nil {
		spec.Family = strings.TrimSuffix(spec.Family, ")") + `, threshold = "equidistant")`
		spec.Priors = append(spec.Priors, "delta ~ "+o.delta.text)
	}
	left, right, _ := strings.Cut(spec.Formula, " ~ ")
	if o.group != nil {
		left += " | thres(k, gr = " + o.group.name + ")"
	}
	for _, term := range terms(o.specificSlopes) {
		right = "cs(" + term + ") + " + right
	}
	for _, x := range o.specificSlopes {
		spec.Priors = append(spec.Priors, "bcs_"+x.name+" ~ "+x.prior.text)
	}
	for _, g := range o.specificGroups {
		right = fmt.Sprintf("(cs(%s) | %s) + %s", strings.Join(terms(g.effects), " + "), g.name, right)
		spec.Priors = append(spec.Priors, "sd_"+g.name+" ~ "+g.effects[0].prior.text)
	}
	spec.Formula = left + " ~ " + right
}
