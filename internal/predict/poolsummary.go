package predict

import (
	"context"
	"math"

	"gpusample/internal/vec"
)

// poolValues bounds the partial sums of pools that are held at once, unless one pool needs more.
var poolValues = 1 << 24

// A pool's weighted rows are added up in segments, so that one pool can use every core. The segments depend on the
// pool alone, and so the order of addition depends neither on the cores nor on the other pools.
const minSegmentRows, maxSegments = 256, 128

// minMomentSegmentRows is for segments that sum their rows' inputs first, whose cost is mostly per segment.
const minMomentSegmentRows = 1 << 15

// A poolRound is consecutive pools whose segments are held together.
type poolRound struct {
	firstUnit    int
	firstSegment []int // per pool, and then the end
	segmentEnds  []int // in weightedRows
	firstRow     int   // in weightedRows
}

func (r *poolRound) getSegmentStart(segment int) int {
	if segment == 0 {
		return r.firstRow
	}
	return r.segmentEnds[segment-1]
}

// planRound takes pools from firstUnit on, until they have maxSegmentCount segments.
func (m *weightedMean) planRound(firstUnit, minRows, maxSegmentCount int) *poolRound {
	r := &poolRound{firstUnit: firstUnit, firstSegment: []int{0}}
	if firstUnit > 0 {
		r.firstRow = m.ends[firstUnit-1]
	}
	start := r.firstRow
	for _, end := range m.ends[firstUnit:] {
		length := max(minRows, ceilDiv(end-start, maxSegments))
		for ; start < end; start = min(start+length, end) {
			r.segmentEnds = append(r.segmentEnds, min(start+length, end))
		}
		if r.firstSegment = append(r.firstSegment, len(r.segmentEnds)); len(r.segmentEnds) >= maxSegmentCount {
			break
		}
	}
	return r
}

// visitPools visits the weighted mean of each pool.
func (p *Predictor) visitPools(ctx context.Context, visit seriesVisitor) error {
	return p.visitPoolsOn(ctx, math.MaxInt, visit)
}

// visitPoolsOn is visitPools with at most visitorCount concurrent visits. One visitor gets the pools in order.
func (p *Predictor) visitPoolsOn(ctx context.Context, visitorCount int, visit seriesVisitor) error {
	means := p.newWeightedMean()
	rowCount, minRows, addSegments := len(means.weightedRows), minSegmentRows, (*summariser).addSegments
	if p.findLinearPredictors() != nil {
		rowCount, minRows, addSegments = 0, minMomentSegmentRows, (*summariser).addLinearSegments
	} else if cells := p.findExponentialCells(); cells != nil {
		means.sortByCell(cells)
		rowCount, minRows, addSegments = 0, minMomentSegmentRows, (*summariser).addExponentialSegments
	}
	job, summarisers, err := p.startJob(rowCount)
	if err != nil {
		return err
	}
	defer job.devices.close()
	segmentSize := p.Width() * p.draws.stride
	var sums []float64
	for firstUnit := 0; firstUnit < p.Units(); {
		round := means.planRound(firstUnit, minRows, max(1, poolValues/segmentSize))
		sums = resize(sums, len(round.segmentEnds)*segmentSize)
		taskStarts := []int{0} // a task has enough segments to fill a batch
		for segment, end := range round.segmentEnds {
			if end-round.getSegmentStart(taskStarts[len(taskStarts)-1]) >= job.batchRows || segment == len(round.segmentEnds)-1 {
				taskStarts = append(taskStarts, segment+1)
			}
		}
		err := summarisers.runTasks(ctx, len(taskStarts)-1, func(s *summariser, task int) error {
			clear(sums[taskStarts[task]*segmentSize : taskStarts[task+1]*segmentSize])
			return addSegments(s, ctx, means, round, taskStarts[task], taskStarts[task+1], sums)
		})
		if err != nil {
			return err
		}
		unitCount := len(round.firstSegment) - 1
		err = summarisers[:min(visitorCount, len(summarisers))].runTasks(ctx, unitCount, func(s *summariser, i int) error {
			series := s.combineSegments(sums[round.firstSegment[i]*segmentSize : round.firstSegment[i+1]*segmentSize])
			for k := 0; means.subsetFractions != nil && k < len(series); k++ {
				vec.Scale(series[k], 1/means.subsetFractions[(firstUnit+i)*p.width+k], series[k])
			}
			visit(s, firstUnit+i, series)
			return nil
		})
		if err != nil {
			return err
		}
		firstUnit += unitCount
	}
	return nil
}

// addSegments adds the weighted rows of the segments from segment to endSegment to their sums.
func (s *summariser) addSegments(ctx context.Context, means *weightedMean, round *poolRound, segment, endSegment int, sums []float64) error {
	stride, end := s.draws.stride, round.segmentEnds[endSegment-1]
	var rows []int32
	for start := round.getSegmentStart(segment); start < end && ctx.Err() == nil; start += s.series.job.batchRows {
		weightedRows := means.weightedRows[start:min(start+s.series.job.batchRows, end)]
		rows = rows[:0]
		for _, r := range weightedRows {
			rows = append(rows, means.rows[r.row])
		}
		if err := s.series.load(start/s.series.job.batchRows, rows, nil); err != nil {
			return err
		}
		for i, r := range weightedRows {
			if start+i == round.segmentEnds[segment] {
				segment++
			}
			for k, series := range s.predictSeries(i, rows[i]) {
				vec.Axpy(r.weight, series, sums[(segment*s.Width()+k)*stride:][:len(series)])
			}
		}
	}
	return ctx.Err()
}

// combineSegments returns the series of a pool from its segments' sums. A pool without weight has no mean.
func (s *summariser) combineSegments(sums []float64) [][]float64 {
	stride := s.draws.stride
	for k, series := range s.valueSeries {
		if clear(series); len(sums) == 0 {
			vec.Fill(series, math.NaN())
		}
		for start := k * stride; start < len(sums); start += s.Width() * stride {
			vec.Add(series, series, sums[start:])
		}
	}
	return s.valueSeries
}
