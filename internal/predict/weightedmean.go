package predict

import (
	"math"
	"slices"

	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// A weightedMean makes each unit from the distinct rows.
type weightedMean struct {
	rows         []int32 // of the frame: one for each class that has weight
	weightedRows []weightedRow
	ends         []int // per unit, in weightedRows
	// subsetFractions holds [unit*Width+k], the weight of the rows in a value's subset. It is nil without subsets.
	subsetFractions []float64
	cells           *partition.Partition // set by sortByCell
}

type weightedRow struct {
	row    int // in rows
	weight float64
}

func (p *Predictor) newWeightedMean() *weightedMean {
	var unitOf []int32
	if p.pools != nil {
		unitOf = p.pools.Of
	} else {
		unitOf = partition.Singletons(len(p.frame.Rows)).Of
	}
	members, starts := partition.Order(unitOf, p.Units())
	weight := func(row int32) float64 {
		if p.pools == nil || p.pools.Weights == nil {
			return 1
		}
		return p.pools.Weights[row]
	}
	means, rows := &weightedMean{weightedRows: make([]weightedRow, 0, p.classes.Size())}, make([]int32, 0, p.classes.Size())
	indexOfClass := slices.Repeat([]int32{-1}, p.classes.Size())
	lastIndex := make([]int, 0, p.classes.Size()) // per element of rows, its last index in weightedRows
	for unit := range p.Units() {
		first, unitRows := len(means.weightedRows), members[starts[unit]:starts[unit+1]]
		maxWeight, total := 0.0, 0.0
		for _, row := range unitRows {
			maxWeight = max(maxWeight, weight(row))
		}
		for _, row := range unitRows {
			if weight(row) == 0 {
				continue
			}
			index := &indexOfClass[p.classes.Class(int(row))]
			if *index < 0 {
				*index, rows, lastIndex = int32(len(rows)), append(rows, row), append(lastIndex, -1)
			}
			if lastIndex[*index] < first {
				lastIndex[*index], means.weightedRows = len(means.weightedRows), append(means.weightedRows, weightedRow{row: int(*index)})
			}
			scaled := weight(row) / maxWeight // so that the total cannot overflow
			means.weightedRows[lastIndex[*index]].weight += scaled
			total += scaled
		}
		for i := first; i < len(means.weightedRows); i++ {
			means.weightedRows[i].weight /= total
		}
		means.ends = append(means.ends, len(means.weightedRows))
	}
	if means.rows = rows; p.pools != nil && p.frame.HasSubsets() {
		means.subsetFractions = p.sumSubsetWeights(means)
	}
	return means
}

func (p *Predictor) sumSubsetWeights(means *weightedMean) []float64 {
	sums, first := make([]float64, len(means.ends)*p.width), 0
	for unit, end := range means.ends {
		for r := range p.Outputs {
			subset, own := p.frame.Responses[r].Subset, selectValues(&p.Outputs[r], sums[unit*p.width:])
			for _, weighted := range means.weightedRows[first:end] {
				if subset == nil || subset[means.rows[weighted.row]] != 0 {
					vec.Shift(own, weighted.weight, own)
				}
			}
		}
		first = end
	}
	return sums
}

// computeMeans fills out[unit*Width+k] from b, the batch of means.rows. A unit without weight has no mean.
func (v *evaluator) computeMeans(means *weightedMean, b *batch, draw int, out []float64) {
	width, first := v.Width(), 0
	v.values = resize(v.values, len(b.rows)*width)
	v.evaluate(b, draw, v.values)
	for unit, end := range means.ends {
		for k := range width {
			mean, values := 0.0, v.values
			for _, s := range means.weightedRows[first:end] {
				mean += s.weight * values[s.row*width+k]
			}
			if first == end {
				mean = math.NaN()
			}
			out[unit*width+k] = mean
		}
		first = end
	}
	if means.subsetFractions != nil {
		vec.Div(out, out, means.subsetFractions)
	}
}
