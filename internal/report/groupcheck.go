package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/plot"
)

const (
	maxCheckedFactors    = 4
	maxCheckedCategories = 3
	minRankBins          = 3
	maxRankBins          = 15
)

// checkGroups compares the residuals of each factor's groups with simulated ones. It labels the groups of a public
// factor, and pools those of any other by rank.
func (r *replicates) checkGroups() (figures []figure, note string) {
	factors := slices.DeleteFunc(slices.Clone(r.factors), func(f codedFactor) bool { return 2*len(f.labels) > len(f.codes) && !f.isPublic })
	slices.SortStableFunc(factors, func(a, b codedFactor) int { return getFactorPriority(b) - getFactorPriority(a) })
	for i := 0; i < len(factors) && len(figures) < maxCheckedFactors; i++ {
		if f := r.checkFactor(&factors[i]); f.Charts != nil {
			figures = append(figures, f)
		}
	}
	switch {
	case len(figures) == 0 && len(r.factors) > 0:
		note = "There is no check by group: no factor has enough groups of several rows to pool them. --show-groups names those that need no pooling."
	case len(figures) < len(r.factors):
		note = Sprintf("The check by group covers %d of %d factors.", len(figures), len(r.factors))
	}
	return figures, note
}

func getFactorPriority(f codedFactor) int {
	if f.isPublic {
		return 1
	}
	return 0
}

func (r *replicates) checkFactor(f *codedFactor) figure {
	result := figure{Title: "By " + f.name}
	isLabelled := f.isPublic && len(f.labels) <= maxNamedLevels
	if result.Note = "The groups are sorted in each data set, and pooled with those of adjacent ranks."; isLabelled {
		result.Note = Sprintf("In brackets, each group's number of rows. Groups of fewer than %d rows, or of too few levels of another factor, are left out.", minRows)
	} else if !f.isPublic && len(f.labels) <= maxNamedLevels {
		result.Note += " If they are no individuals, --show-groups labels them."
	}
	columnCount, width := min(len(r.observed), maxCheckedCategories), halfWidth
	if columnCount == maxCheckedCategories {
		width = thirdWidth
	}
	for k := range columnCount {
		groups, title := f.splitRows(r.listInformativeRows(k)), "Mean residual"
		if r.categories != nil {
			title = "Residual share of " + r.categories[k]
		}
		plotGroups := func(title string, measure groupMeasure) {
			if isLabelled {
				result.Charts = append(result.Charts, r.plotLabelledGroups(title, width, k, groups, measure, f.labels)...)
			} else {
				result.Charts = append(result.Charts, r.plotPooledGroups(title, width, k, groups, measure)...)
			}
		}
		if plotGroups(title, r.computeMeanResidual); r.categories == nil {
			plotGroups("Root mean square residual", r.computeRMSResidual)
		}
	}
	return result
}

// A groupMeasure summarises the residuals of column k in some rows.
type groupMeasure func(y, expected []float64, k int, rows []int) float64

func (r *replicates) computeMeanResidual(y, expected []float64, k int, rows []int) float64 {
	return r.computeMean(y, k, rows) - r.computeMean(expected, k, rows)
}

func (r *replicates) computeRMSResidual(y, expected []float64, k int, rows []int) float64 {
	var sum, total float64
	for _, row := range rows {
		residual := y[row] - expected[row]
		sum, total = sum+r.weights[row]*residual*residual/r.trials[k][row], total+r.weights[row]*r.trials[k][row]
	}
	return math.Sqrt(sum / total)
}

// compareGroups summarises the groups of the data and of each replicate. It returns the data's medians over the draws.
func (r *replicates) compareGroups(k int, summarise func(y, expected []float64) []float64) (observed []float64, simulated intervals) {
	drawCount := len(r.expected)
	return computeIntervals(generateSlice(drawCount, func(draw int) []float64 { return summarise(r.observed[k], r.expected[draw][k]) })).q50,
		computeIntervals(generateSlice(drawCount, func(draw int) []float64 { return summarise(r.simulated[draw][k], r.expected[draw][k]) }))
}

func (r *replicates) plotLabelledGroups(title string, width, k int, groups [][]int, measure groupMeasure, labels []string) []*plot.Chart {
	levels := slices.DeleteFunc(listIndices(len(groups)), func(level int) bool { return !r.isDisclosable(groups[level]) })
	if len(levels) == 0 {
		return nil
	}
	slices.SortFunc(levels, func(a, b int) int { return cmp.Or(len(groups[b])-len(groups[a]), cmp.Compare(labels[a], labels[b])) })
	observed, simulated := r.compareGroups(k, func(y, expected []float64) []float64 {
		return generateSlice(len(levels), func(i int) float64 { return measure(y, expected, k, groups[levels[i]]) })
	})
	rowLabels := generateSlice(len(levels), func(i int) string { return Sprintf("%s (%d)", labels[levels[i]], len(groups[levels[i]])) })
	c := plot.NewRowChart(title, width, rowLabels, plot.NewLinearAxis("", simulated.getRange().Extend(observed)))
	c.AddVerticalLine(0)
	addHorizontalIntervals(c, simulated)
	c.AddPoints("observed-point", observed, getRowCoordinates(len(levels)))
	return []*plot.Chart{c}
}

func (r *replicates) plotPooledGroups(title string, width, k int, groups [][]int, measure groupMeasure) []*plot.Chart {
	groups, groupsPerBin := slices.DeleteFunc(slices.Clone(groups), func(rows []int) bool { return rows == nil }), minLevels
	if slices.ContainsFunc(groups, func(rows []int) bool { return minLevels*len(rows) < minRows }) {
		groupsPerBin = minRows
	}
	binCount := min(maxRankBins, len(groups)/groupsPerBin)
	if binCount < minRankBins {
		return nil
	}
	getEdge := func(bin int) int { return bin * len(groups) / binCount }
	observed, simulated := r.compareGroups(k, func(y, expected []float64) []float64 {
		values := generateSlice(len(groups), func(g int) float64 { return measure(y, expected, k, groups[g]) })
		slices.Sort(values)
		return generateSlice(binCount, func(bin int) float64 { return stat.Mean(values[getEdge(bin):getEdge(bin+1)], nil) })
	})
	ranks := generateSlice(binCount, func(bin int) float64 { return float64(getEdge(bin)+getEdge(bin+1)+1) / 2 })
	c := plot.NewChart(title, width, 0.75*plotHeight, newRankAxis(len(groups)), plot.NewLinearAxis("", simulated.getRange().Extend(observed)))
	c.AddHorizontalLine(0)
	addVerticalIntervals(c, ranks, simulated)
	c.AddPoints("observed-point", ranks, observed)
	return []*plot.Chart{c}
}
