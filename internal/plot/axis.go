package plot

import (
	"math"
	"slices"
)

// A Range is a closed interval. The zero value contains only 0.
type Range struct{ Min, Max float64 }

// EmptyRange contains no value.
var EmptyRange = Range{math.Inf(1), math.Inf(-1)}

// Extend returns the smallest range that contains s and the finite values.
func (s Range) Extend(values ...[]float64) Range {
	for _, x := range slices.Concat(values...) {
		if math.Abs(x) <= math.MaxFloat64 {
			s = Range{min(s.Min, x), max(s.Max, x)}
		}
	}
	return s
}

// Pad adds a margin. The result has a positive, finite width, even if s is empty or one value.
func (s Range) Pad() Range {
	const maxMagnitude = 1e300 // so that the width is finite
	if s.Min > s.Max {
		return Range{-1, 1}
	}
	s = Range{min(max(s.Min, -maxMagnitude), maxMagnitude), min(max(s.Max, -maxMagnitude), maxMagnitude)}
	margin := max(0.04*(s.Max-s.Min), 1e-12*math.Abs(s.Min))
	if margin < 1/maxMagnitude {
		margin = 1
	}
	return Range{s.Min - margin, s.Max + margin}
}

// A Tick is a labelled value on an axis.
type Tick struct {
	Value float64
	Label string
	Pixel float64 // set by NewChart
}

// A Ticker chooses up to about count ticks inside a range.
type Ticker func(s Range, count int) []Tick

// An Axis maps a range to pixels.
type Axis struct {
	Range
	Title    string
	Ticker   Ticker // nil for no ticks
	Ticks    []Tick
	From, To float64 // the pixels of Min and Max, set by NewChart
}

// NewLinearAxis returns an axis over the padded range.
func NewLinearAxis(title string, s Range) Axis {
	return Axis{Range: s.Pad(), Title: title, Ticker: PlaceLinearTicks}
}

// NewLogAxis returns an axis for values that were transformed by Log10.
func NewLogAxis(title string, s Range) Axis {
	return Axis{Range: s.Pad(), Title: title + " (log scale)", Ticker: placeLogTicks}
}

// Log10 returns the base-10 logarithm of each value.
func Log10(values []float64) []float64 {
	result := make([]float64, len(values))
	for i, x := range values {
		result[i] = math.Log10(x)
	}
	return result
}

// MapToPixel returns the pixel coordinate of value, clamped to the axis.
func (a *Axis) MapToPixel(value float64) float64 {
	fraction := min(max((value-a.Min)/(a.Max-a.Min), 0), 1)
	return math.Round(10*(a.From+fraction*(a.To-a.From))) / 10
}

func (a *Axis) setPixelRange(from, to float64) {
	a.From, a.To = from, to
	for i := range a.Ticks {
		a.Ticks[i].Pixel = a.MapToPixel(a.Ticks[i].Value)
	}
}

// Middle returns the pixel coordinate of the title.
func (a Axis) Middle() float64 { return (a.From + a.To) / 2 }
