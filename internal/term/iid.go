package term

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/stream"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

const maxCorrelatedMembers = 200

var iidKind = kind{name: formula.GroupKind, countVariables: countIIDVariables, buildDesign: buildIIDDesign, groupMembers: groupIIDMembers}

// An iid term holds group effects: its members are jointly normal within a level, and the levels are independent.
// With gr(cov = ), their covariance is instead the Kronecker product of the members' and the levels'.
type iid struct {
	covariance
	levels          []string
	levelCovariance *levelCovariance
}

func countIIDVariables(t *design.Term) int {
	count := len(t.Columns) * len(t.Levels)
	if t.Correlated {
		count += transform.PackedIndex(len(t.Columns)-1, 0)
	}
	return count
}

// buildIIDDesign puts the unseen levels after the fitted ones.
func buildIIDDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	blocks := make([]likelihood.Indexed, len(t.Columns))
	for c, values := range rows.Columns {
		blocks[c] = likelihood.Indexed{Levels: len(t.Levels) + rows.Unseen, Level: rows.Level, Value: values}
	}
	return blocks
}

func groupIIDMembers(members []Member) ([]Term, error) {
	var terms []Term
	var current *iid
	byID := map[[2]string]*iid{} // a nested term such as (1 | p | a/b) has one matrix for each of its factors
	for _, member := range members {
		t, key := member.Design, [2]string{member.Design.ID, member.Design.Factor}
		if t.Correlated && t.ID != "" && byID[key] != nil {
			current = byID[key]
		} else if !t.Correlated || member.Column == 0 && member.Threshold <= 1 {
			current = &iid{covariance{name: t.Factor}, t.Levels, newLevelCovariance(t.Matrix)}
			terms, byID[key] = append(terms, current), current
		}
		current.members = append(current.members, member)
	}
	for i, t := range terms {
		if t.Members()[0].Design.Strata != nil {
			terms[i] = stratified{t.(*iid)}
		}
		if count := len(t.Members()); count > maxCorrelatedMembers {
			return nil, inputerr.Errorf("formula: %d effects of %s are correlated, and the limit is %d; use || for some", count, t.Name(), maxCorrelatedMembers)
		}
	}
	return terms, nil
}

func (t *iid) EffectCount() int      { return len(t.levels) }
func (t *iid) ListScalars() []Scalar { return t.listSDs(t.levelCovariance.getTypicalSD()) }
func (t *iid) Basis() Basis          { return nil }

func (t *iid) DescribeEffects(member int) Array {
	m := t.members[member]
	name := design.JoinNames(t.name, "__", m.Prefix)
	return Array{"r_" + name, []Dimension{{t.name, t.levels}, {name + "_coefficient", []string{m.NameEffect()}}}}
}

func (t *iid) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	count := len(t.levels)
	t.levelCovariance.visitPrecision(count, func(level, otherLevel int, value float64) {
		for i := range t.members {
			for j := range i + 1 {
				if j < i || otherLevel <= level {
					visit(i*count+level, j*count+otherLevel, transform.PackedIndex(i, j), value)
				}
			}
		}
	})
}

type iidPrior struct {
	covariancePrior
	levelCovariance *levelCovariance
	products        [][]float64 // per member: the levels' precision times the effects
}

func newIIDPrior(binding Binding, levelCount int, levelCovariance *levelCovariance) *iidPrior {
	p := &iidPrior{newCovariancePrior(binding, levelCount), levelCovariance, make([][]float64, len(binding.Effects))}
	for i := 0; levelCovariance != nil && i < len(p.products); i++ {
		p.products[i] = make([]float64, levelCount)
	}
	return p
}

func (t *iid) NewPrior(binding Binding) Prior {
	return newIIDPrior(binding, len(t.levels), t.levelCovariance)
}

func (p *iidPrior) AddQuadraticForm() float64 {
	logDensity := 0.0
	for i, u := range p.Effects {
		p.products[i] = p.levelCovariance.multiplyPrecision(p.products[i], u)
		for j, v := range p.products[:i+1] {
			index, adjoint := transform.PackedIndex(i, j), -vec.Dot(u, v)
			vec.Axpy(-p.Weights[index], v, p.EffectScores[i])
			if i == j {
				adjoint /= 2
			} else {
				vec.Axpy(-p.Weights[index], p.products[i], p.EffectScores[j])
			}
			p.WeightAdjoints[index] += adjoint
			logDensity += adjoint * p.Weights[index]
		}
	}
	return logDensity
}

// An iidSampler draws all members' effects of an unseen level from their prior.
type iidSampler struct {
	SamplerContext
	fittedCount int
	roots       []float64 // see computeCovarianceRoots
}

func (t *iid) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	s := &iidSampler{SamplerContext: context, fittedCount: len(t.levels)}
	if context.Rows.Unseen > 0 {
		s.roots = s.computeCovarianceRoots()
	}
	return s
}

func (s *iidSampler) VisitFittedEffects(visit func(offset, effect int)) {
	for level := range s.fittedCount {
		visit(level, level)
	}
}

func (s *iidSampler) PlanStep(level int) Step {
	size, key := len(s.FirstIndices), s.Key.Combine(s.LevelKeys[level])
	outputs := make([]int, size)
	for i, first := range s.FirstIndices {
		outputs[i] = first + level
	}
	return Step{Outputs: outputs, Simulate: func(coefficients []float64, generator *stream.Generator, draw int) {
		random := generator.Start(key, draw)
		for _, index := range outputs {
			coefficients[index] = 0
		}
		for j := range size {
			z, column := random.NormFloat64(), s.roots[(draw*size+j)*size:]
			for i, index := range outputs {
				coefficients[index] += column[i] * z
			}
		}
	}}
}

// computeCovarianceRoots returns for each draw, column after column, a matrix R such that R·Rᵀ is the
// covariance. It is made of eigenvectors, since a correlation that has rounded to 1 has no Cholesky factor.
func (s *iidSampler) computeCovarianceRoots() []float64 {
	size := len(s.FirstIndices)
	roots := make([]float64, 0, s.DrawCount*size*size)
	correlation, vectors, values := mat.NewSymDense(size, nil), mat.NewDense(size, size, nil), make([]float64, size)
	var eigen mat.EigenSym
	for draw := range s.DrawCount {
		for j := range size {
			correlation.SetSym(j, j, 1)
			for i := range j {
				correlation.SetSym(i, j, s.GetDraws(size + transform.PackedIndex(j-1, i))[draw])
			}
		}
		if eigen.Factorize(correlation, true) {
			eigen.Values(values)
			eigen.VectorsTo(vectors)
		} else {
			values[0] = math.NaN()
		}
		for j, value := range values {
			for i := range size {
				roots = append(roots, s.GetDraws(i)[draw]*vectors.At(i, j)*math.Sqrt(max(value, 0)))
			}
		}
	}
	return roots
}
