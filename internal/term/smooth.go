package term

import (
	"cmp"
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

var smoothKind = kind{name: formula.SmoothKind, countVariables: countSmoothEffects, buildDesign: buildRandomEffectDesign, groupMembers: groupSmoothMembers}

// A smooth holds one block of the penalised coefficients of s() or t2(), which are independent with one sd.
type smooth struct{ diagonal }

func countSmoothEffects(t *design.Term) int { return cmp.Or(t.BasisSize, t.Smooth.EffectCount) }

// buildRandomEffectDesign returns the block of bs = "re".
func buildRandomEffectDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	block := likelihood.Indexed{Levels: t.Smooth.EffectCount, Level: make([]int32, len(rows.Inputs[0]))}
	for row, index := range rows.Inputs[0] {
		block.Level[row] = int32(index)
	}
	if values := rows.Columns[0]; slices.ContainsFunc(values, func(x float64) bool { return x != 1 }) {
		block.Value = values
	}
	return []likelihood.Indexed{block}
}

func newSmoothDiagonal(member Member) diagonal {
	return diagonal{member.Design.Smooth.Label, []Member{member}, countSmoothEffects(member.Design)}
}

func groupSmoothMembers(members []Member) (terms []Term, err error) {
	for _, member := range members {
		terms = append(terms, &smooth{newSmoothDiagonal(member)})
	}
	return terms, nil
}

// nameVariable returns the name of a variable of a class, such as sds_sigma_sx_1.
func (m Member) nameVariable(class, label string) string {
	return class + "_" + design.JoinNames(m.Prefix, "_", label)
}

func (m Member) describeNumberedEffects(class string) Array {
	return NewNumberedVector(m.nameVariable(class, m.Design.Smooth.Label), countSmoothEffects(m.Design))
}

// newPositiveScalar returns a hyperparameter whose targets are its class in all predictors, that in its own, and then
// each of labels, of which the last gives its name.
func (m Member) newPositiveScalar(class string, labels ...string) Scalar {
	targets := prior.NewClassTargets(class, class+"__"+m.Parameter)
	targets[0].SpansResponses, targets[1].SpansResponses = m.Response != "", m.Response != ""
	if m.Parameter == "mu" && m.Response != "" && m.Response != m.Prefix { // a category's
		targets = append(targets, prior.NewClassTargets(class+"__"+m.Response)...)
	}
	if m.Prefix != "" && m.Prefix != m.Parameter {
		targets = append(targets, prior.NewClassTargets(class+"__"+m.Prefix)...)
	}
	for _, label := range labels {
		targets = append(targets, prior.Target{Name: m.nameVariable(class, label), Scope: prior.CoefficientScope})
	}
	return Scalar{Name: targets[len(targets)-1].Name, Targets: targets, Bounds: transform.Positive, EffectScale: 1}
}

func (s *smooth) ListScalars() []Scalar {
	member := s.members[0]
	return []Scalar{member.newPositiveScalar("sds", formula.KeepAlphanumeric(member.Design.Smooth.Call), s.name)}
}

func (s *smooth) DescribeEffects(int) Array { return s.members[0].describeNumberedEffects("s") }
func (s *smooth) WeightCount() int          { return 1 }

func (s *smooth) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	for effect := range s.effectCount {
		visit(effect, effect, 0, 1)
	}
}

type smoothPrior struct {
	Binding
	effectCount float64
}

func (s *smooth) NewPrior(binding Binding) Prior {
	return &smoothPrior{binding, float64(s.effectCount)}
}

func (p *smoothPrior) ComputeWeights() float64 {
	sd := p.Scalars[0].Value
	p.Weights[0] = 1 / (sd * sd)
	return -p.effectCount * math.Log(sd)
}

func (p *smoothPrior) AddQuadraticForm() float64 {
	adjoint := -vec.Dot(p.Effects[0], p.Effects[0]) / 2
	vec.Axpy(-p.Weights[0], p.Effects[0], p.EffectScores[0])
	p.WeightAdjoints[0] += adjoint
	return adjoint * p.Weights[0]
}

func (p *smoothPrior) Backpropagate() {
	p.ScalarAdjoints[0] -= (2*p.WeightAdjoints[0]*p.Weights[0] + p.effectCount) / p.Scalars[0].Value
}

func (p *smoothPrior) WriteVector([]float64) {}
