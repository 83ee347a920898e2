package backendtest

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"gpusample/family"
	"gpusample/likelihood"
)

// Open makes the backend under test.
type Open func(cells *likelihood.Cells, chains int) (likelihood.Backend, error)

// Run is the whole suite.
func Run(t *testing.T, open Open) {
	RunShapes(t, open)
	t.Run("families", func(t *testing.T) { Families(t, open) })
}

// RunShapes is the part of Run that does not go through every family.
func RunShapes(t *testing.T, open Open) {
	t.Run("designs", func(t *testing.T) { Designs(t, open) })
	t.Run("chains", func(t *testing.T) { Chains(t, open) })
}

// Everything is a small shape with every kind of input.
var Everything = Shape{Dense: 2, Levels: []int{7, 3}, Slopes: true, Offset: true}

// A Fixture is a backend on synthetic cells, closed when the test ends.
type Fixture struct {
	likelihood.Backend
	Cells    *likelihood.Cells
	chains   int
	t        testing.TB
	accuracy accuracy
}

// New opens a backend on Synthetic(name, count, shape).
func New(t testing.TB, open Open, name string, count int, shape Shape, chains int) *Fixture {
	t.Helper()
	cells, err := Synthetic(name, count, shape)
	if err != nil {
		t.Fatal(err)
	}
	return newFixture(t, open, cells, chains)
}

func newFixture(t testing.TB, open Open, cells *likelihood.Cells, chains int) *Fixture {
	t.Helper()
	backend, err := open(cells, chains)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := backend.Close(); err != nil {
			t.Error(err)
		}
	})
	if mixed, ok := backend.(*MixedBackend); ok {
		return &Fixture{mixed.Backend, cells, chains, t, mixed.accuracy}
	}
	return &Fixture{backend, cells, chains, t, doubleAccuracy}
}

// Compare says how a result of the backend differs from a slow and obvious sum, or returns nil.
func (f *Fixture) Compare(coef []float64, logp float64, grad []float64) error {
	return f.accuracy.compare(f.Cells, coef, logp, grad)
}

// Together runs work for every chain at once, between Begin and End.
func (f *Fixture) Together(work func(chain int, e likelihood.Evaluator)) {
	for chain := range f.chains {
		f.Chain(chain).Begin()
	}
	var group sync.WaitGroup
	for chain := range f.chains {
		group.Go(func() {
			defer f.Chain(chain).End()
			work(chain, f.Chain(chain))
		})
	}
	group.Wait()
}

// eval returns the gradient and then the log-likelihood.
func (f *Fixture) eval(e likelihood.Evaluator, coef []float64) []float64 {
	given, grad := slices.Clone(coef), slices.Repeat([]float64{math.NaN()}, len(coef))
	logp, err := e.Eval(given, grad)
	if err != nil {
		f.t.Error(err)
	}
	if !identical(given, coef) {
		f.t.Error("Eval changed the coefficients")
	}
	return append(grad, logp)
}

func (f *Fixture) check(e likelihood.Evaluator, coef []float64, where string) (logp float64) {
	got := f.eval(e, coef)
	if err := f.Compare(coef, got[len(coef)], got[:len(coef)]); err != nil {
		f.t.Errorf("%s: %v", where, err)
	}
	return got[len(coef)]
}

// Check compares every chain with the reference twice, so that what one call leaves behind would show.
func (f *Fixture) Check() {
	f.Together(func(chain int, e likelihood.Evaluator) {
		for round := range 2 {
			if logp := f.check(e, Point(f.Cells, 2*chain+round), fmt.Sprint("chain ", chain)); !finite(logp) {
				f.t.Errorf("chain %d: the log-likelihood at an ordinary point is %v", chain, logp)
			}
		}
	})
}

