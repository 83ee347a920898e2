package nuts

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/diagnostics"
)

func collect(chains, draws, dim int) (diagnostics.Matrix, Recorder) {
	m := diagnostics.Matrix{Chains: chains, Iterations: draws, Values: make([]float64, chains*draws*dim)}
	return m, func(chain, iteration int, q []float64, _ *Stats) error {
		for v, x := range q {
			m.Values[(v*chains+chain)*draws+iteration] = x
		}
		return nil
	}
}

func sample(t *testing.T, density Density, chains, draws int, config Config) (diagnostics.Matrix, *Sampler) {
	t.Helper()
	s, err := New(slices.Repeat([]Density{density}, chains), config)
	if err != nil {
		t.Fatal(err)
	}
	m, record := collect(chains, draws, len(config.Starts[0]))
	if err := s.Sample(context.Background(), draws, record); err != nil {
		t.Fatal(err)
	}
	return m, s
}

// checkMarginal checks the fraction of draws below each of a distribution's quantiles, within Monte Carlo error.
func checkMarginal(t *testing.T, m diagnostics.Matrix, v int, quantile func(float64) float64) {
	t.Helper()
	for _, p := range []float64{0.01, 0.2, 0.5, 0.9, 0.99} {
		below := make([]float64, m.Chains*m.Iterations)
		for i, x := range m.Values[v*len(below):][:len(below)] {
			if x < quantile(p) {
				below[i] = 1
			}
		}
		if fraction, _, mcse := diagnostics.NewSummariser(m.Chains, m.Iterations, 0).Estimate(below, nil, nil); !(math.Abs(fraction-p) < 4.5*mcse) {
			t.Errorf("coordinate %d: %.4f ± %.4f of the draws are below the %v quantile", v, fraction, mcse, p)
		}
	}
}

func TestMarginalsMatchClosedForms(t *testing.T) {
	gamma, student := distuv.Gamma{Alpha: 2, Beta: 1}, distuv.StudentsT{Sigma: 1, Nu: 5}
	const rho = 0.999
	density := Func(func(q, grad []float64) float64 { // a log gamma, a t, and two correlated normals in odd units
		a, b := q[2]/1e-4, (q[3]-5e3)/1e3
		grad[0], grad[1] = 2-math.Exp(q[0]), -6*q[1]/(5+q[1]*q[1])
		grad[2], grad[3] = -(a-rho*b)/(1-rho*rho)/1e-4, -(b-rho*a)/(1-rho*rho)/1e3
		return 2*q[0] - math.Exp(q[0]) - 3*math.Log1p(q[1]*q[1]/5) - (a*a-2*rho*a*b+b*b)/(1-rho*rho)/2
	})
	quantiles := []func(float64) float64{
		func(p float64) float64 { return math.Log(gamma.Quantile(p)) }, student.Quantile,
		distuv.Normal{Sigma: 1e-4}.Quantile, distuv.Normal{Mu: 5e3, Sigma: 1e3}.Quantile,
	}
	const chains, draws = 4, 10_000
	m, s := sample(t, density, chains, draws, Config{Starts: [][]float64{make([]float64, 4)}, Seed: 1})
	for v, quantile := range quantiles {
		checkMarginal(t, m, v, quantile)
	}
	if perDraw := s.Gradients() / (chains * draws); perDraw > 15 {
		t.Errorf("%d gradients per draw: warm-up did not find the scales or the correlation", perDraw)
	}
}

func TestStepSizeDoesNotFallWithTheDimension(t *testing.T) {
	_, s := sample(t, standardNormal, 4, 10, Config{Starts: [][]float64{make([]float64, 5000)}})
	if steps := s.chains[0].Last.Steps; steps != 2 {
		t.Errorf("%d steps per draw, expected 2", steps)
	}
}

func TestWarmupHasTheGivenLength(t *testing.T) {
	for _, warmup := range []int{1, 2, 7, 40, 333} {
		for _, chains := range []int{1, 40} {
			_, s := sample(t, quartic, chains, 1, Config{Starts: [][]float64{{0, 0}}, Warmup: warmup})
			if got := s.State().Warmup.Iterations; got != warmup {
				t.Errorf("%d chains warmed up for %d iterations, expected %d", chains, got, warmup)
			}
		}
	}
}

