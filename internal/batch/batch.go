// Package batch fits a list of model files, in one process or as the tasks of a job array, and collects the fits.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/internal/store"
)

// Options has the fields of gpusample.BatchOptions, which documents them.
type Options struct {
	Out               string
	Task              int
	Collect, Force    bool
	Device, Precision string
	Progress          func(run.Progress)
	Note              func(string)
}

// The values of Result.Status.
const (
	Trusted    = "trusted"
	Untrusted  = "untrusted"
	Missing    = "missing"
	Unfinished = "unfinished"
	Failed     = "failed"
)

// A Result is the outcome of one model file.
type Result struct {
	Task      int // from 1
	ModelFile string
	Directory string
	// Status is "trusted" or "untrusted" with a Manifest, "failed" with an Err, or else "missing" or "unfinished".
	Status   string
	Manifest *savedfit.Manifest
	Err      error
}

// Run brings the fit of each selected model file up to date. One model's failure is part of its Result.
func Run(ctx context.Context, modelFiles []string, o Options) ([]Result, error) {
	results, err := listTasks(modelFiles, o)
	if err != nil {
		return nil, err
	}
	runOptions := run.Options{Device: o.Device, Precision: o.Precision, Progress: o.Progress, Note: o.Note}
	if _, err := runOptions.Prepare(); err != nil {
		return nil, err
	}
	for i := range results {
		r := &results[i]
		if r.Err = r.update(ctx, o, runOptions); r.Err != nil && ctx.Err() != nil {
			return nil, r.Err
		} else if r.Err != nil {
			r.Status, r.Manifest = Failed, nil
		}
	}
	return results, nil
}

func listTasks(modelFiles []string, o Options) (tasks []Result, err error) {
	switch {
	case len(modelFiles) == 0:
		return nil, inputerr.Errorf("there are no model files; give them as in: gpusample batch models/*.toml")
	case o.Out == "":
		return nil, inputerr.Errorf("a batch needs --out, the directory for its fits")
	case o.Task < 0 || o.Task > len(modelFiles):
		return nil, inputerr.Errorf("--task is %d, and must be from 1 to %d, the number of model files", o.Task, len(modelFiles))
	case o.Collect && o.Force:
		return nil, inputerr.Errorf("--collect fits nothing and --force replaces fits; give only one of them")
	}
	fileByName := map[string]string{}
	for i, file := range modelFiles {
		name, err := deriveFitName(file)
		if err != nil {
			return nil, err
		}
		directory, key := filepath.Join(o.Out, name), strings.ToLower(name) // a file system may ignore case
		if other, isTaken := fileByName[key]; isTaken {
			return nil, inputerr.Errorf("%s and %s would share the fit directory %s; rename or remove one", other, file, directory)
		}
		if fileByName[key] = file; o.Task == 0 || o.Task == i+1 {
			tasks = append(tasks, Result{Task: i + 1, ModelFile: file, Directory: directory})
		}
	}
	return tasks, nil
}

// deriveFitName does not depend on the other model files, so that a batch can grow.
func deriveFitName(modelFile string) (string, error) {
	name := strings.TrimSuffix(filepath.Base(modelFile), filepath.Ext(modelFile))
	if name != "model" && strings.Trim(name, ".") != "" {
		return name, nil
	}
	path, err := filepath.Abs(modelFile)
	return cmp.Or(strings.Trim(filepath.Base(filepath.Dir(path)), `/\`), "model"), err
}

func (r *Result) update(ctx context.Context, o Options, runOptions run.Options) error {
	spec, err := config.ReadSpec(r.ModelFile)
	if err != nil {
		return err
	}
	if err := config.ValidateSettings(spec); err != nil { // without a formula, Resume would accept any fit
		return err
	}
	spec.SeedSet = true
	if err := r.inspect(ctx, spec); r.Manifest != nil || o.Collect || err != nil && !o.Force {
		return err
	}
	runOptions.Note(fmt.Sprintf("Task %d: fitting %s in %s.", r.Task, r.ModelFile, r.Directory))
	// Resume comes first, so that a requeued task continues a forced run.
	runOptions.Out, runOptions.Resume = r.Directory, true
	fit, err := run.Run(ctx, spec, runOptions)
	if o.Force && errors.Is(err, inputerr.ErrInput) {
		runOptions.Resume, runOptions.Force = false, true
		fit, err = run.Run(ctx, spec, runOptions)
	}
	if err != nil {
		return err
	}
	r.setManifest(fit.Manifest)
	return fit.Close()
}

// inspect sets the Status, and the Manifest if the fit is up to date. It takes no lock, so it cannot disturb a task.
func (r *Result) inspect(ctx context.Context, spec config.Spec) error {
	switch r.Status = Unfinished; store.GetStatus(r.Directory) {
	case store.Absent:
		r.Status = Missing
		return nil
	case store.Unfinished:
		return nil
	}
	fit, err := savedfit.Open(r.Directory)
	if err != nil {
		return err
	}
	defer fit.Close()
	isTargetMet, err := run.VerifyFit(ctx, fit, r.Directory, spec)
	if isTargetMet && err == nil {
		r.setManifest(fit.Manifest)
	}
	return err
}

func (r *Result) setManifest(manifest savedfit.Manifest) {
	if r.Manifest, r.Status = &manifest, Trusted; !manifest.Trusted() {
		r.Status = Untrusted
	}
}
