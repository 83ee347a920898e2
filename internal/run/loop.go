package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/diagnostics"
	"gpusample/internal/initialize"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
	"gpusample/internal/stopping"
	"gpusample/internal/store"
	"gpusample/nuts"
)

const (
	minChainsForSuperchains  = 32
	superchainCount          = 8
	maxRetries               = 3
	retryStepSizeFactor      = 0.5
	divergenceChecksPerStage = 4 // a stage ends at a check of the ESS
)

// A samplingLoop runs the chains from a state until the stopping rule is met, and finishes the fit.
type samplingLoop struct {
	spec        *config.Parsed
	model       *model.Model
	state       *samplingState
	checkpoints *checkpointer
	progress    progressReporter
	clock       *stopwatch
	note        func(string)
	precision   string         // as requested
	parentState *samplingState // the adaptation that a refit starts from, or nil

	// Set by run, for one backend.
	posterior    *initialize.Posterior
	engine       *backend.Engine
	rule         stopping.Rule
	sampler      *nuts.Sampler
	densities    []nuts.Density
	valueBuffers sync.Pool
}

// start creates or restores the sampler on engine.
func (s *samplingLoop) start(engine *backend.Engine) (err error) {
	s.engine, s.progress.latest = engine, Progress{}
	s.rule = s.spec.BuildStoppingRule(engine.Chains)
	s.rule.Model, s.rule.Names, s.rule.MainVariables = s.model, s.model.Names, s.model.MainVariables
	s.rule.Modes, s.rule.HasOmittedModes = s.posterior.Modes, s.posterior.HasOmittedModes
	if engine.Chains >= minChainsForSuperchains {
		s.rule.Superchains = superchainCount
	}
	s.state.Device, s.state.Chains = engine.Choice, engine.Chains
	s.state.updateTarget(s.spec, s.rule.ComputeInitialDraws())
	s.valueBuffers.New = func() any { return new(make([]float64, len(s.model.Names))) }
	s.densities = make([]nuts.Density, engine.Chains)
	for chain := range s.densities {
		s.densities[chain] = s.posterior.Density(engine.Chain(chain))
	}
	samplerConfig := s.posterior.Config
	samplerConfig.Seed, samplerConfig.Warmup, samplerConfig.Superchains = s.spec.Seed, s.spec.Warmup, s.rule.Superchains
	if s.state.Sampler == nil {
		s.sampler, err = nuts.New(s.densities, samplerConfig)
	} else {
		s.sampler, err = nuts.Restore(s.densities, samplerConfig, s.state.Sampler)
	}
	if err != nil {
		return err
	}
	s.state.Sampler = s.sampler.State()
	return s.verifyDevice()
}

func (s *samplingLoop) run(ctx context.Context, engine *backend.Engine) error {
	if err := s.checkpoints.openSpool(s.model.Names, engine.Chains); err != nil {
		return err
	}
	if err := s.setUpPosterior(ctx, engine); err != nil {
		return err
	}
	if err := s.selectPrecision(engine); err != nil {
		return err
	}
	if err := s.start(engine); err != nil {
		return err
	}
	for {
		if err := s.warmUp(ctx); err != nil {
			return err
		}
		if err := s.sampleStage(ctx); err != nil {
			return err
		}
		if isFinished, err := s.assessDraws(ctx); isFinished || err != nil {
			return err
		}
	}
}

// warmUp runs what is left of the warm-up, and sets the first target.
func (s *samplingLoop) warmUp(ctx context.Context) error {
	if s.state.Target == 0 {
		if err := s.runPhase(ctx, phaseWarmup, &s.state.Seconds.Warmup, s.sampler.Warm); err != nil {
			return err
		}
		s.state.WarmupGradients = s.sampler.Gradients()
	}
	if s.state.Target == 0 || s.spec.Draws > 0 {
		s.state.Target = max(s.rule.ComputeInitialDraws(), s.state.CheckedDraws)
	}
	return nil
}

// assessDraws applies the stopping rule. It finishes the fit, or sets the next target.
func (s *samplingLoop) assessDraws(ctx context.Context) (isFinished bool, err error) {
	// The main variables are few and usually decide, so the others are summarised only to confirm a stop.
	// The first of those to miss the target ends that pass. A third pass is for a run that then gives up.
	for count, mayEndEarly, pass := s.model.MainVariables, false, 0; ; count, pass = len(s.model.Names), pass+1 {
		summary, err := s.summarise(ctx, count, mayEndEarly)
		if err != nil {
			return false, err
		}
		assessment := s.rule.Assess(summary, s.readCounters())
		worst := s.model.Names[assessment.WorstESS]
		s.progress.latest.Worst, s.progress.latest.ESS = worst, summary[assessment.WorstESS].ESSBulk
		switch decision := assessment.Decide(); {
		case assessment.IsMixingSlowly() && len(s.state.Attempts) == 0 && s.sampler.ExtendWarmup():
			s.note(worst + " mixes slowly; sampling afresh after a longer warm-up.")
			return false, s.discardDraws(0)
		case decision.Draws > 0:
			s.state.Target, s.state.Doublings = decision.Draws, decision.Doublings
			return false, nil
		case len(summary) == len(s.model.Names):
			return true, s.finish(summary, assessment)
		}
		mayEndEarly = pass == 0 && !s.rule.MissesTarget(&summary[assessment.WorstESS]) // so it covers the main variables
	}
}

