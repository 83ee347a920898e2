package term

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

// maxProperCARComponent bounds the dense eigendecomposition for the log determinant of escar.
const maxProperCARComponent = 4000

var carKind = kind{
	name: formula.CARKind, countVariables: func(t *design.Term) int { return len(t.Levels) },
	buildDesign: buildCARDesign, groupMembers: groupCARMembers, describePitfall: describeCARPitfall,
}

// A car is a conditional autoregression on a graph. With K its Laplacian, D its degrees and both 1 at an island,
// the precision of the spatial field is
//
//	escar   (car·K + (1 - car)·D) / sdcar²
//	icar    K / sdcar², and the field sums to zero in each component but the islands
//	bym2    scale·K / (rhocar·sdcar²), likewise
//
// In bym2 the effects are the field plus independent normals of variance (1 - rhocar)·sdcar². The field itself then
// follows them, as further coefficients that no row uses. Weight 0 belongs to K, and weight 1 to the diagonal.
type car struct {
	*graph
	members []Member
	carType string
	offset  int       // the index of the field's first coefficient
	basis   *carBasis // nil for escar

	getScales, getEigenvalues func() []float64
}

func countCAREffects(t *design.Term) int {
	if t.CARType == formula.BYM2 {
		return 2 * len(t.Levels)
	}
	return len(t.Levels)
}

func buildCARDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	return []likelihood.Indexed{{Levels: countCAREffects(t), Level: rows.Level}}
}

func groupCARMembers(members []Member) (terms []Term, err error) {
	for i, member := range members {
		t := member.Design
		c := &car{graph: newGraph(t.Matrix), members: members[i : i+1], carType: t.CARType, offset: countCAREffects(t) - len(t.Levels)}
		c.getScales = sync.OnceValue(func() []float64 {
			if c.carType == formula.BYM2 {
				return c.computeScales()
			}
			return slices.Repeat([]float64{1}, len(t.Levels))
		})
		c.getEigenvalues = sync.OnceValue(c.computeEigenvalues)
		if t.CARType != formula.ProperCAR {
			c.basis = newCARBasis(c.graph, c.offset)
		} else if slices.ContainsFunc(c.components, func(regions []int32) bool { return len(regions) > maxProperCARComponent }) {
			return nil, inputerr.Errorf(`formula: car() of type "escar" is limited to %d connected regions; the types "icar" and "bym2" have no limit`, maxProperCARComponent)
		}
		terms = append(terms, c)
	}
	return terms, nil
}

func describeCARPitfall(d *design.Design, part, term int) string {
	t := &d.Parts[part].Terms[term]
	var sentences []string
	if slices.ContainsFunc(t.Matrix.Values, func(value float64) bool { return value != 1 }) {
		sentences = append(sentences, "car() takes every non-zero entry of its matrix as 1, as brms does.")
	}
	components := newGraph(t.Matrix).components
	connectedCount := len(slices.DeleteFunc(slices.Clone(components), func(regions []int32) bool { return len(regions) == 1 }))
	if islandCount := len(components) - connectedCount; islandCount > 0 {
		sentences = append(sentences, fmt.Sprintf("Levels of %s without a neighbour: %d. Their effects are independent, with the sd sdcar.", t.Factor, islandCount))
	}
	if connectedCount > 1 && t.CARType != formula.ProperCAR {
		sentences = append(sentences, fmt.Sprintf("The graph of %s has %d connected components. The spatial effects sum to zero in each; add a factor to let their mean levels differ.", t.Factor, connectedCount))
	}
	return strings.Join(sentences, " ")
}

func (c *car) Kind() string              { return formula.CARKind }
func (c *car) Name() string              { return "car" }
func (c *car) Members() []Member         { return c.members }
func (c *car) EffectCount() int          { return c.offset + len(c.neighbours) }
func (c *car) DescribeVector() Vector    { return Vector{} }
func (c *car) GetMarginalWeight(int) int { return 0 }

func (c *car) WeightCount() int {
	if c.carType == formula.IntrinsicCAR {
		return 1
	}
	return 2
}

func (c *car) Basis() Basis {
	if c.basis == nil {
		return nil
	}
	return c.basis
}

func (c *car) DescribeEffects(int) Array {
	m := c.members[0]
	return Array{design.JoinNames("rcar", "_", m.Prefix), []Dimension{{m.Design.Factor, m.Design.Levels}}}
}

func (c *car) ListScalars() []Scalar {
	sd := c.newScalar("sdcar", transform.Positive)
	if c.carType == formula.IntrinsicCAR {
		return []Scalar{sd}
	}
	class, defaultPrior := "car", prior.New("uniform", 0, 1)
	if c.carType == formula.BYM2 {
		class, defaultPrior = "rhocar", prior.New("beta", 1, 1)
	}
	fraction := c.newScalar(class, transform.Interval{Upper: 1})
	fraction.DefaultPrior, fraction.InitialValue = &defaultPrior, 0.5
	return []Scalar{sd, fraction}
}

