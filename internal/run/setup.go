package run

import (
	"context"
	"errors"

	"gpusample/internal/async"
	"gpusample/internal/backend"
	"gpusample/internal/initialize"
	"gpusample/internal/inputerr"
)

// setUpPosterior restores the sampler's coordinates from the state, or computes them on engine.
func (s *samplingLoop) setUpPosterior(ctx context.Context, engine *backend.Engine) error {
	defer s.clock.lap(&s.state.Seconds.Setup)
	m, saved := s.model, s.state.Setup
	// A factorisation cannot be interrupted, so it runs on its own goroutine.
	posterior, err := async.Start(func() (*initialize.Posterior, error) {
		if saved != nil {
			return initialize.Restore(m, saved), nil
		}
		posterior, err := s.initializePosterior(ctx, engine)
		if engine.Choice != backend.CPU && errors.Is(err, inputerr.ErrInput) { // the device is not verified yet
			return initialize.Run(ctx, m)
		}
		return posterior, err
	}).Wait(ctx)
	if err != nil {
		return err
	}
	s.posterior, s.state.Setup = posterior, posterior.Setup
	return nil
}

func (s *samplingLoop) initializePosterior(ctx context.Context, engine *backend.Engine) (*initialize.Posterior, error) {
	m, parent := s.model, s.parentState
	if parent == nil {
		return initialize.RunOnBackend(ctx, m, engine.GetSetupBackend(m), engine.Chains)
	}
	posterior, err := initialize.Inherit(ctx, m, parent.Setup, engine.GetSetupBackend(m), engine.Chains)
	if err == nil && posterior.Config.Metric == nil {
		posterior.Config.Metric, posterior.Config.AdaptedStepSize = &parent.Sampler.Metric, parent.Sampler.StepSize
	}
	return posterior, err
}
