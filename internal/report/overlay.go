package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/plot"
	"gpusample/internal/predict"
)

// targetBinRows is the number of rows in a bin of a continuous predictor, until there are effectGridSize bins.
const targetBinRows = 12

// An overlay holds the means of the disclosable bins of one curve's rows.
type overlay struct {
	positions        []float64 // the predictor's mean, or for a chart of intervals the index of its value
	observed, fitted []float64
}

// binData returns an overlay for each curve of e, in the order of its first rows.
func (p *effectsPlotter) binData(e *predict.Effects, set categorySet) (overlays []overlay, err error) {
	r := p.sample
	positions, err := p.locateRows(e)
	if err != nil {
		return nil, err
	}
	groups, err := p.codeFactor(factor{columns: e.By}, r.frame.Rows) // without columns it has one level
	if err != nil {
		return nil, err
	}
	span := plot.EmptyRange.Extend(e.Positions).Pad()
	rowsByGroup := groups.splitRows(slices.DeleteFunc(slices.Clone(set.rows), func(row int) bool { return math.IsNaN(positions[row]) }))
	for _, curve := range e.Rows[:len(e.Rows)/len(e.Values)] {
		var rows []int
		if level := slices.Index(groups.labels, cmp.Or(append(curve.By, "")...)); level >= 0 {
			rows = rowsByGroup[level]
		}
		var o overlay
		k := max(0, slices.Index(r.categories, curve.Category))
		weightedPositions := floats.MulTo(make([]float64, len(positions)), positions, r.trials[k])
		fitted := r.computePosteriorMeans(k, rows)
		for _, bin := range r.cutBins(rows, positions, e.HasLines()) {
			position := r.computeMean(weightedPositions, k, bin)
			if e.HasLines() && (position < span.Min || position > span.Max) { // the curve spans only the rows that it averages
				continue
			}
			o.positions = append(o.positions, position)
			o.observed, o.fitted = append(o.observed, r.computeMean(r.observed[k], k, bin)), append(o.fitted, r.computeMean(fitted, k, bin))
		}
		overlays = append(overlays, o)
	}
	return overlays, nil
}

// locateRows returns the position of each row of the sample on the predictor's axis, or NaN.
func (p *effectsPlotter) locateRows(e *predict.Effects) ([]float64, error) {
	rows := p.sample.frame.Rows
	if e.Positions == nil {
		levels, err := p.codeFactor(factor{columns: []string{e.Variable}}, rows)
		return generateSlice(len(levels.codes), func(row int) float64 { return findPosition(e.Values, levels.labels[levels.codes[row]]) }), err
	}
	column, err := p.Data.Column(e.Variable)
	if err != nil {
		return nil, err
	}
	values, _, err := column.Times()
	if err != nil {
		return nil, err
	}
	positions := gatherByIndex(values, rows)
	for row := 0; !e.HasLines() && row < len(positions); row++ {
		positions[row] = findPosition(e.Positions, positions[row])
	}
	return positions, nil
}

func findPosition[T comparable](values []T, value T) float64 {
	if index := slices.Index(values, value); index >= 0 {
		return float64(index)
	}
	return math.NaN()
}

// computePosteriorMeans returns the expected values of column k, averaged over the draws. Only those of rows are set.
func (r *replicates) computePosteriorMeans(k int, rows []int) []float64 {
	means := make([]float64, len(r.weights))
	for _, expected := range r.expected {
		for _, row := range rows {
			means[row] += expected[k][row] / float64(len(r.expected))
		}
	}
	return means
}

// cutBins returns disclosable bins of rows. It keeps rows of one position together, and merges adjacent positions
// only if isContinuous.
func (r *replicates) cutBins(rows []int, positions []float64, isContinuous bool) [][]int {
	sorted := slices.SortedStableFunc(slices.Values(rows), func(a, b int) int { return cmp.Compare(positions[a], positions[b]) })
	bins := splitRuns(sorted, func(row int) float64 { return positions[row] })
	if !isContinuous {
		return slices.DeleteFunc(bins, func(bin []int) bool { return !r.isDisclosable(bin) })
	}
	rowCount := 0
	if len(bins) > effectGridSize {
		rowCount = max(min(targetBinRows, len(rows)/targetBinRows), len(rows)/effectGridSize)
	}
	return mergeBins(bins, func(bin []int) bool { return len(bin) >= rowCount && r.isDisclosable(bin) })
}

// addOverlays draws the overlay of each of a panel's curves. A fitted mean has a ring only where it lies outside the
// curve's interval.
func addOverlays(c *plot.Chart, e *predict.Effects, panel predict.EffectPanel, overlays []overlay) {
	addPoints := func(class string, curve int, values []float64) {
		if positions := overlays[curve].positions; e.HasLines() {
			c.AddPoints(class, positions, values)
		} else {
			c.AddPoints(class, values, generateSlice(len(positions), func(i int) float64 { return panel.LocateInterval(int(math.Round(positions[i])), curve) }))
		}
	}
	for index, curve := range panel.Curves {
		rings := slices.Clone(overlays[index].fitted)
		for i, position := range overlays[index].positions {
			if rings[i] >= interpolateCurve(e, curve.Lower, position) && rings[i] <= interpolateCurve(e, curve.Upper, position) {
				rings[i] = math.NaN()
			}
		}
		addPoints("ring "+plot.GetColourClass(curve.Label), index, rings)
		addPoints("ring-hole", index, rings)
	}
	for index, curve := range panel.Curves { // over all rings
		class := "bin-point"
		if e.HasLines() && len(panel.Curves) > 1 {
			class += " coloured " + plot.GetColourClass(curve.Label)
		}
		addPoints(class, index, overlays[index].observed)
	}
}

// interpolateCurve takes a value for each of e.Values, whose Positions are ascending.
func interpolateCurve(e *predict.Effects, values []float64, position float64) float64 {
	if !e.HasLines() {
		return values[int(math.Round(position))]
	}
	i, _ := slices.BinarySearch(e.Positions, position)
	i = min(max(i, 1), len(values)-1)
	return values[i] + (values[i]-values[i-1])*(position-e.Positions[i])/(e.Positions[i]-e.Positions[i-1])
}
