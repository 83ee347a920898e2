package term

import (
	"slices"

	"gonum.org/v1/gonum/num/dual"

	"gpusample/internal/design"
	"gpusample/internal/serial"
)

// residualComponents write latent residuals as a sum of independent components with fixed filters, each with a sparse
// precision. The first component has a latent value for each residual, and the others' follow. With B the lag operator:
//
//	AR(1)              one autoregression
//	compound symmetry  one value per row and one per series, with the variances 1 - cosy and cosy
//	ARMA(1, 1)         (1 + B)v + (1 - B)w, for two autoregressions whose innovations have the sds (1 ± ma) / 2
//	ar(cov = FALSE)    that with ma = ar[1] and no autoregression; one value of variance (1 - ma²) / 2 precedes a series
//
// The precision of a moving average itself is dense, and no banded one is close to it as |ma| nears 1.
type residualComponents struct {
	process serial.Process
	latents []componentLatent
	basis   additiveBasis
}

type componentLatent struct {
	component int
	previous  int // the index of the latent value before it in an autoregression, or -1
}

// Each component's weights are 1, ar and ar², divided by its innovations' variance.
const weightsPerComponent = 3

func newResidualComponents(process serial.Process, occasions []design.Occasion) *residualComponents {
	c := &residualComponents{process: process, latents: make([]componentLatent, len(occasions)), basis: make(additiveBasis, len(occasions))}
	appendLatent := func(component, previous int) int {
		c.latents = append(c.latents, componentLatent{component, previous})
		return len(c.latents) - 1
	}
	second := -1 // the series' last latent value of the second component
	for i := range occasions {
		previous, isFirst := i-1, startsSeries(occasions, i)
		if isFirst {
			previous, second = -1, -1
		}
		switch {
		case process.Kind == serial.CompoundSymmetry:
			if isFirst {
				second = appendLatent(1, -1)
			}
			c.basis[i] = []summand{{second, 1}}
		case process.Kind == serial.ConditionalARMA && isFirst:
			second = appendLatent(1, -1)
			c.basis[i] = []summand{{second, 1}, {appendLatent(2, -1), 1}}
		case process.Kind == serial.ConditionalARMA || process.MAOrder > 0:
			if isFirst {
				previous, second = appendLatent(0, -1), appendLatent(1, -1)
			}
			next := appendLatent(1, second)
			c.basis[i], second = []summand{{previous, 1}, {next, 1}, {second, -1}}, next
		}
		c.latents[i].previous = previous
	}
	return c
}

func (c *residualComponents) EffectCount() int { return len(c.latents) }

func (c *residualComponents) Basis() Basis {
	if len(c.latents) == len(c.basis) {
		return nil
	}
	return c.basis
}

func (c *residualComponents) countComponents() int {
	return 1 + slices.MaxFunc(c.latents, func(a, b componentLatent) int { return a.component - b.component }).component
}

func (c *residualComponents) WeightCount() int { return weightsPerComponent * c.countComponents() }

func (c *residualComponents) hasAutoregression() bool {
	return c.process.Kind == serial.StationaryARMA && c.process.AROrder > 0
}

func (c *residualComponents) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	for i, latent := range c.latents {
		first := weightsPerComponent * latent.component
		switch visit(i, i, first, 1); {
		case !c.hasAutoregression():
		case latent.previous < 0:
			visit(i, i, first+2, -1)
		default:
			visit(max(i, latent.previous), min(i, latent.previous), first+1, -1)
			visit(latent.previous, latent.previous, first+2, 1)
		}
	}
}

var dualOne = dual.Number{Real: 1}

// computeVariances returns the variance of each component's innovations over sderr², given the process's last parameter.
func (c *residualComponents) computeVariances(x dual.Number) [3]dual.Number {
	sum, difference := dual.Add(dualOne, x), dual.Sub(dualOne, x)
	switch {
	case c.process.Kind == serial.CompoundSymmetry:
		return [3]dual.Number{difference, x}
	case c.Basis() == nil:
		return [3]dual.Number{dualOne}
	}
	return [3]dual.Number{dual.Scale(0.25, dual.Mul(sum, sum)), dual.Scale(0.25, dual.Mul(difference, difference)), dual.Scale(0.5, dual.Mul(sum, difference))}
}

// A componentWeightMap differentiates in forward mode, once for each of its two or three scalars.
type componentWeightMap struct {
	Binding
	*residualComponents
	latentCounts, startCounts []float64 // per component
	scalars, weights          []dual.Number
}

func (c *residualComponents) newWeightMap(binding Binding) weightMap {
	count := c.countComponents()
	m := &componentWeightMap{
		binding, c, make([]float64, count), make([]float64, count), make([]dual.Number, len(binding.Scalars)), make([]dual.Number, len(binding.Weights)),
	}
	for _, latent := range c.latents {
		if m.latentCounts[latent.component]++; latent.previous < 0 {
			m.startCounts[latent.component]++
		}
	}
	return m
}

// differentiate sets weights, and returns half the log determinant, with their derivatives in the scalar of this index.
func (m *componentWeightMap) differentiate(index int) (halfLogDet dual.Number) {
	for k, scalar := range m.Scalars {
		m.scalars[k] = dual.Number{Real: scalar.Value}
	}
	m.scalars[index].Emag = 1
	var ar dual.Number
	if m.hasAutoregression() {
		ar = m.scalars[1]
	}
	variances, logComplement := m.computeVariances(m.scalars[len(m.scalars)-1]), dual.Log(dual.Sub(dualOne, dual.Mul(ar, ar)))
	for component, count := range m.latentCounts {
		weights := m.weights[weightsPerComponent*component:]
		weights[0] = dual.Inv(dual.Mul(dual.Mul(m.scalars[0], m.scalars[0]), variances[component]))
		weights[1] = dual.Mul(weights[0], ar)
		weights[2] = dual.Mul(weights[1], ar)
		halfLogDet = dual.Add(halfLogDet, dual.Add(dual.Scale(count/2, dual.Log(weights[0])), dual.Scale(m.startCounts[component]/2, logComplement)))
	}
	return halfLogDet
}

func (m *componentWeightMap) ComputeWeights() float64 {
	halfLogDet := m.differentiate(0)
	for i, weight := range m.weights {
		m.Weights[i] = weight.Real
	}
	return halfLogDet.Real
}

func (m *componentWeightMap) Backpropagate() {
	for k := range m.Scalars {
		m.ScalarAdjoints[k] += m.differentiate(k).Emag
		for i, adjoint := range m.WeightAdjoints {
			m.ScalarAdjoints[k] += adjoint * m.weights[i].Emag
		}
	}
}

func (m *componentWeightMap) WriteVector([]float64) {}
