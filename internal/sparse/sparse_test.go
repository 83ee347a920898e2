package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// shapes give the rows below the diagonal in column j of 90.
var shapes = map[string]func(j int, random *rand.Rand) []int{
	"diagonal": func(int, *rand.Rand) []int { return nil },
	"arrow":    func(int, *rand.Rand) []int { return []int{88, 89} },
	"nested":   func(j int, _ *rand.Rand) []int { return []int{max(72+j/6, 89*(j/72)), 89} },
	"blocks":   func(j int, _ *rand.Rand) []int { return []int{j/3*3 + 1, j/3*3 + 2, 89} },
	"walks":    func(j int, _ *rand.Rand) []int { return []int{min(j+1, j/6*6+5), min(j+2, j/6*6+5), 89} },
	"crossed":  func(_ int, random *rand.Rand) []int { return []int{80 + random.IntN(10), 80 + random.IntN(10)} },
	"random":   func(_ int, random *rand.Rand) []int { return []int{random.IntN(90), random.IntN(90)} },
}

func TestAgainstDenseCholesky(t *testing.T) {
	const n = 90
	for name, shape := range shapes {
		for _, movable := range []int{0, n - 2} {
			random := rand.New(rand.NewPCG(1, 2))
			normals := func() []float64 {
				x := make([]float64, n)
				for i := range x {
					x[i] = random.NormFloat64()
				}
				return x
			}
			below := make([][]int32, n)
			for j := range below {
				for _, i := range shape(j, random) {
					if i > j && i < n {
						below[j] = append(below[j], int32(i))
					}
				}
			}
			p, order := Analyse(below, math.MaxInt).Pattern(movable)
			if order[n-2] != n-2 || order[n-1] != n-1 {
				t.Fatalf("%s: moved a fixed variable", name)
			}
			if (len(p.levelSets) > 0) != (movable > 0) && name != "random" {
				t.Errorf("%s: %d levelSets with %d movable variables", name, len(p.levelSets), movable)
			}
			system, z, weights := make([]float64, p.Len()), normals(), normals()
			p.Each(func(i, j, at int) {
				if system[at] = random.NormFloat64(); i == j {
					system[at] += 30
				}
			})
			copy(system[p.Vector():], normals())

			// dense is weights·x - log det L, by gonum.
			dense := func(system []float64) float64 {
				q := mat.NewSymDense(n, nil)
				p.Each(func(i, j, at int) { q.SetSym(i, j, system[at]) })
				var cholesky mat.Cholesky
				if !cholesky.Factorize(q) {
					t.Fatalf("%s: not positive definite", name)
				}
				var mean, noise mat.VecDense
				_ = cholesky.SolveVecTo(&mean, mat.NewVecDense(n, system[p.Vector():]))
				_ = noise.SolveVec(cholesky.RawU(), mat.NewVecDense(n, z))
				return floats.Dot(weights, mean.RawVector().Data) + floats.Dot(weights, noise.RawVector().Data) - cholesky.LogDet()/2
			}
			factor, x, w := slices.Clone(system), slices.Clone(z), slices.Clone(weights)
			p.Factor(factor)
			floats.Add(x, factor[p.Vector():])
			p.SolveTransposed(factor, x)
			got := floats.Dot(weights, x)
			for _, inverse := range factor[:n] {
				got += math.Log(inverse)
			}
			if want := dense(system); !(math.Abs(got-want) <= 1e-10) {
				t.Errorf("%s, %d movable: value %v, want %v", name, movable, got, want)
			}
			adjoint := slices.Repeat([]float64{math.NaN()}, p.Len())
			p.Solve(factor, w)
			p.Differentiate(factor, x, w, adjoint)
			if want := fd.Gradient(nil, dense, system, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(adjoint, want, 1e-7) {
				t.Errorf("%s, %d movable: derivative is off by %g", name, movable, floats.Distance(adjoint, want, math.Inf(1)))
			}
			p.MultiplyTransposed(factor, x)
			if floats.Sub(x, factor[p.Vector():]); !floats.EqualApprox(x, z, 1e-12) {
				t.Errorf("%s, %d movable: the map does not invert", name, movable)
			}
		}
	}
}

func TestAnalyseStopsAtTheLimit(t *testing.T) {
	arrow := func() [][]int32 { return [][]int32{{1, 2, 3}, {}, {}, {}} } // fills to 6 + 3 + 1 updates
	if f := Analyse(arrow(), 10); f == nil || f.Updates != 10 {
		t.Errorf("got %+v, want 10 updates", f)
	}
	if Analyse(arrow(), 9) != nil {
		t.Error("went beyond the limit")
	}
}
