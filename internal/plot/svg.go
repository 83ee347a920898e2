package plot

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"sync"
	"unicode/utf8"
)

// Stylesheet styles the axes and the classes of GetColourClass. A page that includes charts needs it.
//
//go:embed plot.css
var Stylesheet string

//go:embed svg.tmpl
var templateText string

const (
	// ColourCount is the number of colours in Stylesheet.
	ColourCount = 8
	// MaxTitleLength is the number of characters at which a title is truncated.
	MaxTitleLength = 120

	dashPatternCount = 5
)

var getTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("svg").Funcs(template.FuncMap{
		"label": func(text string) string { return TruncateMiddle(MaxLabelLength, text) },
		"name":  func(text string) string { return TruncateMiddle(MaxTitleLength, text) },
	}).Parse(templateText))
})

// GetColourClass returns the CSS class that sets currentColor to the colour with this index.
func GetColourClass(index int) string { return fmt.Sprintf("c%d", index%ColourCount) }

// GetSeriesClass returns the CSS classes of a line whose colour and dash pattern match entry index of a legend.
func GetSeriesClass(index int) string {
	return fmt.Sprintf("series %s d%d", GetColourClass(index), index%dashPatternCount)
}

// RenderSVG returns the chart as an svg element, in which all text is escaped.
func (c *Chart) RenderSVG() (template.HTML, error) {
	var svg strings.Builder
	err := getTemplates().ExecuteTemplate(&svg, "chart", c)
	return template.HTML(svg.String()), err
}

// A caption is text at pixel coordinates. In a legend, Class styles the line before it.
type caption struct {
	X, Y        float64
	Text, Class string
}

type panel struct {
	*Chart
	X, Y    float64
	Caption caption
}

// WriteFigure writes an SVG file: a legend, above a grid of charts of equal size with their titles.
// The background is white, so that the figure is legible on a dark page.
func WriteFigure(out io.Writer, legend []string, columnCount int, charts []*Chart) error {
	const margin, lineHeight, legendPadding = 10, 18, 48
	figure := struct {
		Width, Height float64
		Style         template.CSS
		Legend        []caption
		Panels        []panel
	}{Style: template.CSS(Stylesheet)}
	var panelWidth, panelHeight float64
	if len(charts) > 0 {
		panelWidth, panelHeight = float64(charts[0].Width), lineHeight+charts[0].Height+margin
	}
	figure.Width = 2*margin + panelWidth*float64(min(columnCount, len(charts)))
	x, y := 2.0*margin, float64(lineHeight)
	for i, text := range legend {
		width := legendPadding + characterWidth*float64(utf8.RuneCountInString(text))
		if i > 0 && x+width > figure.Width {
			x, y = 2*margin, y+lineHeight
		}
		figure.Legend = append(figure.Legend, caption{math.Round(x), y, text, GetSeriesClass(i)})
		x += width
	}
	figure.Height = y + lineHeight
	for i, c := range charts {
		left, top := margin+panelWidth*float64(i%columnCount), y+lineHeight+panelHeight*float64(i/columnCount)
		title := TruncateMiddle(int(panelWidth/characterWidth)-2, c.Title)
		figure.Panels = append(figure.Panels, panel{c, left, top + lineHeight, caption{X: left + panelWidth/2, Y: top + lineHeight - 4, Text: title}})
		figure.Height = top + panelHeight
	}
	return getTemplates().ExecuteTemplate(out, "figure", figure)
}
