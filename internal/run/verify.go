package run

import (
	"context"
	"encoding/json"
	"errors"

	"gpusample/internal/config"
	"gpusample/internal/savedfit"
)

// ErrDataChanged matches, with errors.Is, the error for data that differ from a fit's copy.
var ErrDataChanged = errors.New("the data have changed")

// VerifyFit makes the checks of Options.Resume on the finished fit in directory, but locks and writes nothing. It fails
// if the model, the data or the matrices differ from spec's, and reports whether the fit meets spec's ESS or Draws.
func VerifyFit(ctx context.Context, fit *savedfit.Fit, directory string, spec config.Spec) (isTargetMet bool, err error) {
	recorded, err := readRequest(fit)
	if err != nil {
		return false, err
	}
	if recorded.Spec, err = config.MergeForResume(recorded.Spec, spec); err != nil {
		return false, err
	}
	parsed, err := config.Parse(recorded.Spec)
	if err != nil {
		return false, err
	}
	r := requestResolver{outputDirectory: directory}
	if err := r.resolveMatrices(spec, parsed, &recorded); err != nil {
		return false, err
	}
	_, err = r.readDataCopy(ctx, parsed, fit.Files.DataPath(), spec.Data)
	return meetsTarget(fit, parsed), err
}

// FindDataFile returns the data file of the finished fit in directory, or "" if it is gone or its path was not kept.
func FindDataFile(fit *savedfit.Fit, directory string) (string, error) {
	recorded, err := readRequest(fit)
	return recorded.findDataFile(directory), err
}

func readRequest(fit *savedfit.Fit) (recorded request, err error) {
	encoded, err := fit.Files.ReadRequest()
	if err == nil {
		err = json.Unmarshal(encoded, &recorded)
	}
	return recorded, err
}
