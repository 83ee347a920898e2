package predict

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/savedfit"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// An R2 is the Bayesian R² of one response: in each draw, the variance of the rows' expected values, over that plus the
// variance of their residuals (Gelman, Goodrich, Gabry and Vehtari 2019).
type R2 struct {
	Response string // "" in a model of one response
	Mean, SD float64
	Draws    []float64 // chain after chain
}

// hasR2 reports whether a response has one expected value per row. An ordinal one counts its categories, as in brms.
func hasR2(response model.Response) bool {
	return !response.GetKind().HasCategoryMeans() && !response.HasBaselineHazard()
}

// ComputeBayesR2 returns the R² of each response that has one. As in brms, it ignores weights and censoring.
func ComputeBayesR2(ctx context.Context, f *savedfit.Fit, placement Placement) ([]R2, error) {
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Responses, hasR2) || slices.ContainsFunc(s.Responses, func(r model.Response) bool { return r.HasBaselineHazard() }) {
		return nil, inputerr.Errorf("R² needs one expected response per row, which family %s does not have; compare models by elpd_loo", f.Model.Family)
	}
	_, frame, err := f.ReadFittedRows(s.Design)
	if err != nil {
		return nil, err
	}
	p, err := New(s, f.Files.Draws(), frame, Options{Type: Expected, Seed: f.Seed, Placement: placement})
	if err != nil {
		return nil, err
	}
	var observed []*observedMoments
	for r, response := range s.Responses {
		if hasR2(response) {
			observed = append(observed, p.measureObserved(r))
		}
	}
	sums, err := p.sumDeviations(ctx, observed)
	if err != nil {
		return nil, err
	}
	results := make([]R2, len(observed))
	for k, o := range observed {
		results[k] = o.computeR2(sums[k*sumCount:])
	}
	return results, nil
}

// observedMoments describe a response's observed values in each class of a Predictor's rows.
type observedMoments struct {
	output         *Output
	counts, means  []float64 // per class
	count, mean    float64
	withinClassSum float64 // of squared deviations
}

func (p *Predictor) measureObserved(response int) *observedMoments {
	o := &observedMoments{output: &p.Outputs[response], counts: make([]float64, p.classes.Size()), means: make([]float64, p.classes.Size())}
	coded := &p.frame.Responses[response]
	for row, y := range coded.Y[0] {
		if p.frame.IsImputed(response, row) || coded.Subset != nil && coded.Subset[row] == 0 {
			continue
		}
		class := p.classes.Class(row)
		o.counts[class]++
		deviation := y - o.means[class]
		o.means[class] += deviation / o.counts[class]
		o.withinClassSum += deviation * (y - o.means[class])
	}
	o.count, o.mean = vec.Sum(o.counts), stat.Mean(o.means, o.counts)
	return o
}

// sumCount is the number of a response's sums over rows: of the expected value minus the overall mean and of its square,
// and likewise minus the class's mean.
const sumCount = 4

// sumDeviations returns [response*sumCount+sum][draw].
func (p *Predictor) sumDeviations(ctx context.Context, observed []*observedMoments) ([][]float64, error) {
	order := likelihood.SortClasses(p.classes, p.layout.Designs)
	job, err := p.newSeriesJob(len(order), len(p.Predictors), 0)
	if err != nil {
		return nil, err
	}
	defer job.devices.close()
	const maxShards = 64 // each has sums of its own, so that the order of addition does not depend on the cores
	batchCount := ceilDiv(len(order), job.batchRows)
	shards := make([][][]float64, min(maxShards, batchCount))
	workers := newWorkerPool(func() *summariser {
		series := job.newWorker()
		return &summariser{evaluator: p.newEvaluator(series.worker), series: series, valueSeries: p.allocateSeries(p.width)}
	})
	err = workers.runTasks(ctx, len(shards), func(s *summariser, shard int) error {
		shards[shard] = p.allocateSeries(len(observed) * sumCount)
		scratch := p.allocateSeries(2)
		for task := shard; task < batchCount && ctx.Err() == nil; task += len(shards) {
			classes := part(order, task, job.batchRows)
			rows := partition.Pick(p.classes.First, classes)
			if err := s.series.load(task, rows, nil); err != nil {
				return err
			}
			for i, class := range classes {
				values := s.predictSeries(i, rows[i])
				for k, o := range observed {
					o.addClass(shards[shard][k*sumCount:], class, selectValues(o.output, values), scratch)
				}
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for _, shard := range shards[1:] {
		for k, sums := range shard {
			vec.Add(shards[0][k], shards[0][k], sums)
		}
	}
	return shards[0], nil
}

// addClass adds a class's expected values, as [value][draw], to sums. scratch has two series.
func (o *observedMoments) addClass(sums [][]float64, class int32, values, scratch [][]float64) {
	count, expected := o.counts[class], values[0]
	if count == 0 {
		return
	}
	if o.output.GetKind() == family.Ordinal {
		expected = scratch[1]
		clear(expected)
		for category, probabilities := range values {
			vec.Axpy(float64(category), probabilities, expected)
		}
	}
	for k, centre := range [...]float64{o.mean, o.means[class]} {
		deviations := scratch[0]
		vec.Shift(deviations, -centre, expected)
		vec.Axpy(count, deviations, sums[2*k])
		vec.Mul(deviations, deviations, deviations)
		vec.Axpy(count, deviations, sums[2*k+1])
	}
}

func (o *observedMoments) computeR2(sums [][]float64) R2 {
	r := R2{Response: o.output.Suffix, Draws: make([]float64, len(sums[0]))}
	for draw := range r.Draws {
		computeScatter := func(k int) float64 { return max(0, sums[k+1][draw]-sums[k][draw]*sums[k][draw]/o.count) }
		explained, residual := computeScatter(0), computeScatter(2)+o.withinClassSum
		r.Draws[draw] = explained / (explained + residual)
	}
	r.Mean, r.SD = stat.MeanStdDev(r.Draws, nil)
	return r
}
