package run

import (
	"context"
	"errors"
	"fmt"

	"gpusample/internal/backend"
)

// runInAccuratePrecision is run, but if mixed precision fails a check, it discards the state and starts again in
// double precision. The draws then do not depend on which check failed.
func (s *samplingLoop) runInAccuratePrecision(ctx context.Context, engine *backend.Engine) error {
	err := s.run(ctx, engine)
	if !errors.Is(err, backend.ErrPrecision) {
		return err
	}
	s.note(fmt.Sprintf("Sampling afresh in double precision: %v.", err))
	if err := s.useDouble(); err != nil {
		return err
	}
	*s.state = samplingState{
		Device: engine.Choice, Chains: engine.Chains, Precision: backend.Double, DeviceGradients: s.state.DeviceGradients, Seconds: s.state.Seconds,
	}
	// The last checkpoint describes draws that are about to be overwritten.
	if err := s.checkpoints.saveState(func() error { return nil }); err != nil {
		return err
	}
	return s.run(ctx, engine)
}

// selectPrecision puts engine in the precision of the state, or for a new fit in that which the rule chooses.
func (s *samplingLoop) selectPrecision(engine *backend.Engine) error {
	s.engine = engine
	s.recordUsage()
	isNew := s.state.Sampler == nil && s.state.Precision != backend.Double
	isMixed := engine.ShouldTryMixed(s.model, s.precision)
	if !isNew {
		isMixed = s.state.Precision == backend.Mixed && s.precision != backend.Double && engine.SupportsMixed()
	}
	if !isMixed {
		if s.precision == backend.Mixed && !engine.SupportsMixed() {
			s.note("Using double precision: mixed precision needs an OpenCL device.")
		} else if s.precision == backend.Mixed && s.state.Sampler != nil {
			s.note("Using double precision, as the checkpoint does.")
		}
		return s.useDouble()
	}
	s.state.Precision = backend.Mixed
	if err := engine.UseMixed(s.posterior); err != nil || !isNew {
		return err
	}
	err := engine.ProbePrecision(s.model, s.posterior, s.precision)
	if !errors.Is(err, backend.ErrPrecision) {
		return err
	}
	if s.precision == backend.Mixed || !engine.SupportsDouble() {
		s.note(fmt.Sprintf("Using double precision: %v.", err))
	}
	return s.useDouble()
}

func (s *samplingLoop) useDouble() error {
	if !s.engine.SupportsDouble() {
		s.note(fmt.Sprintf("Using the CPU: %s has no double precision (fp64).", s.engine.Name))
	}
	s.recordUsage()
	s.state.Precision = backend.Double
	return s.engine.UseDouble(s.model)
}

// checkPrecision checks mixed precision where the chains are, after their first draws and before each summary.
// Those iterations depend on no clock, so that a seed repeats.
func (s *samplingLoop) checkPrecision(checkedDraws, draws int) error {
	if checkedDraws > 0 && draws < s.state.Target {
		return nil
	}
	return s.engine.RecheckPrecision(s.model, s.posterior, s.listChainPoints(), s.precision)
}

// verifyDevice checks the device where the chains are.
func (s *samplingLoop) verifyDevice() error {
	return s.engine.Verify(s.model, s.posterior, s.listChainPoints())
}

// listChainPoints returns the chains' positions, or the mode for those that have not started.
func (s *samplingLoop) listChainPoints() []backend.Point {
	points := make([]backend.Point, s.engine.Chains)
	for c, chain := range s.state.Sampler.Chains {
		if points[c] = (backend.Point{Component: chain.Component, Position: chain.Position}); chain.Position == nil {
			points[c] = backend.Point{Position: s.posterior.Config.Starts[0]}
		}
	}
	return points
}

// recordUsage adds the device's work since the last call to the state.
func (s *samplingLoop) recordUsage() {
	usage := s.engine.TakeUsage()
	s.state.DeviceGradients += usage.Gradients
	s.state.Seconds.DeviceBusy += usage.BusySeconds
}
