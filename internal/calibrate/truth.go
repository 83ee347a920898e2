package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A simulation is one draw from a caseBuilder's priors.
type simulation struct {
	*caseBuilder
	truth      []Variable
	eta        map[string][]float64 // per row, by the predictor's prefix: "", "muc2", "sigma"
	constant   map[string]float64
	thresholds [][]float64 // per group
	blocks     []*block
}

// A block is the effects that are jointly normal within each level of a factor.
type block struct {
	factor
	shared  bool // by all labelled terms of the factor
	members []member
}

type member struct {
	prefix    string // in its variables' names
	predictor string // its key in simulation.eta
	slope
}

func (c *caseBuilder) drawTruth() *simulation {
	s := &simulation{caseBuilder: c, eta: map[string][]float64{}, constant: map[string]float64{}}
	for _, p := range c.parts {
		for _, prefix := range c.prefixes(p) {
			s.eta[prefix] = make([]float64, c.rows)
			s.drawPopulation(p, prefix)
			for _, g := range p.groups {
				s.addToBlocks(g, prefix)
			}
			for _, w := range p.walks {
				s.drawWalk(w, prefix)
			}
			for _, t := range p.structured {
				t.draw(s)
			}
		}
	}
	for _, b := range s.blocks {
		s.drawBlock(b)
	}
	s.drawProducts()
	c.nonlinear.computeMean(s)
	c.meanTerm.addToPredictor(s)
	for _, p := range c.family.others {
		if prior, ok := c.constants[p.name]; ok {
			s.constant[p.name] = s.record(p.name, p.name, prior.draw(c.random))
		}
	}
	return s
}

// prefixes names the predictors that a formula stands for.
func (c *caseBuilder) prefixes(p part) []string {
	if c.family.hasPredictorPerCategory() && p.parameter == "" {
		return labels("muc", c.categories)[1:]
	}
	return []string{p.parameter}
}

func (s *simulation) record(class, name string, value float64) float64 {
	s.truth = append(s.truth, Variable{name, class, value})
	return value
}

func (s *simulation) drawPopulation(p part, prefix string) {
	eta, atMeans := s.eta[prefix], 0.0 // the intercept's prior holds where every column is at its mean
	scales := s.shrinkage.drawScales(s, p.slopes)
	for k, x := range p.slopes {
		b := s.record("b", "b_"+join(prefix, "_", x.name), scales[k]*x.prior.draw(s.random))
		floats.AddScaled(eta, b, x.values)
		atMeans += b * stat.Mean(x.values, nil)
	}
	if p.offset != nil {
		floats.Add(eta, p.offset.values)
	}
	if !s.family.isOrdinal() || p.parameter != "" {
		floats.AddConst(s.record("b", "b_"+join(prefix, "_", "Intercept"), p.intercept.draw(s.random)-atMeans), eta)
		return
	}
	s.drawThresholds(p.intercept, atMeans)
}

func (s *simulation) addToBlocks(g groupTerm, prefix string) {
	shared := g.bar == labelled
	at := slices.IndexFunc(s.blocks, func(b *block) bool { return shared && b.shared && b.name == g.name })
	for _, effect := range g.effects {
		if at < 0 || g.bar == "||" {
			at, s.blocks = len(s.blocks), append(s.blocks, &block{factor: g.factor, shared: shared})
		}
		s.blocks[at].members = append(s.blocks[at].members, member{prefix, prefix, effect})
	}
}

func (s *simulation) drawBlock(b *block) {
	root := lkjFactor(s.random, len(b.members), s.lkj)
	z := repeat(len(b.labels), func() []float64 { return normals(s.random, len(b.members)) })
	for j, m := range b.members {
		name := join(m.prefix, "_", m.name)
		sd := s.record("sd", "sd_"+b.name+"__"+name, m.prior.above(0).draw(s.random))
		for i, earlier := range b.members[:j] {
			s.record("cor", "cor_"+b.name+"__"+join(earlier.prefix, "_", earlier.name)+"__"+name, floats.Dot(root[i], root[j]))
		}
		effects := make([]float64, len(b.labels))
		for level, label := range b.labels {
			effects[level] = s.record("r", "r_"+join(b.name, "__", m.prefix)+"["+label+","+m.name+"]", sd*floats.Dot(root[j], z[level]))
		}
		for row, level := range b.codes {
			s.eta[m.predictor][row] += effects[level] * m.values[row]
		}
	}
}

func (s *simulation) drawWalk(w walkTerm, prefix string) {
	name := join(w.name(), "__", prefix)
	sd := s.record("sd_rw", "sd_"+name, w.sd.above(0).draw(s.random))
	times := slices.Compact(slices.Sorted(slices.Values(w.time.values)))
	by := factor{labels: []string{""}, codes: make([]int, s.rows)}
	if w.by != nil {
		by = *w.by
	}
	paths := repeat(len(by.labels), func() []float64 { return centredWalk(s.random, times, sd) })
	for level, label := range by.labels {
		for k, t := range times {
			s.record("rw", name+"["+join(label, ",", fmt.Sprint(t))+"]", paths[level][k])
		}
	}
	for row, t := range w.time.values {
		k, _ := slices.BinarySearch(times, t)
		s.eta[prefix][row] += paths[by.codes[row]][k]
	}
}

func centredWalk(r *rand.Rand, times []float64, sd float64) []float64 {
	path := make([]float64, len(times))
	for k := 1; k < len(times); k++ {
		path[k] = path[k-1] + sd*math.Sqrt(times[k]-times[k-1])*r.NormFloat64()
	}
	floats.AddConst(-stat.Mean(path, nil), path)
	return path
}