func identical(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

// Designs tries awkward sizes and every kind of design.
func Designs(t *testing.T, open Open) {
	for _, count := range []int{0, 1, 2, 7, 8, 9, 15, 16, 17, 127, 128, 129, 255, 257, 1023, 1025, 16385, 40001} {
		t.Run(fmt.Sprint(count, " cells"), func(t *testing.T) { New(t, open, "poisson", count, Everything, 3).Check() })
	}
	many := family.Options{Categories: 50}
	for _, c := range []struct {
		name, family string
		count        int
		shape        Shape
	}{
		{"no coefficients", "poisson", 50, Shape{NoIntercept: true, Offset: true}},
		{"nothing at all", "poisson", 50, Shape{NoIntercept: true}},
		{"intercept alone", "poisson", 3000, Shape{}},
		{"no intercept", "poisson", 300, Shape{NoIntercept: true, Dense: 1, Levels: []int{5}}},
		{"dense alone", "poisson", 300, Shape{Dense: 3}},
		{"500 columns", "poisson", 700, Shape{Dense: 500, Levels: []int{4}}},
		{"17 columns of 3 predictors", "multinomial", 17000, Shape{Dense: 17, Options: family.Options{Categories: 4}}},
		{"one level", "poisson", 20000, Shape{Levels: []int{1, 1}, Slopes: true}},
		{"aliases", "multinomial", 20000, Shape{Dense: 1, Levels: []int{900, 5}, Slopes: true, Aliases: true}},
		{"unsorted", "poisson", 20000, Shape{Levels: []int{900, 30}, Unsorted: true}},
		{"more levels than cells", "poisson", 100, Shape{Levels: []int{1000, 65536}}},
		{"100,000 levels", "poisson", 30000, Shape{Levels: []int{100000, 65537}}},
		{"many terms", "poisson", 500, Shape{Levels: slices.Repeat([]int{6}, 40), Slopes: true}},
		{"50 categories", "multinomial", 333, Shape{Dense: 1, Levels: []int{9, 2}, Slopes: true, Options: many}},
		{"50 thresholds", "cumulative", 333, Shape{Dense: 1, NoIntercept: true, Options: many}},
		{"constant categories", "multinomial", 5, Shape{}},
		{"two categories", "categorical", 99, Shape{Dense: 1, Options: family.Options{Categories: 2}}},
	} {
		t.Run(c.name, func(t *testing.T) { New(t, open, c.family, c.count, c.shape, 3).Check() })
	}
}

// Chains checks that a result depends on nothing but the coefficients.
func Chains(t *testing.T, open Open) {
	for _, chains := range []int{1, 2, 7, 8, 9, 17, 64, 1024} {
		t.Run(fmt.Sprint(chains), func(t *testing.T) {
			f := New(t, open, "poisson", 40000/(chains+3), Everything, chains)
			f.Check()
			f.staggered()
		})
	}
	t.Run("no allocation", func(t *testing.T) {
		if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			t.Skip("the race detector makes pools drop what they hold")
		}
		f := New(t, open, "poisson", 20000, Everything, 1)
		coef, grad := Point(f.Cells, 0), Point(f.Cells, 0)
		f.Together(func(_ int, e likelihood.Evaluator) {
			if n := testing.AllocsPerRun(50, func() { _, _ = e.Eval(coef, grad) }); n > 0 {
				t.Errorf("Eval allocates %v times", n)
			}
		})
	})
}

// staggered has chains come and go, beside others that ask for NaN and infinity. Each must get the
// very bits that the first chain got alone.
func (f *Fixture) staggered() {
	var points, want [][]float64
	first := f.Chain(0)
	first.Begin()
	for seed := range 3 {
		points = append(points, Point(f.Cells, seed))
		want = append(want, f.eval(first, points[seed]))
	}
	first.End()
	f.Together(func(chain int, e likelihood.Evaluator) {
		for call := range chain * 5 % 7 {
			if (chain+call)%3 == 0 {
				e.End()
				e.Begin()
			}
			if (chain+call)%4 == 0 {
				poison := []float64{math.NaN(), math.Inf(1)}[call%2]
				f.check(e, slices.Repeat([]float64{poison}, len(points[0])), "poison")
			}
			if k := (chain + call) % len(points); !identical(f.eval(e, points[k]), want[k]) {
				f.t.Errorf("chain %d, call %d: the result differs from that of chain 0 alone", chain, call)
			}
		}
	})
}
