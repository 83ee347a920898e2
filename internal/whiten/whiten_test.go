package whiten_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"gpusample/cpu"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// A fixture applies a model's whitening alone, at fixed weights.
type fixture struct {
	*whiten.Workspace
	model     *model.Model
	expansion *whiten.ExpansionPoint
	weights   []*float64
	adjoints  []*float64
	x         []float64
}

// newFixture makes a frozen or an exact plan for a text that starts with frozenPrefix or exactPrefix.
func newFixture(t *testing.T, text string) *fixture {
	t.Helper()
	text, isFrozen := strings.CutPrefix(text, frozenPrefix)
	text, isExact := strings.CutPrefix(text, exactPrefix)
	m := modeltest.MustBuild(t, text, modeltest.GenerateData(150), model.Options{})
	f := &fixture{model: m, expansion: m.Expand(m.Start)}
	plan := whiten.NewPlan(m.Problem, 0)
	if isFrozen {
		plan = whiten.NewFrozenPlan(m.Problem)
		plan.TracksVariances = true
	}
	if isExact {
		plan = whiten.NewExactPlan(m.Problem, math.MaxInt32)
	}
	f.Workspace = plan.Fit(f.expansion).NewWorkspace()
	for b, block := range m.Problem.Blocks {
		weights, adjoints := f.GetBlockWeights(b)
		for k := range weights {
			weights[k] = 0.2 // off the diagonal
			f.weights, f.adjoints = append(f.weights, &weights[k]), append(f.adjoints, &adjoints[k])
		}
		block.Precision.VisitPrecisionBasis(func(i, j, k int, _ float64) {
			if i == j {
				weights[k] = 2 + float64(k)
			}
		})
	}
	return f
}

// forward returns the map's log density, and leaves the latent values in f.x.
func (f *fixture) forward(z []float64) float64 {
	f.x = slices.Clone(f.expansion.Coef)
	return f.Forward(false, z, f.x) + f.Forward(true, z, f.x)
}

func (f *fixture) selectUsed(x []float64) (used []float64) {
	for i, role := range f.model.Problem.Roles {
		if role != whiten.Unused {
			used = append(used, x[i])
		}
	}
	return used
}

func drawNormals(count int, seed uint64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float64, count)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

const frozenPrefix, exactPrefix = "frozen ", "exact "

// addPlanVariants lists each model with each kind of plan.
func addPlanVariants(texts ...string) []string {
	for _, text := range texts {
		texts = append(texts, frozenPrefix+text, exactPrefix+text)
	}
	return texts
}

const sharedWithSigmaModel = "gaussian: y ~ x + (x | p | g) + (1 | h); sigma ~ x + (x | p | g)"

// In these models no predictor depends on another, so that the map is affine.
var affineModels = []string{
	"gaussian: y ~ x * f + (1 | top/g) + (1 | h)",
	"bernoulli: binary ~ f + (x | g) + (1 | h)",
	"poisson: count ~ x + rw(day) + rw(day, by = top) + (1 | top)",
	"categorical: rating ~ x + (1 | p | h) + (1 | top)",
}

// The map takes z to fewer latent values x. For exp(Forward) to be a Jacobian, its integral over each fibre
// of the map must be the volume factor sqrt(det(A·Aᵀ)), where A is the derivative of x in z.
func TestLogJacobianMatchesTheDeterminant(t *testing.T) {
	for _, text := range addPlanVariants(affineModels...) {
		f := newFixture(t, text)
		z := drawNormals(f.Dim, 1)
		f.forward(z)
		usedCount := len(f.selectUsed(f.x))
		jacobian := mat.NewDense(usedCount, f.Dim, nil)
		fd.Jacobian(jacobian, func(x, z []float64) {
			f.forward(z)
			copy(x, f.selectUsed(f.x))
		}, z, &fd.JacobianSettings{Step: 1})
		var svd mat.SVD
		var vectors mat.Dense
		svd.Factorize(jacobian, mat.SVDFull)
		svd.VTo(&vectors)
		expected := 0.0
		for _, value := range svd.Values(nil) {
			expected += math.Log(value)
		}

		fibreDim := f.Dim - usedCount
		if fibreDim == 0 {
			if got := f.forward(z); !scalar.EqualWithinAbs(got, expected, 1e-6) {
				t.Errorf("%s: the log Jacobian is %v, expected %v", text, got, expected)
			}
			continue
		}
		alongFibre := func(u []float64) float64 {
			displaced := mat.NewVecDense(f.Dim, nil)
			displaced.MulVec(vectors.Slice(0, f.Dim, usedCount, f.Dim), mat.NewVecDense(fibreDim, u))
			return -f.forward(floats.AddTo(displaced.RawVector().Data, displaced.RawVector().Data, z))
		}
		origin, settings := make([]float64, fibreDim), &fd.Settings{Formula: fd.Central, Step: 1}
		hessian, gradient := mat.NewSymDense(fibreDim, nil), mat.NewVecDense(fibreDim, fd.Gradient(nil, alongFibre, origin, settings))
		fd.Hessian(hessian, alongFibre, origin, settings)
		var cholesky mat.Cholesky
		var step mat.VecDense
		if !cholesky.Factorize(hessian) || cholesky.SolveVecTo(&step, gradient) != nil {
			t.Fatalf("%s: the auxiliary density is improper", text)
		}
		if got := -alongFibre(origin) + (mat.Dot(gradient, &step)-cholesky.LogDet())/2; !scalar.EqualWithinAbs(got, expected, 1e-6) {
			t.Errorf("%s: the log Jacobian is %v, expected %v", text, got, expected)
		}
	}
}

