//go:build !unix

package main

import (
	"math"
	"os"
	"os/exec"
)

// peakMB is unknown here: the system keeps no size of a process that has ended.
func peakMB(*os.ProcessState) float64 { return math.NaN() }

// killProcessGroupOnCancel does nothing without process groups: cancelling kills only the command itself.
func killProcessGroupOnCancel(*exec.Cmd) {}
