package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/plot"
)

const (
	maxPlottedPerClass   = 120 // variables with labels
	maxPredictorsInPanel = 8   // up to which each linear predictor's coefficients have panels of their own
	// maxSizeRatio bounds how much larger one block may be than another on the same axis.
	maxSizeRatio = 15
)

// A blockKey is the same for variables that must share a panel: the columns of one term, or the elements of one vector.
type blockKey struct{ prefix, name string }

func (r *report) listBlockKeys() []blockKey {
	s := r.Structure
	keys := generateSlice(s.MainVariables, func(v int) blockKey {
		name, _, _ := strings.Cut(s.Names[v], "[")
		return blockKey{name: name}
	})
	for _, predictor := range s.Predictors {
		if predictor.Part < 0 || predictor.Factor.Kind != model.NoFactor {
			continue
		}
		if v := predictor.Variables.Intercept; v >= 0 && predictor.Parameter.Name == "mu" && !predictor.IsNonlinear { // the categories are a factor's levels
			keys[v] = blockKey{name: s.Responses[predictor.Response].Name}
		}
		for column, v := range predictor.Variables.Columns {
			keys[v] = blockKey{predictor.Prefix, s.Design.Parts[predictor.Part].ColumnTerms[column]}
		}
	}
	return keys
}

func (r *report) plotEstimates(classes []class) (charts []*plot.Chart) {
	keys, isUninformed := r.listBlockKeys(), r.findUninformedCoefficients()
	plotRanks := func(title string, variables []int) {
		informed := slices.DeleteFunc(slices.Clone(variables), func(v int) bool { return isUninformed[v] })
		c := r.plotRanks(title, halfWidth, informed, gatherByIndex(r.Structure.Names, informed))
		c.Note += " " + describeUninformed(len(variables)-len(informed))
		charts = append(charts, c)
	}
	for _, c := range classes {
		var blocks [][]int
		plottedCount := 0
		for _, block := range splitRuns(c.variables, func(v int) blockKey { return keys[v] }) {
			if len(block) <= maxNamedLevels && plottedCount+len(block) <= maxPlottedPerClass {
				blocks, plottedCount = append(blocks, block), plottedCount+len(block)
			}
		}
		getPrefix := func(block []int) string { return keys[block[0]].prefix }
		if len(splitRuns(blocks, getPrefix)) > maxPredictorsInPanel {
			getPrefix = func([]int) string { return "" }
		}
		for _, own := range splitRuns(blocks, getPrefix) {
			for _, variables := range r.partitionBySize(own) {
				s := r.intervals(variables)
				x := s.getRange()
				if c.withZero {
					x = x.Extend([]float64{0})
				}
				labels := gatherByIndex(r.Structure.Names, variables)
				for i := 0; getPrefix(own[0]) != "" && i < len(labels); i++ { // the title has the prefix
					labels[i] = strings.TrimPrefix(labels[i], "b_"+getPrefix(own[0])+"_")
				}
				charts = append(charts, intervalChart(design.JoinNames(c.title, " of ", getPrefix(own[0])), halfWidth, labels, s, x))
			}
		}
		if plottedCount < len(c.variables) {
			plotRanks(c.title+", all sorted", c.variables)
		}
	}
	return charts
}

// partitionBySize joins blocks of variables into sets that can share an axis. Each set is ascending.
func (r *report) partitionBySize(blocks [][]int) (sets [][]int) {
	computeSize := func(block []int) (size float64) {
		for _, v := range block {
			size = max(size, math.Abs(r.Summary[v].Q5), math.Abs(r.Summary[v].Q95))
		}
		return size
	}
	for _, block := range slices.SortedStableFunc(slices.Values(blocks), func(a, b []int) int { return cmp.Compare(computeSize(b), computeSize(a)) }) {
		if len(sets) == 0 || computeSize(sets[len(sets)-1]) > maxSizeRatio*computeSize(block) {
			sets = append(sets, nil)
		}
		sets[len(sets)-1] = append(sets[len(sets)-1], block...)
	}
	for _, set := range sets {
		slices.Sort(set)
	}
	return sets
}
