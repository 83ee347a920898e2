package table

import (
	"math"
	"slices"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database

	"github.com/apache/arrow-go/v18/arrow"
)

// UTC is the Zone of timestamps that a text file writes with an offset.
const UTC = "UTC"

// zoneSuffix matches a time of day that ends in a zone.
var zoneSuffix = lazyPattern(`(?i):\d\d(\.\d+)? ?([AP]M)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$`)

// Zone returns the time zone whose local time the column's dates are in, or "" if the file states none.
func (c *Column) Zone() string { return c.zone }

// HasDates reports whether the column holds dates or timestamps in a known order of day and month.
func (c *Column) HasDates() bool { return c.dates }

// InZone returns the column with its timestamps in the local time of zone. If either has no zone, it is unchanged.
func (c *Column) InZone(zone string) (*Column, error) {
	if zone == "" || c.zone == "" || zone == c.zone {
		return c, nil
	}
	source, err := loadZone(c.zone)
	if err != nil {
		return nil, c.errorAt(0, "has the unknown time zone %q", c.zone)
	}
	target, err := loadZone(zone)
	if err != nil {
		return nil, c.errorAt(0, "cannot be converted to the unknown time zone %q", zone)
	}
	converted := *c
	converted.zone, converted.values = zone, slices.Clone(c.values)
	for row, value := range c.values {
		if isPresent(value) {
			t := daysToTime(value)
			instant := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), source)
			converted.values[row] = localDays(instant, target)
		}
	}
	return &converted, nil
}

// loadZone accepts an IANA name or an offset such as "+01:00". The zone "" is UTC.
func loadZone(zone string) (*time.Location, error) {
	return (&arrow.TimestampType{TimeZone: zone}).GetZone()
}

// formatZone returns a name of t's zone that loadZone accepts.
func formatZone(t time.Time) string {
	const offsetLayout = "-07:00"
	name := t.Location().String()
	if location, err := loadZone(name); err == nil && name != "" && t.In(location).Format(offsetLayout) == t.Format(offsetLayout) {
		return name
	}
	return t.Format(offsetLayout)
}

// localDays returns the local time of an instant as days since 1970-01-01, so that a local date is a whole number.
func localDays(instant time.Time, location *time.Location) float64 {
	_, offsetSeconds := instant.In(location).Zone()
	return days(instant.Add(time.Duration(offsetSeconds) * time.Second))
}

func daysToTime(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * 1000 * secondsPerDay))).UTC()
}
