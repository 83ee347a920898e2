package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// dateOrder gives the positions of a date's three parts.
type dateOrder struct{ year, month, day int }

var dateOrders = []dateOrder{{0, 1, 2}, {2, 1, 0}, {2, 0, 1}}

var datePattern = lazyPattern(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?` +
	`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/.]|\.? )(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.]|[.,]? )(\d{1,4})(?:(?:T|,? )(\d.*))?$`)

// parseDate reads a date, with or without a time of day, as days since 1970-01-01 UTC.
func parseDate(s string, order dateOrder) (float64, bool) {
	if !mayBeDate(s) {
		return 0, false
	}
	match := datePattern().FindStringSubmatch(s)
	if match == nil {
		return 0, false
	}
	parts := []string{match[1], match[3], match[4]}
	year, yearErr := strconv.Atoi(parts[order.year])
	day, dayErr := strconv.Atoi(parts[order.day])
	month, named := parseMonth(parts[order.month])
	switch digits := len(parts[order.year]); {
	case yearErr != nil || dayErr != nil || len(parts[order.day]) > 2:
		return 0, false
	case digits == 2 && (named && order.year == 2 || !named && match[2] == "/"): // 10-11-12 and 1.2.10 are as often codes
		year = 1969 + (year+31)%100 // as POSIX reads it
	case digits != 4:
		return 0, false
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if date.Month() != month || date.Day() != day {
		return 0, false
	}
	clock, ok := parseClock(match[5])
	return days(date.Add(clock)), ok
}

func parseMonth(s string) (month time.Month, named bool) {
	if n, err := strconv.Atoi(s); err == nil {
		return time.Month(n), false
	}
	for month = time.January; month <= time.December; month++ {
		if name := month.String(); len(s) <= len(name) && strings.EqualFold(s, name[:len(s)]) {
			return month, true
		}
	}
	return 0, false
}

// parseClock returns the time since midnight UTC. A time without a zone is taken to be in UTC.
func parseClock(s string) (time.Duration, bool) {
	if s == "" {
		return 0, true
	}
	s = strings.TrimSuffix(strings.ToUpper(strings.ReplaceAll(s, " ", "")), "UTC")
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
			if t, err := time.Parse(clock+zone, s); err == nil {
				return t.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)), true
			}
		}
	}
	return 0, false
}

// readDates reads the words as dates, if the orders that suit them all agree.
func readDates(words []string) ([]float64, bool) {
	var found []float64
	for _, order := range dateOrders {
		if values, ok := parseAll(words, func(s string) (float64, bool) { return parseDate(s, order) }); ok {
			if found != nil && !slices.Equal(found, values) {
				return nil, false
			}
			found = values
		}
	}
	return found, found != nil
}

// mayBeDate is a quick test that spares most labels the pattern.
func mayBeDate(s string) bool {
	const shortest = len("1/1/24")
	return len(s) >= shortest && strings.ContainsFunc(s, func(r rune) bool { return r == '-' || r == '/' || r == '.' || r == ' ' })
}

func notDate(s string) bool {
	return !mayBeDate(s) || !slices.ContainsFunc(dateOrders, func(order dateOrder) bool { _, ok := parseDate(s, order); return ok })
}

func isAmbiguousDate(s string) bool {
	_, ok := readDates([]string{s})
	return !ok
}

// days rounds to the millisecond, so that every format gives one instant the same number.
func days(t time.Time) float64 {
	return float64(t.Round(time.Millisecond).UnixMilli()) / (1000 * secondsPerDay)
}

func formatDate(days float64) string {
	t := daysToTime(days)
	if days == math.Floor(days) {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02T15:04:05.999")
}
