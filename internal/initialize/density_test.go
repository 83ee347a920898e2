package initialize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/cpu"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

func mustInitialize(t *testing.T, m *model.Model) (*Posterior, *Density) {
	t.Helper()
	p, err := Run(context.Background(), m)
	if err != nil {
		t.Fatal(err)
	}
	return p, p.Density(cpu.New(m.Cells, 1).Chain(0))
}

func perturb(start []float64, random *rand.Rand) []float64 {
	q := slices.Clone(start)
	for i := range q {
		q[i] += random.NormFloat64()
	}
	return q
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, text := range modeltest.Models {
		t.Run(text, func(t *testing.T) {
			p, density := mustInitialize(t, modeltest.MustBuild(t, text, modeltest.GenerateData(300), model.Options{}))
			q := perturb(p.Config.Starts[0], rand.New(rand.NewPCG(1, 1)))
			coordinates := make([]int, len(q))
			for i := range coordinates {
				coordinates[i] = i
			}
			checkGradient(t, density, q, coordinates)
		})
	}
}

// checkGradient compares some coordinates of the gradient with finite differences, and expects no allocation.
func checkGradient(t *testing.T, density *Density, q []float64, coordinates []int) {
	t.Helper()
	grad, scratch := make([]float64, len(q)), make([]float64, len(q))
	logDensity := func(grad []float64) float64 {
		value, _ := density.LogDensity(q, grad)
		return value
	}
	logDensity(grad)
	for _, i := range coordinates {
		const step = 1e-4
		x := q[i]
		q[i] = x + step
		above := logDensity(scratch)
		q[i] = x - step
		if expected := (above - logDensity(scratch)) / (2 * step); !(math.Abs(grad[i]-expected) < 1e-5*(1+math.Abs(expected))) {
			t.Errorf("coordinate %d: gradient %v, differences give %v", i, grad[i], expected)
		}
		q[i] = x
	}
	if allocations := testing.AllocsPerRun(5, func() { logDensity(scratch) }); allocations > 0 {
		t.Errorf("%v allocations per gradient", allocations)
	}
}

// A Cauchy prior that is narrow beside the standard error gives two modes, and so a partition of unity.
func TestGradientOfEachModeMatchesFiniteDifferences(t *testing.T) {
	data := map[string]any{"y": []float64{4.4, 1}, "s": []int{1, 1}, "x": []int{1, 0}, "z": []int{0, 1}}
	p, density := mustInitialize(t, modeltest.MustBuild(t, "gaussian: y | se(s) ~ 0 + x + z @ b_x ~ cauchy(0, 0.001)", data, model.Options{}))
	if len(p.Modes) != 2 {
		t.Fatalf("the modes are %+v", p.Modes)
	}
	for k := range p.Modes {
		density.SelectComponent(k)
		checkGradient(t, density, []float64{-3.5, -3.5}, []int{0, 1})
	}
}

func TestFastIsStandardPlusAConstant(t *testing.T) {
	for _, text := range modeltest.Models {
		t.Run(text, func(t *testing.T) {
			data := modeltest.GenerateData(600)
			fast, standard := modeltest.MustBuild(t, text, data, model.Options{}), modeltest.MustBuild(t, text, data, model.Options{Standard: true})
			if standard.Cells.Count != 600 {
				t.Errorf("the standard form has %d cells", standard.Cells.Count)
			}
			p, density := mustInitialize(t, fast)
			random := rand.New(rand.NewPCG(1, 1))
			var gaps []float64
			for range 3 {
				coef := density.Coefficients(perturb(p.Config.Starts[0], random))
				got, expected := make([]float64, len(coef)), make([]float64, len(coef))
				a, _ := cpu.New(fast.Cells, 1).Chain(0).Eval(coef, got)
				b, _ := cpu.New(standard.Cells, 1).Chain(0).Eval(coef, expected)
				if gaps = append(gaps, a-b); !floats.EqualApprox(got, expected, 1e-9) {
					t.Errorf("the gradients differ by %g", floats.Distance(got, expected, math.Inf(1)))
				}
			}
			if !(slices.Max(gaps)-slices.Min(gaps) < 1e-8) {
				t.Errorf("the forms differ by %v", gaps)
			}
		})
	}
}

// With the sds and sigma anywhere, a gaussian model's coefficients are normal with unit covariance.
func TestWhiteningIsExactForGaussians(t *testing.T) {
	for _, text := range []string{
		"y ~ level + (1 | top/g)", "y ~ x + (x | g)", "y ~ (1 | g) + (1 | h)", "y ~ rw(day) + (1 | h)", "y ~ (x | mm(a, b, weights = cbind(c, w)))",
		"y ~ x + f + (1 | subject) + ar(visit, subject, p = 2) @ ar ~ constant(0.4)", "y ~ f + (x | h) + cosy(visit, subject) @ cosy ~ constant(0.6)",
		"bf(y ~ x + (1 | p | g)) + bf(positive ~ (1 | p | g)) + bf(share ~ f)", "bf(mvbind(y, positive) ~ x + (1 | p | g)) + set_rescor(FALSE)",
	} {
		m := modeltest.MustBuild(t, "gaussian: "+text+" @ Intercept ~ flat", modeltest.GenerateData(300), model.Options{})
		p, density := mustInitialize(t, m)
		q := perturb(p.Config.Starts[0], rand.New(rand.NewPCG(1, 1)))
		grad, moved, hypers := make([]float64, len(q)), make([]float64, len(q)), len(m.Start.Hyper)
		_, _ = density.LogDensity(q, grad)
		step := perturb(make([]float64, len(q)-hypers), rand.New(rand.NewPCG(2, 2)))
		floats.Add(q[hypers:], step)
		_, _ = density.LogDensity(q, moved)
		if floats.Sub(grad, moved); !floats.EqualApprox(grad[hypers:], step, 1e-5) {
			t.Errorf("%s: the Hessian is %g from the identity", text, floats.Distance(grad[hypers:], step, math.Inf(1)))
		}
	}
}
