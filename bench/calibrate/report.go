package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/calibrate"
)

const (
	leastShare                  = 0.99 // of fits that are trusted in the survey, or finished in ranks
	leastCoverage, mostCoverage = 0.87, 0.93
)

// Only these classes have enough variables in a survey for their coverage to be judged.
var judgedClasses = []string{"b", "sd", "r"}

// A report prints its figures, and returns what failed.

func reportRanks(outcomes []*calibrate.Outcome) (failures []string) {
	if finished, _ := reportFits(outcomes); finished < leastShare {
		failures = append(failures, fmt.Sprintf("only %.1f%% of the replications gave a fit", 100*finished))
	}
	tests := calibrate.Uniformity(outcomes)
	if len(tests) == 0 {
		return append(failures, "there are too few replications to test the ranks")
	}
	fmt.Printf("%-30s %-6s %5s %6s %10s\n", "scenario", "class", "fits", calibrate.Departures, "adjusted p")
	for _, t := range tests {
		fmt.Printf("%-30s %-6s %5d %6.1f %10.2g\n", t.Scenario, t.Class, t.Fits, t.T, t.P)
		if t.Failed() {
			failures = append(failures, fmt.Sprintf("the ranks of %s in %s are not uniform (adjusted p = %.2g)", t.Class, t.Scenario, t.P))
		}
	}
	return failures
}

func reportSurvey(outcomes []*calibrate.Outcome) (failures []string) {
	if _, trusted := reportFits(outcomes); trusted < leastShare {
		failures = append(failures, fmt.Sprintf("%.1f%% of the fits are trusted, and %.0f%% must be", 100*trusted, 100*leastShare))
	}
	fmt.Printf("%-6s %5s %9s  %s\n", "class", "fits", "variables", "covered by the 90% interval")
	for _, c := range calibrate.Coverages(outcomes) {
		fmt.Printf("%-6s %5d %9d  %.1f%% ± %.1f\n", c.Class, c.Fits, c.Variables, 100*c.Share, 100*c.SE)
		if slices.Contains(judgedClasses, c.Class) && (c.Share < leastCoverage || c.Share > mostCoverage) {
			failures = append(failures, fmt.Sprintf("the coverage of %s is %.1f%%, outside %.0f%% to %.0f%%",
				c.Class, 100*c.Share, 100*leastCoverage, 100*mostCoverage))
		}
	}
	return failures
}

// reportFits returns the shares of the cases that gave a fit, and a trusted one.
func reportFits(outcomes []*calibrate.Outcome) (finished, trusted float64) {
	var gradients []float64
	for _, o := range outcomes {
		if o.Err == nil {
			gradients = append(gradients, float64(o.Gradients()))
		}
		if o.Trusted() {
			trusted++
		}
	}
	finished, all := float64(len(gradients)), float64(len(outcomes))
	fmt.Printf("\n%.0f cases: %.0f trusted (%.1f%%), %.0f untrusted, %.0f without a fit\n", all, trusted, 100*trusted/all, finished-trusted, all-finished)
	if slices.Sort(gradients); finished > 0 {
		at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, gradients, nil) }
		fmt.Printf("gradients per fit: 10%% %.0f, median %.0f, 75%% %.0f, 90%% %.0f, 99%% %.0f, most %.0f\n", at(0.1), at(0.5), at(0.75), at(0.9), at(0.99), at(1))
	}
	return finished / all, trusted / all
}
