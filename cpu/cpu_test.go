package cpu

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gpusample/family"
	"gpusample/internal/linpred"
	"gpusample/likelihood"
)

// A shape describes the first design of a made-up model. Its first indexed term is sorted.
type shape struct {
	family       string
	cells, dense int
	levels       []int
	awkward      bool // with an offset, slope terms, and no intercept
	sigmaByGroup bool
}

func normals(rng *rand.Rand, n int, sd float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = sd * rng.NormFloat64()
	}
	return x
}

func (s shape) build(t testing.TB) (cells *likelihood.Cells, coef []float64) {
	t.Helper()
	const categories = 5
	rng := rand.New(rand.NewPCG(1, 2))
	choice, err := family.Parse(s.family)
	if err != nil {
		t.Fatal(err)
	}
	f, err := choice.New(family.Options{Categories: categories})
	if err != nil {
		t.Fatal(err)
	}
	design := likelihood.Design{Copies: 1, Intercept: !s.awkward}
	for range s.dense {
		design.Dense = append(design.Dense, normals(rng, s.cells, 1))
	}
	for j, levels := range s.levels {
		level := make([]int32, s.cells)
		for i := range level {
			level[i] = rng.Int32N(int32(levels))
		}
		if j == 0 {
			slices.Sort(level)
		}
		design.Indexed = append(design.Indexed, likelihood.Indexed{Levels: levels, Level: level})
		if s.awkward {
			design.Offset = normals(rng, s.cells, 1)
			design.Indexed = append(design.Indexed, likelihood.Indexed{Levels: levels, Level: level, Value: normals(rng, s.cells, 1)})
		}
	}
	r := &family.Responses{Y: make([][]float64, 1)}
	if choice.Kind == family.Counts {
		design.Copies, r.Y = categories-1, make([][]float64, categories)
	}
	cellOf := make([]int32, s.cells)
	for i := range cellOf {
		cellOf[i] = int32(i)
		for k := range r.Y {
			r.Y[k] = append(r.Y[k], float64(rng.IntN(2)))
		}
	}
	cells = &likelihood.Cells{Family: f, Count: s.cells, Stats: f.Reduce(r, cellOf, s.cells), Designs: []likelihood.Design{design}}
	if s.sigmaByGroup {
		cells.Designs = append(cells.Designs, likelihood.Design{Copies: 1, Indexed: design.Indexed[:1]})
	} else if others := f.Predictors() - design.Copies; others > 0 {
		cells.Designs = append(cells.Designs, likelihood.Design{Copies: others, Intercept: true})
	}
	return cells, normals(rng, cells.Coefficients(), 0.2)
}

// eachInput visits the nonzero entries of one cell's rows of the design matrices.
func eachInput(cells *likelihood.Cells, cell int, visit func(predictor, coefficient int, x float64)) {
	predictor, next := 0, 0
	for _, d := range cells.Designs {
		for range d.Copies {
			if d.Intercept {
				visit(predictor, next, 1)
				next++
			}
			for _, x := range d.Dense {
				visit(predictor, next, x[cell])
				next++
			}
			for _, term := range d.Indexed {
				x := 1.0
				if term.Value != nil {
					x = term.Value[cell]
				}
				visit(predictor, next+int(term.Level[cell]), x)
				next += term.Levels
			}
			predictor++
		}
	}
}

func obviousEta(cells *likelihood.Cells, coef []float64, cell int) []float64 {
	var eta []float64
	for _, d := range cells.Designs {
		offset := 0.0
		if d.Offset != nil {
			offset = d.Offset[cell]
		}
		eta = append(eta, slices.Repeat([]float64{offset}, d.Copies)...)
	}
	eachInput(cells, cell, func(k, j int, x float64) { eta[k] += x * coef[j] })
	return eta
}

// obvious returns the gradient and then the log-likelihood, one cell at a time, with the sums of their terms' sizes.
func obvious(cells *likelihood.Cells, coef []float64) (sums, sizes []float64) {
	sums, sizes = make([]float64, len(coef)+1), make([]float64, len(coef)+1)
	add := func(j int, x float64) { sums[j], sizes[j] = sums[j]+x, sizes[j]+math.Abs(x) }
	var b family.Block
	for cell := range cells.Count {
		b = family.Block{LogP: []float64{0}, Scratch: b.Scratch}
		for _, stat := range cells.Stats {
			b.Stats = append(b.Stats, stat[cell:cell+1])
		}
		for _, eta := range obviousEta(cells, coef, cell) {
			b.Eta, b.Slope = append(b.Eta, []float64{eta}), append(b.Slope, []float64{0})
		}
		cells.Family.Density(&b)
		add(len(coef), b.LogP[0])
		eachInput(cells, cell, func(k, j int, x float64) { add(j, x*b.Slope[k][0]) })
	}
	return sums, sizes
}

// eval returns the gradient and then the log-likelihood.
func eval(t *testing.T, e likelihood.Evaluator, coef []float64) []float64 {
	grad := slices.Repeat([]float64{math.NaN()}, len(coef))
	e.Begin()
	defer e.End()
	logP, err := e.Eval(coef, grad)
	if err != nil {
		t.Error(err)
	}
	return append(grad, logP)
}

func TestEvalAgreesWithTheObviousLoop(t *testing.T) {
	for _, s := range []shape{
		{family: "poisson"},
		{family: "poisson", awkward: true},
		{family: "student", dense: 2, levels: []int{9, 300, 1}},
		{family: "gaussian", levels: []int{5000}, sigmaByGroup: true},
		{family: "multinomial", dense: 1, levels: []int{12, 5}, awkward: true},
	} {
		for _, s.cells = range []int{0, 1, 17, linpred.BlockSize - 1, linpred.BlockSize, linpred.BlockSize + 1, 20_001} {
			checkAgainstObvious(t, s)
		}
	}
}

