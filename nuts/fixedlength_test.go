package nuts

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestFixedLengthTrajectoriesKeepSkewedMarginals(t *testing.T) {
	gamma := distuv.Gamma{Alpha: 1, Beta: 1}
	const dim, skewedCount = minFixedLengthDim, 4
	density := Func(func(q, grad []float64) float64 { // logs of exponentials, then normals
		logDensity := standardNormal(q[skewedCount:], grad[skewedCount:])
		for i, x := range q[:skewedCount] {
			grad[i], logDensity = 1-math.Exp(x), logDensity+x-math.Exp(x)
		}
		return logDensity
	})
	m, s := sample(t, density, 4, 10_000, Config{Starts: [][]float64{make([]float64, dim)}, Warmup: 400, Seed: 2})
	if state := s.State(); !state.IsFixedLength || len(state.Metric.Warps) != skewedCount {
		t.Fatalf("IsFixedLength is %t with %d warps, expected true with %d", state.IsFixedLength, len(state.Metric.Warps), skewedCount)
	}
	for v := range skewedCount {
		checkMarginal(t, m, v, func(p float64) float64 { return math.Log(gamma.Quantile(p)) })
	}
	checkMarginal(t, m, skewedCount, distuv.UnitNormal.Quantile)
	chain := s.State().Chains[0]
	if expected := density(chain.Position, make([]float64, dim)); !(math.Abs(chain.Last.LogDensity-expected) < 1e-9) {
		t.Errorf("the reported log density is %v, expected %v", chain.Last.LogDensity, expected)
	}
}

func TestBlockedTrajectoriesKeepTheUTurnTest(t *testing.T) {
	halfNormal := Func(func(q, grad []float64) float64 {
		if q[0] < -0.5 {
			return math.Inf(-1)
		}
		return standardNormal(q, grad)
	})
	if _, s := sample(t, halfNormal, 4, 1, Config{Starts: [][]float64{make([]float64, minFixedLengthDim)}}); s.State().IsFixedLength {
		t.Error("the trajectories have a fixed length")
	}
}
