package whiten

import (
	"math"
	"slices"

	"gpusample/internal/partition"
	"gpusample/likelihood"
)

// dispersion follows the parameters of the Dispersions in each class of cells that share their factor levels.
// Their numeric predictors are left out: they average to about zero within a class.
//
// A class has a scale for each response's information. The information between two coupled responses has the
// geometric mean of their scales. Their correlation stays that of the expansion point, unless followsResidual.
type dispersion struct {
	responses       []responseDispersion
	responseOf      []int // per predictor, or -1 if it is no mean
	classes         *partition.Partition
	pairs           [][2]int // of coupled responses, the later first; their scales follow the responses' own
	followsResidual bool
}

type responseDispersion struct {
	Dispersion
	terms   int   // indices per class; 0 if the scale stays 1
	indices []int // whose sum is the class's linear predictor
}

// minRowsForFixedDispersion is the mean size of pooled classes from which their dispersions are as good as fixed.
const minRowsForFixedDispersion = 200

// spansStages reports whether a block correlates a mean's effects with another predictor's.
func (p *Plan) spansStages(block *Block) bool {
	isMean := func(s int) bool { return p.findResponse(p.Columns[s].Predictor) >= 0 }
	return slices.ContainsFunc(block.Columns, isMean) && slices.ContainsFunc(block.Columns, func(s int) bool { return !isMean(s) })
}

// newDispersion returns nil where the map can follow no dispersion, which must be known before the means are
// mapped. maySplit allows a block of independent levels to be split between the stages for that.
func (p *Plan) newDispersion(maySplit bool) *dispersion {
	if p.Cells.Count == 0 || slices.ContainsFunc(p.Blocks, func(block Block) bool {
		return p.spansStages(&block) && (!maySplit || block.Stencil != nil || block.Precision.GetMarginalWeight(0) < 0)
	}) {
		return nil
	}
	s, followed := &dispersion{classes: p.whole}, make([][]DesignColumn, len(p.Dispersions))
	for r, own := range p.Dispersions {
		followed[r] = p.listFollowedColumns(own)
		s.classes = p.splitByColumns(s.classes, followed[r])
	}
	if slices.Concat(followed...) == nil {
		return nil
	}
	for r, own := range p.Dispersions {
		response := responseDispersion{Dispersion: own, terms: len(followed[r])}
		for _, cell := range s.classes.First {
			for _, designColumn := range followed[r] {
				response.indices = append(response.indices, designColumn.getIndex(cell))
			}
		}
		s.responses = append(s.responses, response)
		for earlier, other := range p.Dispersions[:r] {
			if p.areCoupled(own.Means[len(own.Means)-1], other.Means[len(other.Means)-1]) { // non-linear parameters come last
				s.pairs = append(s.pairs, [2]int{r, earlier})
			}
		}
	}
	s.followsResidual = p.Residual != nil && p.Series == nil && !slices.ContainsFunc(p.Dispersions, func(d Dispersion) bool { return !d.IsQuadratic })
	for predictor := range p.Units {
		s.responseOf = append(s.responseOf, p.findResponse(predictor))
	}
	return s
}

func (p *Plan) splitByColumns(classes *partition.Partition, columns []DesignColumn) *partition.Partition {
	for _, designColumn := range columns {
		classes = p.split(classes, designColumn.Level, designColumn.Levels)
	}
	return classes
}

// listFollowedColumns returns the design columns whose sum is a dispersion's predictor, or nil if it is not followed.
func (p *Plan) listFollowedColumns(d Dispersion) (followed []DesignColumn) {
	if d.Predictor < 0 {
		return nil
	}
	predictor := likelihood.LayOut(p.Cells.Designs)[d.Predictor]
	if predictor.Constant() {
		return []DesignColumn{{First: predictor.First}}
	}
	pooled := true
	for i, designColumn := range p.Columns {
		switch {
		case designColumn.Predictor != d.Predictor:
		case designColumn.Value == nil:
			followed, pooled = append(followed, designColumn), pooled && (p.grouped[i] || designColumn.Level == nil)
		case !d.Log:
			return nil
		}
	}
	classCount := p.splitByColumns(p.whole, followed).Size()
	if isFixed := pooled && classCount > 100 && p.Rows > minRowsForFixedDispersion*classCount; isFixed || !d.Log && predictor.Offset != nil {
		return nil
	}
	return followed
}

// isLate reports whether a predictor is mapped once the dispersions are known. s may be nil.
func (s *dispersion) isLate(predictor int) bool { return s != nil && s.responseOf[predictor] >= 0 }

// followsDispersion reports whether a design column's information follows the dispersion.
func (p *Plan) followsDispersion(designColumn int) bool {
	return p.dispersion.isLate(p.Columns[designColumn].Predictor)
}

