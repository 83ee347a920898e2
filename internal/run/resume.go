package run

import (
	"encoding/json"
	"fmt"

	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/savedfit"
	"gpusample/internal/stopping"
)

// mergeRecordedRequest loads the checkpoint, and returns its request with the new spec's target.
func (r *requestResolver) mergeRecordedRequest(earlier []byte, spec config.Spec) (recorded request, err error) {
	if err := json.Unmarshal(earlier, &recorded); err != nil {
		return recorded, inputerr.Errorf("%s is damaged: its request is not as expected (%v); fit afresh with --force", r.outputDirectory, err)
	}
	if recorded.Spec, err = config.MergeForResume(recorded.Spec, spec); err != nil {
		return recorded, err
	}
	r.checkpoints.loadState()
	if drawCount := r.checkpoints.state.countMaxDraws(); recorded.Draws > 0 && recorded.Draws < drawCount {
		r.note(fmt.Sprintf("The fit already has %d draws per chain, and keeps them all.", drawCount))
		recorded.Draws = drawCount
	}
	return recorded, nil
}

// isTargetMet reports whether a finished fit is resumed with the target that it ended on, or one that it meets.
func (r *requestResolver) isTargetMet(spec *config.Parsed) (bool, error) {
	if !r.work.Finished() {
		return false, nil
	}
	fit, err := savedfit.Open(r.outputDirectory)
	if err != nil {
		return false, err
	}
	isMet := meetsTarget(fit, spec)
	if isMet {
		r.note(fmt.Sprintf("The fit in %s is finished; a larger --ess or --draws would extend it.", r.outputDirectory))
	}
	return isMet, fit.Close()
}

func meetsTarget(fit *savedfit.Fit, spec *config.Parsed) bool {
	target := spec.ComputeTargetESS()
	return spec.ESS == fit.Model.ESS && spec.Draws == fit.Model.Draws ||
		spec.Draws > 0 && spec.Draws <= fit.Draws ||
		spec.Draws == 0 && fit.Trusted() && fit.MinESSBulk >= target && fit.MinESSTail >= stopping.TailESSFraction*target
}