func TestAdjointMatchesFiniteDifferences(t *testing.T) {
	for _, text := range addPlanVariants(append(affineModels, "gaussian: y ~ x + (x || g); sigma ~ f + (1 | h)", sharedWithSigmaModel)...) {
		f := newFixture(t, text)
		z, cotangent := drawNormals(f.Dim, 1), drawNormals(len(f.expansion.Coef), 2)
		objective := func(inputs []float64) float64 {
			for k, weight := range f.weights {
				*weight = inputs[f.Dim+k]
			}
			return f.forward(inputs[:f.Dim]) + floats.Dot(f.selectUsed(cotangent), f.selectUsed(f.x))
		}
		inputs := slices.Clone(z)
		for _, weight := range f.weights {
			inputs = append(inputs, *weight)
		}
		expected := fd.Gradient(nil, objective, inputs, &fd.Settings{Formula: fd.Central, Step: 1e-5})

		objective(inputs)
		got, score := make([]float64, f.Dim), slices.Clone(cotangent)
		f.Backward(true, f.x, score, got)
		f.Backward(false, f.x, score, got)
		for _, adjoint := range f.adjoints {
			got = append(got, *adjoint)
		}
		if !floats.EqualApprox(got, expected, 1e-5) {
			t.Errorf("%s: the adjoint is off by %g", text, floats.Distance(got, expected, math.Inf(1)))
		}
	}
}

func TestInvertReproducesTheLatentValues(t *testing.T) {
	for _, text := range addPlanVariants(affineModels...) {
		f := newFixture(t, text)
		f.forward(drawNormals(f.Dim, 1))
		expected, z := f.x, make([]float64, f.Dim)
		f.Invert(expected, expected, z)
		if f.forward(z); !floats.EqualApprox(f.selectUsed(f.x), f.selectUsed(expected), 1e-9) {
			t.Errorf("%s: the latent values are off by %g", text, floats.Distance(f.x, expected, math.Inf(1)))
		}
	}
}

// At the expansion point a frozen factor is the exact Cholesky factor, but for the couplings that it drops, so a
// gaussian model's coefficients are standard normal there.
func TestFrozenFactorWhitensAtItsExpansionPoint(t *testing.T) {
	for _, text := range []string{"y ~ x + (1 | top/g) + (1 | h) + (1 | g:h)", "y ~ f + (x | g) + rw(day, by = h) + (1 | g:f)"} {
		m := modeltest.MustBuild(t, "gaussian: "+text+" @ Intercept ~ flat", modeltest.GenerateData(400), model.Options{})
		plan := whiten.NewFrozenPlan(m.Problem)
		plan.TracksVariances = true
		r := &model.Reparameterization{Whitening: plan.Fit(m.Expand(m.Start))}
		for _, centre := range m.Start.Hyper {
			r.Skews = append(r.Skews, transform.Skew{Centre: centre, Scale: 1})
		}
		density, hyperCount := m.NewDensity(r, cpu.New(m.Cells, 1).Chain(0)), len(r.Skews)
		q, grad := drawNormals(r.Dim(), 1), make([]float64, r.Dim())
		clear(q[:hyperCount])
		_, _ = density.LogDensity(q, grad)
		floats.Add(grad, q)
		// The dropped couplings' squared scores sum to at most 0.02 in each row and in each column.
		if meanSquare := floats.Dot(grad[hyperCount:], grad[hyperCount:]) / float64(r.Whitening.Dim); !(meanSquare < 0.04) {
			t.Errorf("%s: the score is off from a standard normal's by a mean square of %v", text, meanSquare)
		}
	}
}
