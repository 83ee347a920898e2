package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample"
)

// A productTerm is a term with mo(), me() or mi() in the mean's formula.
type productTerm struct {
	text, name string // in the formula, and in its coefficient's name
	prior      priorDistribution
	// drawColumn records the parameters of the term's column, adds its data to the table, and returns its true values.
	drawColumn func(s *simulation) []float64
	priors     []string
	formula    string // of the variable of mi()
}

// listProductReplications returns replication index of each scenario with mo(), me() or mi().
func listProductReplications(seed uint64, index int) (sources []Source) {
	add := func(scenario, familyName string, build func(c *caseBuilder, size float64)) {
		f := families[slices.IndexFunc(families, func(f family) bool { return f.name == familyName })]
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, f, f.links[0], 40)
			centre, size := c.meanScale()
			c.addPart(part{intercept: normal(centre, size)})
			build(c, size/2)
			return c
		}})
	}
	add("product-monotonic", "gaussian", addMonotonicTerm)
	add("product-measured", "student", addMeasuredTerm)
	add("product-missing", "poisson", func(c *caseBuilder, size float64) { addImputedTerm(c, size/2, false) })
	add("product-noisy", "poisson", func(c *caseBuilder, size float64) { addImputedTerm(c, size/2, true) })
	return sources
}

func addMonotonicTerm(c *caseBuilder, size float64) {
	concentrations := []float64{1, 2, 1, 3}
	stepCount := float64(len(concentrations))
	dose := c.numbers("dose", func() float64 { return math.Floor(1 + stepCount*c.random.Float64()) })
	dose.values[0], dose.values[1] = 0, stepCount // the lowest level is rare
	c.products = append(c.products, productTerm{
		text: "mo(dose)", name: "modose", prior: normal(0, size), priors: []string{"simo_modose1 ~ dirichlet(1, 2, 1, 3)"},
		drawColumn: func(s *simulation) []float64 {
			var steps, column []float64
			for _, concentration := range concentrations {
				steps = append(steps, gamma(concentration, 1).draw(s.random))
			}
			floats.Scale(1/floats.Sum(steps), steps)
			for k, step := range steps {
				s.record("simo", fmt.Sprintf("simo_modose1[%d]", k+1), step)
			}
			for _, value := range dose.values {
				column = append(column, stepCount*floats.Sum(steps[:int(value)]))
			}
			return column
		},
	})
}

// measure records true values, and adds their measurements to the table as the column name.
func (s *simulation) measure(stem, name string, values, standardErrors []float64) {
	observed := make([]float64, len(values))
	for row, value := range values {
		observed[row] = s.record("latent", fmt.Sprintf("%s[%d]", stem, row+1), value) + standardErrors[row]*s.random.NormFloat64()
	}
	s.table[name] = observed
}

func (c *caseBuilder) addStandardErrors() []float64 {
	return c.numbers("error", func() float64 { return 0.2 + c.random.Float64()/2 }).values
}

func addMeasuredTerm(c *caseBuilder, size float64) {
	standardErrors, meanPrior, sdPrior := c.addStandardErrors(), normal(0, 1), gamma(9, 9)
	c.products = append(c.products, productTerm{
		text: "me(measured, error)", name: "memeasurederror", prior: normal(0, size), priors: []string{"meanme ~ " + meanPrior.text, "sdme ~ " + sdPrior.text},
		drawColumn: func(s *simulation) []float64 {
			mean, sd := s.record("meanme", "meanme_memeasured", meanPrior.draw(s.random)), s.record("sdme", "sdme_memeasured", sdPrior.draw(s.random))
			values := repeat(s.rows, func() float64 { return mean + sd*s.random.NormFloat64() })
			s.measure("Xme_memeasured", "measured", values, standardErrors)
			return values
		},
	})
}

// addImputedTerm adds a predictor of which every fourth value is missing. It is lognormal, or else normal and measured with error.
func addImputedTerm(c *caseBuilder, size float64, hasError bool) {
	standardErrors, meanPrior, sdPrior := c.addStandardErrors(), normal(0, 0.5), gamma(9, 18)
	formula := "bf(m | mi() ~ 1, family = lognormal)"
	if hasError {
		formula = "bf(m | mi(error) ~ 1, family = gaussian)"
	}
	c.products = append(c.products, productTerm{
		text: "mi(m)", name: "y_mim", prior: normal(0, size), priors: []string{"Intercept_m ~ " + meanPrior.text, "sigma_m ~ " + sdPrior.text}, formula: formula,
		drawColumn: func(s *simulation) []float64 {
			s.truth[0].Name = "b_y_Intercept"
			mean, sd := s.record("b", "b_m_Intercept", meanPrior.draw(s.random)), s.record("sigma", "sigma_m", sdPrior.draw(s.random))
			values := repeat(s.rows, func() float64 { return mean + sd*s.random.NormFloat64() })
			if hasError {
				s.measure("Yl_m", "m", values, standardErrors)
			} else {
				for row, value := range values {
					values[row] = math.Exp(value)
				}
				s.table["m"] = slices.Clone(values)
			}
			for row := 0; row < s.rows; row += 4 {
				if s.table["m"].([]float64)[row] = math.NaN(); !hasError {
					s.record("latent", fmt.Sprintf("Ymi_m[%d]", row+1), values[row])
				}
			}
			return values
		},
	})
}

// chooseProducts adds me() to some models.
func (s *surveyed) chooseProducts() {
	if drawBernoulli(s.random, 0.08) {
		addMeasuredTerm(s.caseBuilder, s.size/2)
	}
}

func (s *simulation) drawProducts() {
	for _, t := range s.products {
		column := t.drawColumn(s)
		for _, prefix := range s.prefixes(s.parts[0]) {
			floats.AddScaled(s.eta[prefix], s.record("bsp", "bsp_"+join(prefix, "_", t.name), t.prior.draw(s.random)), column)
		}
	}
}

// addProductsToSpec adds the terms to the first formula.
func (s *simulation) addProductsToSpec(spec *gpusample.Spec) {
	for _, t := range s.products {
		spec.Formula = strings.Replace(spec.Formula, " ~ ", " ~ "+t.text+" + ", 1)
		if spec.Priors = append(append(spec.Priors, t.priors...), "b_"+t.name+" ~ "+t.prior.text); t.formula != "" {
			spec.Formula = "bf(" + spec.Formula + ") + " + t.formula
		}
	}
}
