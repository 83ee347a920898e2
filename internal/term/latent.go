package term

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

var latentKind = kind{name: formula.LatentKind, countVariables: countIIDVariables, buildDesign: buildIIDDesign, groupMembers: groupLatentMembers}

// A latent term holds the true values of variables that were measured with a known normal error, or not at all. Its
// prior includes the measurements, so it is not centred at 0.
//
// Under me(), the members of a level are jointly normal too, with means μ and precision Ω. The scalars are then μ and the
// sds. The weights are those of the covariance, then Ω·μ, and last the measurements' weight, which is 1.
type latent struct {
	covariance
	levels []string
}

func groupLatentMembers(members []Member) (terms []Term, err error) {
	byFactor := map[string]*latent{}
	for _, member := range members {
		t := byFactor[member.Design.Factor]
		if t == nil || !member.Design.Correlated {
			t = &latent{covariance{name: member.Design.Measurement.Stem}, member.Design.Levels}
			if terms = append(terms, t); member.Design.Correlated {
				byFactor[member.Design.Factor] = t
			}
		}
		t.members = append(t.members, member)
	}
	return terms, nil
}

func (t *latent) getMeasurement(member int) *design.Measurement {
	return t.members[member].Design.Measurement
}

// countMeans is the length of μ.
func (t *latent) countMeans() int {
	if t.getMeasurement(0).HasPopulation {
		return len(t.members)
	}
	return 0
}

func (t *latent) EffectCount() int { return len(t.levels) }
func (t *latent) Basis() Basis     { return nil }

func (t *latent) WeightCount() int {
	if t.countMeans() == 0 {
		return 1
	}
	return t.covariance.WeightCount() + t.countMeans() + 1
}

func (t *latent) DescribeEffects(member int) Array {
	stem, factor := t.getMeasurement(member).Stem, t.members[member].Design.Factor
	if factor == "" {
		return NewVector(stem, t.levels...)
	}
	return Array{stem, []Dimension{{factor, t.levels}}}
}

func (t *latent) ListScalars() []Scalar {
	count := t.countMeans()
	scalars := make([]Scalar, 2*count)
	for k, member := range t.members[:count] {
		newScalar := func(class string, bounds transform.Interval, initial float64) Scalar {
			name := class + "_" + member.ColumnName()
			targets := append(prior.NewClassTargets(class), prior.Target{Name: name, Scope: prior.CoefficientScope})
			return Scalar{Name: name, Targets: targets, Bounds: bounds, Member: k, EffectScale: 1, DefaultPrior: &prior.Flat, InitialValue: initial}
		}
		mean, sd := stat.PopMeanStdDev(t.getMeasurement(k).Values, nil)
		scalars[k], scalars[count+k] = newScalar("meanme", transform.Unbounded, mean), newScalar("sdme", transform.Positive, cmp.Or(sd, 1))
		scalars[k].Unit = sd
	}
	return scalars
}

func (t *latent) DescribeVector() Vector {
	class := design.JoinNames("corme", "_", t.members[0].Design.Factor)
	v := Vector{Targets: slices.Compact([]string{"corme", class}), DefaultPrior: prior.New("lkj", 1)}
	for j, second := range t.members {
		for _, first := range t.members[:j] {
			v.Names = append(v.Names, class+"__"+first.ColumnName()+"__"+second.ColumnName())
		}
	}
	return v
}

func (t *latent) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	if t.countMeans() > 0 {
		(&iid{covariance: t.covariance, levels: t.levels}).VisitPrecisionBasis(visit)
	}
	for k := range t.members {
		for level, standardError := range t.getMeasurement(k).Errors {
			index := k*len(t.levels) + level
			visit(index, index, t.WeightCount()-1, 1/(standardError*standardError))
		}
	}
}

