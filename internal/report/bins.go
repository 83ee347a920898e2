package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/plot"
)

const maxBins = 12

// bins are means per trial in equal bins of the rows, sorted by expected value; all are [draw][bin].
//
// Each draw sorts the rows by its own expected values. Sorting by the posterior mean would make a
// right model look wrong where groups are small, since a row's response pulls its group's estimate.
type bins struct{ expected, observed, simulated [][]float64 }

func (r *replicates) bins(k int) bins {
	type entry struct {
		expected float64
		index    int
	}
	rows := r.listInformativeRows(k)
	if len(rows) < minRows {
		rows = nil
	}
	count := min(len(rows)/minRows, maxBins, max(2, int(math.Sqrt(float64(len(rows))))))
	sorted := make([]entry, len(rows))
	var b bins
	for draw, expected := range r.expected {
		for index, row := range rows {
			sorted[index] = entry{expected[k][row] / r.trials[k][row], index}
		}
		slices.SortFunc(sorted, func(a, b entry) int { return cmp.Or(cmp.Compare(a.expected, b.expected), a.index-b.index) })
		sums := func(y []float64) []float64 {
			totals := make([]float64, count)
			for rank, e := range sorted {
				totals[rank*count/len(rows)] += r.weights[rows[e.index]] * y[rows[e.index]]
			}
			return totals
		}
		trials := sums(r.trials[k])
		means := func(y []float64) []float64 { return floats.DivTo(make([]float64, count), sums(y), trials) }
		b = bins{append(b.expected, means(expected[k])), append(b.observed, means(r.observed[k])), append(b.simulated, means(r.simulated[draw][k]))}
	}
	return b
}

// compareBinnedResiduals compares the root mean square of the binned residuals of some columns.
func compareBinnedResiduals(columns ...bins) statistic {
	size := func(of func(bins) [][]float64) []float64 {
		return generateSlice(len(columns[0].expected), func(draw int) float64 {
			var residuals []float64
			for _, b := range columns {
				residuals = append(residuals, b.subtractExpected(of(b), draw)...)
			}
			return math.Sqrt(floats.Dot(residuals, residuals) / float64(len(residuals)))
		})
	}
	return newStatistic("Root mean square of the binned residuals",
		size(func(b bins) [][]float64 { return b.observed }), size(func(b bins) [][]float64 { return b.simulated }))
}

// subtractExpected subtracts one draw's expected means from its means.
func (b bins) subtractExpected(means [][]float64, draw int) []float64 {
	return floats.SubTo(make([]float64, len(means[draw])), means[draw], b.expected[draw])
}

func (b bins) calibration() *plot.Chart {
	xs, observedValues, s := computeIntervals(b.expected).q50, computeIntervals(b.observed).q50, computeIntervals(b.simulated)
	both := s.getRange().Extend(xs, observedValues)
	c := plot.NewChart("Calibration", halfWidth, plotHeight, plot.NewLinearAxis("expected probability", both), plot.NewLinearAxis("share of successes", both))
	c.AddLine("guide", []float64{c.X.Min, c.X.Max}, []float64{c.X.Min, c.X.Max})
	addVerticalIntervals(c, xs, s)
	c.AddPoints("observed-point", xs, observedValues)
	return c
}

func (b bins) residuals(title, xTitle string, width int) *plot.Chart {
	lessExpected := func(y [][]float64) intervals {
		return computeIntervals(generateSlice(len(y), func(draw int) []float64 {
			return b.subtractExpected(y, draw)
		}))
	}
	xs, observedValues, s := computeIntervals(b.expected).q50, lessExpected(b.observed).q50, lessExpected(b.simulated)
	height, yTitle := plotHeight, "mean residual"
	if width == thirdWidth {
		height, yTitle = 0.7*plotHeight, ""
	}
	x := plot.NewLinearAxis(xTitle, plot.EmptyRange.Extend(xs))
	if len(xs) > 0 && xs[0] > 0 && xs[len(xs)/2] < 0.3*xs[len(xs)-1] { // else most bins would huddle at the left
		xs = plot.Log10(xs)
		x = plot.NewLogAxis(xTitle, plot.EmptyRange.Extend(xs))
	}
	c := plot.NewChart(title, width, height, x, plot.NewLinearAxis(yTitle, s.getRange().Extend(observedValues)))
	c.AddHorizontalLine(0)
	addVerticalIntervals(c, xs, s)
	c.AddPoints("observed-point", xs, observedValues)
	return c
}
