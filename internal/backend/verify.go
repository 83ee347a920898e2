package backend

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/internal/initialize"
	"gpusample/internal/model"
	"gpusample/likelihood"
)

// Tolerance bounds the difference between two backends in the sampler's coordinates, whose units are posterior sds.
// The rounding error of double precision is far below it, and an error that could bias a fit far above.
const Tolerance = 1e-4

const maxComparedChains = 8

// A Point is a position in the coordinates of one of a posterior's components.
type Point struct {
	Component int
	Position  []float64
}

// Verify compares a device with the pure-Go backend at a point for each chain. In mixed precision only a gross
// error fails it, with ErrPrecision, so that it may run at any time without affecting the draws of a sound fit.
func (e *Engine) Verify(m *model.Model, p *initialize.Posterior, points []Point) error {
	if e.Choice == CPU {
		return nil
	}
	if e.isMixed {
		return e.compareMixed(m, p, points, grossMixedTolerance)
	}
	relativeError, err := e.MeasureError(m, p, points)
	if err == nil && !(relativeError <= Tolerance) {
		err = fmt.Errorf("%w: %s gives wrong numbers (its gradient is off by %.2g); update its driver, or use --device cpu", gpu.ErrDevice, e.Name, relativeError)
	}
	return err
}

// MeasureError returns the largest difference from the pure-Go backend, in value or gradient, over some of the points.
// In mixed precision, that of the value is in nats.
func (e *Engine) MeasureError(m *model.Model, p *initialize.Posterior, points []Point) (float64, error) {
	if e.reference == nil {
		e.reference = cpu.New(m.Cells, maxComparedChains)
	}
	comparedCount := min(len(points), e.Chains, maxComparedChains)
	// scaleIndex maps k to evenly spaced indices below count.
	scaleIndex := func(k, count int) int { return k * (count - 1) / max(1, comparedCount-1) }
	for k := range comparedCount {
		e.Chain(scaleIndex(k, e.Chains)).Begin()
		e.reference.Chain(k).Begin()
	}
	gradientsBefore, pointErrors := e.readUsage().Gradients, make([]float64, comparedCount)
	var group errgroup.Group
	for k := range comparedCount {
		group.Go(func() (err error) {
			defer e.reference.Chain(k).End()
			pointErrors[k], err = e.measurePointError(p, points[scaleIndex(k, len(points))], e.Chain(scaleIndex(k, e.Chains)), e.reference.Chain(k))
			return err
		})
	}
	err := group.Wait()
	e.takenUsage.Gradients += e.readUsage().Gradients - gradientsBefore
	return slices.Max(pointErrors), err
}

// measurePointError ends the evaluator, which has begun, as soon as it can.
func (e *Engine) measurePointError(p *initialize.Posterior, point Point, evaluator, reference likelihood.Evaluator) (float64, error) {
	evaluate := func(evaluator likelihood.Evaluator) (value float64, grad []float64, err error) {
		density, grad := p.Density(evaluator), make([]float64, len(point.Position))
		density.SelectComponent(point.Component)
		value, err = density.LogDensity(point.Position, grad)
		return value, grad, err
	}
	value, grad, err := evaluate(evaluator)
	if evaluator.End(); err != nil {
		return 0, err
	}
	expectedValue, expectedGrad, err := evaluate(reference)
	if isImpossible := !(expectedValue > math.Inf(-1)); isImpossible && !(value > math.Inf(-1)) {
		return 0, err
	}
	valueUnit, gradientUnit := 10+1e-7*math.Abs(expectedValue), 1.0
	if e.isMixed { // an error in the gradient costs only efficiency, since the sampler accepts by the value
		valueUnit, gradientUnit = 1, 3
	}
	maxError := math.Abs(value-expectedValue) / valueUnit
	for i, expected := range expectedGrad {
		maxError = max(maxError, math.Abs(grad[i]-expected)/(gradientUnit*(1+math.Abs(expected))))
	}
	return maxError, err
}
