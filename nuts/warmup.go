package nuts

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/stream"
)

const (
	convergedChange = 1.6 // a window that changes no scale by more than this factor is the last
	// Where steps are long already, a change of this size is mostly the noise of estimating many correlations.
	efficientChange, efficientStepSize = 2.5, 0.42
	maxWarmup                          = 1000   // iterations after which no new window begins
	windowDraws                        = 120    // in the first window, over all chains
	initialDraws, terminalDraws        = 40, 80 // in the first and the last phase
	minPhaseIterations                 = 5      // the chains must move, and the step size settle, however many chains there are
	extendedWindowDraws                = 800
	maxWindowValues                    = 1e7 // bounds the memory of a window's draws
	initialBufferDepth                 = 6   // deep trees are wasted until the chains have arrived
	minAdaptedStepRatio                = 0.7 // see Config.AdaptedStepSize
)

// A Phase is a stage of warm-up.
type Phase int

// Warm-up lets the chains reach the typical set in an initial buffer, refits the metric after each of a series of
// doubling windows, and ends by tuning the step size alone.
const (
	Unstarted Phase = iota
	InitialBuffer
	Window
	TerminalBuffer
	Done
)

// WarmupState is the progress of warm-up.
type WarmupState struct {
	Phase        Phase
	Iterations   int // finished by all chains
	From, To     int // the phase's iterations
	Draws        []Draw
	LogDensities []float64 // the mean over the chains, for each iteration of the phase
	ChainSums    []float64 // of each chain's log density over the phase
	Tuner        StepTuner
}

// Warm runs the warm-up, or what is left of it.
func (s *Sampler) Warm(ctx context.Context) error {
	w := &s.state.Warmup
	if w.Phase == Unstarted {
		if err := s.runChains(ctx, s.start); err != nil {
			return err
		}
		s.enterPhase(InitialBuffer, s.getBufferLength(s.countIterations(initialDraws)))
	}
	for w.Phase != Done {
		if w.Iterations == w.To {
			s.endPhase()
			continue
		}
		rule := s.getTrajectoryRule()
		err := s.runChains(ctx, func(ctx context.Context, _ int, c *chain) error {
			if c.Iteration > w.Iterations { // finished just before an interruption
				return nil
			}
			return c.transition(ctx, rule)
		})
		if err != nil {
			return err
		}
		s.observe()
		if s.isPauseDue() {
			return ErrPaused
		}
	}
	return nil
}

// ExtendWarmup discards the draws, and goes on with warm-up from a long window. From then on every trajectory has the
// U-turn test, which is more robust on a posterior that is far from normal. It does so only once, and only if warm-up
// has no fixed length; it reports whether it did.
func (s *Sampler) ExtendWarmup() bool {
	if s.state.IsWarmupExtended || s.config.Warmup > 0 {
		return false
	}
	s.state.IsWarmupExtended, s.state.IsFixedLength = true, false
	s.enterPhase(Window, s.countIterations(extendedWindowDraws))
	for _, c := range s.chains {
		c.Iteration = s.state.Warmup.Iterations
	}
	return true
}

func (s *Sampler) start(_ context.Context, index int, c *chain) error {
	if s.config.Superchains > 0 {
		index %= s.config.Superchains
	}
	random := rand.New(rand.NewPCG(stream.Mix(s.config.Seed), stream.Mix(uint64(index))))
	index %= len(s.config.Starts)
	c.selectComponent(index)
	return c.start(s.config.Starts[index], s.config.Coupled, random)
}

// observe learns from the iteration that all chains have just made.
func (s *Sampler) observe() {
	w := &s.state.Warmup
	w.Iterations++
	var accept, steps, interruptions, logDensity float64
	for index, c := range s.chains {
		w.ChainSums[index] += c.Last.LogDensity
		accept += c.Last.Accept / float64(len(s.chains))
		steps += float64(c.Last.Steps) / float64(len(s.chains))
		logDensity += c.Last.LogDensity / float64(len(s.chains))
		if c.Last.Blocked || c.Last.Divergent {
			interruptions += 1 / float64(len(s.chains))
		}
	}
	s.state.StepSize = w.Tuner.observe(s.state.StepSize, accept, steps, interruptions)
	w.LogDensities = append(w.LogDensities, logDensity)
	if w.Phase != Window {
		return
	}
	// Keep every stride-th draw, counting across chains and iterations.
	capacity := max(windowDraws, min(2000, maxWindowValues/len(s.state.Metric.Scale)))
	stride := ((w.To-w.From)*len(s.chains) + capacity - 1) / capacity
	for index, c := range s.chains {
		if (w.Iterations+index)%stride == 0 {
			w.Draws = append(w.Draws, c.getDraw(index))
		}
	}
}

