package run

import (
	"math"
	"sync/atomic"
	"time"
)

const progressInterval = 200 * time.Millisecond

const (
	phaseSetup    = "setup"
	phaseWarmup   = "warm-up"
	phaseSampling = "sampling"
	phaseSummary  = "summary"
)

// Progress is how far a fit has come.
type Progress struct {
	Phase       string // "setup", "warm-up", "sampling" or "summary"
	Done, Total int    // iterations per chain; Total grows if the fit needs more
	// Worst is the variable that was furthest from the target at the last check, and ESS its bulk ESS.
	Worst string
	ESS   float64
	Left  time.Duration // of sampling, or 0 if unknown
}

// A progressReporter derives Progress values from the sampling state.
type progressReporter struct {
	callback  func(Progress)
	latest    Progress
	drawCount atomic.Int64 // of all chains, which add to it while they run
}

// countDraws sets drawCount from a state whose chains are not running.
func (r *progressReporter) countDraws(state *samplingState) {
	r.drawCount.Store(0)
	for _, chain := range state.Sampler.Chains {
		r.drawCount.Add(int64(chain.Iteration))
	}
}

func (r *progressReporter) reportIterations(phase string, state *samplingState, requestedWarmup int) {
	p := &r.latest
	p.Phase, p.Done, p.Total = phase, state.Sampler.Warmup.Iterations, max(requestedWarmup, state.Sampler.Warmup.To)
	if phase == phaseSampling {
		keptDraws, discardedDraws := int(r.drawCount.Load()), 0
		for _, attempt := range state.Attempts {
			discardedDraws += attempt.Draws
		}
		remainingSeconds := state.Seconds.Sampling / float64(max(keptDraws+discardedDraws, 1)) * float64(state.Target*state.Chains-keptDraws)
		p.Done, p.Total, p.Left = keptDraws/state.Chains, state.Target, time.Duration(math.Round(remainingSeconds*float64(time.Second)))
	}
	r.callback(*p)
}

// A stopwatch attributes wall time to phases.
type stopwatch struct {
	lastLap time.Time
	total   *float64
}

// lap adds the seconds since the last lap to phaseSeconds and to the total.
func (s *stopwatch) lap(phaseSeconds *float64) {
	now := time.Now()
	seconds := now.Sub(s.lastLap).Seconds()
	s.lastLap = now
	*phaseSeconds += seconds
	*s.total += seconds
}
