package initialize

import (
	"cmp"
	"context"

	"gpusample/internal/model"
	"gpusample/likelihood"
)

// CanInherit reports whether Inherit accepts the setup. The relative masses of several modes depend on the rows.
func (s *Setup) CanInherit(m *model.Model) bool {
	return len(s.Components) == 1 && len(s.Components[0].Expansion.Hyper) == len(m.Start.Hyper) &&
		len(s.Components[0].Expansion.Latent) == len(m.Start.Latent)
}

// Inherit is RunOnBackend for a model that differs only in its held-out rows from the one that parent was found for.
// It keeps the expansion point, where it whitens with m's own information, and repeats the checks of propriety.
func Inherit(ctx context.Context, m *model.Model, parent *Setup, backend likelihood.Backend, chains int) (*Posterior, error) {
	s := &search{Model: m, plan: parent.Plan.buildPlan(m), planChoice: parent.Plan}
	if s.plan == nil {
		return RunOnBackend(ctx, m, backend, chains)
	}
	s.workerPool = newWorkerPool(ctx, backend, chains, s.estimateBaseCost())
	defer s.fail(nil)
	err := s.refuseAliased()
	if err == nil {
		err = s.refuseUnbounded(&mode{Point: parent.Components[0].Expansion})
	}
	if err = cmp.Or(ctx.Err(), context.Cause(s.ctx), err); err != nil {
		return nil, err
	}
	setup := *parent
	setup.Gradients = int(s.gradients.Load())
	posterior := restoreWithPlan(m, &setup, s.plan)
	// The auxiliary parameters of a plan depend on the cells.
	if posterior.reparameterizations[0].Dim() != len(parent.Components[0].Start) {
		return RunOnBackend(ctx, m, backend, chains)
	}
	return posterior, nil
}
