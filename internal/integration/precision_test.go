package integration

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/likelihood"
)

// A switchingDriver's device is the pure-Go backend. In mixed precision its log-likelihood has noise of 1e-6 nats,
// and of largeError nats once it has served accurateCount gradients.
type switchingDriver struct {
	hasDouble     bool
	accurateCount int64
	largeError    float64
}

type switchingBackend struct {
	likelihood.Backend
	switchingDriver
	isMixed                   bool
	gradientCount, mixedCount atomic.Int64
}

type switchingChain struct {
	likelihood.Evaluator
	backend *switchingBackend
}

func (d switchingDriver) ListDevices() ([]gpu.Device, error) {
	return []gpu.Device{{Name: "fake", CPU: true, Lanes: 4, HasDouble: d.hasDouble}}, nil
}

func (d switchingDriver) OpenDevice(_ gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	return &switchingBackend{Backend: cpu.New(cells, chains), switchingDriver: d, isMixed: !d.hasDouble}, nil
}

func (b *switchingBackend) SupportsDouble() bool { return b.hasDouble }

func (b *switchingBackend) SetReference(reference []float64) error {
	b.isMixed = reference != nil
	return nil
}

func (b *switchingBackend) ReadUsage() likelihood.Usage {
	return likelihood.Usage{Gradients: int(b.gradientCount.Load()), BusySeconds: float64(b.gradientCount.Load())}
}

func (b *switchingBackend) Chain(index int) likelihood.Evaluator {
	return switchingChain{b.Backend.Chain(index), b}
}

func (c switchingChain) Eval(coef, grad []float64) (float64, error) {
	value, err := c.Evaluator.Eval(coef, grad)
	if b := c.backend; b.gradientCount.Add(1) > 0 && b.isMixed {
		amplitude := 1e-6
		if b.mixedCount.Add(1) > b.accurateCount {
			amplitude = b.largeError
		}
		value += amplitude * math.Sin(1e6*coef[0])
	}
	return value, err
}

var accurateDriver = switchingDriver{hasDouble: true, accurateCount: math.MaxInt64}

// runWithNotes is runToEnd, and also returns the run's notes.
func runWithNotes(t *testing.T, spec config.Spec, o run.Options) (savedfit.Manifest, string) {
	t.Helper()
	var notes []string
	o.Note = func(note string) { notes = append(notes, note) }
	manifest := runToEnd(t, spec, o)
	return manifest, strings.Join(notes, "\n")
}

func TestInaccurateMixedPrecisionGivesTheDrawsOfDouble(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	for name, c := range map[string]struct {
		driver                                  switchingDriver
		precision, expectedDevice, expectedNote string
	}{
		"at the probe":                  {switchingDriver{true, 0, 0.1}, backend.Mixed, "fake", "Using double precision: mixed precision is too inaccurate"},
		"during sampling":               {switchingDriver{true, 100, 0.5}, backend.Mixed, "fake", "Sampling afresh in double precision"},
		"at the probe, without fp64":    {switchingDriver{false, 0, 0.04}, backend.Auto, backend.CPU, "fake has no double precision"},
		"during sampling, without fp64": {switchingDriver{false, 100, 0.2}, backend.Auto, backend.CPU, "Sampling afresh in double precision"},
		"double requested without fp64": {switchingDriver{false, math.MaxInt64, 0}, backend.Double, backend.CPU, "fake has no double precision"},
	} {
		t.Run(name, func(t *testing.T) {
			o := run.Options{Out: t.TempDir(), Device: "0", Precision: c.precision, Driver: c.driver}
			manifest, notes := runWithNotes(t, spec, o)
			if manifest.Precision != backend.Double || manifest.Device != c.expectedDevice || !strings.Contains(notes, c.expectedNote) {
				t.Errorf("got the precision %q on %q, with the notes %q", manifest.Precision, manifest.Device, notes)
			}
			assertSameDraws(t, o.Out, expected)
		})
	}
}

func TestResumeKeepsThePrecision(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	o := run.Options{Out: t.TempDir(), Device: "0", Precision: backend.Mixed, Driver: accurateDriver}
	expected, manifest := o.Out, runToEnd(t, spec, o)
	if g := manifest.Gradients; manifest.Precision != backend.Mixed || g.Device < g.Setup+g.Warmup+g.Sampling || manifest.Seconds.DeviceBusy == 0 {
		t.Errorf("got the precision %q, the gradients %+v and the seconds %+v", manifest.Precision, g, manifest.Seconds)
	}
	for _, phase := range []string{"setup", "warm-up", "sampling"} {
		if o.Out = t.TempDir(); !runUntil(t, spec, o, matchPhase(phase)) {
			t.Fatalf("the fit ended before its %s", phase)
		}
		runToEnd(t, spec, run.Options{Out: o.Out, Resume: true, Driver: accurateDriver})
		assertSameDraws(t, o.Out, expected)
	}
	extension := run.Options{Out: o.Out, Resume: true, Precision: backend.Double, Driver: accurateDriver}
	if precision := runToEnd(t, config.Spec{Draws: 2 * manifest.Draws}, extension).Precision; precision != backend.Double {
		t.Errorf("an extension in double precision recorded %q", precision)
	}
}

func TestAutoPrecisionFollowsTheCost(t *testing.T) {
	cheap, _ := newGroupedSpec(t)
	expensive, _ := newExpensiveSpec(t)
	for expected, spec := range map[string]config.Spec{backend.Double: cheap, backend.Mixed: expensive} {
		if got := runToEnd(t, spec, run.Options{Device: "0", Driver: accurateDriver}).Precision; got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestPrecisionAndDeviceChoice(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	if m := runToEnd(t, spec, run.Options{Precision: backend.Mixed, Driver: accurateDriver}); m.Device != "fake" || m.Precision != backend.Mixed {
		t.Errorf("mixed precision on the default device gave %q on %q", m.Precision, m.Device)
	}
	m, notes := runWithNotes(t, spec, run.Options{Precision: backend.Mixed, Device: backend.CPU})
	if m.Precision != backend.Double || m.Gradients.Device != 0 || !strings.Contains(notes, "needs an OpenCL device") {
		t.Errorf("mixed precision on the CPU gave %q, %d gradients on a device and the notes %q", m.Precision, m.Gradients.Device, notes)
	}
	_, err := run.Run(t.Context(), spec, run.Options{Precision: "single"})
	assertError(t, err, inputerr.ErrInput, `precision is "single"`)
}
