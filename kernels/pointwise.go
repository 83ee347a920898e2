package kernels

import (
	"fmt"

	"gpusample/family"
)

// Pointwise returns the source of the kernel "pointwise", in fp64, with lanes draws in a vector. If statCount is
// above 0 it computes the log density, and otherwise the first predictorCount linear predictors.
func Pointwise(f family.Family, predictorCount, statCount, lanes int) (string, error) {
	if statCount == 0 { // no family enters, so one build serves them all
		defines := fmt.Sprintf("#define LANES %d\n#define PREDICTORS %d\n#define STATS 0\n", lanes, predictorCount)
		return joinInPrecision(false, defines, "real.cl", "pointwise.cl")
	}
	// Under GPU, a density defers nothing to the end of a block.
	return buildSource(Spec{Family: f, Stats: statCount, Constant: make([]bool, predictorCount), GPU: true, Lanes: lanes, Block: 1},
		"tables.cl", "predictors.cl", "cells.cl", "pointwise.cl")
}
