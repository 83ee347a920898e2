package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/plot"
	"gpusample/internal/tablewriter"
)

const (
	maxMainTraces = 8
	maxIterations = 500
	rankBins      = 20
	traceHeight   = 96.0
)

func (r *report) traces(classes []class, worst []worstVariable) []figure {
	hardest, main := figure{Title: "The worst variables"}, figure{Title: "The main variables"}
	for _, s := range worst {
		hardest.Charts = append(hardest.Charts, r.mixing(s.variable, " ("+s.reason+")")...)
	}
	chosen := interleaveClasses(classes)
	chosen = chosen[:min(len(chosen), maxMainTraces)]
	for _, v := range slices.Sorted(slices.Values(chosen)) {
		if !slices.ContainsFunc(worst, func(s worstVariable) bool { return s.variable == v }) {
			main.Charts = append(main.Charts, r.mixing(v, "")...)
		}
	}
	return slices.DeleteFunc([]figure{hardest, main}, func(f figure) bool { return f.Charts == nil })
}

// TraceNote says what the traces leave out.
func (r *report) TraceNote() (note string) {
	if r.chains > plot.ColourCount {
		note = Sprintf("Of the %d chains, the traces show %d, from the lowest mean to the highest, over a grey band that holds 90%% of them all. "+
			"Each rank histogram pools one chain in %d. ", r.chains, plot.ColourCount/2, r.rankSets())
	}
	if r.iterations > maxIterations {
		note += Sprintf("The traces are thinned to %d iterations.", maxIterations)
	}
	return note
}

// rankSets is the number of rank histograms. Chain c counts in c % rankSets, so chains that started together stay together.
func (r *report) rankSets() int {
	if r.chains <= plot.ColourCount {
		return r.chains
	}
	if r.Superchains > 1 && r.Superchains <= plot.ColourCount {
		return r.Superchains
	}
	return plot.ColourCount / 2
}

func (r *report) mixing(variable int, reason string) []*plot.Chart {
	draws, s := r.draws(variable), r.Summary[variable]
	return []*plot.Chart{
		r.trace(plot.TruncateMiddle(2*plot.MaxLabelLength, r.Structure.Names[variable])+reason, draws),
		r.ranks(fmt.Sprintf("R-hat %s, ESS %s bulk and %s tail", tablewriter.Fixed(s.Rhat, 3), tablewriter.Fixed(s.ESSBulk, 0), tablewriter.Fixed(s.ESSTail, 0)), draws),
	}
}

func (r *report) trace(title string, draws []float64) *plot.Chart {
	shown := selectEvenIndices(r.iterations, maxIterations)
	xs := generateSlice(len(shown), func(i int) float64 { return float64(shown[i] + 1) })
	chains := slices.Collect(slices.Chunk(draws, r.iterations))
	var all intervals
	if r.chains > plot.ColourCount {
		for _, i := range shown {
			all.add(newInterval(generateSlice(r.chains, func(c int) float64 { return chains[c][i] })))
		}
		slices.SortFunc(chains, func(a, b []float64) int { return cmp.Compare(stat.Mean(a, nil), stat.Mean(b, nil)) })
		chains = gatherByIndex(chains, selectEvenIndices(r.chains, plot.ColourCount/2))
	}
	chains = generateSlice(len(chains), func(c int) []float64 { return gatherByIndex(chains[c], shown) })
	c := plot.NewChart(title, twoThirdsWidth, traceHeight, plot.Axis{Range: plot.EmptyRange.Extend(xs).Pad(), Ticker: plot.PlaceIntegerTicks}, plot.NewLinearAxis("", all.getRange().Extend(chains...)))
	if all.q5 != nil {
		c.AddBand("all-chains", xs, all.q5, all.q95)
	}
	for i, chain := range chains {
		c.AddLine("trace "+plot.GetColourClass(i), xs, chain)
	}
	marked := map[float64]bool{} // pixels
	var at []float64
	for draw, divergent := range r.Divergent {
		if x := float64(draw%r.iterations + 1); divergent && !marked[math.Round(c.X.MapToPixel(x))] {
			marked[math.Round(c.X.MapToPixel(x))], at = true, append(at, x)
		}
	}
	level := func(share float64) []float64 {
		return slices.Repeat([]float64{c.Y.Min + share*(c.Y.Max-c.Y.Min)}, len(at))
	}
	c.AddSegments("divergence", at, level(0), at, level(0.09))
	return c
}

// rankShares returns, for each set of chains, the share of its draws in each bin of the ranks of all draws.
func rankShares(draws []float64, iterations, sets, bins int) [][]float64 {
	sorted := slices.Sorted(slices.Values(draws))
	shares, totals := generateSlice(sets, func(int) []float64 { return make([]float64, bins) }), make([]float64, sets)
	for i, x := range draws {
		rank, _ := slices.BinarySearch(sorted, x) // ties share a rank, so a stuck chain is a spike
		shares[i/iterations%sets][rank*bins/len(draws)]++
		totals[i/iterations%sets]++
	}
	for set := range shares {
		for bin := range bins {
			shares[set][bin] /= totals[set]
		}
	}
	return shares
}

// ranks stacks a histogram for each set of chains (Vehtari et al. 2021, section 4.5).
func (r *report) ranks(title string, draws []float64) *plot.Chart {
	sets, bins := r.rankSets(), min(rankBins, max(2, len(draws)/r.rankSets()/10))
	shares := rankShares(draws, r.iterations, sets, bins)
	even := 1 / float64(bins)
	row := 1.1 * plot.Range{Max: 1.5 * even}.Extend(shares...).Max
	x := plot.Axis{Range: plot.Range{Max: float64(bins)}, Ticks: []plot.Tick{{Value: 0.5, Label: "low"}, {Value: float64(bins) / 2, Label: "rank"}, {Value: float64(bins) - 0.5, Label: "high"}}}
	c := plot.NewChart(title, thirdWidth, traceHeight, x, plot.Axis{Range: plot.Range{Max: row * float64(sets)}})
	edges := generateSlice(2*bins, func(i int) float64 { return float64((i + 1) / 2) })
	for set, heights := range shares {
		floor, class := row*float64(sets-1-set), "bars "+plot.GetColourClass(set)
		if sets < r.chains {
			class = "pooled"
		}
		c.AddBand(class, edges, slices.Repeat([]float64{floor}, 2*bins), generateSlice(2*bins, func(i int) float64 { return floor + heights[i/2] }))
		c.AddHorizontalLine(floor + even)
	}
	return c
}
