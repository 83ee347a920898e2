package main

import (
	"fmt"
	"slices"
	"strings"

	"gpusample"
)

var fitColumns = []string{
	"workload", "run", "device", "precision", "chains", "seconds", "range", "cold seconds", "peak MB", "gradients", "min ESS",
	"gradients on device", "device busy", "serial fraction", "remarks",
}

// A fitRow maps some of fitColumns to their text.
type fitRow map[string]string

func (r *workloadRun) printFitRow(label string, row fitRow) {
	row["workload"], row["run"] = r.workload.String(), label
	cells := make([]string, len(fitColumns))
	for i, column := range fitColumns {
		cells[i] = row[column]
	}
	printRow(cells...)
}

// A timedFit is a process of gpusample fit.
type timedFit struct {
	gpusample.Manifest
	processResult
}

func (f *timedFit) countGradients() float64 {
	return float64(f.Gradients.Setup + f.Gradients.Warmup + f.Gradients.Sampling)
}

// computeBusyFraction returns the part of setup, warm-up and sampling in which the device worked.
func (f *timedFit) computeBusyFraction() float64 {
	return f.Seconds.DeviceBusy / (f.Seconds.Setup + f.Seconds.Warmup + f.Seconds.Sampling)
}

// computeSerialFraction returns the part of the whole process that a faster device would not shorten.
func (f *timedFit) computeSerialFraction() float64 { return 1 - f.Seconds.DeviceBusy/f.seconds }

func formatPercent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

// summariseFits returns the row of some fits that differ in their seeds, its remarks, and their median seconds.
func summariseFits(fits []timedFit) (row fitRow, remarks []string, medianSeconds float64) {
	collect := func(getValue func(*timedFit) float64) (values []float64) {
		for i := range fits {
			values = append(values, getValue(&fits[i]))
		}
		return values
	}
	seconds := collect(func(f *timedFit) float64 { return f.seconds })
	row = fitRow{
		"device": fits[0].Device, "precision": fits[0].Precision, "chains": fmt.Sprint(fits[0].Chains),
		"seconds": figure(median(seconds)), "range": figure(slices.Min(seconds)) + " to " + figure(slices.Max(seconds)),
		"peak MB":   figure(slices.Max(collect(func(f *timedFit) float64 { return f.peakMB }))),
		"gradients": figure(median(collect((*timedFit).countGradients))),
		"min ESS":   figure(slices.Min(collect(func(f *timedFit) float64 { return f.MinESSBulk }))),
	}
	if fits[0].Gradients.Device > 0 {
		row["gradients on device"] = formatPercent(median(collect(func(f *timedFit) float64 { return float64(f.Gradients.Device) / f.countGradients() })))
		row["device busy"] = formatPercent(median(collect((*timedFit).computeBusyFraction)))
		row["serial fraction"] = formatPercent(median(collect((*timedFit).computeSerialFraction)))
	}
	var phases []string
	for _, phase := range []float64{fits[0].Seconds.Read, fits[0].Seconds.Setup, fits[0].Seconds.Warmup, fits[0].Seconds.Sampling, fits[0].Seconds.Summary} {
		phases = append(phases, fmt.Sprintf("%.2f", phase))
	}
	remarks = []string{"phases " + strings.Join(phases, " + ")}
	if count := len(slices.DeleteFunc(slices.Clone(fits), func(f timedFit) bool { return f.exitCode != exitUntrusted })); count > 0 {
		remarks = append(remarks, fmt.Sprintf("%d not trusted", count))
	}
	return row, remarks, median(seconds)
}
