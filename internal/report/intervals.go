package report

import (
	"gpusample/internal/diagnostics"
	"gpusample/internal/plot"
)

// An interval is the median and the central 50% and 90% of some draws.
type interval struct{ q5, q25, q50, q75, q95 float64 }

func newInterval(draws []float64) interval {
	q := diagnostics.Quantiles(draws, []float64{0.05, 0.25, 0.5, 0.75, 0.95})
	return interval{q[0], q[1], q[2], q[3], q[4]}
}

// intervals are many, by quantile.
type intervals struct{ q5, q25, q50, q75, q95 []float64 }

func (s *intervals) add(i interval) {
	*s = intervals{append(s.q5, i.q5), append(s.q25, i.q25), append(s.q50, i.q50), append(s.q75, i.q75), append(s.q95, i.q95)}
}

func (s *intervals) getRange() plot.Range { return plot.EmptyRange.Extend(s.q5, s.q95) }

func (r *report) intervals(variables []int) intervals {
	var s intervals
	for _, v := range variables {
		s.add(newInterval(r.draws(v)))
	}
	return s
}

func getRowCoordinates(n int) []float64 {
	return generateSlice(n, func(i int) float64 { return -float64(i) })
}

// addHorizontalIntervals draws an interval in each row of a chart made by plot.NewRowChart.
func addHorizontalIntervals(c *plot.Chart, s intervals) {
	ys := getRowCoordinates(len(s.q50))
	c.AddSegments("thin", s.q5, ys, s.q95, ys)
	c.AddSegments("thick", s.q25, ys, s.q75, ys)
}

func addVerticalIntervals(c *plot.Chart, xs []float64, s intervals) {
	c.AddSegments("thin", xs, s.q5, xs, s.q95)
	c.AddSegments("thick", xs, s.q25, xs, s.q75)
}

func addIntervalBands(c *plot.Chart, xs []float64, s intervals) {
	c.AddBand("outer", xs, s.q5, s.q95)
	c.AddBand("inner", xs, s.q25, s.q75)
	c.AddLine("median", xs, s.q50)
}

func intervalChart(title string, width int, labels []string, s intervals, x plot.Range) *plot.Chart {
	c := plot.NewRowChart(title, width, labels, plot.NewLinearAxis("", x))
	c.AddVerticalLine(0)
	addHorizontalIntervals(c, s)
	c.AddPoints("centre", s.q50, getRowCoordinates(len(labels)))
	return c
}
