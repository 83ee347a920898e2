package predict

import (
	"context"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/diagnostics"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// An Estimate summarises the draws of one predicted value.
type Estimate struct {
	Mean, SD, MCSEMean float64
	Quantiles          []float64
	// Lead is the fraction of draws in which this category is the largest of its unit, with ties shared.
	// It is NaN unless it was asked for.
	Lead float64
}

// Estimates hold an Estimate for each value of each unit.
type Estimates struct {
	width, length int // values per unit, and numbers per value
	classOf       func(unit int) int32
	numbers       []float64
}

// The indices in a value's numbers.
const (
	meanIndex = iota
	sdIndex
	mcseIndex
	leadIndex
	firstQuantileIndex
)

// At returns the estimate of value k of a unit. The caller must not change its Quantiles.
func (e *Estimates) At(unit, k int) Estimate {
	x := e.of(int(e.classOf(unit)), k)
	return Estimate{Mean: x[meanIndex], SD: x[sdIndex], MCSEMean: x[mcseIndex], Lead: x[leadIndex], Quantiles: x[firstQuantileIndex:]}
}

func (e *Estimates) of(class, k int) []float64 {
	return e.numbers[(class*e.width+k)*e.length:][:e.length:e.length]
}

// A summariser is an evaluator that fills Estimates.
type summariser struct {
	*evaluator
	statistics  *diagnostics.Summariser
	series      *seriesWorker
	valueSeries [][]float64 // a buffer for each value of a unit
	scratch     family.Block
	products    productSeries
	linearSums  []linearSum // per value

	rowPowers, drawPowers [][]float64 // for a taylorSeries
}

// Summarise summarises every unit, with the quantiles at these probabilities.
func (p *Predictor) Summarise(ctx context.Context, probabilities []float64, lead bool) (*Estimates, error) {
	e := &Estimates{width: p.Width(), length: firstQuantileIndex + len(probabilities), classOf: p.classes.Class}
	estimateCount, visitAll := p.classes.Size(), p.visitClasses
	if p.pools != nil {
		estimateCount, visitAll, e.classOf = p.Units(), p.visitPools, func(unit int) int32 { return int32(unit) }
	}
	e.numbers = make([]float64, estimateCount*e.width*e.length)
	return e, visitAll(ctx, func(s *summariser, class int, series [][]float64) { s.summarise(e, class, series, probabilities, lead) })
}

// A seriesVisitor takes the series[value][draw] of a class or a pool, which are valid during the call. Calls with
// different summarisers are concurrent.
type seriesVisitor func(s *summariser, index int, series [][]float64)

// startJob prepares for rowCount rows. The caller must close the job's devices.
func (p *Predictor) startJob(rowCount int) (*seriesJob, workerPool[*summariser], error) {
	predictorCount := len(p.Predictors)
	if linear := p.findLinearPredictors(); linear != nil {
		predictorCount = slices.Max(linear) + 1
	}
	job, err := p.newSeriesJob(rowCount, predictorCount, 0)
	return job, newWorkerPool(func() *summariser {
		series := job.newWorker()
		return &summariser{
			evaluator: p.newEvaluator(series.worker), statistics: diagnostics.NewSummariser(p.draws.chains, p.draws.iterations, 0),
			series: series, valueSeries: p.allocateSeries(p.width),
		}
	}), err
}

// visitClasses visits each class of identical rows, and gives each core its own.
func (p *Predictor) visitClasses(ctx context.Context, visit seriesVisitor) error {
	job, summarisers, err := p.startJob(p.classes.Size())
	if err != nil {
		return err
	}
	defer job.devices.close()
	order := likelihood.SortClasses(p.classes, p.layout.Designs)
	return summarisers.runTasks(ctx, ceilDiv(len(order), job.batchRows), func(s *summariser, task int) error {
		classes := part(order, task, job.batchRows)
		rows := partition.Pick(p.classes.First, classes)
		if err := s.series.load(task, rows, nil); err != nil {
			return err
		}
		for i, class := range classes {
			visit(s, int(class), s.predictSeries(i, rows[i]))
		}
		return nil
	})
}

// predictSeries returns [value][draw] for element i of the current batch, which is frameRow.
func (s *summariser) predictSeries(i int, frameRow int32) [][]float64 {
	eta, row := s.products.addProducts(s.Products, s.series.getOutputs(i)), s.loadRow(frameRow)
	if s.kind == Response {
		s.values = resize(s.values, s.Width())
		for draw := range s.draws.count {
			for p, series := range eta {
				s.eta[p] = series[draw]
			}
			s.simulate(s.rowKeys[frameRow], row, draw, s.values)
			for k, value := range s.values {
				s.valueSeries[k][draw] = value
			}
		}
	}
	for r := range s.Outputs {
		output := &s.Outputs[r]
		switch series := selectValues(output, s.valueSeries); {
		case s.responseRows[r].IsOutsideSubset:
			for _, draws := range series {
				vec.Fill(draws, s.getOutsideValue())
			}
		case s.isParameter:
			s.parameters.computeSeries(output, eta, s.responseRows[r], series)
		case s.kind == Linear:
			output.copyLinearSeries(eta, s.responseRows[r], series)
		case s.kind == Expected && family.HasLinearMean(output.Family):
			copy(series[0], eta[output.First])
		case s.kind == Expected:
			family.ComputeMeans(output.Family, eta[output.First:output.End], s.responseRows[r], series, &s.scratch)
		}
	}
	return s.valueSeries
}

// summarise fills the estimates of a class or a pool from its series[value][draw].
func (s *summariser) summarise(e *Estimates, class int, series [][]float64, probabilities []float64, lead bool) {
	for k, draws := range series {
		x := e.of(class, k)
		x[meanIndex], x[sdIndex], x[mcseIndex] = s.statistics.Estimate(draws, probabilities, x[firstQuantileIndex:])
		if !lead || math.IsNaN(x[meanIndex]) {
			x[leadIndex] = math.NaN()
		}
	}
	for r := 0; lead && r < len(s.Outputs); r++ {
		output := &s.Outputs[r]
		if output.Labels == nil {
			e.of(class, output.Offset)[leadIndex] = math.NaN()
			continue
		}
		visitLeaders(selectValues(output, series), func(category, _ int, fraction float64) { e.of(class, output.Offset+category)[leadIndex] += fraction })
		for k := range output.Width {
			e.of(class, output.Offset+k)[leadIndex] /= float64(s.draws.count)
		}
	}
}

// visitLeaders visits the largest of series[category] in each draw. Tied categories get equal fractions of 1.
func visitLeaders(series [][]float64, visit func(category, draw int, fraction float64)) {
	for draw := range series[0] {
		largest, tied := 0.0, 0.0
		for _, draws := range series {
			if x := draws[draw]; x > largest {
				largest, tied = x, 1
			} else if x == largest {
				tied++
			}
		}
		for k := 0; k < len(series) && largest > 0; k++ { // without trials nobody leads
			if series[k][draw] == largest {
				visit(k, draw, 1/tied)
			}
		}
	}
}

// estimateSeries summarises one series.
func estimateSeries(statistics *diagnostics.Summariser, draws, probabilities []float64) Estimate {
	e := Estimate{Quantiles: make([]float64, len(probabilities)), Lead: math.NaN()}
	e.Mean, e.SD, e.MCSEMean = statistics.Estimate(draws, probabilities, e.Quantiles)
	return e
}
