package gpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample/cpu"
	"gpusample/internal/backendtest"
	"gpusample/likelihood"
)

func openAtReference(t *testing.T, d Device, o Options, cells *likelihood.Cells, reference []float64) *Backend {
	t.Helper()
	d.HasDouble = false // saves building the kernel in fp64
	b, err := New(d, cells, 1, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	if err := b.SetReference(reference); err != nil {
		t.Fatal(err)
	}
	return b
}

// measureErrors returns the largest errors of b's log-likelihood and gradient, at points within radius of center.
func measureErrors(t *testing.T, b *Backend, center []float64, radius float64) (valueError, gradientError float64) {
	t.Helper()
	random, host := rand.New(rand.NewPCG(1, 1)), cpu.New(b.cells, 1).Chain(0)
	coef, grad, expectedGrad := slices.Clone(center), slices.Clone(center), slices.Clone(center)
	for range 6 {
		for k := range coef {
			coef[k] = center[k] + radius*(2*random.Float64()-1)
		}
		value, err := b.Chain(0).Eval(coef, grad)
		if err != nil {
			t.Fatal(err)
		}
		expected, _ := host.Eval(coef, expectedGrad)
		valueError = max(valueError, math.Abs(value-expected))
		for k := range grad {
			gradientError = max(gradientError, math.Abs(grad[k]-expectedGrad[k]))
		}
	}
	return valueError, gradientError
}

// The bound needs the two-part sum, and the dither: a rounding error of 2e-8 that all cells share would be 0.02.
func TestMixedErrorOfManyCells(t *testing.T) {
	const cellCount = 1_000_000
	sd := 1 / math.Sqrt(cellCount) // about that of an intercept's posterior
	for _, name := range []string{"gaussian", "cumulative"} {
		cells, err := backendtest.Synthetic(name, cellCount, backendtest.Shape{Dense: 1, Levels: []int{1000, 50}, Unweighted: true})
		if err != nil {
			t.Fatal(err)
		}
		truth := backendtest.Point(cells, 0)
		inBothShapes(t, func(t *testing.T, d Device, o Options) {
			valueError, gradientError := measureErrors(t, openAtReference(t, d, o, cells, truth), truth, 3*sd)
			if !(valueError < 0.005 && gradientError*sd < 0.01) {
				t.Errorf("%s: errors of %.2g nats in the value and %.2g per posterior sd in the gradient", name, valueError, gradientError*sd)
			}
		})
	}
}

func TestMixedPrecisionSubtractsTheReference(t *testing.T) {
	cells, err := backendtest.Synthetic("gaussian", 1000, backendtest.Shape{Dense: 1, Levels: []int{20}})
	if err != nil {
		t.Fatal(err)
	}
	truth := backendtest.Point(cells, 0)
	truth[0] += 1e8 // where fp32's spacing is 8
	for cell := range cells.Count {
		cells.Stats[1][cell] += 1e8
	}
	valueError, gradientError := measureErrors(t, openAtReference(t, testDevice(t), Options{}, cells, truth), truth, 0.1)
	if !(valueError < 1e-3 && gradientError < 1e-3) {
		t.Errorf("errors of %.2g in the value and %.2g in the gradient", valueError, gradientError)
	}
}

func TestReferenceOutOfRangeGivesNaN(t *testing.T) {
	cells := synthetic(t, 100, backendtest.Everything)
	coef := backendtest.Point(cells, 0)
	coef[0] = 100 // e^100 overflows fp32
	value, err := openAtReference(t, testDevice(t), Options{}, cells, coef).Chain(0).Eval(coef, slices.Clone(coef))
	if err != nil || !math.IsNaN(value) {
		t.Errorf("got %v and the error %v, expected NaN", value, err)
	}
}

func TestEvaluatorsSurviveChangesOfPrecision(t *testing.T) {
	d := testDevice(t)
	if !d.HasDouble {
		t.Skip(ErrNoDoubles)
	}
	f := backendtest.New(t, opener(d, Options{}), "poisson", 5000, backendtest.Everything, 9)
	b, evaluator, coef := f.Backend.(*Backend), f.Chain(8), backendtest.Point(f.Cells, 0)
	var values []float64
	for _, reference := range [][]float64{nil, backendtest.Point(f.Cells, 1), nil} {
		if err := b.SetReference(reference); err != nil {
			t.Fatal(err)
		}
		value, err := evaluator.Eval(coef, slices.Clone(coef))
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	if difference := math.Abs(values[1] - values[0]); values[2] != values[0] || !(0 < difference && difference < 0.01) {
		t.Errorf("the log-likelihoods in double, mixed and double precision are %v", values)
	}
	f.Check()
}