func (s *Sampler) endPhase() {
	w := &s.state.Warmup
	if w.To > w.From {
		s.chooseTrajectories()
	}
	switch w.Phase {
	case InitialBuffer:
		isAdapted := s.state.AdaptedStepSize > 0 && s.state.StepSize > minAdaptedStepRatio*s.state.AdaptedStepSize
		s.nextWindow(s.countIterations(windowDraws), isAdapted)
	case Window:
		threshold := convergedChange
		if s.state.StepSize > efficientStepSize {
			threshold = efficientChange
		}
		isConverged := !s.reinitializeOutlierChains() && s.refit() < threshold && !isDrifting(w.LogDensities)
		s.nextWindow(2*(w.To-w.From), isConverged)
	default:
		s.enterPhase(Done, 0)
		s.Restart(1)
	}
}

// chooseTrajectories sets the step size and the kind of trajectory at the end of a phase.
func (s *Sampler) chooseTrajectories() {
	state, dim := s.state, len(s.state.Metric.Scale)
	tuner := &state.Warmup.Tuner
	state.StepSize = tuner.computeMeanStepSize()
	switch isLast := state.Warmup.Phase == TerminalBuffer; {
	case !isLast:
		state.IsFixedLength = !state.IsWarmupExtended && tuner.allowsFixedLength(dim)
	case state.IsFixedLength && tuner.allowsFixedLength(dim):
		state.StepSize = fitStepSizeToFixedTime(state.StepSize)
	case tuner.hasShortTrajectories():
		state.IsFixedLength, state.StepSize = false, tuner.fitStepSizeToTree(dim)
	}
}

// nextWindow begins a window of the given length if one is needed and there is room, or else the
// last phase.
func (s *Sampler) nextWindow(length int, isConverged bool) {
	done, tune := s.state.Warmup.Iterations, s.getBufferLength(s.countIterations(terminalDraws))
	left := s.config.Warmup - tune - done
	switch {
	case s.config.Warmup == 0 && !isConverged && done+length < maxWarmup:
		s.enterPhase(Window, length)
	case s.config.Warmup == 0 || left == 0:
		s.enterPhase(TerminalBuffer, tune)
	case left < 3*length:
		s.enterPhase(Window, left)
	default:
		s.enterPhase(Window, length)
	}
}

// countIterations shares a phase's draws among the chains, so that the total work barely grows with their number.
func (s *Sampler) countIterations(draws int) int { return max(minPhaseIterations, draws/len(s.chains)) }

// getBufferLength is the length of the first or the last phase.
func (s *Sampler) getBufferLength(automatic int) int {
	if s.config.Warmup == 0 {
		return automatic
	}
	return max(s.config.Warmup/8, min(automatic, s.config.Warmup/3))
}

func (s *Sampler) enterPhase(phase Phase, length int) {
	done := s.state.Warmup.Iterations
	s.state.Warmup = WarmupState{Phase: phase, Iterations: done, From: done, To: done + length, ChainSums: make([]float64, len(s.chains))}
}

// refit replaces the metric, and returns the largest factor by which a scale changed.
func (s *Sampler) refit() float64 {
	draws := s.state.Warmup.Draws
	if len(draws) < 10 {
		return 1
	}
	next, change := s.state.Metric.refit(draws, s.config.Coupled)
	for index, c := range s.chains {
		d := c.getDraw(index)
		warpDraw(next.Warps, d.Position, d.Gradient)
		next.applyTranspose(d.Gradient)
		c.Gradient = d.Gradient
	}
	s.state.Metric = next
	if change > 3 { // the old step size says nothing about so different a metric
		s.state.StepSize, s.state.IsFixedLength = firstStepSize/2, false
	}
	return change
}

// isDrifting reports whether the log density was still climbing or falling through a window.
func isDrifting(logDensities []float64) bool {
	half := len(logDensities) / 2
	late, sd := stat.MeanStdDev(logDensities[half:], nil)
	return math.Abs(stat.Mean(logDensities[:half], nil)-late) > 3*sd
}
