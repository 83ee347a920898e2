// Package nuts is the multinomial No-U-Turn sampler (Betancourt 2017) for any differentiable log
// density, with a warm-up that all chains share.
//
// Chains run concurrently and meet only at fixed iteration counts, so a seed repeats bit for bit,
// however often a run is paused, saved and restored.
package nuts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/stream"
)

// A Density is a log density as one chain sees it.
type Density interface {
	// LogDensity returns the log density at q, up to a constant, and overwrites grad. It keeps no
	// slice. An impossible q gives -Inf or NaN; an error ends the run.
	LogDensity(q, grad []float64) (float64, error)
}

// Batched is a Density that serves several chains at once, and so must know which are running.
// Begin is called on all of them before any runs, and End as each one stops.
type Batched interface {
	Density
	Begin()
	End()
}

// Func is a Density that needs no state of its own, so that all chains can share it.
type Func func(q, grad []float64) float64

// LogDensity calls f.
func (f Func) LogDensity(q, grad []float64) (float64, error) { return f(q, grad), nil }

// Config holds the settings of a run. Only Starts is required.
type Config struct {
	// Starts are points of high density. Chains take them in turn, each moved at random by one unit
	// of the metric, and by two in the Coupled coordinates.
	Starts [][]float64
	Seed   uint64
	// Warmup is the number of warm-up iterations; with 0 it lasts until adaptation has converged.
	Warmup int
	// Metric is a first guess of the posterior's shape; nil means unit scales.
	Metric *Metric
	// AdaptedStepSize, if not 0, says that Metric was adapted to a similar density, with this step size. Warm-up then
	// keeps Metric, unless the initial buffer ends with much shorter steps.
	AdaptedStepSize float64
	// Coupled lists the coordinates whose correlations warm-up should learn when there are too many to
	// learn them all.
	Coupled []int
	// Superchains, if not 0, makes chain c start at the very point of chain c % Superchains, as nested
	// R-hat requires.
	Superchains int
}

// Stats describes one transition.
type Stats struct {
	LogDensity, Energy float64
	Accept, StepSize   float64
	Depth, Steps       int
	Divergent          bool
	// Blocked says that the trajectory ended at the edge of the support.
	Blocked bool
}

// A Recorder receives each draw. It is called concurrently for different chains, and must not keep q.
type Recorder func(chain, iteration int, q []float64, stats *Stats) error

// ErrPaused says that a call stopped at the time given to PauseAt; calling it again goes on.
var ErrPaused = errors.New("paused")

// State is all that a Sampler needs to go on. It holds only exported data, for encoding/gob.
type State struct {
	Metric   Metric
	StepSize float64
	// IsFixedLength says that trajectories have a fixed length in place of the U-turn test.
	IsFixedLength    bool
	IsWarmupExtended bool
	AdaptedStepSize  float64 // that of Config
	Warmup           WarmupState
	Chains           []ChainState
}

// A Sampler runs one chain for each Density.
type Sampler struct {
	config  Config
	state   *State
	chains  []*chain
	pauseAt time.Time
}

// New prepares a run.
func New(densities []Density, config Config) (*Sampler, error) {
	if len(config.Starts) == 0 || len(config.Starts[0]) == 0 {
		return nil, errors.New("nuts: Config.Starts needs a point")
	}
	dim := len(config.Starts[0])
	state := &State{Metric: unitMetric(dim), Chains: make([]ChainState, len(densities))}
	if config.Metric != nil {
		state.Metric = *config.Metric
	}
	state.StepSize, state.AdaptedStepSize = cmp.Or(config.AdaptedStepSize, firstStepSize), config.AdaptedStepSize
	for c := range state.Chains {
		state.Chains[c].Random.Seed(config.Seed, stream.Mix(uint64(c)))
	}
	return Restore(densities, config, state)
}

// Restore goes on from the State of a run with the same Config.
func Restore(densities []Density, config Config, state *State) (*Sampler, error) {
	if len(densities) == 0 || len(densities) != len(state.Chains) {
		return nil, fmt.Errorf("nuts: %d densities for %d chains", len(densities), len(state.Chains))
	}
	s := &Sampler{config: config, state: state}
	for c, density := range densities {
		s.chains = append(s.chains, newChain(density, &state.Chains[c], &state.Metric))
	}
	return s, nil
}

// State is the live state, valid to read or save between calls.
func (s *Sampler) State() *State { return s.state }

// PauseAt makes Warm and Sample return ErrPaused at the first end of an iteration after t.
func (s *Sampler) PauseAt(t time.Time) { s.pauseAt = t }

// Gradients counts the evaluations so far, over all chains.
func (s *Sampler) Gradients() int {
	n := 0
	for _, c := range s.chains {
		n += c.Gradients
	}
	return n
}

// Divergences counts the divergent transitions of the current draws.
func (s *Sampler) Divergences() int {
	n := 0
	for _, c := range s.chains {
		n += c.Divergences
	}
	return n
}

// Sample runs until every chain has the given number of draws, after Warm if that has not finished.
// When ctx ends, the iterations under way are undone, so the State stays valid.
func (s *Sampler) Sample(ctx context.Context, draws int, record Recorder) error {
	if err := s.Warm(ctx); err != nil {
		return err
	}
	rule := s.getTrajectoryRule()
	return s.runChains(ctx, func(ctx context.Context, index int, c *chain) error {
		for c.Iteration < draws {
			if err := c.transition(ctx, rule); err != nil {
				return err
			}
			if c.Last.Divergent {
				c.Divergences++
			}
			if err := record(index, c.Iteration-1, c.Position, &c.Last); err != nil {
				return err
			}
			if s.isPauseDue() && c.Iteration < draws {
				return ErrPaused
			}
		}
		return nil
	})
}

func (s *Sampler) getTrajectoryRule() trajectoryRule {
	rule := trajectoryRule{stepSize: s.state.StepSize, depthLimit: maxDepth}
	if s.state.Warmup.Phase == InitialBuffer {
		rule.depthLimit = initialBufferDepth
	}
	if s.state.IsFixedLength {
		rule.stepCount = countFixedSteps(rule.stepSize)
	}
	return rule
}

// Restart makes the next draw the first again, with the step size multiplied by factor.
func (s *Sampler) Restart(factor float64) {
	s.state.StepSize *= factor
	for _, c := range s.chains {
		c.Iteration, c.Divergences = 0, 0
		clear(c.ComponentCounts)
	}
}

func (s *Sampler) isPauseDue() bool { return !s.pauseAt.IsZero() && time.Now().After(s.pauseAt) }

// runChains runs work on every chain at once. A failure stops the other chains; a pause lets them finish
// their iterations.
func (s *Sampler) runChains(ctx context.Context, work func(context.Context, int, *chain) error) error {
	for _, c := range s.chains {
		if batched, ok := c.density.(Batched); ok {
			batched.Begin()
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	paused := make([]error, len(s.chains))
	for index, c := range s.chains {
		group.Go(func() error {
			if batched, ok := c.density.(Batched); ok {
				defer batched.End()
			}
			err := work(ctx, index, c)
			if errors.Is(err, ErrPaused) {
				paused[index], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(paused...)
}
