package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/model"
	"gpusample/internal/plot"
)

const (
	maxCategories       = 20 // in the chart of shares
	maxResidualCharts   = 8
	maxCheckedResponses = 8
)

// A check compares the data with data simulated from the fit.
type check struct {
	Title         string // the response, if the model has several
	Note          string
	Charts        []*plot.Chart
	Statistics    []statistic
	Groups        []figure
	GroupsLeftOut string
}

func newCheck(s *model.Structure, checked *model.Response, r *replicates) check {
	c := check{Title: checked.Suffix, Note: r.note(len(s.Terms) > 0)}
	binned := generateSlice(min(len(r.observed), maxResidualCharts), r.bins)
	response, choice := checked.Name, checked.Family.Choice()
	switch {
	case r.categories != nil:
		c.Charts = append(c.Charts, r.shares())
		for k, b := range binned {
			c.Charts = append(c.Charts, b.residuals("Residual share of "+r.categories[k], "expected share", thirdWidth))
		}
		for k, category := range r.categories[:min(len(r.categories), maxCategories)] {
			c.Statistics = append(c.Statistics, r.compare("Share of "+plot.TruncateMiddle(plot.MaxTitleLength, category), r.share(k)))
		}
	case choice.Kind == family.Binary || choice.Kind == family.Successes:
		c.Charts = []*plot.Chart{binned[0].calibration(), binned[0].residuals("Binned residuals", "expected probability", halfWidth)}
		c.Statistics = []statistic{r.compare("Share of successes", r.share(0))}
	case r.whole():
		c.Charts = []*plot.Chart{r.rootogram(response), binned[0].residuals("Binned residuals", "expected count", halfWidth)}
		c.Statistics = append(r.moments(), r.compare("Share of zeros", r.zeros), r.compare("Dispersion (mean Pearson χ²)", r.dispersion(false)))
	default:
		logged := checked.Family.Traits().RightSkewed && floats.Max(r.observed[0]) > 0
		c.Charts = []*plot.Chart{r.densities(response, logged), binned[0].residuals("Binned residuals", "expected value", halfWidth)}
		c.Statistics = append(r.moments(), r.compare("Skewness", r.skewness), r.compare("Root mean square residual", r.residual))
		if slices.ContainsFunc([]string{"zi", "hu", "zoi"}, choice.HasParameter) {
			c.Statistics = append(c.Statistics, r.compare("Share of zeros", r.zeros))
		}
	}
	if choice.Kind == family.Successes || choice.Kind == family.Counts {
		c.Statistics = append(c.Statistics, r.compare("Dispersion (mean Pearson χ²)", r.dispersion(choice.Kind == family.Successes)))
	}
	c.Statistics = append(c.Statistics, compareBinnedResiduals(binned...))
	c.Groups, c.GroupsLeftOut = r.checkGroups()
	return c
}

// HasExtremes reports whether any statistic of a check is marked.
func (r *report) HasExtremes() bool {
	return slices.ContainsFunc(r.Checks, func(c check) bool {
		return slices.ContainsFunc(c.Statistics, func(s statistic) bool { return s.Extreme })
	})
}

func (r *replicates) note(grouped bool) string {
	rows := Sprintf("all %d rows", r.allRows)
	if len(r.order) < r.allRows {
		rows = Sprintf("a random sample of %d of the %d rows", len(r.order), r.allRows)
	}
	if grouped {
		rows += ", with their fitted effects"
	}
	note := Sprintf("For %s. Black is the data. Blue is %d data sets, each simulated from one draw; intervals hold 50%% and 90%% of them. "+
		"Residuals are means in equal bins of the rows, sorted by expected value.", rows, len(r.simulated))
	if r.censoredCount > 0 {
		note += Sprintf(" In the data, %d censored rows each have one of their simulated values within their range, so the check is weaker there.", r.censoredCount)
	}
	if r.weighted {
		note += " Each row is simulated once and counts by its weight, so the intervals are too wide if weights stand for repeated rows."
	}
	return note
}

// whole reports whether the model simulates counts.
func (r *replicates) whole() bool {
	fractional := func(y []float64) bool {
		return slices.ContainsFunc(y, func(x float64) bool { return x < 0 || x > math.Floor(x) })
	}
	const largest = 1e15 // beyond which any float64 is nearly whole
	return floats.Max(r.observed[0]) < largest && !fractional(r.observed[0]) &&
		!slices.ContainsFunc(r.simulated, func(y [][]float64) bool { return fractional(y[0]) })
}

// computeIntervals returns the interval over the draws of each of some quantities, given as [draw][quantity].
func computeIntervals(values [][]float64) intervals {
	var s intervals
	for i := range values[0] {
		s.add(newInterval(generateSlice(len(values), func(draw int) float64 { return values[draw][i] })))
	}
	return s
}

func (r *replicates) shares() *plot.Chart {
	labels := r.categories[:min(len(r.categories), maxCategories)]
	measures := generateSlice(len(labels), r.share)
	of := func(y [][]float64) []float64 {
		return generateSlice(len(labels), func(k int) float64 { return measures[k](y, nil) })
	}
	observedValues, s := of(r.observed), computeIntervals(generateSlice(len(r.simulated), func(draw int) []float64 { return of(r.simulated[draw]) }))
	c := plot.NewRowChart("Category shares", thirdWidth, labels, plot.NewLinearAxis("share, where on offer", plot.Range{}.Extend(observedValues, s.q95)))
	c.AddSegments("count", make([]float64, len(observedValues)), getRowCoordinates(len(observedValues)), observedValues, getRowCoordinates(len(observedValues)))
	addHorizontalIntervals(c, s)
	c.AddPoints("observed-point", observedValues, getRowCoordinates(len(observedValues)))
	if len(labels) < len(r.categories) {
		c.Note = Sprintf("The first %d of %d categories.", len(labels), len(r.categories))
	}
	return c
}
