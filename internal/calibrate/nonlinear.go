package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gpusample"
)

// A nonlinearFormula gives the mean's predictor from those of all of a caseBuilder's parts, which have no slopes.
type nonlinearFormula struct {
	text     string
	evaluate func(eta map[string][]float64, row int) float64
}

// listNonlinearReplications returns replication index of a growth curve, and of an item-response model with a scale ridge.
func listNonlinearReplications(seed uint64, index int) (sources []Source) {
	add := func(scenario, familyName string, build func(*caseBuilder)) {
		f := families[slices.IndexFunc(families, func(f family) bool { return f.name == familyName })]
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, f, f.links[0], 120)
			build(c)
			return c
		}})
	}
	add("nonlinear-growth", "gaussian", addGrowthCurve)
	add("nonlinear-items", "poisson", addItemResponses)
	return sources
}

func addGrowthCurve(c *caseBuilder) {
	t, g, one := c.numbers("t", func() float64 { return 10 * c.random.Float64() }), c.factor("g", 5, 0.5), c.intercept()
	c.constants["sigma"] = gamma(4, 8)
	c.addPart(part{parameter: "top", intercept: normal(5, 1), groups: []groupTerm{{g, labelled, []slope{{one, normal(0, 1)}}}}})
	c.addPart(part{parameter: "middle", intercept: normal(5, 1), groups: []groupTerm{{g, labelled, []slope{{one, normal(0, 1)}}}}})
	c.addPart(part{parameter: "width", intercept: gamma(6, 4).above(0)})
	c.nonlinear = &nonlinearFormula{"top * inv_logit((t - middle) / width)", func(eta map[string][]float64, row int) float64 {
		return eta["top"][row] / (1 + math.Exp((eta["middle"][row]-t.values[row])/eta["width"][row]))
	}}
}

func addItemResponses(c *caseBuilder) {
	person, item, one := c.factor("person", 20, 0), c.factor("item", 4, 0), c.intercept()
	c.addPart(part{parameter: "eta", intercept: normal(0.5, 0.5), groups: []groupTerm{
		{person, "|", []slope{{one, gamma(9, 12)}}}, {item, labelled, []slope{{one, exponential(4)}}},
	}})
	c.addPart(part{parameter: "logalpha", intercept: normal(0, 0.3), groups: []groupTerm{{item, labelled, []slope{{one, normal(0, 0.2)}}}}})
	c.nonlinear = &nonlinearFormula{"exp(logalpha) * eta", func(eta map[string][]float64, row int) float64 {
		return math.Exp(eta["logalpha"][row]) * eta["eta"][row]
	}}
}

// computeMean sets the mean's predictor, unless f is nil.
func (f *nonlinearFormula) computeMean(s *simulation) {
	for row := 0; f != nil && row < s.rows; row++ {
		s.eta[""] = append(s.eta[""], f.evaluate(s.eta, row))
	}
}

// rewriteSpec turns a spec whose first formula is for the response into a non-linear one, unless f is nil.
func (f *nonlinearFormula) rewriteSpec(spec *gpusample.Spec, parts []part) {
	if f == nil {
		return
	}
	response, formulas, _ := strings.Cut(spec.Formula, " ~ ")
	spec.Formula = fmt.Sprintf("bf(%s ~ %s, nl = TRUE); %s ~ %s", response, f.text, parts[0].parameter, formulas)
	for i, statement := range spec.Priors {
		if rest, isIntercept := strings.CutPrefix(statement, "Intercept_"); isIntercept {
			spec.Priors[i] = "b_" + strings.Replace(rest, " ~ ", "_Intercept ~ ", 1)
		}
	}
}
