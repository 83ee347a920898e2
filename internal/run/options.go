package run

import (
	"cmp"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/store"
)

// DefaultCheckpointInterval bounds the work that is lost if the process is killed.
const DefaultCheckpointInterval = 10 * time.Second

// Options has the fields of gpusample.Options, which documents them, and the dependencies of a run.
type Options struct {
	Out           string
	Force, Resume bool
	Device        string
	Precision     string
	Table         config.Columns
	Progress      func(Progress)
	Note          func(string)

	Driver             backend.Driver // backend.OpenCL by default
	CheckpointInterval time.Duration  // DefaultCheckpointInterval by default
	SamplerVersion     int            // CurrentSamplerVersion by default

	parent *parentFit // set by FitSubset
}

// Prepare validates the options, sets their defaults, and returns the selector of their device.
func (o *Options) Prepare() (backend.Selector, error) {
	o.CheckpointInterval = cmp.Or(o.CheckpointInterval, DefaultCheckpointInterval)
	o.SamplerVersion = cmp.Or(o.SamplerVersion, CurrentSamplerVersion)
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Force && o.Resume {
		return backend.Selector{}, inputerr.Errorf("--force starts afresh and --resume goes on; give only one of them")
	}
	if err := backend.ValidatePrecision(o.Precision); err != nil {
		return backend.Selector{}, err
	}
	selector, err := backend.NewSelector(o.Driver, o.Device)
	if o.parent != nil {
		selector.AssumedCores = o.parent.assumedCores
	}
	return selector, err
}

func (o *Options) selectStoreMode() store.Mode {
	switch {
	case o.Force:
		return store.Force
	case o.Resume:
		return store.Resume
	}
	return store.New
}