// VisitLinearBasis implements whiten.LinearTerm.
func (t *latent) VisitLinearBasis(visit func(row, weightIndex int, value float64)) {
	last := t.WeightCount() - 1
	for k := range t.members {
		measurement := t.getMeasurement(k)
		for level, standardError := range measurement.Errors {
			index := k*len(t.levels) + level
			if visit(index, last, measurement.Values[level]/(standardError*standardError)); t.countMeans() > 0 {
				visit(index, last-t.countMeans()+k, 1)
			}
		}
	}
}

type latentPrior struct {
	Binding
	term       *latent
	population *iidPrior   // of the deviations from μ, or nil
	precisions [][]float64 // per member, of the measurements
}

func (t *latent) NewPrior(binding Binding) Prior {
	p := &latentPrior{Binding: binding, term: t}
	for k := range binding.Effects {
		precisions := make([]float64, len(t.levels))
		for level, standardError := range t.getMeasurement(k).Errors {
			precisions[level] = 1 / (standardError * standardError)
		}
		p.precisions = append(p.precisions, precisions)
	}
	if count := t.countMeans(); count > 0 {
		own, weightCount := binding, t.covariance.WeightCount()
		own.Scalars, own.Weights, own.Effects, own.EffectScores = binding.Scalars[count:], binding.Weights[:weightCount], nil, nil
		if binding.Effects != nil { // otherwise only the weights are needed
			own.ScalarAdjoints, own.WeightAdjoints = binding.ScalarAdjoints[count:], binding.WeightAdjoints[:weightCount]
		}
		for range binding.Effects {
			own.Effects, own.EffectScores = append(own.Effects, make([]float64, len(t.levels))), append(own.EffectScores, make([]float64, len(t.levels)))
		}
		p.population = newIIDPrior(own, len(t.levels), nil)
	}
	return p
}

// visitMeanWeights visits the summands of Ω·μ: weight meanWeight gets weight precisionWeight times mean j.
func (p *latentPrior) visitMeanWeights(visit func(meanWeight, precisionWeight, j int)) {
	for i := range p.term.members {
		for j := range p.term.members {
			visit(len(p.population.Weights)+i, transform.PackedIndex(max(i, j), min(i, j)), j)
		}
	}
}

func (p *latentPrior) ComputeWeights() (logDensity float64) {
	clear(p.Weights)
	if p.Weights[len(p.Weights)-1] = 1; p.population != nil {
		logDensity = p.population.ComputeWeights()
		p.visitMeanWeights(func(meanWeight, precisionWeight, j int) {
			p.Weights[meanWeight] += p.Weights[precisionWeight] * p.Scalars[j].Value
		})
	}
	return logDensity
}

func (p *latentPrior) AddQuadraticForm() (logDensity float64) {
	if p.population != nil {
		for k, values := range p.Effects {
			vec.Shift(p.population.Effects[k], -p.Scalars[k].Value, values)
			clear(p.population.EffectScores[k])
		}
		logDensity = p.population.AddQuadraticForm()
		for k, scores := range p.population.EffectScores {
			vec.Add(p.EffectScores[k], p.EffectScores[k], scores)
			p.ScalarAdjoints[k] -= vec.Sum(scores)
		}
	}
	for k, values := range p.Effects {
		scores, precisions := p.EffectScores[k], p.precisions[k]
		for level, observed := range p.term.getMeasurement(k).Values {
			residual := observed - values[level]
			scores[level] += precisions[level] * residual
			logDensity -= precisions[level] * residual * residual / 2
		}
	}
	return logDensity
}

func (p *latentPrior) Backpropagate() {
	if p.population == nil {
		return
	}
	p.visitMeanWeights(func(meanWeight, precisionWeight, j int) {
		p.WeightAdjoints[precisionWeight] += p.WeightAdjoints[meanWeight] * p.Scalars[j].Value
		p.ScalarAdjoints[j] += p.WeightAdjoints[meanWeight] * p.Weights[precisionWeight]
	})
	p.population.Backpropagate()
}

func (p *latentPrior) WriteVector(values []float64) { p.population.WriteVector(values) }
