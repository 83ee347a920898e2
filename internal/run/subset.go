package run

import (
	"bytes"
	"context"
	"encoding/gob"
	"slices"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
)

// A Subset selects the rows of a saved fit that a refit leaves out.
type Subset struct {
	// HeldOutRows are ascending indices from 0 among the parent's fitted rows, which are those of ReadFittedRows's frame.
	HeldOutRows []int32
	Seed        uint64
	// ESS, if not 0, replaces the parent's ESS or Draws.
	ESS int
}

// A parentFit is what a refit takes from the fit to all rows.
type parentFit struct {
	// assumedCores makes a refit choose the parent's backend, and have the same draws on any number of cores.
	assumedCores int
	names        []string
	heldOutRows  []int32
	state        *samplingState // nil if it is from another version of the sampler
}

// FitSubset fits the model of parent without the likelihood of some rows. The design, the priors and the variables are
// those of parent, so a level without rows follows its prior. Sampling starts from parent's adaptation. The result is an
// ordinary fit in o.Out; o.Resume continues it, or starts it if there is none.
func FitSubset(ctx context.Context, parent *savedfit.Fit, subset Subset, o Options) (*savedfit.Fit, error) {
	if err := parent.RequireAllRows("the fit"); err != nil {
		return nil, err
	}
	if count := len(subset.HeldOutRows); count == 0 || count >= parent.Rows {
		return nil, inputerr.Errorf("%d of %d rows are held out; hold out at least one, and keep at least one", count, parent.Rows)
	}
	spec, err := loadParentSpec(parent)
	if err != nil {
		return nil, err
	}
	if spec.Seed, spec.SeedSet = subset.Seed, true; subset.ESS != 0 {
		spec.ESS, spec.Draws = subset.ESS, 0
	}
	encoded, err := parent.Files.ReadState()
	if err != nil {
		return nil, err
	}
	o.parent = &parentFit{names: parent.Names(), heldOutRows: subset.HeldOutRows, assumedCores: 1}
	if parent.Device == backend.CPU {
		o.parent.assumedCores = max(4, parent.Chains)
	}
	if state := new(samplingState); gob.NewDecoder(bytes.NewReader(encoded)).Decode(state) == nil && state.Version == CurrentSamplerVersion {
		o.parent.state = state
	}
	return Run(ctx, spec, o)
}

// loadParentSpec returns a fit's model with all its priors, and with its own copies of the data and the matrices.
func loadParentSpec(parent *savedfit.Fit) (config.Spec, error) {
	recorded, err := readRequest(parent)
	spec := parent.Model
	spec.Data, spec.DataFormat, spec.Data2, spec.Matrices = parent.Files.DataPath(), config.DataFormat{}, nil, recorded.MatrixCopies
	return spec, err
}

// resolveHeldOutRows records the held-out rows of a new refit, and compares those of a resumed one.
func (r *requestResolver) resolveHeldOutRows(recorded *request) error {
	switch {
	case r.parent == nil:
	case r.work.Request() == nil:
		recorded.HeldOutRows = r.parent.heldOutRows
	case !slices.Equal(recorded.HeldOutRows, r.parent.heldOutRows):
		return inputerr.Errorf("cannot resume: the fit in %s holds out other rows; choose another --out, or fit afresh with --force", r.outputDirectory)
	}
	return nil
}

// checkVariables refuses a refit that this release codes otherwise than the one that saved the parent.
func (p *parentFit) checkVariables(m *model.Model) error {
	if p != nil && !slices.Equal(p.names, m.Names) {
		return inputerr.Errorf("this release gives the saved fit's model other variables, so it cannot refit it; fit all rows again")
	}
	return nil
}

// findAdaptation returns the parent's state if a fit of m can start from it, and otherwise nil.
func (p *parentFit) findAdaptation(m *model.Model) *samplingState {
	if p == nil || p.state == nil || !p.state.Setup.CanInherit(m) {
		return nil
	}
	return p.state
}
