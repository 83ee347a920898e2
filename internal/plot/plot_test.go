package plot

import (
	"bytes"
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTicks(t *testing.T) {
	parseDays := func(text string) float64 {
		date, err := time.Parse(time.DateOnly, text)
		if err != nil {
			t.Fatal(err)
		}
		return float64(date.Unix() / 86400)
	}
	for _, c := range []struct {
		Ticker   Ticker
		Range    Range
		expected string
	}{
		{PlaceLinearTicks, Range{-0.11, 0.32}, "-0.1,0,0.1,0.2,0.3"},
		{PlaceLinearTicks, Range{1e9 + 0.5, 1e9 + 3.5}, "1.000000001e+09,1.000000002e+09,1.000000003e+09"},
		{PlaceLinearTicks, Range{0.935, 1.075}, "0.95,1,1.05"},
		{PlaceIntegerTicks, Range{0.9, 2.1}, "1,2"},
		{placeLogTicks, Range{-0.1, 1.1}, "1,2,5,10"},
		{placeLogTicks, Range{-2.5, 2.5}, "0.01,0.1,1,10,100"},
		{PlaceDateTicks, Range{parseDays("2029-11-20"), parseDays("2030-03-10")}, "Dec 2029,Jan 2030,Feb 2030,Mar 2030"},
		{PlaceDateTicks, Range{parseDays("1955-06-01"), parseDays("1991-01-01")}, "1960,1970,1980,1990"},
		{PlaceDateTicks, Range{parseDays("2028-02-28"), parseDays("2028-03-01")}, "28 Feb,29 Feb,1 Mar"},
		{PlaceDateTicks, Range{0.26, 0.8}, "1 Jan 12:00,1 Jan 18:00"},
	} {
		var labels []string
		for _, t := range c.Ticker(c.Range, 5) {
			labels = append(labels, t.Label)
		}
		if got := strings.Join(labels, ","); got != c.expected {
			t.Errorf("%v has ticks %s, expected %s", c.Range, got, c.expected)
		}
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	for _, values := range [][]float64{
		{}, {0}, {1e17, 1e17}, {math.NaN(), 1}, {math.Inf(-1), math.Inf(1)}, {-math.MaxFloat64, math.MaxFloat64}, {5e-324, 1e-323}, {1, 1 + 1e-15},
	} {
		for _, newAxis := range []func(string, Range) Axis{NewLinearAxis, NewLogAxis} {
			c := NewChart("", 480, 170, newAxis("", EmptyRange.Extend(values)), NewLinearAxis("", EmptyRange.Extend(values)))
			c.AddLine("", values, values)
			if path := c.Marks[0].Path; strings.ContainsAny(path, "NI-") || len(c.X.Ticks)+len(c.Y.Ticks) > 20 {
				t.Errorf("%v gives the path %q and %d ticks", values, path, len(c.X.Ticks)+len(c.Y.Ticks))
			}
		}
	}
}

func TestAxesShowTheirScale(t *testing.T) {
	for limit := 0.1; limit < 1e4; limit *= 1.1 {
		c := NewRowChart("", 320, []string{"a label of 24 characters"}, NewLinearAxis("", Range{-limit, limit}))
		if len(c.X.Ticks) < 2 {
			t.Errorf("an axis to %g has the ticks %v", limit, c.X.Ticks)
		}
	}
}

func TestFigureContainsItsPanelsAndEscapesText(t *testing.T) {
	const text = "</text><script>&\x01"
	axis := NewLinearAxis(text, Range{0, 1})
	chart := NewChart(text, 240, 80, axis, axis)
	var out bytes.Buffer
	if err := WriteFigure(&out, []string{text, text, text, text}, 2, []*Chart{chart, chart, chart}); err != nil {
		t.Fatal(err)
	}
	type rectangle struct {
		X      float64 `xml:"x,attr"`
		Y      float64 `xml:"y,attr"`
		Width  float64 `xml:"width,attr"`
		Height float64 `xml:"height,attr"`
	}
	var figure struct {
		rectangle
		Legend []string    `xml:"g>text"`
		Titles []string    `xml:"text"`
		Panels []rectangle `xml:"svg"`
	}
	if err := xml.Unmarshal(out.Bytes(), &figure); err != nil || len(figure.Panels) != 3 {
		t.Fatalf("got %d panels and error %v", len(figure.Panels), err)
	}
	if got, expected := slices.Concat(figure.Legend, figure.Titles), slices.Repeat([]string{`</text><script>&\x01`}, 7); !slices.Equal(got, expected) {
		t.Errorf("got the texts %q, expected %q", got, expected)
	}
	first, right, below := figure.Panels[0], figure.Panels[1], figure.Panels[2]
	if !(first.X+first.Width <= right.X && right.X+right.Width <= figure.Width && first.Y+first.Height <= below.Y && below.Y+below.Height <= figure.Height) {
		t.Errorf("the panels %v overlap or exceed the figure %v", figure.Panels, figure.rectangle)
	}
}
