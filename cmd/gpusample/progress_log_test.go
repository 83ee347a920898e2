package main

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gpusample"
)

func TestProgressLog(t *testing.T) {
	for duration, expected := range map[time.Duration][]string{
		9 * time.Second:  nil,
		45 * time.Second: {"[10s] sampling 5/20, 1m0s left", "[40s] sampling 5/20, 1m0s left"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var lines []string
			log := startProgressLog(func(line string) { lines = append(lines, line) })
			log.show(gpusample.Progress{Phase: "sampling", Done: 5, Total: 20, Left: time.Minute})
			time.Sleep(duration)
			log.close()
			time.Sleep(time.Hour)
			if !slices.Equal(lines, expected) {
				t.Errorf("a fit of %v logged %q, expected %q", duration, lines, expected)
			}
		})
	}
}
