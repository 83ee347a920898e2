package term

import "math"

// A diagonal is the part of a term with one member whose effects are independent, each with a weight of its own.
type diagonal struct {
	name        string
	members     []Member
	effectCount int
}

func (d *diagonal) Kind() string              { return d.members[0].Design.Kind }
func (d *diagonal) Name() string              { return d.name }
func (d *diagonal) Members() []Member         { return d.members }
func (d *diagonal) EffectCount() int          { return d.effectCount }
func (d *diagonal) DescribeVector() Vector    { return Vector{} }
func (d *diagonal) Basis() Basis              { return nil }
func (d *diagonal) WeightCount() int          { return d.effectCount }
func (d *diagonal) GetMarginalWeight(int) int { return 0 }

func (d *diagonal) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	for effect := range d.effectCount {
		visit(effect, effect, effect, 1)
	}
}

func (d *diagonal) NewConditionalSampler(SamplerContext) ConditionalSampler {
	return fittedSampler(d.effectCount)
}

// A diagonalPrior implements the part of Prior that does not depend on how the weights follow the hyperparameters.
type diagonalPrior struct{ Binding }

// computeHalfLogDeterminant returns that of the precision, once the weights are set.
func (p *diagonalPrior) computeHalfLogDeterminant() (sum float64) {
	for _, weight := range p.Weights {
		sum += math.Log(weight) / 2
	}
	return sum
}

// computeLogWeightAdjoint returns the derivative in the log of an effect's weight, with that of computeHalfLogDeterminant.
func (p *diagonalPrior) computeLogWeightAdjoint(effect int) float64 {
	return p.WeightAdjoints[effect]*p.Weights[effect] + 0.5
}

func (p *diagonalPrior) AddQuadraticForm() (logDensity float64) {
	for i, x := range p.Effects[0] {
		p.EffectScores[0][i] -= p.Weights[i] * x
		p.WeightAdjoints[i] -= x * x / 2
		logDensity -= p.Weights[i] * x * x / 2
	}
	return logDensity
}

func (p *diagonalPrior) WriteVector([]float64) {}

// A fittedSampler is the ConditionalSampler of a term with this many effects, which serve all new rows.
type fittedSampler int

func (count fittedSampler) VisitFittedEffects(visit func(offset, effect int)) {
	for effect := range int(count) {
		visit(effect, effect)
	}
}

func (fittedSampler) PlanStep(int) Step { panic("every effect of the term is fitted") }
