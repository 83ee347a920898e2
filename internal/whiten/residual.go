package whiten

import (
	"math"
	"slices"

	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// A Residual describes the correlations between the responses' residuals. The caller sets WeightCount inputs, which
// start with the packed lower triangle of W, the inverse of the correlation matrix.
//
// For normal responses the map follows W exactly. With n a cell's weight, s its scales and r its residuals, the
// information between means j and k is W[j][k]·n/(s[j]·s[k]), and the score of mean j is the sum over k of that times
// r[k]. So each term is measured without correlations, and has the scale of its pair of responses, times W[j][k].
type Residual struct {
	FirstCoefficient int // of the predictors that are all 0 without correlations
	WeightCount      int
}

func (p *Plan) followsResidual() bool { return p.dispersion != nil && p.dispersion.followsResidual }

// listScoreProducts returns the products that add up to a design column's score.
func (p *Plan) listScoreProducts(a int) []*product {
	own := p.getProduct(a, scoreColumn)
	products := []*product{own}
	if !p.followsResidual() || !p.followsDispersion(a) {
		return products
	}
	for r, response := range p.Dispersions {
		if response.Means[0] == p.Columns[a].Predictor {
			continue
		}
		key := [2]int{a, scoreColumn - 1 - r}
		if p.products[key] == nil {
			p.products[key] = &product{a: a, b: scoreColumn, otherPredictor: response.Means[0], classes: own.classes}
		}
		products = append(products, p.products[key])
	}
	return products
}

// measureWithoutCorrelations measures the products of the means, in units in which each response's own scale is 1 at
// the expansion point. It changes points.
func (p *Plan) measureWithoutCorrelations(products []*product, points [][]float64, expansion *ExpansionPoint) {
	for _, point := range points {
		clear(point[p.Residual.FirstCoefficient:][:transform.PackedIndex(len(p.Dispersions)-1, 0)])
	}
	curvature := p.newCurvature(products)
	curvature.allocateResidualWeights()
	p.measureWith(products, points, curvature)
	weights, s := expansion.Weights[p.firstWeights[len(p.Blocks)]:], p.dispersion
	for _, pr := range products {
		vec.Scale(pr.sums, computeWeightUnit(weights, s.responseOf[p.Columns[pr.a].Predictor], s.responseOf[pr.otherPredictor]), pr.sums)
	}
}

func computeWeightUnit(weights []float64, j, k int) float64 {
	return math.Sqrt(weights[transform.PackedIndex(j, j)] * weights[transform.PackedIndex(k, k)])
}

// allocateResidualWeights makes the curvature derive the weights between means from their own.
func (c *curvature) allocateResidualWeights() {
	c.residualWeights = map[[2]int]residualWeights{}
	for _, response := range c.Dispersions {
		a := response.Means[0]
		c.between[a] = make([][]float64, a+1)
		c.between[a][a] = make([]float64, c.batchSize)
		for _, other := range c.Dispersions {
			if b := other.Means[0]; b != a {
				c.residualWeights[[2]int{a, b}] = residualWeights{make([]float64, c.batchSize), make([]float64, c.batchSize)}
			}
		}
	}
}

// residualWeights holds n/(s[j]·s[k]) for each cell of a batch, and that times r[k].
type residualWeights struct{ information, scores []float64 }

func (c *curvature) deriveResidualWeights(start, end int) {
	for pair, weights := range c.residualWeights {
		own, other := c.between[pair[0]][pair[0]], c.between[pair[1]][pair[1]]
		for i := start; i < end; i++ {
			weights.information[i], weights.scores[i] = math.Sqrt(own[i]*other[i]), 0
			if other[i] > 0 {
				weights.scores[i] = weights.information[i] / other[i] * c.scores[pair[1]][i]
			}
		}
	}
}

// visitResidualFactors visits each response and each pair, with the index of its entry of W and that entry's unit.
func (s *dispersion) visitResidualFactors(expansionWeights []float64, visit func(index, weightIndex int, unit float64)) {
	for r := range s.responses {
		visit(r, transform.PackedIndex(r, r), computeWeightUnit(expansionWeights, r, r))
	}
	for k, pair := range s.pairs {
		visit(len(s.responses)+k, transform.PackedIndex(pair[0], pair[1]), computeWeightUnit(expansionWeights, pair[0], pair[1]))
	}
}

// computeExpansionScales returns the scales at the expansion point.
func (m *Map) computeExpansionScales() []float64 {
	s := m.dispersion
	if s == nil {
		return []float64{1}
	}
	scales := slices.Repeat([]float64{1}, s.countScales())
	if s.followsResidual {
		s.visitResidualFactors(m.residualWeights, func(index, weightIndex int, unit float64) {
			vec.Fill(s.selectScales(scales, index), m.residualWeights[weightIndex]/unit)
		})
	}
	return scales
}

// GetResidualWeights returns the Residual's parts of Inputs and InputAdjoints.
func (w *Workspace) GetResidualWeights() (weights, adjoints []float64) {
	first := w.scales - len(w.residualWeights)
	return w.Inputs[first:w.scales], w.InputAdjoints[first:w.scales]
}

// computeScales sets the scales among the inputs.
func (w *Workspace) computeScales(coef []float64) {
	s, scales := w.dispersion, w.Inputs[w.scales:]
	if s.computeScales(coef, w.expansion, scales); !s.followsResidual {
		return
	}
	copy(w.uncorrelatedScales, scales)
	weights, _ := w.GetResidualWeights()
	s.visitResidualFactors(w.residualWeights, func(index, weightIndex int, unit float64) {
		own := s.selectScales(scales, index)
		vec.Scale(own, weights[weightIndex]/unit, own)
	})
}

// backpropagateScales is the adjoint of computeScales.
func (w *Workspace) backpropagateScales(coef, grad []float64) {
	s, scales, adjoints := w.dispersion, w.Inputs[w.scales:], w.InputAdjoints[w.scales:]
	if s.followsResidual {
		weights, weightAdjoints := w.GetResidualWeights()
		scales = w.uncorrelatedScales
		s.visitResidualFactors(w.residualWeights, func(index, weightIndex int, unit float64) {
			own := s.selectScales(adjoints, index)
			weightAdjoints[weightIndex] += vec.Dot(own, s.selectScales(scales, index)) / unit
			vec.Scale(own, weights[weightIndex]/unit, own)
		})
	}
	s.backpropagate(coef, scales, adjoints, grad)
}
