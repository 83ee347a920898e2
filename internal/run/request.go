package run

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/loader"
	"gpusample/internal/store"
	"gpusample/internal/table"
)

// A request is the recorded input of a run, so that Resume needs no other.
type request struct {
	config.Spec
	Device    string `json:"device,omitempty"`    // unless it was backend.Auto
	Precision string `json:"precision,omitempty"` // if a run named one
	// RelativeData is the data file's path from the fit directory, with slashes. A finished fit has no other.
	RelativeData string `json:"relative_data,omitempty"`
	// MatrixCopies holds the matrices of data2, normalized.
	MatrixCopies map[string]*config.Matrix `json:"matrices,omitempty"`
	HeldOutRows  []int32                   `json:"held_out_rows,omitempty"` // see Subset
}

// An input is a resolved request with its data.
type input struct {
	spec      *config.Parsed
	device    string // the device that this run or an earlier one named, if any
	precision string // likewise
	table     *table.Table
}

// A requestResolver merges a run's arguments with the request of an earlier run in the same directory.
type requestResolver struct {
	work            *store.Work
	checkpoints     *checkpointer
	outputDirectory string
	isResume        bool
	device          string
	precision       string
	inMemory        config.Columns
	note            func(string)
	parent          *parentFit
}

// resolve determines what to fit, records the request and reads the data.
func (r *requestResolver) resolve(ctx context.Context, spec config.Spec) (in input, err error) {
	path, recorded := spec.Data, request{Spec: spec}
	if earlier := r.work.Request(); earlier != nil {
		if recorded, err = r.mergeRecordedRequest(earlier, spec); err != nil {
			return in, err
		}
		// A pipe cannot be read again, and a file that is gone has its copy.
		if path == "" {
			path = recorded.findDataFile(r.outputDirectory)
		}
		if path == "" && r.inMemory == nil && r.work.DataPath() == "" {
			return in, inputerr.Errorf("the fit in %s was stopped before it had copied its data; give them again with --data", r.outputDirectory)
		}
	} else if r.isResume && spec.Formula == "" {
		return in, inputerr.Errorf("%s holds no fit to resume; give the model to start one", r.outputDirectory)
	}
	if in.spec, err = config.Parse(recorded.Spec); err != nil {
		return in, err
	}
	if err := r.resolveHeldOutRows(&recorded); err != nil {
		return in, err
	}
	in.spec.HeldOutRows = recorded.HeldOutRows
	if r.device != backend.Auto {
		recorded.Device = r.device
	}
	recorded.Precision = cmp.Or(r.precision, recorded.Precision)
	in.device, in.precision = recorded.Device, recorded.Precision
	switch {
	case r.inMemory != nil:
		in.spec.Data, recorded.Data, recorded.RelativeData = "", "", ""
	case path == table.Stdin:
		recorded.RelativeData = ""
	case path != "":
		if err := recorded.setDataFile(path, r.outputDirectory); err != nil {
			return in, err
		}
	}
	if in.spec.Data != "" && !filepath.IsLocal(in.spec.Data) { // fit.json records in.spec
		in.spec.Data = filepath.Base(in.spec.Data)
	}
	if err := r.resolveMatrices(spec, in.spec, &recorded); err != nil {
		return in, err
	}
	r.inheritPermissions(path, slices.Collect(maps.Values(spec.Data2)))
	// Compare before recording, so that a kill cannot leave a request that names the wrong data.
	if r.work.DataPath() != "" {
		if in.table, err = r.readDataCopy(ctx, in.spec, r.work.DataPath(), path); err != nil {
			return in, err
		}
	}
	if err := r.saveRequest(recorded, in.spec.Data); err != nil || in.table != nil {
		return in, err
	}
	if in.table, err = loader.ReadTableContext(ctx, in.spec, path, r.inMemory); err == nil {
		r.checkpoints.startDataCopy(in.table)
	}
	return in, err
}

// saveRequest records a request for the checkpoints, and without the absolute path for the finished fit.
func (r *requestResolver) saveRequest(recorded request, finalDataPath string) error {
	unfinished, err := json.Marshal(recorded)
	if err != nil {
		return err
	}
	recorded.Data = finalDataPath
	finished, err := json.Marshal(recorded)
	if err != nil {
		return err
	}
	r.work.SetFinalRequest(finished)
	return r.work.SaveRequest(unfinished)
}

// readDataCopy reads a resumed fit's copy of the data. It needs no other, but any other must be the same.
func (r *requestResolver) readDataCopy(ctx context.Context, spec *config.Parsed, copyPath, path string) (*table.Table, error) {
	copied, err := loader.ReadTableContext(ctx, spec, copyPath, nil)
	if err != nil || path == "" && r.inMemory == nil {
		return copied, err
	}
	current, err := loader.ReadTableContext(ctx, spec, path, r.inMemory)
	if err == nil && current.Fingerprint() != copied.Fingerprint() {
		err = inputerr.Errorf("%s: %w since the fit in %s began; restore them, give the fit's copy with --data %s, or fit afresh with --force",
			current.Name(), ErrDataChanged, r.outputDirectory, copyPath)
	}
	return copied, err
}

// inheritPermissions limits the fit's readers to those of the data at path, of the matrices, and of an earlier run's copy.
func (r *requestResolver) inheritPermissions(path string, matrixPaths []string) {
	switch copyPath := r.work.DataPath(); {
	case r.inMemory != nil || path == table.Stdin:
		r.work.InheritPermissions("", matrixPaths...) // their readers are unknown
	case copyPath == "":
		r.work.InheritPermissions(path, matrixPaths...)
	case path == "":
		r.work.InheritPermissions(copyPath, matrixPaths...)
	default:
		r.work.InheritPermissions(path, append(matrixPaths, copyPath)...)
	}
}

// findDataFile returns the recorded data file, or "" if the data were not in a regular file or that is gone.
func (q *request) findDataFile(outputDirectory string) string {
	var path string
	if filepath.IsAbs(q.Data) {
		path = q.Data
	} else if q.RelativeData != "" {
		path = filepath.Join(outputDirectory, filepath.FromSlash(q.RelativeData))
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// setDataFile records the path of the data file.
func (q *request) setDataFile(path, outputDirectory string) (err error) {
	if q.Data, err = filepath.Abs(path); err != nil {
		return err
	}
	if outputDirectory, err = filepath.Abs(outputDirectory); err != nil {
		return err
	}
	if q.RelativeData != "" && filepath.Join(outputDirectory, filepath.FromSlash(q.RelativeData)) == q.Data {
		return nil
	}
	// A relative path that leaves the project would spell out most of the absolute one.
	q.RelativeData = ""
	workingDirectory, _ := os.Getwd() // "" contains no absolute path
	for _, project := range []string{workingDirectory, filepath.Dir(outputDirectory)} {
		if project != filepath.Dir(project) && store.ContainsPath(project, q.Data) && store.ContainsPath(project, outputDirectory) {
			relative, err := filepath.Rel(outputDirectory, q.Data)
			q.RelativeData = filepath.ToSlash(relative)
			return err
		}
	}
	return nil
}
