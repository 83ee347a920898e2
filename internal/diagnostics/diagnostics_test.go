package diagnostics

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gpusample/internal/drawtest"
)

func simulateMatrix(chains, iterations, variables int, rho float64) Matrix {
	return Matrix{chains, iterations, drawtest.SimulateDraws(chains, iterations, variables, rho)}
}

func TestFoldAgreesWithComparisons(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(5, 6)), NewSummariser(1, 18, 0)
	for range 4000 {
		x := make([]float64, 1+rng.IntN(18))
		for i := range x { // many ties, and zeros of both signs
			x[i] = math.Copysign(float64(rng.IntN(3)), rng.NormFloat64())
		}
		s.sorter.Sort(x, -2, 2)
		median := x[0] / 2
		distances, positions := s.foldAboutMedian(s.sorter.Values, s.sorter.Order, median)
		for k, position := range positions {
			if distances[k] != math.Abs(x[position]-median) || slices.Index(positions, position) != k || !slices.IsSorted(distances) {
				t.Fatalf("%v about %v folds to %v at %v", x, median, distances, positions)
			}
		}
	}
}

func TestQuantiles(t *testing.T) {
	got := Quantiles([]float64{40, 10, 30, 20, 50}, []float64{0, 0.125, 0.5, 1})
	if expected := []float64{10, 15, 30, 50}; !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
	for _, q := range slices.Concat(Quantiles(nil, []float64{0.5}), Quantiles([]float64{1, 2}, []float64{-1, 2, math.NaN()})) {
		if !math.IsNaN(q) {
			t.Errorf("got %v for no draws or no probability", q)
		}
	}
}

func TestSummariseIsIndependentOfCoreCount(t *testing.T) {
	m := simulateMatrix(4, 25, 1001, 0.3)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		summaries, err := Summarise(t.Context(), m, 2)
		if err != nil || len(summaries) != 1001 {
			t.Fatal(len(summaries), err)
		}
		for v, got := range summaries {
			if expected := NewSummariser(4, 25, 2).Summarise(m.Values[100*v:][:100]); got != expected {
				t.Fatalf("%d cores, variable %d: got %v, expected %v", cores, v, got, expected)
			}
		}
	}
}

type failingDraws struct{ Matrix }

var errDisk = errors.New("disk")

func (failingDraws) Read(int, int, []float64) error { return errDisk }

func TestSummariseReturnsReadErrorsAndCancellation(t *testing.T) {
	m := simulateMatrix(2, 10, 3, 0)
	if _, err := Summarise(t.Context(), failingDraws{m}, 0); !errors.Is(err, errDisk) {
		t.Errorf("got %v, expected the reader's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Summarise(ctx, m, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, expected a cancellation", err)
	}
}

func TestTinyShapesAreTooShort(t *testing.T) {
	for chains := 1; chains <= 3; chains++ {
		for iterations := range 6 {
			draws := simulateMatrix(chains, max(iterations, 1), 1, 0).Values[:chains*iterations]
			s := NewSummariser(chains, iterations, 2).Summarise(draws)
			if !math.IsNaN(s.ESSBulk) || CheckConvergence([]Summary{s}, chains, iterations, 2).Converged() {
				t.Errorf("%d x %d draws pass, with %v", chains, iterations, s)
			}
		}
	}
}

func TestWorkspacesDoNotAllocate(t *testing.T) {
	draws := simulateMatrix(4, 1501, 1, 0.999).Values
	summariser, quantiles := NewSummariser(4, 1501, 2), make([]float64, 1)
	if allocations := testing.AllocsPerRun(3, func() {
		summariser.Summarise(draws)
		summariser.Estimate(draws, []float64{0.5}, quantiles)
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkSummary(b *testing.B) {
	drawtest.RunBenchmark(b, func(chains, iterations int) func([]float64) {
		s := NewSummariser(chains, iterations, chains/32*8)
		return func(draws []float64) { s.Summarise(draws) }
	})
}

func BenchmarkEstimate(b *testing.B) {
	drawtest.RunBenchmark(b, func(chains, iterations int) func([]float64) {
		s, probabilities, quantiles := NewSummariser(chains, iterations, 0), []float64{0.05, 0.5, 0.95}, make([]float64, 3)
		return func(draws []float64) { s.Estimate(draws, probabilities, quantiles) }
	})
}

func TestIndicatorESSMatchesTheDenseSeries(t *testing.T) {
	for _, shape := range [][2]int{{1, 6}, {4, 50}, {3, 128}, {2, 254}, {2, 6000}} {
		for _, rho := range []float64{-0.5, 0.5, 0.9999} { // the last reaches the lags of the FFT
			draws := simulateMatrix(shape[0], shape[1], 1, rho).Values
			threshold := Quantiles(draws, []float64{0.3})[0]
			var positions []uint32
			indicators := make([]float64, len(draws))
			for i, x := range draws {
				if x <= threshold {
					indicators[i], positions = 1, append(positions, uint32(i))
				}
			}
			series := NewSplitChains(shape[0], shape[1])
			got, expected := new(indicatorSeries).computeESS(&series, positions), series.EstimateESS(indicators)
			if !(math.Abs(got/expected-1) < 1e-9) {
				t.Errorf("shape %v, rho %v: got %v, expected %v", shape, rho, got, expected)
			}
		}
	}
}

func TestMedianOfManyValuesMatchesQuantiles(t *testing.T) {
	for _, count := range []int{70_000, 70_001} {
		x := simulateMatrix(1, count, 1, 0).Values
		if got, expected := ComputeMedian(x), Quantiles(x, []float64{0.5})[0]; got != expected {
			t.Errorf("%d values: got %v, expected %v", count, got, expected)
		}
	}
}

func TestSummariseUntilEndsAfterTheFirstFailureOnAnyCoreCount(t *testing.T) {
	m := simulateMatrix(4, 25, 1001, 0.3)
	m.Values[100*300], m.Values[100*320], m.Values[100*700] = 1e6, 1e6, 1e6
	expected, err := Summarise(t.Context(), m, 2)
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		got, err := SummariseUntil(t.Context(), m, 2, func(s *Summary) bool { return s.Mean > 100 })
		if err != nil || !slices.Equal(got, expected[:301+lookahead]) {
			t.Errorf("%d cores: %d summaries, with the error %v", cores, len(got), err)
		}
	}
}
