package calibrate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample"
)

// A meanTerm is a further term of the mean's formula, which simulates itself.
type meanTerm struct {
	text   string
	priors []string
	// draw records the term's truth, and adds its effects to the mean's predictor. It may be nil.
	draw func(s *simulation)
	// drawResponse records the term's truth, and correlates the independent responses y. It may be nil.
	drawResponse func(s *simulation, y []float64)
}

// listTemporalReplications returns replication index of the scenarios with mm() and with correlated residuals.
func listTemporalReplications(seed uint64, index int) (sources []Source) {
	add := func(scenario, familyName string, build func(*caseBuilder)) {
		f := families[slices.IndexFunc(families, func(f family) bool { return f.name == familyName })]
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, f, f.links[0], seriesCount*seriesLength)
			build(c)
			return c
		}})
	}
	add("membership-gaussian", "gaussian", addMembership)
	add("membership-poisson", "poisson", addMembership)
	add("series-arma", "gaussian", addConditionalARMA)
	add("series-arma-student", "student", addConditionalARMA)
	add("series-stationary", "gaussian", newStationaryARMA().addToResponse)
	add("series-cosy", "student", newCompoundSymmetry().addToResponse)
	add("series-unstr", "gaussian", newUnstructured().addToResponse)
	add("series-latent", "poisson", func(c *caseBuilder) { addLatentResiduals(c, addSeries(c), "t, g") })
	add("series-latent-lagged", "poisson", addLaggedResiduals)
	add("series-latent-stationary", "poisson", newStationaryARMA().addToPredictor)
	add("series-latent-cosy", "poisson", newCompoundSymmetry().addToPredictor)
	add("series-latent-unstr", "poisson", newUnstructured().addToPredictor)
	return sources
}

// addMembership has weights and a slope of mmc(). Some rows name one group twice.
func addMembership(c *caseBuilder) {
	const levelCount = 6
	c.addPart(part{intercept: normal(0, 1), slopes: []slope{{c.numbers("x", c.random.NormFloat64), normal(0, 0.5)}}})
	var members []factor
	var weights, covariates []column
	for _, suffix := range []string{"1", "2"} {
		member := factor{"g" + suffix, labels("g", levelCount), repeat(c.rows, func() int { return c.random.IntN(levelCount) })}
		c.declare(member)
		members, covariates = append(members, member), append(covariates, c.numbers("u"+suffix, c.random.NormFloat64))
		weights = append(weights, c.numbers("w"+suffix, func() float64 { return float64(1 + c.random.IntN(3)) }))
	}
	sdPrior, names := normal(0, 0.5), []string{"Intercept", "mmcu1u2"}
	c.meanTerm = &meanTerm{
		text: "(1 + mmc(u1, u2) | mm(g1, g2, weights = cbind(w1, w2)))", priors: []string{"sd ~ " + sdPrior.text, "cor ~ lkj(2)"},
		draw: func(s *simulation) {
			root, z := lkjFactor(s.random, 2, 2), repeat(levelCount, func() []float64 { return normals(s.random, 2) })
			s.record("cor", "cor_mmg1g2__Intercept__mmcu1u2", floats.Dot(root[0], root[1]))
			effects := make([][levelCount]float64, len(names))
			for j, name := range names {
				sd := s.record("sd", "sd_mmg1g2__"+name, sdPrior.above(0).draw(s.random))
				for level, label := range members[0].labels {
					effects[j][level] = s.record("r", "r_mmg1g2["+label+","+name+"]", sd*floats.Dot(root[j], z[level]))
				}
			}
			for k, member := range members {
				for row, level := range member.codes {
					weight := weights[k].values[row] / (weights[0].values[row] + weights[1].values[row])
					s.eta[""][row] += weight * (effects[0][level] + covariates[k].values[row]*effects[1][level])
				}
			}
		},
	}
}

// addToPredictor draws the term, unless t is nil.
func (t *meanTerm) addToPredictor(s *simulation) {
	if t != nil && t.draw != nil {
		t.draw(s)
	}
}

// correlateResponse calls drawResponse, unless t is nil.
func (t *meanTerm) correlateResponse(s *simulation, y []float64) {
	if t != nil && t.drawResponse != nil {
		t.drawResponse(s, y)
	}
}

// extendSpec adds the term to the first formula, unless t is nil.
func (t *meanTerm) extendSpec(spec *gpusample.Spec) {
	if t != nil {
		spec.Formula, spec.Priors = strings.Replace(spec.Formula, " ~ ", " ~ "+t.text+" + ", 1), append(spec.Priors, t.priors...)
	}
}