func TestWarmupIsExtendedOnce(t *testing.T) {
	_, s := sample(t, standardNormal, 4, 10, Config{Starts: [][]float64{make([]float64, minFixedLengthDim)}})
	iterations := s.State().Warmup.Iterations
	if !s.ExtendWarmup() || s.Warm(t.Context()) != nil || s.ExtendWarmup() {
		t.Fatal("expected one extension, and no second")
	}
	if state := s.State(); state.Warmup.Iterations < iterations+extendedWindowDraws/4 || state.IsFixedLength || state.Chains[0].Iteration != 0 {
		t.Errorf("%d iterations after %d, IsFixedLength %t, %d draws", state.Warmup.Iterations, iterations, state.IsFixedLength, state.Chains[0].Iteration)
	}
}

func TestSuperchainsShareTheirStart(t *testing.T) {
	s, _ := New(slices.Repeat([]Density{quartic}, 6), Config{Starts: [][]float64{{0, 0}}, Superchains: 2})
	if err := s.runChains(context.Background(), s.start); err != nil {
		t.Fatal(err)
	}
	if c := s.chains; !slices.Equal(c[0].Position, c[4].Position) || slices.Equal(c[0].Position, c[1].Position) {
		t.Errorf("chains 0, 1 and 4 start at %v, %v and %v", c[0].Position, c[1].Position, c[4].Position)
	}
}

