package check

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"gpusample/cpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/initialize"
	"gpusample/internal/loader"
	"gpusample/internal/model"
	"gpusample/internal/table"
)

const checkedPoints = 3

// A checker compares computations of one model's log density at a few points.
type checker struct {
	spec      *config.Parsed
	selector  backend.Selector
	table     *table.Table
	model     *model.Model
	posterior *initialize.Posterior
	density   *initialize.Density // in pure Go
	random    *rand.Rand
	points    [][]float64
}

func (c *checker) compareDevice(context.Context) (Discrepancy, error) {
	d := Discrepancy{Of: "device and CPU"}
	choice, err := c.selector.ResolveAnyDevice()
	switch {
	case err != nil:
		return d, err
	case choice == "":
		d.Skipped = "there is no usable OpenCL device"
		return d, nil
	case choice == backend.CPU:
		d.Skipped = "the device is the CPU"
		return d, nil
	}
	e, err := c.selector.Open(c.model, choice, c.spec.Chains)
	if err != nil {
		return d, err
	}
	defer e.Close()
	d.Of = fmt.Sprintf("device %s (%s) and CPU", e.Choice, e.Name)
	points := make([]backend.Point, e.Chains)
	for chain := range points {
		points[chain].Position = c.points[chain%len(c.points)]
	}
	if !e.SupportsDouble() {
		if err := e.UseMixed(c.posterior); err != nil {
			return d, err
		}
		d.Tolerance = backend.MixedTolerance
	}
	d.Largest, err = e.MeasureError(c.model, c.posterior, points)
	if !e.SupportsDouble() && !(d.Largest <= d.Tolerance) {
		d.Skipped = fmt.Sprintf("the device has no fp64 and its error in mixed precision is %.2g, so a fit uses the CPU", d.Largest)
		d.Largest = 0
	}
	return d, err
}

// evaluateDensity evaluates a density in pure Go, which cannot fail.
func evaluateDensity(d *initialize.Density, q, grad []float64) float64 {
	d.Begin()
	defer d.End()
	value, _ := d.LogDensity(q, grad)
	return value
}

func (c *checker) drawNormalVector() []float64 {
	z := make([]float64, len(c.posterior.Config.Starts[0]))
	for i := range z {
		z[i] = c.random.NormFloat64()
	}
	return z
}

// choosePoints leaves the mode, where a wrong gradient might still be 0, but stays where the density is finite.
func (c *checker) choosePoints() {
	mode := c.posterior.Config.Starts[0]
	grad := make([]float64, len(mode))
	for range checkedPoints {
		q, z := make([]float64, len(mode)), c.drawNormalVector()
		for scale := 0.5; scale > 1e-9; scale /= 4 {
			if value := evaluateDensity(c.density, floats.AddScaledTo(q, mode, scale, z), grad); value > math.Inf(-1) {
				break
			}
		}
		c.points = append(c.points, q)
	}
}

// compareLikelihoods gives the same coefficients to the other likelihood, which may differ by a constant.
func (c *checker) compareLikelihoods(ctx context.Context) (Discrepancy, error) {
	d, spec := Discrepancy{Of: "fast and standard likelihood"}, *c.spec
	if spec.PriorOnly {
		d.Skipped = "there is no likelihood"
		return d, nil
	}
	if spec.Likelihood = "standard"; c.spec.IsStandard() {
		spec.Likelihood = "fast"
	}
	other, err := loader.BuildModel(ctx, &spec, c.table, func(string) {})
	if err != nil {
		return d, err
	}
	density := c.posterior.Density(cpu.New(other.Cells, 1).Chain(0))
	expected, got := make([]float64, len(c.points[0])), make([]float64, len(c.points[0]))
	var constant float64
	for i, q := range c.points {
		value, otherValue := evaluateDensity(c.density, q, expected), evaluateDensity(density, q, got)
		if i == 0 {
			constant = otherValue - value
		}
		d.Largest = max(d.Largest, math.Abs(otherValue-value-constant)/(1+1e-8*(math.Abs(value)+math.Abs(otherValue))))
		for k, g := range expected {
			d.Largest = max(d.Largest, math.Abs(got[k]-g)/(1+math.Abs(g)))
		}
	}
	return d, nil
}

// compareFiniteDifferences takes a fixed number of directions, so its time is linear in the model: some that
// move every coordinate, the first axes, which hold the hyperparameters, and axes at random.
func (c *checker) compareFiniteDifferences(ctx context.Context) (Discrepancy, error) {
	const denseDirections, firstAxes, randomAxes = 2, 8, 4 // at each point
	d, dim := Discrepancy{Of: "gradient and finite differences"}, len(c.points[0])
	grad := make([]float64, dim)
	for i, q := range c.points {
		evaluateDensity(c.density, q, grad)
		for k := 0; k < denseDirections+firstAxes+randomAxes && ctx.Err() == nil; k++ {
			direction := make([]float64, dim)
			switch {
			case k < firstAxes:
				direction[(i*firstAxes+k)%dim] = 1
			case k < firstAxes+randomAxes:
				direction[c.random.IntN(dim)] = 1
			default:
				direction = c.drawNormalVector()
				floats.Scale(1/floats.Norm(direction, 2), direction)
			}
			d.Largest = max(d.Largest, c.measureDerivativeError(q, direction, floats.Dot(grad, direction)))
		}
	}
	return d, nil
}

// measureDerivativeError takes the best of several steps: a long one meets curvature or a prior's kink, and a short one rounding.
func (c *checker) measureDerivativeError(q, direction []float64, derivative float64) float64 {
	moved, unused := make([]float64, len(q)), make([]float64, len(q))
	evaluateAtStep := func(step float64) float64 {
		return evaluateDensity(c.density, floats.AddScaledTo(moved, q, step, direction), unused)
	}
	best := math.Inf(1)
	for _, h := range []float64{1e-3, 1e-2, 1e-4, 1e-1, 1e-5} {
		estimate := (8*(evaluateAtStep(h)-evaluateAtStep(-h)) - (evaluateAtStep(2*h) - evaluateAtStep(-2*h))) / (12 * h)
		if relativeError := math.Abs(estimate-derivative) / (1 + math.Abs(derivative)); relativeError < best {
			best = relativeError
		}
		if best < backend.Tolerance/10 {
			break
		}
	}
	return best
}
