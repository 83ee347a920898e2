package gpusample

import (
	"context"

	"gpusample/internal/batch"
)

// BatchOptions say where and how a list of model files is fitted.
type BatchOptions struct {
	// Out gets a fit directory for each model file, named after the file, or after its directory if it is model.toml.
	Out string
	// Task, if not 0, selects one model file, counting from 1.
	Task int
	// Collect fits nothing, and only reports on the fits. Force replaces those whose model or data have changed.
	Collect, Force bool
	// The remaining fields are as in Options.
	Device, Precision string
	Progress          func(Progress)
	Note              func(string)
}

// A BatchResult is the outcome of one model file.
// Its fields and methods are documented at [batch.Result].
type BatchResult = batch.Result

// RunBatch fits model files one after another. It keeps finished fits and resumes unfinished ones, so the same call can
// be repeated after an interruption. A model's failure is in its BatchResult, and does not stop the others.
func RunBatch(ctx context.Context, modelFiles []string, o BatchOptions) ([]BatchResult, error) {
	return batch.Run(ctx, modelFiles, batch.Options(o))
}
