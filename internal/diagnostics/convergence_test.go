package diagnostics

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample/internal/drawtest"
)

var simulationScale = flag.Int("simulation-scale", 1, "multiplies the draws that the test of false positives simulates")

// process makes converged chains. Tau is its autocorrelation time, roughly.
type process struct {
	name string
	tau  float64
	fill func(rng *rand.Rand, draws []float64, iterations int)
}

func newTransformedProcess(name string, rho float64, transform func(rng *rand.Rand, x float64) float64) process {
	return process{fmt.Sprint(name, " ", rho), (1 + rho) / (1 - rho), func(rng *rand.Rand, draws []float64, iterations int) {
		for i, x := range drawtest.FillAR1(rng, draws, iterations, rho) {
			draws[i] = transform(rng, x)
		}
	}}
}

func newGaussianProcess(rho float64) process {
	return newTransformedProcess("normal", rho, func(_ *rand.Rand, x float64) float64 { return x })
}

// newCompoundProcess joins a fast chain with one whose autocorrelation is 0.9.
func newCompoundProcess(name string, tau float64, join func(fast, slow float64) float64) process {
	return process{name, tau, func(rng *rand.Rand, draws []float64, iterations int) {
		slow := drawtest.FillAR1(rng, make([]float64, len(draws)), iterations, 0.9)
		for i, fast := range drawtest.FillAR1(rng, draws, iterations, -0.3) {
			draws[i] = join(fast, slow[i])
		}
	}}
}

var processes = []process{
	newGaussianProcess(-0.5), newGaussianProcess(0), newGaussianProcess(0.5), newGaussianProcess(0.8), newGaussianProcess(0.95),
	newTransformedProcess("cauchy", 0.6, func(_ *rand.Rand, x float64) float64 { return math.Tan(math.Pi / 2 * math.Erf(x/math.Sqrt2)) }),
	newTransformedProcess("lognormal", 0.9, func(_ *rand.Rand, x float64) float64 { return math.Exp(2 * x) }),
	newTransformedProcess("rare event", 0.3, func(_ *rand.Rand, x float64) float64 { return math.Floor(max(x, 0) / 2) }),
	newCompoundProcess("antithetic, slow in size", 0.8, func(fast, slow float64) float64 { return math.Copysign(slow, fast) }),
	newCompoundProcess("funnel", 0.6, func(fast, slow float64) float64 { return fast * math.Exp(slow) }),
	newCompoundProcess("slow component", 2.5, func(fast, slow float64) float64 { return fast + slow/3 }),
}

func getDefaultSuperchainCount(chains int) int { return 8 * min(chains/32, 1) }

// summariseConverged summarises variables of p, and keeps those that would have let sampling stop.
func summariseConverged(rng *rand.Rand, p process, chains, iterations, variables int) (summaries []Summary) {
	summariser, draws := NewSummariser(chains, iterations, getDefaultSuperchainCount(chains)), make([]float64, chains*iterations)
	for range variables {
		p.fill(rng, draws, iterations)
		if s := summariser.Summarise(draws); s.ESSBulk >= MinESS {
			summaries = append(summaries, s)
		}
	}
	return summaries
}

// Each set of variables is tested as fits of one variable, of thirty, and of all.
func TestFalsePositiveRate(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	sizes := []int{1, 30, math.MaxInt}
	fits, falsePositives := make([]int, len(sizes)), make([]int, len(sizes))
	for _, p := range processes {
		for _, chains := range []int{1, 2, 4, 8, 16, 31, 36, 64, 1024} {
			for _, computeESS := range []float64{120, 700, 4000} {
				iterations := max(50, int(computeESS*p.tau)/chains)
				summaries := summariseConverged(rng, p, chains, iterations, max(1, *simulationScale*50_000/(chains*iterations)))
				for i, size := range sizes {
					for fit := range slices.Chunk(summaries, size) {
						fits[i]++
						if m := CheckConvergence(fit, chains, iterations, getDefaultSuperchainCount(chains)); !m.Converged() {
							falsePositives[i]++
							t.Logf("%s, %d x %d, %d variables: %v", p.name, chains, iterations, len(fit), m.Failures[0])
						} else if m.Rhat > m.Threshold {
							t.Fatalf("converged, yet %+v", m)
						}
					}
				}
			}
		}
	}
	t.Logf("false positives %v in fits %v", falsePositives, fits)
	for i, size := range sizes {
		if falsePositives[i] > 1+fits[i]/1000 {
			t.Errorf("%d false positives in %d fits of up to %d variables", falsePositives[i], fits[i], size)
		}
	}
}

func TestNoFalsePositiveAmongManyVariables(t *testing.T) {
	summaries := summariseConverged(rand.New(rand.NewPCG(7, 8)), newGaussianProcess(0), 4, 50, 110_000)
	m := CheckConvergence(summaries, 4, 50, 0)
	if len(summaries) < 100_000 || m.Rhat < 1.05 || !m.Converged() {
		t.Errorf("%d variables give %+v", len(summaries), m)
	}
}

