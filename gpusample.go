// Package gpusample fits Bayesian hierarchical regression models from a table and a brms-style formula.
//
// [Run] fits a [Spec] and saves it as a fit directory; [Open] reads one. Both give a [Fit], which summarises,
// predicts, compares and exports.
//
// Many types are aliases, whose fields go doc lists under the target's name: go doc gpusample/internal/config.Spec.
package gpusample

import (
	"gpusample/gpu"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
)

var (
	// ErrInput matches, with errors.Is, every error that a change to the model, the data or the settings can fix.
	ErrInput = inputerr.ErrInput
	// ErrDevice matches every failure of an OpenCL device or its driver.
	ErrDevice = gpu.ErrDevice
	// ErrUnfinished matches, with errors.Is, the errors of Run after which Options.Resume goes on with the fit.
	ErrUnfinished = run.ErrUnfinished
)