func (s *dispersion) countScales() int { return s.classes.Size() * (len(s.responses) + len(s.pairs)) }

// findFirstScale returns the index of a product's scale in class 0, which those of the other classes follow.
func (p *Plan) findFirstScale(pr *product) int {
	s := p.dispersion
	index := s.responseOf[p.Columns[pr.a].Predictor]
	if other := s.responseOf[pr.otherPredictor]; other != index {
		index = len(s.responses) + slices.Index(s.pairs, [2]int{max(index, other), min(index, other)})
	}
	return index * s.classes.Size()
}

// findUniformScale returns the index of the scale of all a structure's information, or -1 if it has several.
func (p *Plan) findUniformScale(f *structure) int {
	scale := p.findFirstScale(f.products[0])
	if p.dispersion.classes.Size() > 1 || slices.ContainsFunc(f.products, func(pr *product) bool { return p.findFirstScale(pr) != scale }) {
		return -1
	}
	return scale
}

// measureAtExpansion is measure over the quadrature points. A sum of squares that follows its dispersion is exactly
// quadratic in the mean, so only the dispersion moves for it: if both did, the average would shift the conditional
// mean by a fraction of the expansion point's sigma, which is many sds once sigma is small.
func (p *Plan) measureAtExpansion(products []*product, expansion *ExpansionPoint) {
	points := expansion.QuadraturePoints
	if p.dispersion == nil || len(points) == 1 && !p.followsResidual() || !slices.ContainsFunc(p.Dispersions, func(d Dispersion) bool { return d.IsQuadratic }) {
		p.measure(products, points)
		return
	}
	isQuadratic := func(predictor int) bool {
		return p.dispersion.isLate(predictor) && p.Dispersions[p.dispersion.responseOf[predictor]].IsQuadratic
	}
	var quadratic, others []*product
	for _, pr := range products {
		if isQuadratic(p.Columns[pr.a].Predictor) {
			quadratic = append(quadratic, pr)
		} else {
			others = append(others, pr)
		}
	}
	if others != nil {
		p.measure(others, points)
	}
	centred := make([][]float64, len(points))
	for k, point := range points {
		centred[k] = slices.Clone(point)
		for index, predictor := range likelihood.LayOut(p.Cells.Designs) {
			if isQuadratic(index) {
				copy(centred[k][predictor.First:predictor.End], expansion.Coef[predictor.First:])
			}
		}
	}
	if p.followsResidual() {
		p.measureWithoutCorrelations(quadratic, centred, expansion)
	} else {
		p.measure(quadratic, centred)
	}
}

func (r *responseDispersion) computeEta(coef []float64, class int) float64 {
	sum := 0.0
	for _, index := range r.indices[class*r.terms:][:r.terms] {
		sum += coef[index]
	}
	return sum
}

// selectScales returns the values of each class for one response, or for the pair index - len(s.responses).
func (s *dispersion) selectScales(values []float64, index int) []float64 {
	return values[index*s.classes.Size():][:s.classes.Size()]
}

// computeScales sets each class's information, relative to that at the expansion point.
func (s *dispersion) computeScales(coef, expansion, scales []float64) {
	for index := range s.responses {
		r, own := &s.responses[index], s.selectScales(scales, index)
		for class := range own {
			if eta, at := r.computeEta(coef, class), r.computeEta(expansion, class); r.Log || r.terms == 0 {
				own[class] = math.Exp(r.Power * (eta - at))
			} else {
				own[class] = math.Pow(eta/at, r.Power)
			}
		}
	}
	for k, pair := range s.pairs {
		own, first, second := s.selectScales(scales, len(s.responses)+k), s.selectScales(scales, pair[0]), s.selectScales(scales, pair[1])
		for class := range own {
			own[class] = math.Sqrt(first[class] * second[class])
		}
	}
}

// backpropagate adds to grad the derivative through the scales. It overwrites scaleAdjoints.
func (s *dispersion) backpropagate(coef, scales, scaleAdjoints, grad []float64) {
	for k, pair := range s.pairs {
		own, ownAdjoints := s.selectScales(scales, len(s.responses)+k), s.selectScales(scaleAdjoints, len(s.responses)+k)
		for _, index := range pair {
			factors, adjoints := s.selectScales(scales, index), s.selectScales(scaleAdjoints, index)
			for class, scale := range own {
				adjoints[class] += ownAdjoints[class] * scale / (2 * factors[class])
			}
		}
	}
	for index := range s.responses {
		r, adjoints := &s.responses[index], s.selectScales(scaleAdjoints, index)
		for class, scale := range s.selectScales(scales, index) {
			score := adjoints[class] * r.Power * scale
			if !r.Log {
				score /= r.computeEta(coef, class)
			}
			for _, coefficient := range r.indices[class*r.terms:][:r.terms] {
				grad[coefficient] += score
			}
		}
	}
}
