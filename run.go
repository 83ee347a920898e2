package gpusample

import (
	"context"

	"gpusample/internal/backend"
	"gpusample/internal/run"
)

// The values of Options.Device besides a device's number.
const (
	DeviceAuto = backend.Auto
	DeviceCPU  = backend.CPU
)

// The values of Options.Precision.
const (
	PrecisionAuto   = backend.Auto
	PrecisionDouble = backend.Double
	PrecisionMixed  = backend.Mixed
)

// Options say where and how a Spec is fitted.
type Options struct {
	// Out is the fit directory. Without one the fit lasts until it is closed.
	Out string
	// Force replaces a fit in Out, once the new one is complete.
	Force bool
	// Resume goes on with the fit in Out, or extends it to a larger ESS or Draws. The Spec may then be
	// empty; what it does set must agree with the saved one.
	Resume bool
	// Device is DeviceAuto (the default), DeviceCPU, the number of an OpenCL device, or several numbers, such as "0,1".
	Device string
	// Precision is the likelihood's arithmetic on a device. PrecisionAuto, the default, uses PrecisionMixed where that
	// is faster and its measured error is negligible. If it is empty, a resumed fit keeps its own.
	Precision string
	// Table replaces the Spec's data file.
	Table Columns
	// Progress and Note, if set, are called from one goroutine at a time. Notes are what a user should
	// read, such as how many rows were dropped.
	Progress func(Progress)
	Note     func(string)
}

func (o Options) toRunOptions() run.Options {
	return run.Options{
		Out: o.Out, Force: o.Force, Resume: o.Resume, Device: o.Device, Precision: o.Precision, Table: o.Table, Progress: o.Progress, Note: o.Note,
	}
}

// Progress is how far a fit has come.
// Its fields and methods are documented at [run.Progress].
type Progress = run.Progress

// Run fits a model and saves the fit. A fit that the diagnostics do not trust is no error: see
// Manifest.Trusted. If ctx ends first, Run saves a checkpoint for Options.Resume and returns ctx's error.
func Run(ctx context.Context, spec Spec, o Options) (*Fit, error) {
	return wrapFit(run.Run(ctx, spec, o.toRunOptions()))
}
