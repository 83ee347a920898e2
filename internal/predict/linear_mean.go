package predict

import (
	"context"
	"slices"

	"gpusample/family"
	"gpusample/internal/vec"
)

// findLinearPredictors returns the linear predictor that each value of a unit equals, or nil if some value is any other
// function of the predictors.
func (p *Predictor) findLinearPredictors() (predictors []int) {
	if p.Products != nil {
		return nil
	}
	for _, o := range p.Outputs {
		switch _, isNonlinear := o.Family.(*family.Nonlinear); {
		case isNonlinear || o.isPerThreshold:
			return nil
		case p.isParameter && o.link == family.Identity:
			predictors = append(predictors, o.predictors...)
		case !p.isParameter && (p.kind == Linear || p.kind == Expected && family.HasLinearMean(o.Family)):
			for k := range o.Width {
				predictors = append(predictors, o.First+k)
			}
		default:
			return nil
		}
	}
	return predictors
}

// A linearSum is a weighted sum of rows of one linear predictor, as a sparse vector over the coefficients.
type linearSum struct {
	predictor, response int
	weights             []float64 // per coefficient, and then that of the offsets
	isUsed              []bool
	indices             []int32 // where isUsed
}

func (sum *linearSum) addRow(weight float64, indices []int32, values []float64) {
	for k, index := range indices {
		if sum.weights[index] += weight * values[k]; !sum.isUsed[index] {
			sum.isUsed[index], sum.indices = true, append(sum.indices, index)
		}
	}
}

func (s *summariser) allocateLinearSums() {
	predictors := s.findLinearPredictors()
	for r, output := range s.Outputs {
		for _, predictor := range selectValues(&output, predictors) {
			s.linearSums = append(s.linearSums, linearSum{
				predictor: predictor, response: r, weights: make([]float64, s.layout.Size+1), isUsed: make([]bool, s.layout.Size+1),
			})
		}
	}
}

// addLinearSegments is addSegments for values that are linear predictors. It sums the rows' inputs first, so that its cost
// is that of the rows plus the draws, and not of their product.
func (s *summariser) addLinearSegments(ctx context.Context, means *weightedMean, round *poolRound, segment, endSegment int, sums []float64) error {
	if s.linearSums == nil {
		s.allocateLinearSums()
	}
	sparse, rows := s.series.rows, []int32{}
	for ; segment < endSegment && ctx.Err() == nil; segment++ {
		for weightedRows := range slices.Chunk(means.weightedRows[round.getSegmentStart(segment):round.segmentEnds[segment]], minSegmentRows) {
			rows = rows[:0]
			for _, r := range weightedRows {
				rows = append(rows, means.rows[r.row])
			}
			sparse.Load(rows)
			for k := range s.linearSums {
				sum := &s.linearSums[k]
				start, end, subset := 0, int(sparse.Ends[sum.predictor]), s.frame.Responses[sum.response].Subset
				if sum.predictor > 0 {
					start = int(sparse.Ends[sum.predictor-1])
				}
				for i, r := range weightedRows {
					if first := i * sparse.Width(); subset == nil || subset[rows[i]] != 0 {
						sum.addRow(r.weight, sparse.Indices[first+start:first+end], sparse.Values[first+start:first+end])
					}
				}
			}
		}
		for k := range s.linearSums {
			s.flushLinearSum(&s.linearSums[k], sums[(segment*s.Width()+k)*s.draws.stride:][:s.draws.count])
		}
	}
	if err := s.draws.failure(); err != nil {
		return err
	}
	return ctx.Err()
}

// flushLinearSum adds the sum's draws to series, and clears it.
func (s *summariser) flushLinearSum(sum *linearSum, series []float64) {
	for indices := range slices.Chunk(sum.indices, minSegmentRows) { // which bounds the simulated series
		s.series.simulateMissingSeries(indices)
		for _, index := range indices {
			vec.Axpy(sum.weights[index], s.series.getSeries(index), series)
			sum.weights[index], sum.isUsed[index] = 0, false
		}
	}
	sum.indices = sum.indices[:0]
}
