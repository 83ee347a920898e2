package predict

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/plot"
)

// nameAxis returns the title of the axis of the means.
func nameAxis(e *Effects, p *Predictor, r Request) string {
	title := e.Quantity
	switch output := p.Outputs[0]; {
	case r.isParameter():
	case e.Responses != nil:
		title = "expected value"
	case output.GetKind() == family.Category || output.GetKind() == family.Ordinal:
		title = "probability"
	case r.Shares || output.GetKind() == family.Proportions:
		title = "expected share"
	case e.Categories != nil:
		title = "expected count"
	default:
		title = "expected " + output.Name
	}
	if e.Contrast != "" {
		return e.Contrast + " in " + strings.TrimPrefix(title, "expected ")
	}
	return title
}

// An EffectCurve has the means of one group, response and category at each value of the variable. Lower and Upper are
// the outermost quantiles.
type EffectCurve struct {
	Label              int // the index in the legend
	Index              int // of its first row in Effects.Rows
	Mean, Lower, Upper []float64
}

// An EffectPanel has the curves that share a chart.
type EffectPanel struct {
	Title  string
	Curves []EffectCurve
}

// ArrangePanels gives each category a curve, or else each group if the colours suffice. All else makes panels.
func (e *Effects) ArrangePanels() (legend []string, panels []EffectPanel) {
	values := e.listRowValues()
	curveCount := len(e.Rows) / len(values)
	hasGroupCurves := e.Categories == nil && curveCount <= plot.ColourCount*max(1, len(e.Responses))
	low, high := slices.Index(e.Probabilities, slices.Min(e.Probabilities)), slices.Index(e.Probabilities, slices.Max(e.Probabilities))
	panelIndices := map[string]int{}
	for i, first := range e.Rows[:curveCount] {
		var group []string
		for k, name := range e.By {
			group = append(group, name+" = "+first.By[k])
		}
		label, title := first.Category, slices.Concat(group, []string{first.Response})
		if hasGroupCurves {
			label, title = strings.Join(group, ", "), []string{first.Response}
		}
		curve := EffectCurve{Label: max(0, slices.Index(legend, label)), Index: i}
		if label != "" && !slices.Contains(legend, label) {
			curve.Label, legend = len(legend), append(legend, label)
		}
		for value := range values {
			row := &e.Rows[value*curveCount+i]
			curve.Mean, curve.Lower, curve.Upper = append(curve.Mean, row.Mean), append(curve.Lower, row.Quantiles[low]), append(curve.Upper, row.Quantiles[high])
		}
		key := strings.TrimSuffix(strings.Join(title, ", "), ", ")
		if _, exists := panelIndices[key]; !exists {
			panelIndices[key], panels = len(panels), append(panels, EffectPanel{Title: key})
		}
		panels[panelIndices[key]].Curves = append(panels[panelIndices[key]].Curves, curve)
	}
	return legend, panels
}

// listRowValues returns the Values that have rows.
func (e *Effects) listRowValues() []string {
	if e.Contrast != "" {
		return e.Values[1:]
	}
	return e.Values
}

// BuildChart draws a panel: as lines with bands over numbers and dates, and otherwise as intervals with a row for each
// value. The axis of the means covers the curves and include. Without an axisTitle, neither axis has a title.
func (e *Effects) BuildChart(panel EffectPanel, width int, include plot.Range, axisTitle string) *plot.Chart {
	values, neutral := e.listRowValues(), math.NaN()
	if e.Contrast != "" {
		neutral = map[string]float64{Difference: 0, Ratio: 1}[e.Contrast]
	}
	means := plot.NewLinearAxis(axisTitle, panel.extendRange(include).Extend([]float64{neutral}))
	if !e.HasLines() {
		return e.buildIntervalChart(panel, width, means, neutral)
	}
	positions := e.Positions[len(e.Positions)-len(values):]
	x := plot.NewLinearAxis(e.nameVariableAxis(), plot.EmptyRange.Extend(positions))
	if axisTitle == "" {
		x.Title = ""
	}
	if e.IsDate {
		x.Ticker = plot.PlaceDateTicks
	}
	order := make([]int, len(positions)) // --at can give the values in any order
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(positions[a], positions[b]) })
	sortValues := func(unsorted []float64) (sorted []float64) {
		for _, i := range order {
			sorted = append(sorted, unsorted[i])
		}
		return sorted
	}
	chart := plot.NewChart(panel.Title, width, float64(width)/2, x, means)
	chart.AddHorizontalLine(neutral)
	for _, curve := range panel.Curves {
		chart.AddBand("ribbon "+plot.GetColourClass(curve.Label), sortValues(positions), sortValues(curve.Lower), sortValues(curve.Upper))
	}
	for _, curve := range panel.Curves {
		chart.AddLine(plot.GetSeriesClass(curve.Label), sortValues(positions), sortValues(curve.Mean))
	}
	return chart
}

// HasLines reports whether BuildChart draws lines, and not intervals.
func (e *Effects) HasLines() bool { return e.Positions != nil && len(e.listRowValues()) > 2 }

// LocateInterval returns the y of one curve's interval at one value, both by index.
func (p *EffectPanel) LocateInterval(value, curve int) float64 {
	const rowFraction = 0.6
	return -float64(value) - rowFraction*((float64(curve)+0.5)/float64(len(p.Curves))-0.5)
}

func (p *EffectPanel) extendRange(r plot.Range) plot.Range {
	for _, curve := range p.Curves {
		r = r.Extend(curve.Mean, curve.Lower, curve.Upper)
	}
	return r
}

func (e *Effects) nameVariableAxis() string {
	if e.Contrast != "" {
		return e.Variable + ", against " + e.Values[0]
	}
	return e.Variable
}

func (e *Effects) buildIntervalChart(panel EffectPanel, width int, means plot.Axis, neutral float64) *plot.Chart {
	const minHeight, curveHeight = 90, 9
	values, curveCount := e.listRowValues(), float64(len(panel.Curves))
	rows := plot.NewRowChart("", width, values, means).Y
	rows.Title = e.nameVariableAxis()
	height := max(minHeight, 6.5*float64(min(len(rows.Title), plot.MaxLabelLength)), curveHeight*(1+curveCount)*float64(len(values)))
	chart := plot.NewChart(panel.Title, width, height, means, rows)
	chart.AddVerticalLine(neutral)
	for k, curve := range panel.Curves {
		ys := make([]float64, len(values))
		for i := range ys {
			ys[i] = panel.LocateInterval(i, k)
		}
		chart.AddSegments("series "+plot.GetColourClass(curve.Label), curve.Lower, ys, curve.Upper, ys)
		chart.AddPoints("marker "+plot.GetColourClass(curve.Label), curve.Mean, ys)
	}
	return chart
}

// WriteSVG writes a figure of the means, with the interval between the outermost quantiles. The panels of one response
// share their scale.
func (e *Effects) WriteSVG(out io.Writer) error {
	legend, panels := e.ArrangePanels()
	width, columnCount, shared := 640, 1, plot.EmptyRange
	if len(panels) > 1 {
		width, columnCount = 360, min(4, int(math.Ceil(math.Sqrt(float64(len(panels))))))
	}
	for i := 0; i < len(panels) && e.Responses == nil; i++ {
		shared = panels[i].extendRange(shared)
	}
	var charts []*plot.Chart
	for _, panel := range panels {
		charts = append(charts, e.BuildChart(panel, width, shared, e.axisTitle))
	}
	return plot.WriteFigure(out, legend, columnCount, charts)
}
