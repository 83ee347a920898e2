package diagnostics

import (
	"math"
	"slices"
	"testing"

	"gpusample/internal/drawtest"
)

func TestSummaryAgreesWithR(t *testing.T) {
	names := []string{"mean", "sd", "q5", "q50", "q95", "mcse_mean", "ess_bulk", "ess_tail", "rhat", "nested rhat"}
	for _, c := range drawtest.ReadReference(t).Summaries {
		tolerance := 1e-11
		if c.Transform == "huge" {
			tolerance = 1e-7 // R rounds the chains' means at 1e9, where floats are this far apart
		}
		draws, summariser := c.GenerateDraws(), NewSummariser(c.Chains, c.Iterations, c.Superchains)
		for range 2 { // the workspace keeps nothing from one variable to the next
			s := summariser.Summarise(draws)
			c.CheckValues(t, tolerance, names, s.Mean, s.SD, s.Q5, s.Q50, s.Q95, s.MCSEMean, s.ESSBulk, s.ESSTail, s.Rhat, s.NestedRhat)
			q := make([]float64, 3)
			mean, sd, mcse := summariser.Estimate(draws, []float64{0.05, 0.5, 0.95}, q)
			c.CheckValues(t, tolerance, names, mean, sd, q[0], q[1], q[2], mcse)
		}
		if !slices.EqualFunc(draws, c.GenerateDraws(), haveEqualBits) {
			t.Errorf("%s: the draws were changed", c)
		}
	}
}

func haveEqualBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