func (c *car) newScalar(class string, bounds transform.Interval) Scalar {
	name := design.JoinNames(class, "_", c.members[0].Prefix)
	return Scalar{Name: name, Targets: prior.NewClassTargets(name), Bounds: bounds, EffectScale: 1}
}

// carRidge keeps the Laplacian's precision in the flows of a deep tree positive definite.
const carRidge = 1e-13

func (c *car) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	scales := c.getScales()
	var summands []summand
	for region, neighbours := range c.neighbours {
		switch c.carType {
		case formula.ProperCAR:
			visit(region, region, 1, float64(max(len(neighbours), 1)))
		case formula.BYM2:
			visit(region, region, 1, 1)
		}
		if len(neighbours) == 0 {
			visit(c.offset+region, c.offset+region, 0, 1)
		}
		for _, neighbour := range neighbours {
			if int(neighbour) < region {
				summands = appendStencil(summands[:0], c.Basis(), c.offset+region, 1)
				summands = appendStencil(summands, c.Basis(), c.offset+int(neighbour), -1)
				visitOuterProduct(summands, carRidge, func(row, column int, value float64) { visit(row, column, 0, scales[region]*value) })
			}
		}
	}
}

type carPrior struct {
	Binding
	*car
	scales []float64
	// The derivatives of half the log determinant, and of each weight, in the second scalar.
	logDetDerivative  float64
	weightDerivatives [2]float64
	fieldRank         float64
}

func (c *car) NewPrior(binding Binding) Prior {
	p := &carPrior{Binding: binding, car: c, scales: c.getScales(), fieldRank: float64(len(c.neighbours))}
	for _, regions := range c.components {
		if c.basis != nil && len(regions) > 1 {
			p.fieldRank--
		}
	}
	return p
}

func (p *carPrior) ComputeWeights() float64 {
	sd := p.Scalars[0].Value
	precision, logDensity := 1/(sd*sd), -(p.fieldRank+float64(p.offset))*math.Log(sd)
	if p.carType == formula.IntrinsicCAR {
		p.Weights[0] = precision
		return logDensity
	}
	fraction := p.Scalars[1].Value
	complement := 1 - fraction
	if p.carType == formula.BYM2 {
		p.Weights[0], p.Weights[1] = precision/fraction, precision/complement
		p.weightDerivatives = [2]float64{-p.Weights[0] / fraction, p.Weights[1] / complement}
		p.logDetDerivative = (float64(p.offset)/complement - p.fieldRank/fraction) / 2
		return logDensity - (p.fieldRank*math.Log(fraction)+float64(p.offset)*math.Log(complement))/2
	}
	p.Weights[0], p.Weights[1] = precision*fraction, precision*complement
	p.weightDerivatives, p.logDetDerivative = [2]float64{precision, -precision}, 0
	for _, eigenvalue := range p.getEigenvalues() {
		logDensity += math.Log1p(-fraction*eigenvalue) / 2
		p.logDetDerivative -= eigenvalue / (1 - fraction*eigenvalue) / 2
	}
	return logDensity
}

func (p *carPrior) AddQuadraticForm() float64 {
	effects, scores := p.Effects[0], p.EffectScores[0]
	field, fieldScores := effects[p.offset:], scores[p.offset:]
	var squares [2]float64
	for region, neighbours := range p.neighbours {
		value, degree := field[region], float64(max(len(neighbours), 1))
		product := 0.0 // of K and the field
		for _, neighbour := range neighbours {
			product += value - field[neighbour]
		}
		if product *= p.scales[region]; len(neighbours) == 0 {
			product = value
		}
		squares[0] += value * product
		fieldScores[region] -= p.Weights[0] * product
		switch {
		case p.offset > 0:
			residual := effects[region] - value
			squares[1] += residual * residual
			scores[region] -= p.Weights[1] * residual
			fieldScores[region] += p.Weights[1] * residual
		case p.basis == nil:
			squares[1] += degree * value * value
			scores[region] -= p.Weights[1] * degree * value
		}
	}
	logDensity := 0.0
	for k, weight := range p.Weights {
		p.WeightAdjoints[k] -= squares[k] / 2
		logDensity -= weight * squares[k] / 2
	}
	return logDensity
}

func (p *carPrior) Backpropagate() {
	sd := p.Scalars[0].Value
	p.ScalarAdjoints[0] -= (p.fieldRank + float64(p.offset)) / sd
	for k, adjoint := range p.WeightAdjoints {
		p.ScalarAdjoints[0] -= 2 * adjoint * p.Weights[k] / sd
	}
	if len(p.Scalars) > 1 {
		p.ScalarAdjoints[1] += p.logDetDerivative + p.WeightAdjoints[0]*p.weightDerivatives[0] + p.WeightAdjoints[1]*p.weightDerivatives[1]
	}
}

func (p *carPrior) WriteVector([]float64) {}

// NewConditionalSampler has nothing to simulate, since the design refuses a region that the graph lacks.
func (c *car) NewConditionalSampler(SamplerContext) ConditionalSampler {
	return &iidSampler{fittedCount: len(c.neighbours)}
}
