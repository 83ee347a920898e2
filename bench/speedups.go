package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Columns of the table of speed-ups, other than those of the point estimates.
const (
	baselineColumn       = "baseline"
	fastestSamplerColumn = "fastest sampler"
)

// A measurement is a time or a ratio of times. Its value is NaN if it is unknown.
type measurement struct {
	value        float64
	isLowerBound bool // after a timeout
}

var unknown = measurement{value: math.NaN()}

func (m measurement) String() string {
	if m.isLowerBound && !math.IsNaN(m.value) {
		return "> " + figure(m.value)
	}
	return figure(m.value)
}

// selectFastest returns the smaller time, and ignores an unknown one.
func selectFastest(a, b measurement) measurement {
	if math.IsNaN(a.value) || b.value < a.value {
		return b
	}
	return a
}

// A comparison is the seconds of one workload on one backend, and those of the competitors, by column.
type comparison struct {
	workload    workload
	backend     string
	seconds     measurement
	competitors map[string]measurement
}

func (c comparison) computeSpeedup(column string) measurement {
	competitor, isMeasured := c.competitors[column]
	if !isMeasured || c.seconds.isLowerBound {
		return unknown
	}
	return measurement{competitor.value / c.seconds.value, competitor.isLowerBound}
}

// tabulateSpeedups returns a row for each comparison, then a row of geometric means for each backend.
// A mean is unknown unless every workload has its speed-up.
func tabulateSpeedups(comparisons []comparison, backends, columns []string) (rows [][]string) {
	for _, c := range comparisons {
		row := []string{c.workload.String(), c.backend, c.seconds.String()}
		for _, column := range columns {
			row = append(row, c.computeSpeedup(column).String())
		}
		rows = append(rows, row)
	}
	for _, backend := range backends {
		row := []string{"geometric mean", backend, ""}
		for _, column := range columns {
			var speedups []float64
			isLowerBound := false
			for _, c := range comparisons {
				if speedup := c.computeSpeedup(column); c.backend == backend {
					speedups, isLowerBound = append(speedups, speedup.value), isLowerBound || speedup.isLowerBound
				}
			}
			row = append(row, measurement{stat.GeometricMean(speedups, nil), isLowerBound}.String())
		}
		rows = append(rows, row)
	}
	return rows
}

func printSpeedups(comparisons []comparison, backends []string) {
	columns := slices.DeleteFunc(slices.Concat([]string{baselineColumn, fastestSamplerColumn}, pointEstimatorNames), func(column string) bool {
		return !slices.ContainsFunc(comparisons, func(c comparison) bool { _, isMeasured := c.competitors[column]; return isMeasured })
	})
	if len(columns) == 0 {
		return
	}
	printHeader("Speed-up: a competitor's seconds over gpusample's", append([]string{"workload", "backend", "seconds"}, columns...)...)
	for _, row := range tabulateSpeedups(comparisons, backends, columns) {
		printRow(row...)
	}
}

// tabulateAutoRatios returns a row for each workload that ran on auto and on another backend.
func tabulateAutoRatios(comparisons []comparison) (rows [][]string) {
	for _, auto := range comparisons {
		best := comparison{seconds: unknown}
		for _, c := range comparisons {
			if c.workload == auto.workload && c.backend != "auto" && selectFastest(best.seconds, c.seconds) == c.seconds {
				best = c
			}
		}
		if auto.backend == "auto" && best.backend != "" {
			ratio := measurement{auto.seconds.value / best.seconds.value, auto.seconds.isLowerBound}
			rows = append(rows, []string{auto.workload.String(), auto.seconds.String(), best.backend, best.seconds.String(), ratio.String()})
		}
	}
	return rows
}

func printAutoRatios(comparisons []comparison) {
	for i, row := range tabulateAutoRatios(comparisons) {
		if i == 0 {
			printHeader("auto against the fastest other backend", "workload", "auto's seconds", "fastest", "its seconds", "ratio")
		}
		printRow(row...)
	}
}
