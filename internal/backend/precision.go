package backend

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gpusample/cpu"
	"gpusample/internal/initialize"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/likelihood"
)

// The precisions besides Auto.
const (
	Double = "double"
	Mixed  = "mixed"
)

// These bound the largest error of mixed precision's log density at several points, in nats. A smooth error of x nats
// could move a mean by about x/2 posterior sds; rounding noise averages out, and moves it far less.
const (
	MixedTolerance          = 0.02 // under Auto, before sampling
	requestedMixedTolerance = 0.05
	// recheckFactor widens them during sampling, so that noise near the bound does not discard a fit by chance.
	recheckFactor       = 3
	grossMixedTolerance = 1
)

// ErrPrecision matches the error of a comparison that mixed precision has failed.
var ErrPrecision = errors.New("mixed precision is too inaccurate for this model")

// ValidatePrecision rejects a precision that is neither empty, Auto, Double nor Mixed.
func ValidatePrecision(precision string) error {
	if !slices.Contains([]string{"", Auto, Double, Mixed}, precision) {
		return inputerr.Errorf("precision is %q, and must be auto, double or mixed", precision)
	}
	return nil
}

// SupportsMixed reports whether UseMixed may be called.
func (e *Engine) SupportsMixed() bool {
	_, ok := e.Backend.(likelihood.PrecisionSwitcher)
	return ok
}

// SupportsDouble is false for a device without fp64, which is inaccurate until UseMixed or UseDouble.
func (e *Engine) SupportsDouble() bool {
	switcher, ok := e.Backend.(likelihood.PrecisionSwitcher)
	return !ok || switcher.SupportsDouble()
}

// GetSetupBackend returns a backend in double precision with e.Chains chains, for use before UseMixed.
func (e *Engine) GetSetupBackend(m *model.Model) likelihood.Backend {
	if e.SupportsDouble() {
		return e.Backend
	}
	return cpu.New(m.Cells, e.Chains)
}

// ShouldTryMixed reports whether a new fit with the requested precision starts in mixed precision, if that is accurate.
func (e *Engine) ShouldTryMixed(m *model.Model, requested string) bool {
	return e.SupportsMixed() && prefersMixed(m, requested, e.SupportsDouble())
}

// UseMixed switches to mixed precision about the mode with most mass.
func (e *Engine) UseMixed(p *initialize.Posterior) error {
	return e.UseMixedAbout(p.Density(nil).Coefficients(p.Config.Starts[0]))
}

// UseMixedAbout switches to mixed precision about the reference coefficients.
func (e *Engine) UseMixedAbout(reference []float64) error {
	e.isMixed = true
	return e.Backend.(likelihood.PrecisionSwitcher).SetReference(append([]float64{}, reference...)) // nil would select double precision
}

// UseDouble switches to double precision. If the device has no fp64, it closes that and becomes a pure-Go engine.
func (e *Engine) UseDouble(m *model.Model) error {
	switch {
	case !e.SupportsDouble():
		_ = e.Close() // nothing depends on the device any more
		*e = *newCPUEngine(m, e.Chains)
	case e.isMixed:
		e.isMixed = false
		return e.Backend.(likelihood.PrecisionSwitcher).SetReference(nil)
	}
	return nil
}

// ProbePrecision returns an error that matches ErrPrecision unless the error of mixed precision is negligible around
// every mode. The result does not depend on a fit's seed.
func (e *Engine) ProbePrecision(m *model.Model, p *initialize.Posterior, requested string) error {
	return e.compareMixed(m, p, drawProbePoints(p), getMixedTolerance(requested))
}

// RecheckPrecision is ProbePrecision at the chains' points. It does nothing in double precision.
func (e *Engine) RecheckPrecision(m *model.Model, p *initialize.Posterior, points []Point, requested string) error {
	if !e.isMixed {
		return nil
	}
	return e.compareMixed(m, p, points, recheckFactor*getMixedTolerance(requested))
}

func getMixedTolerance(requested string) float64 {
	if requested == Mixed {
		return requestedMixedTolerance
	}
	return MixedTolerance
}

func (e *Engine) compareMixed(m *model.Model, p *initialize.Posterior, points []Point, tolerance float64) error {
	for chunk := range slices.Chunk(points, e.Chains) { // there may be more points than chains
		maxError, err := e.MeasureError(m, p, chunk)
		if err != nil {
			return err
		}
		if !(maxError <= tolerance) {
			return fmt.Errorf("%w: its error %.2g exceeds the tolerance %g", ErrPrecision, maxError, tolerance)
		}
	}
	return nil
}

// drawProbePoints returns points around each mode, within a posterior sd in every coordinate.
func drawProbePoints(p *initialize.Posterior) []Point {
	random, points := rand.New(rand.NewPCG(1, 2)), make([]Point, maxComparedChains)
	for k := range points {
		component := k % len(p.Config.Starts)
		points[k] = Point{component, slices.Clone(p.Config.Starts[component])}
		for i := range points[k].Position {
			points[k].Position[i] += 2*random.Float64() - 1
		}
	}
	return points
}
