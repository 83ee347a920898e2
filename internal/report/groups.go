package report

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/plot"
	gaussian "gpusample/internal/term"
)

const (
	maxGroupCharts = 36
	maxNamedLevels = 60 // above which a chart has no room for labels
	maxRanks       = 300
)

// A term is one column of a group term, or one walk, in one predictor.
type term struct {
	gaussian.Member
	factor, prefix string
	first          int // variable
}

// terms omits the true values of me() and mi() and latent residuals, which stand for single rows.
func (r *report) terms(walks bool) []term {
	var terms []term
	for _, c := range r.Structure.Terms {
		for _, m := range c.Members() {
			if p := &r.Structure.Predictors[m.Predictor]; m.Design.Smooth == nil && (c.Kind() == formula.RandomWalkKind) == walks && c.Kind() != formula.LatentResidualKind && c.Kind() != formula.LatentKind {
				terms = append(terms, term{m, nameFactor(c.Term), p.Prefix, p.Variables.GetFirstEffect(m)})
			}
		}
	}
	return terms
}

func nameFactor(t gaussian.Term) string {
	if t.Kind() == formula.CARKind {
		return "car of " + t.Members()[0].Design.Factor
	}
	return t.Name()
}

func (t term) titled(name string) string {
	if t.prefix == "" {
		return name
	}
	return name + " in " + t.prefix
}

// levels returns a grouping factor's levels as the data spell them.
func (r *report) levels(factor string) []string {
	columns := r.Structure.Design.Groupings[factor].Labels
	if len(columns) == 0 {
		return nil
	}
	return generateSlice(len(columns[0]), func(level int) string {
		return strings.Join(generateSlice(len(columns), func(c int) string { return columns[c][level] }), ":")
	})
}

func leftOut(shown, all int, what string) string {
	if shown >= all {
		return ""
	}
	return Sprintf("These are %d of the %d %s; summary.csv has them all.", shown, all, what)
}

func (r *report) plotGroupEffects() (figures []figure, note string) {
	terms, shown := r.terms(false), 0
	slices.SortStableFunc(terms, func(a, b term) int { return strings.Count(a.factor, ":") - strings.Count(b.factor, ":") })
	factors := splitRuns(terms, func(t term) string { return t.factor })
	for _, own := range factors[:min(len(factors), maxGroupCharts)] {
		// Each factor has a quota, or the first of a model with many categories would take all charts.
		own = own[:min(len(own), max(1, maxGroupCharts/len(factors)))]
		levels := r.levels(own[0].Design.Factor)
		f := figure{Title: Sprintf("%s (%d levels)", own[0].factor, len(levels))}
		if r.identifiesRows(own[0], len(levels)) {
			levels, f.Note = nil, "Most groups are single rows, so they have no labels. If they are no individuals, --show-groups labels them."
		}
		for _, t := range own {
			f.Charts = append(f.Charts, r.plotLevels(t, levels, chooseWidth(len(own)))...)
		}
		figures, shown = append(figures, f), shown+len(own)
	}
	return figures, leftOut(shown, len(terms), "sets of effects")
}

// identifiesRows reports whether a term's effects are nearly the residuals of rows that may be individuals. A row with
// a standard error is an estimate from many, and a level of car() is a region.
func (r *report) identifiesRows(t term, levelCount int) bool {
	coded, grouping := &r.Rows.Responses[r.Structure.Predictors[t.Predictor].Response], r.Structure.Design.Groupings[t.Design.Factor]
	return 2*levelCount > len(r.Rows.Rows) && coded.SE == nil && t.Design.Kind != formula.CARKind && !r.arePublic(grouping.Columns)
}

// plotLevels ranks the effects that have data. labels may be nil.
func (r *report) plotLevels(t term, labels []string, width int) []*plot.Chart {
	levels := r.listInformedLevels(t)
	if len(levels) == 0 {
		return nil
	}
	title, variables := t.titled(cmp.Or(t.NameEffect(), "spatial effect")), generateSlice(len(levels), func(i int) int { return t.first + levels[i] })
	var c *plot.Chart
	if labels = gatherByIndex(labels, levels); labels == nil || len(levels) > maxNamedLevels {
		c = r.plotRanks(title, width, variables, labels)
	} else {
		order := r.byMedian(variables)
		slices.Reverse(order)
		s := r.intervals(gatherByIndex(variables, order))
		if slices.ContainsFunc(labels, func(label string) bool { return len(label) > plot.MaxLabelLength/2 }) {
			width = halfWidth
		}
		c = intervalChart(title, width, gatherByIndex(labels, order), s, s.getRange())
	}
	c.Note = strings.TrimSpace(c.Note + " " + describeUninformed(len(t.Design.Levels)-len(levels)))
	return []*plot.Chart{c}
}

// byMedian returns indices of variables, from the lowest median up.
func (r *report) byMedian(variables []int) []int {
	order := listIndices(len(variables))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Summary[variables[a]].Q50, r.Summary[variables[b]].Q50) })
	return order
}

func newRankAxis(count int) plot.Axis {
	return plot.Axis{Range: plot.Range{Min: 1, Max: float64(count)}.Pad(), Title: "rank", Ticker: plot.PlaceIntegerTicks}
}

// plotRanks plots variables against their ranks. It names the extremes, unless labels is nil.
func (r *report) plotRanks(title string, width int, variables []int, labels []string) *plot.Chart {
	const namedCount = 3
	order := r.byMedian(variables)
	shown := selectEvenIndices(len(order), maxRanks)
	ranks := generateSlice(len(shown), func(i int) float64 { return float64(shown[i] + 1) })
	var s intervals
	for _, v := range gatherByIndex(variables, gatherByIndex(order, shown)) {
		s.add(interval{q5: r.Summary[v].Q5, q50: r.Summary[v].Q50, q95: r.Summary[v].Q95})
	}
	c := plot.NewChart(title, width, plotHeight, newRankAxis(len(order)), plot.NewLinearAxis("", s.getRange()))
	c.AddSegments("interval", ranks, s.q5, ranks, s.q95)
	c.AddHorizontalLine(0)
	c.AddPoints("small-point", ranks, s.q50)
	list := func(rank func(i int) int) string {
		return strings.Join(generateSlice(namedCount, func(i int) string { return plot.TruncateMiddle(plot.MaxLabelLength, labels[order[rank(i)]]) }), ", ")
	}
	if len(labels) > namedCount {
		c.Note = "Lowest: " + list(func(i int) int { return i }) + ". Highest: " + list(func(i int) int { return len(order) - 1 - i }) + "."
	}
	if len(shown) < len(order) {
		c.Note += Sprintf(" %d evenly spaced ranks of %d are drawn.", len(shown), len(order))
	}
	return c
}
