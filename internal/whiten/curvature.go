package whiten

import (
	"math"

	"gpusample/family"
	"gpusample/internal/linpred"
	"gpusample/internal/parallel"
	"gpusample/internal/vec"
)

// curvature finds the information of each cell in a batch, by differences of the family's gradient, so that
// a family needs no second derivatives.
type curvature struct {
	*Plan
	batchSize       int
	scores          [][]float64   // [predictor][cell]
	between         [][][]float64 // [predictor][predictor not after it][cell]; nil where no product needs it
	workers         []*curvatureWorker
	residualWeights map[[2]int]residualWeights // by pair of means, or nil
	serial          *serialCurvature           // or nil
}

// A curvatureWorker fills blocks of its curvature on one goroutine.
type curvatureWorker struct {
	*curvature
	scanner    *linpred.Scanner
	saved      []float64
	expansion  [][]float64 // see family.Block.ExpansionEta
	baseScores [][]float64 // the scores at one of the quadrature points
}

const (
	cellsPerTask   = 4 * linpred.BlockSize
	tasksPerWorker = 32      // in a batch; they amortise the wait at its end
	maxBatchValues = 1 << 23 // of scores and between
)

func (p *Plan) newCurvature(products []*product) *curvature {
	n := len(p.Units)
	c := &curvature{Plan: p, scores: make([][]float64, n), between: make([][][]float64, n)}
	pairs := map[[2]int]bool{}
	for _, pr := range products {
		if pr.b != scoreColumn {
			a, b := c.getPredictors(pr)
			pairs[[2]int{a, b}] = true
		}
	}
	c.workers = make([]*curvatureWorker, parallel.CountWorkers(p.Cells.Count/cellsPerTask+1))
	c.batchSize = min(len(c.workers)*tasksPerWorker*cellsPerTask, maxBatchValues/(n+len(pairs)))
	c.batchSize = min(max(c.batchSize/linpred.BlockSize, 1)*linpred.BlockSize, p.Cells.Count)
	for a := range c.scores {
		c.scores[a] = make([]float64, c.batchSize)
	}
	for pair := range pairs {
		a, b := pair[0], pair[1]
		if c.between[a] == nil {
			c.between[a] = make([][]float64, a+1)
		}
		c.between[a][b] = make([]float64, c.batchSize)
	}
	return c
}

func (c *curvature) getPredictors(pr *product) (later, earlier int) {
	a, b := c.Columns[pr.a].Predictor, c.Columns[pr.b].Predictor
	return max(a, b), min(a, b)
}

func (c *curvature) getWeights(pr *product) []float64 {
	if weights, isDerived := c.residualWeights[[2]int{c.Columns[pr.a].Predictor, pr.otherPredictor}]; isDerived && pr.b == scoreColumn {
		return weights.scores
	} else if isDerived {
		return weights.information
	}
	if pr.b == scoreColumn {
		return c.scores[c.Columns[pr.a].Predictor]
	}
	a, b := c.getPredictors(pr)
	return c.between[a][b]
}

// computeBatch sets the scores and the information of the cells in [start, end), at indices that count from start.
func (c *curvature) computeBatch(quadraturePoints [][]float64, start, end int) {
	parallel.For((end-start+cellsPerTask-1)/cellsPerTask, func(worker, task int) {
		if c.workers[worker] == nil {
			c.workers[worker] = &curvatureWorker{curvature: c, scanner: c.getPredictorPlan().NewScanner(), baseScores: make([][]float64, len(c.scores))}
		}
		for from := start + task*cellsPerTask; from < min(start+(task+1)*cellsPerTask, end); from += linpred.BlockSize {
			c.workers[worker].computeBlock(quadraturePoints, from, min(from+linpred.BlockSize, end), from-start)
		}
	})
}

// computeBlock averages over the quadrature points for the cells in [from, to), which start at offset in the batch.
func (c *curvatureWorker) computeBlock(quadraturePoints [][]float64, from, to, offset int) {
	for a := range c.scores {
		clear(c.scores[a][offset:][:to-from])
		for _, weights := range c.between[a] {
			if weights != nil {
				clear(weights[offset:][:to-from])
			}
		}
	}
	fraction := 1 / float64(len(quadraturePoints))
	for point, coef := range quadraturePoints {
		block := c.scanner.Predict(coef, from, to)
		c.serial.shiftMeans(block.Eta, point, from, to-from)
		c.Cells.Family.Density(block)
		for a, score := range block.Slope {
			c.baseScores[a] = append(c.baseScores[a][:0], score...)
			vec.Axpy(fraction, score, c.scores[a][offset:][:to-from])
		}
		for a, row := range c.between {
			if row != nil {
				c.addDifferences(block, a, fraction, offset)
			}
		}
	}
	for a, row := range c.between {
		for b, weights := range row {
			for i := offset; weights != nil && i < offset+to-from; i++ {
				if w := weights[i]; math.IsInf(w, 0) || math.IsNaN(w) || a == b && w < 0 { // as in the tail of a family that is not log-concave
					weights[i] = 0
				}
			}
		}
	}
	c.boundCouplings(offset, to-from)
	c.shrinkIndefiniteCouplings(offset, to-from)
	for a := 0; c.serial != nil && a < len(c.scores); a++ {
		copy(c.scores[a][offset:], c.serial.scores[a][from:to])
	}
	c.deriveResidualWeights(offset, offset+to-from)
}

// outlierWeight turns an outlier's squared score into about its weight in iteratively reweighted least squares.
const outlierWeight = 0.25

func (c *curvatureWorker) addDifferences(block *family.Block, a int, fraction float64, offset int) {
	eta := block.Eta[a]
	c.saved = append(c.saved[:0], eta...)
	step := max(1e-7*c.Units[a], 1e-12*math.Abs(eta[0])) // the second keeps digits in a response near 1e9
	vec.Shift(eta, step, eta)
	hasHeavyTails := c.Cells.Family.Traits().HeavyTails
	if c.Nonlinear != nil || c.HasProducts || hasHeavyTails || c.Cells.Family.Traits().HasKink {
		c.expansion = append(c.expansion[:0], block.Eta...)
		c.expansion[a], block.ExpansionEta = c.saved, c.expansion
	}
	c.Cells.Family.Density(block)
	block.ExpansionEta = nil
	copy(eta, c.saved)
	if c.HasProducts {
		c.replaceNegativeInformation(block, a, step)
	}
	for b, weights := range c.between[a] {
		if weights != nil {
			vec.Sub(block.Slope[b], c.baseScores[b], block.Slope[b])
			if a == b && hasHeavyTails && c.findResponse(a) >= 0 { // an outlier's curvature is negative, and nothing would pull it back
				for i, score := range c.baseScores[a] {
					if block.Slope[a][i] < 0 {
						block.Slope[a][i] = outlierWeight * score * score * step
					}
				}
			}
			vec.Axpy(fraction/step, block.Slope[b], weights[offset:][:len(c.baseScores[b])])
		}
	}
}

// replaceNegativeInformation changes the displaced scores of each cell whose information about predictor a is negative, so that
// their differences give an outlier's weights. All of a cell's entries change together, which keeps them positive semidefinite.
func (c *curvatureWorker) replaceNegativeInformation(block *family.Block, a int, step float64) {
	for i, score := range c.baseScores[a] {
		if block.Slope[a][i] <= score {
			continue
		}
		for b := range c.between[a] {
			block.Slope[b][i] = c.baseScores[b][i] * (1 - outlierWeight*score*step)
		}
	}
}