// discardDraws saves the state with a new target, since the last checkpoint describes draws that will be overwritten.
func (s *samplingLoop) discardDraws(target int) error {
	s.state.Target, s.state.CheckedDraws, s.state.Doublings = target, 0, 0
	return s.checkpoints.saveState(s.verifyDevice)
}

// sampleStage samples up to the target, and restarts with a smaller step size after too many divergences.
func (s *samplingLoop) sampleStage(ctx context.Context) error {
	for state := s.state; state.CheckedDraws < state.Target; {
		until := min(state.Target, state.CheckedDraws+max(25, state.Target/divergenceChecksPerStage+1))
		err := s.runPhase(ctx, phaseSampling, &state.Seconds.Sampling, func(ctx context.Context) error {
			return s.sampler.Sample(ctx, until, s.recordDraw)
		})
		if err != nil {
			return err
		}
		if err := s.checkPrecision(state.CheckedDraws, until); err != nil {
			return err
		}
		state.CheckedDraws = until
		maxDivergences := stopping.MaxDivergentFraction * float64(state.Target*s.engine.Chains)
		if len(state.Attempts) == 0 { // the first retry has a lower threshold
			maxDivergences /= 2
		}
		if attempt := s.describeAttempt(); float64(attempt.Divergences) > maxDivergences && len(state.Attempts) < maxRetries {
			s.note(fmt.Sprintf("%s; sampling afresh with smaller steps.", attempt))
			state.Attempts = append(state.Attempts, attempt)
			s.sampler.Restart(retryStepSizeFactor)
			if err := s.discardDraws(s.rule.ComputeInitialDraws()); err != nil {
				return err
			}
		}
	}
	return nil
}

// summarise summarises the first count variables. If mayEndEarly, it ends soon after one that misses the target.
func (s *samplingLoop) summarise(ctx context.Context, count int, mayEndEarly bool) ([]diagnostics.Summary, error) {
	s.progress.callback(Progress{Phase: phaseSummary})
	draws, err := s.checkpoints.viewDraws(s.state.Target, count, len(s.model.Names))
	if err != nil {
		return nil, err
	}
	var fails func(*diagnostics.Summary) bool
	if mayEndEarly {
		fails = s.rule.MissesTarget
	}
	summary, err := diagnostics.SummariseUntil(ctx, draws, s.rule.Superchains, fails)
	s.clock.lap(&s.state.Seconds.Summary)
	if err != nil && ctx.Err() != nil {
		err = errors.Join(err, s.checkpoints.saveState(s.verifyDevice))
	}
	return summary, err
}

func (s *samplingLoop) describeAttempt() savedfit.Attempt {
	return savedfit.Attempt{StepSize: s.state.Sampler.StepSize, Draws: s.state.CheckedDraws * s.engine.Chains, Divergences: s.sampler.Divergences()}
}

// runPhase calls step until it is done, and reports progress and saves checkpoints on the way.
func (s *samplingLoop) runPhase(ctx context.Context, phase string, seconds *float64, step func(context.Context) error) error {
	for {
		var err error
		if s.progress.countDraws(s.state); phase == phaseSampling { // the chains meet only for a checkpoint
			s.sampler.PauseAt(s.checkpoints.getDueTime())
			err = s.reportWhileSampling(func() error { return step(ctx) })
		} else {
			s.sampler.PauseAt(time.Now().Add(min(progressInterval, s.checkpoints.interval)))
			err = step(ctx)
		}
		s.clock.lap(seconds)
		s.recordUsage()
		switch {
		case err == nil:
		case ctx.Err() != nil:
			if err := s.checkpoints.saveState(s.verifyDevice); err != nil {
				return err
			}
			return ctx.Err()
		case !errors.Is(err, nuts.ErrPaused):
			return err
		}
		s.progress.reportIterations(phase, s.state, s.spec.Warmup)
		if s.checkpoints.isDue() {
			if err := s.checkpoints.startSave(s.verifyDevice); err != nil {
				return err
			}
		}
		if err == nil {
			return nil
		}
	}
}

// reportWhileSampling runs sample, and reports progress from the calling goroutine until it returns.
func (s *samplingLoop) reportWhileSampling(sample func() error) error {
	done, ticker := make(chan error, 1), time.NewTicker(progressInterval)
	defer ticker.Stop()
	go func() { done <- sample() }()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			s.clock.lap(&s.state.Seconds.Sampling)
			s.progress.reportIterations(phaseSampling, s.state, s.spec.Warmup)
		}
	}
}

func (s *samplingLoop) recordDraw(chain, iteration int, q []float64, stats *nuts.Stats) error {
	s.progress.drawCount.Add(1)
	values := s.valueBuffers.Get().(*[]float64)
	defer s.valueBuffers.Put(values)
	s.densities[chain].(*initialize.Density).Values(q, *values)
	return s.checkpoints.spool.Write(chain, iteration, &store.Stats{
		LogDensity: stats.LogDensity, Accept: stats.Accept, StepSize: stats.StepSize, Energy: stats.Energy,
		Depth: stats.Depth, Steps: stats.Steps, Divergent: stats.Divergent,
	}, *values)
}

func (s *samplingLoop) readCounters() stopping.Counters {
	return stopping.Counters{
		Draws: s.state.Target, Gradients: s.sampler.Gradients() - s.state.WarmupGradients, Divergences: s.sampler.Divergences(),
		StepSize: s.state.Sampler.StepSize, Components: s.sampler.CountComponents(), Doublings: s.state.Doublings,
	}
}
