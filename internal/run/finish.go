package run

import (
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/savedfit"
	"gpusample/internal/stopping"
	"gpusample/internal/store"
)

func (s *samplingLoop) finish(summary []diagnostics.Summary, assessment *stopping.Assessment) error {
	if last := s.describeAttempt(); len(s.state.Attempts) > 0 || last.Divergences > 0 {
		s.note(last.String() + ".")
	}
	state, err := s.checkpoints.encodeState(s.verifyDevice)
	if err != nil {
		return err
	}
	manifest := s.buildManifest(summary, assessment)
	if modes := assessment.DescribeModes(); modes != "" && manifest.Trusted() {
		s.note("The posterior has " + modes + ". The chains move between them, so the draws weigh them by their mass.")
	}
	return s.checkpoints.work.Finish(store.Result{
		Iterations: s.state.Target, Summary: summary, State: state, Design: s.model.Design,
		Manifest: func() any {
			s.clock.lap(&s.state.Seconds.Summary)
			manifest.Seconds = s.state.Seconds
			return manifest
		},
	})
}

func (s *samplingLoop) buildManifest(summary []diagnostics.Summary, assessment *stopping.Assessment) *savedfit.Manifest {
	spec := s.spec.Spec
	spec.Family, spec.Priors = design.FormatFamilies(s.spec.ParsedFamilies), s.model.PriorStatements()
	if s.spec.ParsedFormula.HasDot() {
		spec.Formula = s.model.Design.Formula
	}
	m := &savedfit.Manifest{
		Model: spec, Seed: spec.Seed, Device: s.engine.Name, Precision: s.state.Precision,
		Rows: s.model.Rows, Cells: s.model.Cells.Count, Parameters: s.model.Parameters(), MainVariables: s.model.MainVariables,
		Chains: s.engine.Chains, Superchains: s.rule.Superchains, Warmup: s.state.Sampler.Warmup.Iterations, Draws: s.state.Target,
		Divergences: s.sampler.Divergences(), Attempts: append(slices.Clone(s.state.Attempts), s.describeAttempt()),
		Problems:  assessment.ListProblems(),
		Gradients: savedfit.Gradients{Setup: s.posterior.Gradients, Warmup: s.state.WarmupGradients, Sampling: s.sampler.Gradients() - s.state.WarmupGradients},
	}
	m.HeldOutRows = s.spec.HeldOutRows
	m.Gradients.Device = s.state.DeviceGradients
	m.MinESSBulk, m.MinESSTail, m.MaxRhat = findWorstDiagnostics(summary)
	return m
}

// findWorstDiagnostics skips the variables that have no diagnostics, and gives 0 if none has.
func findWorstDiagnostics(summary []diagnostics.Summary) (essBulk, essTail, rhat float64) {
	for _, s := range summary {
		if s.ESSBulk < essBulk || essBulk == 0 && s.ESSBulk > 0 {
			essBulk = s.ESSBulk
		}
		if s.ESSTail < essTail || essTail == 0 && s.ESSTail > 0 {
			essTail = s.ESSTail
		}
		if s.Rhat > rhat {
			rhat = min(s.Rhat, math.MaxFloat64)
		}
	}
	return essBulk, essTail, rhat
}
