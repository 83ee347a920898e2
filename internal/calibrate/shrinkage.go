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

// A shrinkagePrior replaces the priors of the mean's slopes, which must be standard normal, by a scale mixture.
type shrinkagePrior struct {
	text      string
	drawScale func(s *simulation, count int) []float64
}

var shrinkagePriors = map[string]*shrinkagePrior{
	"horseshoe": {"horseshoe(scale_global = 0.2, scale_slab = 0.5, autoscale = FALSE)", func(s *simulation, count int) []float64 {
		cauchy := distuv.StudentsT{Sigma: 1, Nu: 1, Src: s.random}
		global, slab := s.record("hs", "hs_global", 0.2*math.Abs(cauchy.Rand())), 0.25*s.record("hs", "hs_slab", distuv.InverseGamma{Alpha: 2, Beta: 2, Src: s.random}.Rand())
		return repeat(count, func() float64 {
			scale := global * cauchy.Rand()
			return math.Sqrt(slab * scale * scale / (slab + scale*scale))
		})
	}},
	"R2D2": {"R2D2(0.3, 6, autoscale = FALSE)", func(s *simulation, count int) []float64 {
		explained := s.record("R2D2", "R2D2_R2", distuv.Beta{Alpha: 1.8, Beta: 4.2, Src: s.random}.Rand())
		variance := s.record("R2D2", "R2D2_tau2", explained/(1-explained))
		scales := repeat(count, distuv.Gamma{Alpha: 0.5, Beta: 1, Src: s.random}.Rand)
		total := floats.Sum(scales)
		for j, x := range scales {
			scales[j] = math.Sqrt(variance * x / total)
		}
		return scales
	}},
}

func listShrinkageReplications(seed uint64, index int) (sources []Source) {
	for _, names := range [][2]string{{"horseshoe", "gaussian"}, {"R2D2", "bernoulli"}} {
		scenario, f := "shrinkage-"+names[0], families[slices.IndexFunc(families, func(f family) bool { return f.name == names[1] })]
		sources = append(sources, Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, f, f.links[0], 40)
			slopes := c.factor("f", 4, 0).dummies(normal(0, 1))
			for _, name := range labels("x", 6) {
				slopes = append(slopes, slope{c.numbers(name, r.NormFloat64), normal(0, 1)})
			}
			c.addPart(part{intercept: normal(0, 1), slopes: slopes, groups: []groupTerm{{c.factor("g", 4, 0.5), "|", []slope{{c.intercept(), normal(0, 0.5)}}}}})
			c.shrinkage = shrinkagePriors[names[0]]
			return c
		}})
	}
	return sources
}

// drawScales returns the factor of each slope, which is 1 if p is nil.
func (p *shrinkagePrior) drawScales(s *simulation, slopes []slope) []float64 {
	if p == nil {
		return slices.Repeat([]float64{1}, len(slopes))
	}
	scales := p.drawScale(s, len(slopes))
	for k, x := range slopes {
		s.record("sdb", "sdb_"+x.name, scales[k])
	}
	return scales
}

// rewriteSpec replaces the slopes' priors, unless p is nil.
func (p *shrinkagePrior) rewriteSpec(spec *gpusample.Spec) {
	if p != nil {
		spec.Priors = append(slices.DeleteFunc(spec.Priors, func(s string) bool { return strings.HasPrefix(s, "b_") }), "b ~ "+p.text)
	}
}
