// Package plot draws line, band and interval charts as SVG, for inclusion in an HTML page or as a file.
package plot

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"gpusample/internal/tablewriter"
)

// MaxLabelLength is the number of characters at which an axis label is truncated.
const MaxLabelLength = 34

// In pixels. Labels are monospaced.
const (
	rowHeight      = 18.0
	denseRowHeight = 12.5
	characterWidth = 6.4
)

// maxSpacedRows is the number of rows above which a chart uses denseRowHeight.
const maxSpacedRows = 16

// A Chart is one pair of axes with its marks. Title, Note and Legend are for the caller to display.
type Chart struct {
	Title, Note string
	Legend      []string // per colour
	Width       int      // pixels, as is Height
	Height      float64
	X, Y        Axis
	Marks       []Mark
}

// A Mark is an SVG path, styled by its CSS class.
type Mark struct{ Class, Path string }

// NewChart lays out the axes. width includes their labels, and height excludes them.
func NewChart(title string, width int, height float64, x, y Axis) *Chart {
	const top, right, pixelsPerTick = 6, 14, 55
	const minTickCount = 5 // requested, so that rounding the step leaves at least two
	left, bottom := 14.0, 22.0
	if y.Ticker != nil {
		y.Ticks, left = y.Ticker(y.Range, max(minTickCount, int(height/28))), 44 // so that adjacent charts align
	}
	for _, t := range y.Ticks {
		left = max(left, 10+characterWidth*float64(min(utf8.RuneCountInString(t.Label), MaxLabelLength)))
	}
	if y.Title != "" {
		left += 16
	}
	if x.Title != "" {
		bottom += 16
	}
	if x.Ticker != nil {
		axisLength := float64(width) - left - right
		count := max(minTickCount, int(axisLength/pixelsPerTick))
		for x.Ticks = x.Ticker(x.Range, count); count > 1 && len(x.Ticks) > 2 && labelsOverlap(x.Ticks, axisLength); count-- {
			if fewer := x.Ticker(x.Range, count-1); len(fewer) >= 2 {
				x.Ticks = fewer
			}
		}
	}
	x.setPixelRange(math.Round(left), float64(width)-right)
	y.setPixelRange(top+height, top)
	return &Chart{Title: title, Width: width, Height: top + height + bottom, X: x, Y: y}
}

func labelsOverlap(ticks []Tick, axisLength float64) bool {
	return slices.ContainsFunc(ticks, func(t Tick) bool { return characterWidth*float64((len(t.Label)+1)*len(ticks)) > axisLength })
}

// NewRowChart returns a chart with a row for each label. Row i, from the top, is at y = -i.
func NewRowChart(title string, width int, labels []string, x Axis) *Chart {
	y := Axis{Range: Range{0.4 - float64(len(labels)), 0.6}}
	for i, label := range labels {
		y.Ticks = append(y.Ticks, Tick{Value: -float64(i), Label: tablewriter.EscapeControlCharacters(label)})
	}
	if len(labels) > maxSpacedRows {
		return NewChart(title, width, denseRowHeight*(y.Max-y.Min), x, y)
	}
	return NewChart(title, width, rowHeight*(y.Max-y.Min), x, y)
}

func (c *Chart) appendPoint(path []byte, command byte, x, y float64) []byte {
	path = strconv.AppendFloat(append(path, command), c.X.MapToPixel(x), 'f', -1, 64)
	return strconv.AppendFloat(append(path, ' '), c.Y.MapToPixel(y), 'f', -1, 64)
}

// AddLine joins the points, and breaks at a NaN.
func (c *Chart) AddLine(class string, xs, ys []float64) {
	var path []byte
	command := byte('M')
	for i, x := range xs {
		if math.IsNaN(x) || math.IsNaN(ys[i]) {
			command = 'M'
			continue
		}
		path, command = c.appendPoint(path, command, x, ys[i]), ' '
	}
	c.Marks = append(c.Marks, Mark{class, string(path)})
}

// AddBand fills the space between two lines.
func (c *Chart) AddBand(class string, xs, lower, upper []float64) {
	pathX, pathY := slices.Concat(xs, xs), slices.Concat(lower, upper)
	slices.Reverse(pathX[len(xs):])
	slices.Reverse(pathY[len(xs):])
	c.AddLine(class, pathX, pathY)
}

// AddSegments joins each (x0, y0) to its (x1, y1).
func (c *Chart) AddSegments(class string, x0, y0, x1, y1 []float64) {
	var xs, ys []float64
	for i := range x0 {
		xs, ys = append(xs, x0[i], x1[i], math.NaN()), append(ys, y0[i], y1[i], math.NaN())
	}
	c.AddLine(class, xs, ys)
}

// AddPoints draws segments of zero length; class must set a round line cap.
func (c *Chart) AddPoints(class string, xs, ys []float64) { c.AddSegments(class, xs, ys, xs, ys) }

// AddHorizontalLine draws a dashed reference line, if y is in range.
func (c *Chart) AddHorizontalLine(y float64) {
	if y > c.Y.Min && y < c.Y.Max {
		c.AddLine("guide", []float64{c.X.Min, c.X.Max}, []float64{y, y})
	}
}

// AddVerticalLine draws a dashed reference line, if x is in range.
func (c *Chart) AddVerticalLine(x float64) {
	if x > c.X.Min && x < c.X.Max {
		c.AddLine("guide", []float64{x, x}, []float64{c.Y.Min, c.Y.Max})
	}
}

// TruncateMiddle escapes control characters and limits text to limit characters. It keeps both ends, since names tend to differ at their ends.
func TruncateMiddle(limit int, text string) string {
	runes := []rune(tablewriter.EscapeControlCharacters(text))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit/2]) + "…" + string(runes[len(runes)-(limit-1)/2:])
}
