package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/diagnostics"
	"gpusample/internal/plot"
)

const (
	maxCurves    = 40
	gridPoints   = 200
	maxCountBins = 40
)

// computeBulkRange returns the range of nearly all observed values and of most simulated ones.
func computeBulkRange(observed []float64, simulated [][]float64) plot.Range {
	pooled := slices.DeleteFunc(slices.Concat(gatherByIndex(simulated, selectEvenIndices(len(simulated), 5))...), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	s := plot.EmptyRange.Extend(diagnostics.Quantiles(observed, []float64{0.001, 0.999}))
	if len(pooled) > 0 {
		s = s.Extend(diagnostics.Quantiles(pooled, []float64{0.01, 0.99}))
	}
	return s
}

// densities overlays kernel density estimates, all with the bandwidth that suits the data. Replicates are
// microaggregated as the data are.
func (r *replicates) densities(response string, logged bool) *plot.Chart {
	scaled, newAxis := slices.Clone[[]float64], plot.NewLinearAxis
	if logged {
		scaled, newAxis = plot.Log10, plot.NewLogAxis
	}
	prepare := func(y []float64) []float64 { return microaggregate(scaled(y)) }
	observed, draws := prepare(r.observed[0]), selectEvenIndices(len(r.simulated), maxCurves)
	simulated := generateSlice(len(draws), func(i int) []float64 { return prepare(r.simulated[draws[i]][0]) })
	finite := slices.DeleteFunc(slices.Clone(observed), func(y float64) bool { return math.IsInf(y, -1) }) // a log axis omits zeros
	x := newAxis(response, computeBulkRange(finite, simulated))
	estimator := newDensityEstimator(x.Range, gridPoints, finite)
	xs, observedValues := estimator.listPoints(), estimator.estimate(observed, r.weights)
	curves := generateSlice(len(simulated), func(i int) []float64 { return estimator.estimate(simulated[i], r.weights) })
	c := plot.NewChart("Densities", halfWidth, plotHeight, x, plot.Axis{Range: plot.Range{Max: plot.Range{}.Extend(observedValues).Extend(curves...).Pad().Max}})
	for _, ys := range curves {
		c.AddLine("replicate", xs, ys)
	}
	c.AddLine("observed", xs, observedValues)
	return c
}

// rootogram shows how often each count occurs, on a square-root scale that keeps rare counts in sight.
func (r *replicates) rootogram(response string) *plot.Chart {
	simulated := generateSlice(len(r.simulated), func(draw int) []float64 { return r.simulated[draw][0] })
	counts := computeBulkRange(microaggregate(r.observed[0]), simulated)
	width := max(1, plot.RoundStep((counts.Max-counts.Min+1)/maxCountBins))
	first := math.Floor(counts.Min / width)
	n := int(math.Floor(math.Ceil(counts.Max)/width)-first) + 1
	findBin := func(x float64) float64 { return min(max(math.Floor(x/width)-first, 0), float64(n-1)) }
	rowCounts := computeHistogram(r.observed[0], orOnes(nil, len(r.weights)), n, findBin)
	runs := mergeBins(slices.Collect(slices.Chunk(listIndices(n), 1)), func(bins []int) bool { return floats.Sum(gatherByIndex(rowCounts, bins)) >= minRows })
	computeMeans := func(values []float64) []float64 {
		return generateSlice(len(runs), func(i int) float64 { return stat.Mean(gatherByIndex(values, runs[i]), nil) })
	}
	roots := func(y []float64) []float64 {
		means := computeMeans(computeHistogram(y, r.weights, n, findBin))
		return generateSlice(len(means), func(i int) float64 { return math.Sqrt(means[i]) })
	}
	observedValues, s := roots(r.observed[0]), computeIntervals(generateSlice(len(simulated), func(draw int) []float64 { return roots(simulated[draw]) }))
	xs := computeMeans(generateSlice(n, func(i int) float64 { return (first + float64(i)) * width }))
	x := plot.Axis{Range: plot.Range{Min: (first - 0.6) * width, Max: (first + float64(n) - 0.4) * width}, Title: response, Ticker: plot.PlaceIntegerTicks}
	y := plot.NewLinearAxis("rows (square-root scale)", plot.Range{}.Extend(observedValues, s.q95))
	y.Ticker = func(s plot.Range, count int) []plot.Tick {
		ticks := plot.PlaceLinearTicks(plot.Range{Max: s.Max}, count)
		for i := range ticks {
			ticks[i].Label = plot.FormatTickValue(ticks[i].Value * ticks[i].Value)
		}
		return ticks
	}
	c := plot.NewChart("Rootogram", halfWidth, plotHeight, x, y)
	c.AddSegments("count", xs, make([]float64, len(xs)), xs, observedValues)
	c.AddLine("thin", xs, s.q50)
	addVerticalIntervals(c, xs, s)
	c.AddPoints("observed-point", xs, observedValues)
	c.Note = "The first and last bins take all counts beyond them."
	if len(runs) < n {
		c.Note += Sprintf(" Bins of fewer than %d rows are averaged with the next.", minRows)
	}
	if width > 1 {
		c.Note += " Bins are " + plot.FormatTickValue(width) + " wide."
	}
	return c
}
