// Package drawtest generates seeded draws for the tests of diagnostics and psis, and holds R's results for them.
package drawtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// FillAR1 fills draws with stationary standard normal AR(1) chains.
func FillAR1(rng *rand.Rand, draws []float64, iterations int, rho float64) []float64 {
	innovation := math.Sqrt(1 - rho*rho)
	for chain := range slices.Chunk(draws, iterations) {
		x := rng.NormFloat64()
		for i := range chain {
			x = rho*x + innovation*rng.NormFloat64()
			chain[i] = x
		}
	}
	return draws
}

// SimulateDraws returns AR(1) chains for variableCount variables, from a fixed seed.
func SimulateDraws(chains, iterations, variableCount int, rho float64) []float64 {
	return FillAR1(rand.New(rand.NewPCG(1, 2)), make([]float64, chains*iterations*variableCount), iterations, rho)
}

// RunBenchmark cycles through many variables, so that the processor cannot learn the branches of one.
func RunBenchmark(b *testing.B, prepare func(chains, iterations int) func(draws []float64)) {
	for _, shape := range [][2]int{{4, 375}, {8, 188}, {32, 50}, {8, 500}} {
		chains, iterations := shape[0], shape[1]
		b.Run(fmt.Sprintf("%dx%d", chains, iterations), func(b *testing.B) {
			draws, run, size := SimulateDraws(chains, iterations, 64, 0.2), prepare(chains, iterations), chains*iterations
			for i := 0; b.Loop(); i++ {
				run(draws[i%64*size:][:size])
			}
		})
	}
}
