package plot

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// RoundStep rounds minStep up to 1, 2 or 5 times a power of ten.
func RoundStep(minStep float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(minStep))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= minStep {
			return factor * power
		}
	}
	return 10 * power
}

func placeTicksAtMultiples(s Range, step float64) []Tick {
	var ticks []Tick
	for k := math.Ceil(s.Min / step); k*step <= s.Max; k++ {
		ticks = append(ticks, Tick{Value: k * step, Label: FormatTickValue(k * step)})
	}
	return ticks
}

// FormatTickValue formats x to 14 significant digits, which hides rounding error.
func FormatTickValue(x float64) string {
	if x == 0 {
		return "0"
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 14, 64), 64)
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// PlaceLinearTicks is a Ticker for round numbers.
func PlaceLinearTicks(s Range, count int) []Tick {
	return placeTicksAtMultiples(s, RoundStep((s.Max-s.Min)/float64(count)))
}

// PlaceIntegerTicks is a Ticker for round integers.
func PlaceIntegerTicks(s Range, count int) []Tick {
	return placeTicksAtMultiples(s, max(1, RoundStep((s.Max-s.Min)/float64(count))))
}

// placeLogTicks labels an axis of log10 values with the values themselves.
func placeLogTicks(s Range, count int) []Tick {
	var ticks []Tick
	switch decades := s.Max - s.Min; {
	case decades < 1:
		ticks = PlaceLinearTicks(Range{math.Pow(10, s.Min), math.Pow(10, s.Max)}.Pad(), count)
	case 3*decades <= float64(count):
		for power := math.Floor(s.Min); power <= s.Max; power++ {
			for _, factor := range []float64{1, 2, 5} {
				ticks = append(ticks, Tick{Value: factor * math.Pow(10, power)})
			}
		}
	default:
		for _, power := range PlaceIntegerTicks(s, count) {
			ticks = append(ticks, Tick{Value: math.Pow(10, power.Value)})
		}
	}
	for i, t := range ticks {
		ticks[i] = Tick{Value: math.Log10(t.Value), Label: FormatTickValue(t.Value)}
	}
	return slices.DeleteFunc(ticks, func(t Tick) bool { return !(t.Value >= s.Min && t.Value <= s.Max) })
}

// PlaceDateTicks labels an axis of days since 1970-01-01 at the starts of years, months, days or minutes.
func PlaceDateTicks(s Range, count int) []Tick {
	const secondsPerDay, daysPerMonth = 86400, 30.44
	date := func(days float64) time.Time { return time.Unix(int64(math.Round(days*secondsPerDay)), 0).UTC() }
	selectStep := func(minStep float64, steps ...float64) float64 {
		if i, _ := slices.BinarySearch(steps, minStep); i < len(steps) {
			return steps[i]
		}
		return 12 * RoundStep(minStep/12)
	}
	days := 1.3 * (s.Max - s.Min) / float64(count) // dates are wider than numbers
	if days <= 14 {
		layout, step := "2 Jan", selectStep(days, 1, 2, 4, 7, 14)
		if days <= 0.5 {
			layout, step = "2 Jan 15:04", selectStep(days*1440, 1, 5, 15, 60, 180, 360, 720)/1440
		}
		ticks := placeTicksAtMultiples(s, step)
		for i := range ticks {
			ticks[i].Label = date(ticks[i].Value).Format(layout)
		}
		return ticks
	}
	layout, months := "Jan 2006", int(selectStep(days/daysPerMonth, 1, 2, 3, 6))
	if months >= 12 {
		layout = "2006"
	}
	var ticks []Tick
	first := date(s.Min)
	for month := (12*first.Year() + int(first.Month()) - 1) / months * months; ; month += months {
		start := time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)
		switch value := float64(start.Unix()) / secondsPerDay; {
		case value > s.Max:
			return ticks
		case value >= s.Min:
			ticks = append(ticks, Tick{Value: value, Label: start.Format(layout)})
		}
	}
}
