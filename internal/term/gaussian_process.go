package term

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
)

var gaussianProcessKind = kind{
	name: formula.GaussianProcessKind, countVariables: countSmoothEffects, buildDesign: buildExactProcessDesign, groupMembers: groupProcessMembers,
}

// A Standardized term has variables that are independent standard normal a priori, in place of its effects. Both methods
// convert in place, given the values of the term's scalars.
type Standardized interface {
	StandardizeEffects(scalars, values []float64)
	RestoreEffects(scalars, values []float64)
}

// A gaussianProcess has the squared exponential kernel. Its scalars are the sd and then the length scales.
type gaussianProcess struct {
	diagonal
	*design.GaussianProcess
}

func groupProcessMembers(members []Member) (terms []Term, err error) {
	for _, member := range members {
		process := gaussianProcess{newSmoothDiagonal(member), member.Design.Smooth.Process}
		if process.BasisSize == 0 {
			terms = append(terms, &exactProcess{process})
		} else {
			terms = append(terms, &approximateProcess{process, process.ListFrequencies()})
		}
	}
	return terms, nil
}

func (g *gaussianProcess) DescribeEffects(int) Array {
	return g.members[0].describeNumberedEffects("zgp")
}

// initialLengthScale is a fraction of the greatest distance.
const initialLengthScale = 0.15

func (g *gaussianProcess) ListScalars() []Scalar {
	scalars := []Scalar{g.members[0].newPositiveScalar("sdgp", g.name)}
	if g.BasisSize > 0 {
		scalars[0].EffectScale = 1 / math.Sqrt(float64(g.effectCount))
	}
	for _, distances := range g.LengthScales {
		scalar := g.members[0].newPositiveScalar("lscale", g.name+distances.Suffix)
		for i := range scalar.Targets[:len(scalar.Targets)-1] {
			scalar.Targets[i].SpansResponses = true // each length scale has its own default prior
		}
		scalar.DefaultPrior, scalar.InitialValue = new(solveLengthScalePrior(distances)), initialLengthScale*distances.MaxDistance
		scalars = append(scalars, scalar)
	}
	return scalars
}

// solveLengthScalePrior returns brms's default: the inverse gamma with 1% of its mass on each side of the distances' range.
func solveLengthScalePrior(distances design.LengthScale) prior.Prior {
	const tailMass, decimals = 0.01, 1e6
	if distances.MinDistance == distances.MaxDistance { // there is no solution
		return prior.New("normal", 0, 0.5)
	}
	lower, upper := 1.0, 1e6 // bounds on the shape
	for range 60 {
		shape := math.Sqrt(lower * upper)
		if scale := distances.MaxDistance * mathext.GammaIncRegInv(shape, tailMass); mathext.GammaIncRegComp(shape, scale/distances.MinDistance) > tailMass {
			lower = shape
		} else {
			upper = shape
		}
	}
	scale := distances.MaxDistance * mathext.GammaIncRegInv(lower, tailMass)
	if scale > 1e-4 {
		scale = math.Round(scale*decimals) / decimals
	}
	return prior.New("inv_gamma", math.Round(lower*decimals)/decimals, scale)
}

// getLengthScaleIndex returns the index among the scalars of an input's length scale.
func (g *gaussianProcess) getLengthScaleIndex(input int) int { return 1 + input%len(g.LengthScales) }

// An approximateProcess has independent coefficients, whose variances are the spectral density at their sines' frequencies.
type approximateProcess struct {
	gaussianProcess
	frequencies [][]float64
}

// minSpectralDecay is added to the spectral density relative to its peak, which would otherwise underflow. It gives a
// coefficient an sd below the rounding error of the others.
const minSpectralDecay = 1e-32

// computeVariance returns that of an effect, and the fraction of it that decays with the frequency.
func (a *approximateProcess) computeVariance(scalars []float64, effect int) (variance, decayingFraction float64) {
	peak, exponent := scalars[0]*scalars[0], 0.0
	for input, frequency := range a.frequencies[effect] {
		lengthScale := scalars[a.getLengthScaleIndex(input)]
		peak *= math.Sqrt2 * math.SqrtPi * lengthScale
		exponent -= lengthScale * lengthScale * frequency * frequency / 2
	}
	decay := math.Exp(exponent)
	return peak * (decay + minSpectralDecay), decay / (decay + minSpectralDecay)
}

func (a *approximateProcess) StandardizeEffects(scalars, values []float64) {
	for effect := range values {
		variance, _ := a.computeVariance(scalars, effect)
		values[effect] /= math.Sqrt(variance)
	}
}

func (a *approximateProcess) RestoreEffects(scalars, values []float64) {
	for effect := range values {
		variance, _ := a.computeVariance(scalars, effect)
		values[effect] *= math.Sqrt(variance)
	}
}

type approximateProcessPrior struct {
	diagonalPrior
	process                         *approximateProcess
	scalarValues, decayingFractions []float64
}

func (a *approximateProcess) NewPrior(binding Binding) Prior {
	return &approximateProcessPrior{diagonalPrior{binding}, a, make([]float64, len(binding.Scalars)), make([]float64, a.effectCount)}
}

func (b *Binding) copyScalarValues(values []float64) {
	for i, scalar := range b.Scalars {
		values[i] = scalar.Value
	}
}

func (p *approximateProcessPrior) ComputeWeights() float64 {
	p.copyScalarValues(p.scalarValues)
	for effect := range p.Weights {
		variance, fraction := p.process.computeVariance(p.scalarValues, effect)
		p.Weights[effect], p.decayingFractions[effect] = 1/variance, fraction
	}
	return p.computeHalfLogDeterminant()
}

func (p *approximateProcessPrior) Backpropagate() {
	for effect, frequencies := range p.process.frequencies {
		adjoint := -p.computeLogWeightAdjoint(effect) // of the log variance
		p.ScalarAdjoints[0] += 2 * adjoint / p.scalarValues[0]
		for input, frequency := range frequencies {
			index := p.process.getLengthScaleIndex(input)
			p.ScalarAdjoints[index] += adjoint * (1/p.scalarValues[index] - p.decayingFractions[effect]*p.scalarValues[index]*frequency*frequency)
		}
	}
}
