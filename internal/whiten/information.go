package whiten

import (
	"slices"

	"gpusample/internal/linpred"
	"gpusample/internal/parallel"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// scoreColumn stands for the second design column of a product that sums the gradient and not the information.
const scoreColumn = -1

// A product is the information between two design columns, summed over each class of cells that share both
// levels and the dispersion.
type product struct {
	a, b           int
	otherPredictor int // that of b; in a score, that of a unless the product is one of listScoreProducts's further ones
	classes        *partition.Partition
	sums           []float64
	isEmpty        []bool // per class: whether the predictors are both active in none of its cells; or nil
}

// classes are cached by the identity of the level slices, which design columns on one factor share.
type classKey struct {
	coarser *partition.Partition
	level   *int32
}

func (p *Plan) split(classes *partition.Partition, level []int32, levels int) *partition.Partition {
	if len(level) == 0 {
		return classes
	}
	key := classKey{classes, &level[0]}
	if p.classes[key] == nil {
		p.classes[key] = classes.Split(level, levels)
	}
	return p.classes[key]
}

func (p *Plan) getLevelClasses(designColumn int) *partition.Partition {
	return p.split(p.whole, p.Columns[designColumn].Level, p.Columns[designColumn].Levels)
}

// isNested reports whether each level of design column a lies within one level of design column b.
func (p *Plan) isNested(a, b int) bool {
	return partition.Determines(p.getLevelClasses(a), p.Columns[b].Level)
}

// getProduct returns the product of two design columns, or nil if they cross in too many ways to be worth a look.
func (p *Plan) getProduct(a, b int) *product {
	if b != scoreColumn && (p.Columns[b].Levels > p.Columns[a].Levels || p.Columns[b].Levels == p.Columns[a].Levels && b > a) {
		a, b = b, a
	}
	if known, ok := p.products[[2]int{a, b}]; ok {
		return known
	}
	classes := p.getLevelClasses(a)
	if b != scoreColumn {
		other := &p.Columns[b]
		if classes.Size()*other.Levels > partition.TableLimit && p.Cells.Count > 1e5 && !p.isNested(a, b) {
			p.products[[2]int{a, b}] = nil
			return nil
		}
		classes = p.split(classes, other.Level, other.Levels)
	}
	if p.followsDispersion(a) {
		classes = p.split(classes, p.dispersion.classes.Of, p.dispersion.classes.Size())
	}
	pr := &product{a: a, b: b, otherPredictor: p.Columns[a].Predictor, classes: classes}
	if b != scoreColumn {
		pr.otherPredictor = p.Columns[b].Predictor
	}
	if p.products[[2]int{a, b}] = pr; p.isActive != nil && b != scoreColumn {
		pr.isEmpty = slices.Repeat([]bool{true}, classes.Size())
		isOtherActive := p.isActive[p.Columns[b].Predictor]
		for cell, isActive := range p.isActive[p.Columns[a].Predictor] {
			if isActive && isOtherActive[cell] {
				pr.isEmpty[classes.Class(cell)] = false
			}
		}
	}
	return pr
}

// findActiveCells reports, for each predictor and cell, whether the cell's likelihood depends on the predictor. A
// category that is not on offer has no score anywhere, and its couplings need no entries in a factor.
func (p *Plan) findActiveCells() [][]bool {
	coef, isActive := make([]float64, len(p.Roles)), make([][]bool, len(p.Units))
	for k := range isActive {
		isActive[k] = make([]bool, p.Cells.Count)
	}
	parallel.ForRanges(p.Cells.Count, func(start, end int) {
		scanner := p.getPredictorPlan().NewScanner()
		for from := start; from < end; from += linpred.BlockSize {
			block := scanner.Predict(coef, from, min(from+linpred.BlockSize, end))
			for k, eta := range block.Eta {
				vec.Shift(eta, 1/float64(k+2), eta) // the odds are then irrational, and match no counts
			}
			p.Cells.Family.Density(block)
			for k, scores := range block.Slope {
				for i, score := range scores {
					isActive[k][from+i] = score != 0
				}
			}
		}
	})
	return isActive
}

// measure fills distinct products with the mean information over the quadrature points; or, if that is nil,
// with one unit in every cell, which shows the design alone.
//
// It takes a batch of cells at a time. The cores share the batch's cells to find their information, and then the
// products to add it up. Each sum is thus taken in the order of the cells, whatever the number of cores.
func (p *Plan) measure(products []*product, quadraturePoints [][]float64) {
	var curvature *curvature
	if quadraturePoints != nil {
		curvature = p.newCurvature(products)
		curvature.serial = p.newSerialCurvature(quadraturePoints)
	}
	p.measureWith(products, quadraturePoints, curvature)
}

func (p *Plan) measureWith(products []*product, quadraturePoints [][]float64, curvature *curvature) {
	for _, pr := range products {
		pr.sums = make([]float64, pr.classes.Size(), pr.classes.Size()+cacheLinePadding)
	}
	batchSize := p.Cells.Count
	if curvature != nil {
		batchSize = curvature.batchSize
	}
	const minTaskSize = 1 << 16 // cells times products
	taskCount := min(len(products), 2*parallel.CountWorkers(len(products)), 1+batchSize*len(products)/minTaskSize)
	for start := 0; start < p.Cells.Count; start += batchSize {
		end := min(start+batchSize, p.Cells.Count)
		if curvature != nil {
			curvature.computeBatch(quadraturePoints, start, end)
		}
		parallel.For(taskCount, func(_, task int) {
			p.accumulate(products[task*len(products)/taskCount:(task+1)*len(products)/taskCount], curvature, start, end)
		})
	}
}

// cacheLinePadding keeps the sums of different cores out of one cache line.
const cacheLinePadding = 8

var unitWeights = slices.Repeat([]float64{1}, linpred.BlockSize)

// accumulate adds the cells of the batch [start, end) to the products. A nil curvature gives each cell its design weight.
func (p *Plan) accumulate(products []*product, curvature *curvature, start, end int) {
	var buffers [2][linpred.BlockSize]float64
	for from := start; from < end; from += linpred.BlockSize {
		to := min(from+linpred.BlockSize, end)
		// Consecutive products often share their weights and their first design column.
		var bufferedWeights *float64
		bufferedColumn := scoreColumn
		for _, pr := range products {
			weights := unitWeights[:to-from]
			if curvature != nil {
				weights = curvature.getWeights(pr)[from-start : to-start]
			} else if p.designWeights != nil {
				weights = p.designWeights[from:to]
			}
			if values := p.getValues(curvature, pr, pr.a); values != nil {
				if bufferedWeights != &weights[0] || bufferedColumn != pr.a {
					vec.Mul(buffers[0][:to-from], weights, values[from:to])
					bufferedWeights, bufferedColumn = &weights[0], pr.a
				}
				weights = buffers[0][:to-from]
			}
			if pr.b != scoreColumn && p.getValues(curvature, pr, pr.b) != nil {
				values := p.getValues(curvature, pr, pr.b)[from:to]
				if pr.classes.Of == nil {
					pr.sums[0] += vec.Dot(weights, values)
					continue
				}
				vec.Mul(buffers[1][:to-from], weights, values)
				weights = buffers[1][:to-from]
			}
			if pr.classes.Of == nil {
				pr.sums[0] += vec.Sum(weights)
				continue
			}
			addByClass(pr.sums, pr.classes.Of[from:to], weights)
		}
	}
}

func addByClass(sums []float64, classes []int32, weights []float64) {
	if first := classes[0]; first == classes[len(classes)-1] && slices.Equal(classes[1:], classes[:len(classes)-1]) {
		sums[first] += vec.Sum(weights)
		return
	}
	for i, weight := range weights[:len(classes)] {
		sums[classes[i]] += weight
	}
}
