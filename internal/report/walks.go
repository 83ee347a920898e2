package report

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/internal/plot"
)

const (
	maxWalkCharts = 120
	maxWalkTimes  = 30_000 // over all charts
	maxTimes      = 400    // in one chart
)

func (r *report) plotWalks() (figures []figure, note string) {
	all := r.terms(true)
	terms := all[:min(len(all), maxWalkCharts)]
	groupedCount := len(slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return t.Design.Factor == "" }))
	for _, own := range splitRuns(terms, func(t term) string { return t.factor }) {
		for i, t := range own {
			input, groups := t.Design.Inputs[0], []int{0}
			if t.Design.Factor != "" {
				groups = r.selectWidestRangeGroups(t, min(maxNamedLevels, maxWalkCharts/groupedCount))
			}
			shown := selectEvenIndices(len(input.Values), min(maxTimes, maxWalkTimes/len(terms)/max(1, len(groups))))
			// The walks of one term without groups share a figure; with groups, each has its own.
			if t.Design.Factor != "" || i == 0 {
				figures = append(figures, r.describeWalk(t, len(groups), len(shown)))
			}
			f := &figures[len(figures)-1]
			f.Charts = append(f.Charts, r.plotWalk(t, groups, shown, chooseWidth(len(own)))...)
		}
	}
	return figures, leftOut(len(terms), len(all), "walks")
}

// plotWalk returns a chart for each of groups, at some indices of the times. width applies to a walk without groups.
func (r *report) plotWalk(t term, groups, timeIndices []int, width int) []*plot.Chart {
	input := t.Design.Inputs[0]
	times, y := gatherByIndex(input.Values, timeIndices), plot.EmptyRange
	x := plot.NewLinearAxis(plot.TruncateMiddle(plot.MaxLabelLength, input.Name), plot.EmptyRange.Extend(times))
	if input.Dates {
		x.Ticker = plot.PlaceDateTicks
	}
	paths := generateSlice(len(groups), func(g int) intervals {
		s := r.intervals(generateSlice(len(times), func(k int) int { return t.first + groups[g]*len(input.Values) + timeIndices[k] }))
		y = y.Extend(s.q5, s.q95)
		return s
	})
	levels := r.levels(t.Design.Factor)
	return generateSlice(len(groups), func(g int) *plot.Chart {
		title, height := t.titled(t.factor), plotHeight
		if t.Design.Factor != "" {
			title, width, height, x.Title = levels[groups[g]], quarterWidth, 0.4*plotHeight, ""
		}
		c := plot.NewChart(title, width, height, x, plot.NewLinearAxis("", y))
		addIntervalBands(c, times, paths[g])
		c.AddHorizontalLine(0)
		return c
	})
}

func (r *report) describeWalk(t term, groupCount, timeCount int) figure {
	labels := t.Design.Inputs[0].Labels
	f := figure{Title: t.factor, Note: Sprintf("From %s to %s, at %d times", labels[0], labels[len(labels)-1], len(labels))}
	if timeCount < len(labels) {
		f.Note += Sprintf(", of which %d are drawn", timeCount)
	}
	if f.Note += "."; t.Design.Factor == "" {
		return f
	}
	informedCount := len(r.listInformedLevels(t))
	if f.Title = t.titled(t.factor); groupCount < informedCount {
		f.Note += Sprintf(" These are the %d of %d groups that moved the most.", groupCount, informedCount)
	}
	f.Note = strings.TrimSpace(f.Note + " " + describeUninformed(len(t.Design.Levels)-informedCount))
	return f
}

// selectWidestRangeGroups chooses the groups with data whose walks' medians have the widest ranges, and keeps their order.
func (r *report) selectWidestRangeGroups(t term, limit int) []int {
	groups, timeCount := r.listInformedLevels(t), len(t.Design.Inputs[0].Values)
	ranges := generateSlice(len(t.Design.Levels), func(g int) float64 {
		s := plot.EmptyRange.Extend(generateSlice(timeCount, func(k int) float64 { return r.Summary[t.first+g*timeCount+k].Q50 }))
		return s.Max - s.Min
	})
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(ranges[b], ranges[a]) })
	return slices.Sorted(slices.Values(groups[:min(len(groups), limit)]))
}
