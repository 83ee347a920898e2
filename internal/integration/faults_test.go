package integration

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/opencl"
	"gpusample/internal/run"
)

var errLost = fmt.Errorf("%w: it fell off the bus", gpu.ErrDevice)

var midRunFaults = map[string]faultInjector{
	"fell off":      func([]float64) error { return errLost },
	"wrong numbers": func(grad []float64) error { grad[1]++; return nil },
	"off by NaN":    func(grad []float64) error { grad[0] = math.NaN(); return nil },
}

// injectFaultFromPhase makes device 0 go wrong once the run reports a phase.
func injectFaultFromPhase(phase string, injectFault faultInjector, o *run.Options) {
	var broken atomic.Bool
	o.Driver = newFakeDriver(func(grad []float64) error {
		if broken.Load() {
			return injectFault(grad)
		}
		return nil
	})
	o.Progress = func(p run.Progress) { broken.CompareAndSwap(false, p.Phase == phase) }
}

func TestNamedDeviceFailsInMidRun(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	for expectedMessage, injectFault := range midRunFaults {
		for _, phase := range []string{"setup", "warm-up", "sampling"} {
			t.Run(expectedMessage+" after "+phase, func(t *testing.T) {
				o := run.Options{Out: t.TempDir(), Device: "0", CheckpointInterval: 2 * time.Millisecond}
				injectFaultFromPhase(phase, injectFault, &o)
				_, err := run.Run(t.Context(), spec, o)
				assertError(t, err, gpu.ErrDevice, expectedMessage)
				assertError(t, err, run.ErrUnfinished, "")
				runToEnd(t, config.Spec{}, run.Options{Out: o.Out, Resume: true, Device: backend.CPU})
				assertSameDraws(t, o.Out, expected)
			})
		}
	}
}

// newExpensiveSpec has a gradient for which DeviceAuto prefers a device.
func newExpensiveSpec(t *testing.T) (config.Spec, run.Options) {
	spec, o := newGroupedSpec(t)
	spec.Family, spec.Formula, spec.Chains, spec.Warmup, spec.ESS, spec.Draws = "student", "y ~ x", 1, 10, 0, 8
	o.Device = backend.Auto
	for rows := 10_000; ; rows *= 2 {
		writeFile(t, spec.Data, generateGroupedCSV(rows, 1))
		if (backend.Selector{}).ShouldUseDevice(buildModel(t, spec, nil)) {
			return spec, o
		}
	}
}

func runOnCPUWithNote(t *testing.T, spec config.Spec, o run.Options, substring string) string {
	t.Helper()
	var notes string
	o.Note = func(text string) { notes += text + "\n" }
	if m := runToEnd(t, spec, o); m.Device != backend.CPU || !strings.Contains(notes, substring) {
		t.Errorf("ended on %s with the notes %q, expected the CPU and %q", m.Device, notes, substring)
	}
	return notes
}

func TestAutoFallsBackToTheCPU(t *testing.T) {
	spec, _ := newExpensiveSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	for expectedMessage, injectFault := range midRunFaults {
		t.Run(expectedMessage, func(t *testing.T) {
			o := run.Options{Out: t.TempDir()}
			injectFaultFromPhase("warm-up", injectFault, &o)
			runOnCPUWithNote(t, spec, o, expectedMessage)
			assertSameDraws(t, o.Out, expected)
		})
	}
}

func TestMissingOpenCLIsNotAFailure(t *testing.T) {
	defer injectAt("dlopen", opencl.PlatformNotFound)()
	spec, o := newExpensiveSpec(t)
	if notes := runOnCPUWithNote(t, spec, o, "Using the CPU"); strings.Contains(notes, "fail") {
		t.Errorf("the notes are %q", notes)
	}
	_, err := run.Run(t.Context(), spec, run.Options{Device: "0"})
	assertError(t, err, gpu.ErrDevice, "install")
}

func injectAt(call string, status opencl.Status) (remove func()) {
	return opencl.Inject(func(name string) opencl.Status {
		if name == call {
			return status
		}
		return opencl.Success
	})
}

func TestDeviceThatFailsToOpenKeepsEarlierWork(t *testing.T) {
	spec, o := newGroupedSpec(t)
	runUntil(t, spec, o, matchPhase("sampling"))
	before := readDirectory(t, o.Out)
	driver := newFakeDriver(midRunFaults["wrong numbers"])
	_, err := run.Run(t.Context(), spec, run.Options{Out: o.Out, Driver: driver, Device: "0", Force: true})
	assertError(t, err, gpu.ErrDevice, "wrong numbers")
	assertUnchanged(t, o.Out, before)

	driver.openErr = errLost
	for _, force := range []bool{false, true} {
		_, err := run.Run(t.Context(), spec, run.Options{Out: o.Out, Driver: driver, Device: "0", Force: force, Resume: !force})
		assertError(t, err, gpu.ErrDevice, "fell off")
		assertUnchanged(t, o.Out, before)
	}
}

func TestResumeKeepsTheDevice(t *testing.T) {
	spec, o := newGroupedSpec(t)
	o.Device, o.Driver = "0", newFakeDriver(nil)
	runUntil(t, spec, o, matchPhase("setup"))
	if m := runToEnd(t, config.Spec{}, run.Options{Out: o.Out, Resume: true, Driver: o.Driver}); m.Device != "fake" {
		t.Errorf("resumed on %s", m.Device)
	}
	missing := fakeDriver{listErr: errors.Join(gpu.ErrDevice, gpu.ErrNoOpenCL)}
	runOnCPUWithNote(t, config.Spec{Draws: 2000}, run.Options{Out: o.Out, Resume: true, Driver: missing}, "Going on with the CPU")
}

func TestFaultsOfARealDriver(t *testing.T) {
	devices, err := gpu.Devices()
	if err != nil || devices[0].Unusable != "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("no usable device: ", err)
		}
		t.Skip("no usable device: ", err)
	}
	for _, c := range []struct {
		call            string
		status          opencl.Status
		expectedMessage string
	}{
		{"clBuildProgram", opencl.BuildFailure, "building the kernel"},
		{"clCreateBuffer", opencl.AllocationFailure, "memory"},
		{"clEnqueueNDRangeKernel", opencl.OutOfResources, "CL_OUT_OF_RESOURCES"},
	} {
		t.Run(c.expectedMessage, func(t *testing.T) {
			defer injectAt(c.call, c.status)()
			spec, o := newExpensiveSpec(t)
			_, err := run.Run(t.Context(), spec, run.Options{Out: o.Out, Device: strconv.Itoa(devices[0].Index)})
			assertError(t, err, gpu.ErrDevice, c.expectedMessage)
			if devices[0].GPU || devices[0].CPU { // else auto would not try it
				runOnCPUWithNote(t, spec, o, c.expectedMessage)
			}
		})
	}
}
