package term

import (
	"slices"

	"gpusample/internal/prior"
	"gpusample/internal/transform"
)

// A stratified term is gr(g, by = ): an iid term whose sds and correlations differ between strata of the levels.
// Its scalars, its vector and its weights are those of iid, for one stratum after another.
type stratified struct{ *iid }

func (t stratified) countStrata() int { return len(t.members[0].Design.Strata.Names) }
func (t stratified) WeightCount() int { return t.countStrata() * t.iid.WeightCount() }

// GetMarginalWeight is -1, since a member has one for each stratum.
func (t stratified) GetMarginalWeight(int) int { return -1 }

func (t stratified) ListScalars() (scalars []Scalar) {
	for _, stratum := range t.members[0].Design.Strata.Names {
		for _, scalar := range t.iid.ListScalars() {
			scalar.Name += ":" + stratum
			scalar.Targets = append(scalar.Targets, prior.Target{Name: scalar.Name, Scope: prior.CoefficientScope})
			scalars = append(scalars, scalar)
		}
	}
	return scalars
}

func (t stratified) DescribeVector() Vector {
	vector := t.iid.DescribeVector()
	vector.Names = nil
	for _, stratum := range t.members[0].Design.Strata.Names {
		vector.Names = append(vector.Names, t.nameCorrelations(":"+stratum)...)
	}
	return vector
}

func (t stratified) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	strata := t.members[0].Design.Strata.Indices
	t.iid.VisitPrecisionBasis(func(row, column, weightIndex int, value float64) {
		visit(row, column, int(strata[row%len(strata)])*t.iid.WeightCount()+weightIndex, value)
	})
}

// A stratifiedPrior has an iidPrior for each stratum, which is bound to copies of the stratum's effects.
type stratifiedPrior struct {
	Binding
	priors []*iidPrior
	levels [][]int // per stratum
}

// selectChunk returns one of count equal parts of x.
func selectChunk[T any](x []T, index, count int) []T {
	return x[index*len(x)/count : (index+1)*len(x)/count]
}

func (t stratified) NewPrior(binding Binding) Prior {
	count := t.countStrata()
	p := &stratifiedPrior{Binding: binding, levels: make([][]int, count)}
	for level, stratum := range t.members[0].Design.Strata.Indices {
		p.levels[stratum] = append(p.levels[stratum], level)
	}
	for k, levels := range p.levels {
		own := Binding{
			Scalars: selectChunk(binding.Scalars, k, count), ScalarAdjoints: selectChunk(binding.ScalarAdjoints, k, count),
			Vector: selectChunk(binding.Vector, k, count), VectorAdjoints: selectChunk(binding.VectorAdjoints, k, count),
			Weights: selectChunk(binding.Weights, k, count), WeightAdjoints: selectChunk(binding.WeightAdjoints, k, count),
			VectorPriorArgs: binding.VectorPriorArgs,
		}
		for range binding.Effects {
			own.Effects, own.EffectScores = append(own.Effects, make([]float64, len(levels))), append(own.EffectScores, make([]float64, len(levels)))
		}
		p.priors = append(p.priors, newIIDPrior(own, len(levels), nil))
	}
	return p
}

func (p *stratifiedPrior) ComputeWeights() (logDensity float64) {
	for _, own := range p.priors {
		logDensity += own.ComputeWeights()
	}
	return logDensity
}

func (p *stratifiedPrior) AddQuadraticForm() (logDensity float64) {
	for k, own := range p.priors {
		for member, effects := range p.Effects {
			for i, level := range p.levels[k] {
				own.Effects[member][i], own.EffectScores[member][i] = effects[level], 0
			}
		}
		logDensity += own.AddQuadraticForm()
		for member, scores := range p.EffectScores {
			for i, level := range p.levels[k] {
				scores[level] += own.EffectScores[member][i]
			}
		}
	}
	return logDensity
}

func (p *stratifiedPrior) Backpropagate() {
	for _, own := range p.priors {
		own.Backpropagate()
	}
}

func (p *stratifiedPrior) WriteVector(values []float64) {
	for k, own := range p.priors {
		own.WriteVector(selectChunk(values[:len(p.Vector)], k, len(p.priors)))
	}
}

// A stratifiedSampler passes each unseen level to the iidSampler of its stratum.
type stratifiedSampler struct {
	ConditionalSampler
	samplers []ConditionalSampler
	strata   []int32 // per level
}

func (t stratified) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	s := &stratifiedSampler{strata: slices.Clip(context.Rows.Strata)}
	for k := range t.countStrata() {
		s.samplers = append(s.samplers, t.iid.NewConditionalSampler(t.selectStratum(context, k)))
	}
	s.ConditionalSampler = s.samplers[0]
	return s
}

func (s *stratifiedSampler) PlanStep(level int) Step {
	return s.samplers[s.strata[level]].PlanStep(level)
}

// selectStratum returns a context whose hyperparameters are those of iid in one stratum.
func (t stratified) selectStratum(context SamplerContext, stratum int) SamplerContext {
	sdCount, correlationCount, getDraws := len(t.members), transform.PackedIndex(len(t.members)-1, 0), context.GetDraws
	context.GetDraws = func(hyperparameter int) []float64 {
		if hyperparameter < sdCount {
			return getDraws(stratum*sdCount + hyperparameter)
		}
		return getDraws(t.countStrata()*sdCount + stratum*correlationCount + hyperparameter - sdCount)
	}
	return context
}
