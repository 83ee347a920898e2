package profile

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

func TestProfileKeepsToItsBudget(t *testing.T) {
	for _, test := range []struct {
		budget time.Duration
		both   bool
	}{{time.Hour, true}, {time.Nanosecond, false}} {
		var notes []string
		p, err := CompareLikelihoods(t.Context(), config.Spec{Formula: "y ~ factor(g); sigma ~ factor(g)"}, test.budget, time.Millisecond,
			run.Options{Device: backend.CPU, Table: simulateGroups(3, 50), Note: func(s string) { notes = append(notes, s) }})
		if err != nil {
			t.Fatal(err)
		}
		if p.Standard.Cells != 150 || p.Fast.Cells != 3 || !(p.Standard.GradientSeconds > 0 && p.Fast.GradientSeconds > 0) {
			t.Errorf("got timings %+v and %+v", p.Standard, p.Fast)
		}
		var plot bytes.Buffer
		if err := p.WritePlot(&plot); err != nil {
			t.Fatal(err)
		}
		timed, plotted := !math.IsNaN(p.Standard.FitSeconds), strings.Contains(plot.String(), "standard likelihood")
		noted := strings.Contains(strings.Join(notes, ""), "--budget")
		if timed != test.both || plotted != test.both || noted == test.both || (p.Gap > 0) != test.both || p.Gap > 5 {
			t.Errorf("budget %v: timed %v, plotted %v, gap %v, notes %q", test.budget, timed, plotted, p.Gap, notes)
		}
	}
}

func TestEstimateDrawsWithin(t *testing.T) {
	// A gradient costs 1 ms on the host and 9 ms in the standard likelihood: 8 chains get 1,250 each in 100 s.
	// Warm-up takes 250 of them, and a draw 10.
	fast := &savedfit.Manifest{Chains: 4, Draws: 100, Gradients: savedfit.Gradients{Warmup: 1000, Sampling: 4000}, Seconds: savedfit.Seconds{Warmup: 2, Sampling: 8}}
	p := &LikelihoodProfile{Gradients: 5000, Fast: LikelihoodTiming{GradientSeconds: 1e-3}, Standard: LikelihoodTiming{Chains: 8, GradientSeconds: 9e-3}}
	if got := p.estimateDrawsWithin(fast, 100.1); got != 100 {
		t.Errorf("got %d draws, expected 100", got)
	}
}

func TestProfileGrid(t *testing.T) {
	grid, err := TimeGrid(t.Context(), []int{10, 20}, []int{2, 30}, backend.CPU, time.Millisecond)
	if err != nil || len(grid) != 4 {
		t.Fatalf("got %v and error %v", grid, err)
	}
	for i, p := range grid {
		if p.Groups != 10+10*(i/2) || p.PerGroup != 2+28*(i%2) || !(p.Standard > 0 && p.Fast > 0) {
			t.Errorf("point %d is %+v", i, p)
		}
	}
	var plot bytes.Buffer
	if err := grid.WritePlot(&plot); err != nil || !strings.Contains(plot.String(), "k = 20 groups") {
		t.Errorf("the plot lacks its legend; error %v", err)
	}
	for _, groups := range [][]int{nil, {1}, {math.MaxInt}} {
		if _, err := TimeGrid(t.Context(), groups, []int{2}, "", time.Millisecond); !errors.Is(err, inputerr.ErrInput) {
			t.Errorf("groups %v: got error %v", groups, err)
		}
	}
}

func TestProfileShortensASlowStandardFit(t *testing.T) {
	spec := config.Spec{Formula: "y ~ factor(g)", Chains: 4}
	o := run.Options{Device: backend.CPU, Table: simulateGroups(3, 20), Note: func(string) {}}
	fast, err := run.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	defer fast.Close()
	// Half an hour pays for the warm-up and half the draws.
	gradients := fast.Gradients.Warmup + fast.Gradients.Sampling/2
	p := &LikelihoodProfile{Gradients: 2 * gradients, Standard: LikelihoodTiming{Chains: 4, GradientSeconds: 1800 / float64(gradients), FitSeconds: math.NaN()}}
	spec.Data = fast.Files.DataPath()
	standard, err := p.fitStandard(t.Context(), spec, fast, time.Hour, o)
	if err != nil || standard == nil {
		t.Fatalf("got no fit, and error %v", err)
	}
	defer standard.Close()
	if fraction := float64(standard.Draws) / float64(fast.Draws); fraction < 0.4 || fraction > 0.51 || standard.Cells != 60 || !math.IsNaN(p.Standard.FitSeconds) {
		t.Errorf("got %d of %d draws on %d cells, timed as %v s", standard.Draws, fast.Draws, standard.Cells, p.Standard.FitSeconds)
	}
}