func TestDataLargerThanTheCache(t *testing.T) {
	s := shape{family: "poisson", cells: 40_001, dense: 40, levels: []int{100, 50}, awkward: true}
	checkAgainstObvious(t, s) // 14 MB, which linpred prefetches
}

func checkAgainstObvious(t *testing.T, s shape) {
	t.Helper()
	cells, coef := s.build(t)
	b := New(cells, 1)
	want, sizes := obvious(cells, coef)
	for j, got := range eval(t, b.Chain(0), coef) {
		if !(math.Abs(got-want[j]) <= 1e-12*(1+sizes[j])) {
			t.Fatalf("%+v: sum %d of %d is %v, want %v", s, j, len(want), got, want[j])
		}
	}
}

var large = shape{family: "negbinomial", cells: 30_000, dense: 2, levels: []int{100, 40, 3}} // with a lookup table

func TestResultIgnoresCoresAndOtherChains(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	checkIndependenceOfCores(t, large)
	checkIndependenceOfCores(t, sorted)
}

// sorted has chunks with narrow supports, a bundle, and several segments.
var sorted = shape{family: "negbinomial", cells: 150_000, dense: 1, levels: []int{20_000, 700}, awkward: true}

func TestSortedFactorDoesNotLimitChunks(t *testing.T) {
	checkAgainstObvious(t, sorted)
	cells, _ := shape{family: "negbinomial", cells: 200_000, levels: []int{100_000}}.build(t)
	if p := newPlan(cells); len(p.chunks) < 16 || p.supportSize > 110_000 {
		t.Errorf("%d chunks hold %d gradient entries for 100,000 levels", len(p.chunks), p.supportSize)
	}
}

func checkIndependenceOfCores(t *testing.T, s shape) {
	t.Helper()
	cells, coef := s.build(t)
	var want []float64
	for _, cores := range []int{1, 2, 3, 6, 100} {
		b := newBackend(cells, 4, cores)
		if len(b.plan.chunks) < 4 || s.awkward && b.plan.segmentCount < 2 {
			t.Fatal("the model is too small to be shared")
		}
		if want == nil {
			want = eval(t, b.Chain(0), coef)
		}
		var chains sync.WaitGroup
		for i := range 4 {
			chains.Go(func() {
				for range 1 + 3*i {
					if !slices.Equal(eval(t, b.Chain(i), coef), want) {
						t.Errorf("chain %d differs on %d cores", i, cores)
					}
				}
			})
		}
		chains.Wait()
	}
}

func TestEvalAllocatesNothing(t *testing.T) {
	cells, coef := large.build(t)
	grad := make([]float64, len(coef))
	for _, cores := range []int{1, 3} {
		b := newBackend(cells, 1, cores)
		// A worker allocates its workspace once, in whichever run it first gets a chunk. The mean is rounded down.
		if n := testing.AllocsPerRun(100, func() { _, _ = b.Chain(0).Eval(coef, grad) }); n > 0 {
			t.Errorf("Eval allocates %v times on %d cores", n, b.cores)
		}
	}
}

func TestScannerTakesAnyRangeWithoutStats(t *testing.T) {
	cells, coef := shape{family: "gaussian", cells: 1024, dense: 1, levels: []int{20, 7}, awkward: true}.build(t)
	cells.Stats = nil
	s := linpred.NewScanner(cells)
	for _, span := range [][2]int{{700, 700 + linpred.BlockSize}, {0, 1}, {255, 258}, {1024, 1024}, {1000, 1024}} {
		from, to := span[0], span[1]
		b := s.Predict(coef, from, to)
		if b.Stats != nil || len(b.Eta[0]) != to-from || len(b.Slope[1]) != to-from || !slices.Equal(b.Eta[1], coef[len(coef)-1:]) {
			t.Fatalf("cells %v: got %+v", span, b)
		}
		for i, got := range b.Eta[0] {
			if want := obviousEta(cells, coef, from+i)[0]; !(math.Abs(got-want) <= 1e-14) {
				t.Fatalf("cell %d: got %v, want %v", from+i, got, want)
			}
		}
	}
}

// BenchmarkEval runs one chain; -cpu sets the cores that it may use.
func BenchmarkEval(b *testing.B) {
	for _, c := range []struct {
		name string
		shape
	}{
		{"poisson_100k", shape{family: "poisson", cells: 100_000, dense: 4, levels: []int{1000, 1000, 50}}},
		{"poisson_1M", shape{family: "poisson", cells: 1_000_000, dense: 4, levels: []int{10_000, 1000, 50}}},
		{"gaussian_73k", shape{family: "gaussian", cells: 73_000, dense: 1, levels: []int{3000, 1100, 14}}},
		{"bernoulli_panel", shape{family: "bernoulli", cells: 500_000, dense: 2, levels: []int{100_000}}},
		{"binomial_15k", shape{family: "binomial", cells: 15_000, dense: 1, levels: []int{200, 50, 6, 5, 4}}},
		{"multinomial_10k", shape{family: "multinomial", cells: 10_000, dense: 1, levels: []int{51, 20}}},
		{"gaussian_sigma_1k", shape{family: "gaussian", cells: 1000, levels: []int{1000}, sigmaByGroup: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			cells, coef := c.build(b)
			e, grad := New(cells, 1).Chain(0), make([]float64, len(coef))
			for b.Loop() {
				if _, err := e.Eval(coef, grad); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.cells), "ns/cell")
		})
	}
}
