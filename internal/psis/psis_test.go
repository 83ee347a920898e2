package psis

import (
	"math"
	"slices"
	"testing"

	"gpusample/internal/drawtest"
	"gpusample/internal/vec"
)

func TestLOOAgreesWithR(t *testing.T) {
	for _, c := range drawtest.ReadReference(t).LOO {
		logLik, workspace := c.GenerateDraws(), NewWorkspace(c.Chains, c.Iterations)
		for range 2 {
			p := workspace.ComputeLOO(logLik)
			c.CheckValues(t, 1e-9, []string{"elpd_loo", "lpd", "k"}, p.ELPD, p.LPD, p.K)
		}
		if !slices.Equal(logLik, c.GenerateDraws()) {
			t.Errorf("%s: the log-likelihoods were changed", c)
		}
	}
}

func TestDegenerateLikelihoods(t *testing.T) {
	workspace, inf := NewWorkspace(2, 50), math.Inf(1)
	logLik := slices.Repeat([]float64{-2}, 100)
	if got := workspace.ComputeLOO(logLik); got != (Pointwise{-2, -2, 0}) {
		t.Errorf("a constant likelihood gives %v", got)
	}
	logLik[3] = -inf
	if got := workspace.ComputeLOO(logLik); got.ELPD != -inf || !(math.Abs(got.LPD+2-math.Log(0.99)) <= 1e-14) || got.K != inf {
		t.Errorf("an impossible draw gives %v", got)
	}
	logLik[3] = math.NaN()
	if got := workspace.ComputeLOO(logLik); !math.IsNaN(got.ELPD) || got.K != inf {
		t.Errorf("a NaN gives %v", got)
	}
}

func TestTooFewDrawsGiveInfiniteK(t *testing.T) {
	for chains := 1; chains <= 3; chains++ {
		for iterations := range 6 {
			draws := drawtest.SimulateDraws(chains, max(iterations, 1), 1, 0)[:chains*iterations]
			if p := NewWorkspace(chains, iterations).ComputeLOO(draws); len(draws) > 1 && (!vec.IsFinite(p.ELPD) || p.K != math.Inf(1)) {
				t.Errorf("%d x %d draws give %v", chains, iterations, p)
			}
		}
	}
}

func TestWorkspaceDoesNotAllocate(t *testing.T) {
	logLik, workspace := drawtest.SimulateDraws(4, 1501, 1, 0.999), NewWorkspace(4, 1501)
	if allocations := testing.AllocsPerRun(3, func() { workspace.ComputeLOO(logLik) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkComputeLOO(b *testing.B) {
	drawtest.RunBenchmark(b, func(chains, iterations int) func([]float64) {
		workspace := NewWorkspace(chains, iterations)
		return func(draws []float64) { workspace.ComputeLOO(draws) }
	})
}