func TestInterruptionsChangeNoDraw(t *testing.T) {
	const chains, draws = 3, 60
	config := Config{Starts: [][]float64{{0, 0, 0}}, Seed: 5}
	expected, whole := sample(t, quartic, chains, draws, config)

	got, record := collect(chains, draws, 3)
	s, _ := New(slices.Repeat([]Density{quartic}, chains), config)
	for round := 0; ; round++ {
		var saved bytes.Buffer
		var state State
		if err := errors.Join(gob.NewEncoder(&saved).Encode(s.State()), gob.NewDecoder(&saved).Decode(&state)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(context.Background())
		var calls atomic.Int32
		s, _ = Restore(slices.Repeat([]Density{Func(func(q, grad []float64) float64 {
			if calls.Add(1) == 50 {
				cancel()
			}
			return quartic(q, grad)
		})}, chains), config, &state)
		if round%3 == 0 {
			s.PauseAt(time.Unix(1, 0))
		}
		err := s.Sample(ctx, draws, record)
		if cancel(); err == nil {
			break
		} else if !errors.Is(err, ErrPaused) && !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got.Values, expected.Values) || s.Gradients() != whole.Gradients() {
		t.Errorf("the interrupted run differs: %d gradients against %d", s.Gradients(), whole.Gradients())
	}
	config.Seed++
	if other, _ := sample(t, quartic, chains, draws, config); slices.Equal(other.Values, expected.Values) {
		t.Error("another seed gives the same draws")
	}
}

// No one step size suits both ends of this funnel: x has the sd exp(v/2), and v has the sd 2.5.
func TestSplitStepsEnterAFunnel(t *testing.T) {
	const width = 2.5
	funnel := Func(func(q, grad []float64) float64 {
		v, x, precision := q[0], q[1], math.Exp(-q[0])
		grad[0], grad[1] = -v/(width*width)-0.5+x*x*precision/2, -x*precision
		return -v*v/(2*width*width) - v/2 - x*x*precision/2
	})
	const chains, draws = 4, 50_000
	m, s := sample(t, funnel, chains, draws, Config{Starts: [][]float64{{0, 0}}})
	checkMarginal(t, m, 0, distuv.Normal{Sigma: width}.Quantile)
	if s.Divergences() > chains*draws/1000 {
		t.Errorf("%d divergences", s.Divergences())
	}
}

func TestTheEdgeOfTheSupportIsNoDivergence(t *testing.T) {
	halfNormal := Func(func(q, grad []float64) float64 {
		if q[0] < 0 {
			return math.Inf(-1)
		}
		return standardNormal(q, grad)
	})
	m, s := sample(t, halfNormal, 4, 10_000, Config{Starts: [][]float64{{1}}})
	checkMarginal(t, m, 0, func(p float64) float64 { return distuv.UnitNormal.Quantile((1 + p) / 2) })
	if slices.Min(m.Values) < 0 || s.Divergences() > 0 {
		t.Errorf("smallest draw %v, %d divergences", slices.Min(m.Values), s.Divergences())
	}
}

func TestWhatNoStepCanFollowIsADivergence(t *testing.T) {
	for name, density := range map[string]Func{
		"a cliff": func(q, grad []float64) float64 { return standardNormal(q, grad) + math.Copysign(10, q[0]) },
		"a spike at the edge": func(q, grad []float64) float64 { // a gamma of shape 0.3
			grad[0] = -0.7/q[0] - 1
			return -0.7*math.Log(q[0]) - q[0]
		},
	} {
		if _, s := sample(t, density, 2, 500, Config{Starts: [][]float64{{1}}}); s.Divergences() < 20 {
			t.Errorf("%s: %d divergences", name, s.Divergences())
		}
	}
}

func TestCurvatureFindsExtremeDirections(t *testing.T) {
	const dim = 300
	wide, narrow := make([]float64, dim), make([]float64, dim)
	for i := range dim {
		wide[i], narrow[i] = 1/math.Sqrt(dim), float64(1-i%2*2)/math.Sqrt(dim)
	}
	density := Func(func(q, grad []float64) float64 { // sds 10 and 1/3 along the two, and 1 elsewhere
		floats.ScaleTo(grad, -1, q)
		floats.AddScaled(grad, (1-0.01)*floats.Dot(wide, q), wide)
		floats.AddScaled(grad, (1-9)*floats.Dot(narrow, q), narrow)
		return floats.Dot(q, grad) / 2
	})
	metric, err := Curvature(density, make([]float64, dim), 10)
	if err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(metric.ScaleFactors, []float64{10, 1.0 / 3}, 1e-6) || !(math.Abs(floats.Dot(metric.Directions[0], wide)) > 1-1e-9) {
		t.Errorf("scale factors %v, expected 10 and 1/3", metric.ScaleFactors)
	}
}

// A mode with e^-100 of the mass must not keep a chain; one with half of it must.
func TestOnlyHopelessChainsAreMoved(t *testing.T) {
	for depth, isExpectedThere := range map[float64]bool{100: false, 0: true} {
		density := Func(func(q, grad []float64) float64 {
			if q[0] > 50 {
				return standardNormal([]float64{q[0] - 100}, grad) - depth
			}
			return standardNormal(q, grad)
		})
		if m, _ := sample(t, density, 4, 20, Config{Starts: [][]float64{{0}, {100}}}); (slices.Max(m.Values) > 50) != isExpectedThere {
			t.Errorf("with the second mode %v nats lower, the largest draw is %v", depth, slices.Max(m.Values))
		}
	}
}

// The wide mode's density is 22 nats lower, and its mass is the same.
func TestChainsInAWideModeAreNotMoved(t *testing.T) {
	const dim = 20
	density := Func(func(q, grad []float64) float64 {
		mean, sd := -8.0, 1.0
		if floats.Sum(q) > -4*dim { // the two normals do not overlap
			mean, sd = 8, 3
		}
		logDensity := -dim * math.Log(sd)
		for i, x := range q {
			grad[i] = -(x - mean) / (sd * sd)
			logDensity += grad[i] * (x - mean) / 2
		}
		return logDensity
	})
	for seed := range uint64(5) {
		m, _ := sample(t, density, 4, 20, Config{Starts: [][]float64{slices.Repeat([]float64{-8}, dim), slices.Repeat([]float64{8}, dim)}, Seed: seed})
		for chain := range 4 {
			if mean := floats.Sum(m.Values[chain*20:][:20]) / 20; (mean > 0) != (chain%2 == 1) {
				t.Errorf("seed %d: chain %d has left its mode, for the mean %.1f", seed, chain, mean)
			}
		}
	}
}

// shiftedNormals is a Mixture of unit normals with the means 0, 0.5, 1, ...
type shiftedNormals struct {
	probabilities []float64
	component     int
}

func (m *shiftedNormals) ComponentCount() int       { return len(m.probabilities) }
func (m *shiftedNormals) SelectComponent(index int) { m.component = index }
func (m *shiftedNormals) LogDensity(q, grad []float64) (float64, error) {
	return standardNormal([]float64{q[0] - float64(m.component)/2}, grad) + math.Log(m.probabilities[m.component]), nil
}

func TestJumpsWeighComponentsByMass(t *testing.T) {
	const draws = 20_000
	probabilities := []float64{0.7, 0.25, 0.05}
	s, _ := New([]Density{&shiftedNormals{probabilities: probabilities}, &shiftedNormals{probabilities: probabilities}}, Config{Starts: [][]float64{{0}, {0.5}, {1}}})
	if err := s.Sample(t.Context(), draws, func(int, int, []float64, *Stats) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for k, counts := range s.CountComponents() {
		expected := probabilities[k]
		if fraction := float64(counts.Draws) / (2 * draws); !(math.Abs(fraction-expected) < 6*math.Sqrt(expected*(1-expected)/(2*draws))) {
			t.Errorf("component %d has %.4f of the draws, expected %v", k, fraction, expected)
		}
	}
}
