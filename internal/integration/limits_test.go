package integration

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gpusample"
)

// The limits of formulas, designs and files are tested in their packages.
func TestLimitsComeBeforeLargeAllocations(t *testing.T) {
	const rows, slopes = 6000, 199
	columns, names := gpusample.Columns{}, make([]string, slopes)
	for name, levels := range map[string]int{"y": 7, "k": 900, "a": 3000, "b": 2999, "pair": 2} {
		column := make([]int, rows)
		for row := range column {
			column[row] = 1 + row%levels
		}
		columns[name] = column
	}
	for i := range names {
		names[i] = fmt.Sprint("x", i)
		columns[names[i]] = columns["y"]
	}
	for expectedMessage, spec := range map[string]gpusample.Spec{
		"limit of 1024":         {Formula: "y ~ 1", Chains: 1025},
		"limit of 10000000":     {Formula: "y ~ 1", Warmup: 10_000_001},
		"100000000 draws":       {Formula: "y ~ 1", Chains: 100, Draws: 2_000_000},
		"1024 GB on disk":       {Formula: "k ~ (1 | a)", Family: "categorical", Draws: 10_000},
		"limit is 64 GB":        {Formula: "k ~ (1 | a)", Family: "categorical", Chains: 64},
		"has 5393101 variables": {Formula: "k ~ (1 | a) + (1 | b)", Family: "categorical"},
		"8997000 variables":     {Formula: "y ~ rw(a, by = b)"},
		"or correlations":       {Formula: "k ~ (" + strings.Join(names, " + ") + " | pair)", Family: "categorical"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := gpusample.Run(t.Context(), spec, gpusample.Options{Table: columns})
		runtime.ReadMemStats(&after)
		assertError(t, err, gpusample.ErrInput, expectedMessage)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
			t.Errorf("%s: %d MB were allocated first", expectedMessage, allocated)
		}
	}
}
