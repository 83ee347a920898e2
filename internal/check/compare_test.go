package check

import (
	"math/rand/v2"
	"testing"

	"gpusample/cpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/initialize"
	"gpusample/internal/loader"
	"gpusample/internal/table"
	"gpusample/likelihood"
)

// A scaledGradient multiplies one element of an evaluator's gradient by 1.01.
type scaledGradient struct {
	likelihood.Evaluator
	index int
}

func (s scaledGradient) Eval(coef, grad []float64) (float64, error) {
	value, err := s.Evaluator.Eval(coef, grad)
	grad[s.index] *= 1.01
	return value, err
}

func TestFiniteDifferencesFindAWrongGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	y, x, g := make([]float64, 120), make([]float64, 120), make([]int, 120)
	for row := range y {
		x[row], g[row] = float64(random.IntN(5)-2), row%6
		y[row] = 0.3*x[row] + 0.4*float64(g[row]) + random.NormFloat64()
	}
	spec, err := config.Parse(config.Spec{Formula: "y ~ x + (1 | g)"})
	if err != nil {
		t.Fatal(err)
	}
	data, err := table.New("data", config.Columns{"y": y, "x": x, "g": g})
	if err != nil {
		t.Fatal(err)
	}
	c := &checker{random: random}
	if c.model, err = loader.BuildModel(t.Context(), spec, data, func(string) {}); err != nil {
		t.Fatal(err)
	}
	if c.posterior, err = initialize.Run(t.Context(), c.model); err != nil {
		t.Fatal(err)
	}
	for index := range c.model.Cells.Coefficients() {
		c.density, c.points = c.posterior.Density(scaledGradient{cpu.New(c.model.Cells, 1).Chain(0), index}), nil
		c.choosePoints()
		if d, _ := c.compareFiniteDifferences(t.Context()); !(d.Largest > backend.Tolerance) {
			t.Errorf("an error of 1%% in coefficient %d gives the difference %g", index, d.Largest)
		}
	}
}