// A pathology transforms a draw x of a chain, at a time that runs from 0 to 1.
var pathologies = map[string]func(x float64, chain int, time float64) float64{
	"stuck in a tail":            applyToOneChain(func(float64) float64 { return 2 }),
	"stuck at the centre":        applyToOneChain(func(float64) float64 { return 0 }),
	"stuck at a quartile":        applyToOneChain(func(float64) float64 { return 0.674 }),
	"low variance at the centre": applyToOneChain(func(x float64) float64 { return x / 20 }),
	"low variance at a quartile": applyToOneChain(func(x float64) float64 { return 0.674 + x/50 }),
	"one chain in a mode":        applyToOneChain(func(x float64) float64 { return x + 5 }),
	"half in another mode":       func(x float64, chain int, _ float64) float64 { return x + 3*float64(chain%2) },
	"half ten times as wide":     func(x float64, chain int, _ float64) float64 { return x + 9*x*float64(chain%2) },
	"a superchain in a mode":     func(x float64, chain int, _ float64) float64 { return x + 3*float64(min(chain%8, 1)) },
	"each stuck on its own":      func(_ float64, chain int, _ float64) float64 { return float64(chain) },
	"all drifting":               func(x float64, _ int, time float64) float64 { return x + 2*time },
	"all with growing variance":  func(x float64, _ int, time float64) float64 { return x * math.Exp(3*time) },
	"drifting apart in pairs":    func(x float64, chain int, time float64) float64 { return x + 6*time*float64(2*(chain%2)-1) },
}

func applyToOneChain(change func(x float64) float64) func(float64, int, float64) float64 {
	return func(x float64, chain int, _ float64) float64 {
		if chain == 1 {
			return change(x)
		}
		return x
	}
}

// The affected variable is one of 10,000, which raises every threshold.
func TestPathologiesAreDetected(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, c := range []struct {
		chains, iterations int
		rho                float64
	}{{2, 1000, 0.3}, {4, 250, 0}, {4, 1000, 0.6}, {8, 150, -0.3}, {16, 100, 0.2}, {36, 100, 0.2}, {64, 50, 0}, {64, 200, 0.5}, {1024, 50, 0}} {
		superchains := getDefaultSuperchainCount(c.chains)
		summariser, draws := NewSummariser(c.chains, c.iterations, superchains), make([]float64, c.chains*c.iterations)
		summaries := slices.Repeat(summariseConverged(rng, newGaussianProcess(c.rho), c.chains, c.iterations, 1), 10_000)
		for _, name := range slices.Sorted(maps.Keys(pathologies)) {
			for range *simulationScale {
				for i, x := range drawtest.FillAR1(rng, draws, c.iterations, c.rho) {
					draws[i] = pathologies[name](x, i/c.iterations, float64(i%c.iterations)/float64(c.iterations))
				}
				summaries[77] = summariser.Summarise(draws)
				if m := CheckConvergence(summaries, c.chains, c.iterations, superchains); len(m.Failures) != 1 || m.Failures[0].Variable != 77 {
					t.Errorf("%s, %+v: %d failures for %+v", name, c, len(m.Failures), summaries[77])
					break
				}
			}
		}
	}
}

func TestNestedRhatTestsVeryShortChains(t *testing.T) {
	const chains, iterations = 1020, 10
	summariser, draws := NewSummariser(chains, iterations, 8), simulateMatrix(chains, iterations, 1, 0.95).Values
	s := summariser.Summarise(draws)
	if m := CheckConvergence([]Summary{s}, chains, iterations, 8); !m.Converged() || !m.Nested || m.Rhat != s.NestedRhat || !(s.Rhat >= 1.5) {
		t.Errorf("converged: %+v for %+v", m, s)
	}
	for i := range draws {
		if i/iterations%8 == 3 {
			draws[i]++
		}
	}
	m := CheckConvergence([]Summary{summariser.Summarise(draws)}, chains, iterations, 8)
	if m.Converged() || m.Failures[0].Cause != SuperchainsDisagree || !(m.Rhat > m.Threshold) {
		t.Errorf("one superchain apart: %+v", m)
	}
}

func TestFailuresAreSortedBySeverity(t *testing.T) {
	m := simulateMatrix(4, 500, 6, 0)
	for i := range 2000 {
		m.Values[2000+i] = 0.1
		m.Values[2*2000+i] += float64(i / 1500)
		m.Values[3*2000+i] += 5 * float64(i%500) / 500
	}
	m.Values[4*2000+9] = math.Inf(1)
	clear(m.Values[5*2000:][:500])
	summaries, err := Summarise(t.Context(), m, 0)
	if err != nil {
		t.Fatal(err)
	}
	expected := []ConvergenceFailure{{Variable: 4, Cause: NotFinite}, {Variable: 5, Cause: Stuck}, {Variable: 3, Cause: Drifting}, {Variable: 2, Cause: ChainsDisagree}}
	if got := CheckConvergence(summaries, 4, 500, 0).Failures; !slices.EqualFunc(got, expected, func(a, b ConvergenceFailure) bool {
		return a.Variable == b.Variable && a.Cause == b.Cause
	}) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

// Among hundreds of NUTS chains, one often spends most of a short run in a heavy tail.
func TestTailExcursionIsNotAnOutlierChain(t *testing.T) {
	const chains, iterations = 512, 100
	for distance, expected := range map[int]bool{iterations - 10: true, iterations: false} {
		draws := simulateMatrix(chains, iterations, 1, 0).Values
		for i := range distance {
			draws[i] = 4 + math.Abs(draws[i])
		}
		s := NewSummariser(chains, iterations, 8).Summarise(draws)
		if m := CheckConvergence([]Summary{s}, chains, iterations, 8); m.Converged() != expected || !expected && m.Failures[0].Cause != OutlierChain {
			t.Errorf("away for %d draws: %+v", distance, m)
		}
	}
}
