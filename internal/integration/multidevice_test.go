//go:build unix

package integration

import (
	"fmt"
	"math"
	"os"
	"testing"

	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/backendtest"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/multidevice"
	"gpusample/internal/opencl"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/likelihood"
)

// PoCL reads its list of devices once, at the first OpenCL call of this process and of each child job.
var _ = os.Setenv("POCL_DEVICES", "pthread pthread")

// findEqualDevices returns two devices of the same model. Without them it skips the test, or in CI fails it.
func findEqualDevices(t *testing.T) []gpu.Device {
	t.Helper()
	devices, err := gpu.Devices()
	for i := 1; i < len(devices); i++ {
		if devices[i].Unusable == "" && devices[i].Name == devices[i-1].Name {
			return devices[i-1 : i+1]
		}
	}
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("there are no two equal devices among %d: %v", len(devices), err)
	return nil
}

func formatChoice(devices []gpu.Device) string {
	return fmt.Sprintf("%d,%d", devices[0].Index, devices[1].Index)
}

func TestTwoDevicesGiveTheDrawsOfOne(t *testing.T) {
	devices := findEqualDevices(t)
	spec, o := newGroupedSpec(t)
	spec.Chains, o.Device = 0, formatChoice(devices)
	if manifest := runToEnd(t, spec, o); manifest.Device != devices[0].Name+" + "+devices[1].Name {
		t.Errorf("the manifest's device is %q", manifest.Device)
	}
	assertSameDraws(t, o.Out, runUninterrupted(t, fmt.Sprint(devices[0].Index), spec))
}

func TestTwoDevicesSwitchToMixedPrecision(t *testing.T) {
	devices := findEqualDevices(t)
	spec, _ := newGroupedSpec(t)
	var directories []string
	for _, choice := range []string{fmt.Sprint(devices[0].Index), formatChoice(devices)} {
		o := run.Options{Out: t.TempDir(), Device: choice, Precision: backend.Mixed}
		if m := runToEnd(t, spec, o); m.Precision != backend.Mixed || m.Gradients.Device < m.Gradients.Sampling || !(m.Seconds.DeviceBusy > 0) {
			t.Errorf("device %s: got %s precision, the gradients %+v and the seconds %+v", choice, m.Precision, m.Gradients, m.Seconds)
		}
		directories = append(directories, o.Out)
	}
	assertSameDraws(t, directories[1], directories[0])
}

func TestTwoDevicesSurviveKills(t *testing.T) {
	replaceDuringTest(t, killDevice, formatChoice(findEqualDevices(t)))
	replaceDuringTest(t, killedFits, 2)
	TestKills(t)
}

// A smallMemoryDriver's devices hold at most maxCells cells.
type smallMemoryDriver struct {
	backend.OpenCL
	maxCells int
}

func (d smallMemoryDriver) OpenDevice(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	if cells.Count > d.maxCells {
		return nil, opencl.AllocationFailure
	}
	return d.OpenCL.OpenDevice(device, cells, chains)
}

func TestCellsThatOutgrowOneDevice(t *testing.T) {
	devices := findEqualDevices(t)
	spec, o := newGroupedSpec(t)
	o.Device, o.Driver = formatChoice(devices), smallMemoryDriver{maxCells: buildModel(t, spec, nil).Cells.Count - 1}
	runUntil(t, spec, o, matchPhase("sampling"))
	o.Resume = true
	resumed, err := run.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	defer resumed.Close()
	uninterrupted := run.Options{Out: t.TempDir(), Device: o.Device, Driver: o.Driver}
	runToEnd(t, spec, uninterrupted)
	assertSameDraws(t, o.Out, uninterrupted.Out)

	reference, err := run.Run(t.Context(), spec, run.Options{Device: backend.CPU})
	if err != nil {
		t.Fatal(err)
	}
	defer reference.Close()
	got, expected := summariseFit(t, resumed), summariseFit(t, reference)
	for i, e := range expected {
		if z := (got[i].Mean - e.Mean) / math.Hypot(got[i].MCSEMean, e.MCSEMean); !(math.Abs(z) < 5) {
			t.Errorf("the mean of variable %d is %v, which is %.1f MCSE from %v on the CPU", i, got[i].Mean, z, e.Mean)
		}
	}
}

// Chains that begin and end at different times must not deadlock across the devices' batches.
func TestShardsOnDevicesServeStaggeredChains(t *testing.T) {
	devices := findEqualDevices(t)
	backendtest.Chains(t, func(cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
		return multidevice.New(devices, cells, chains, smallMemoryDriver{maxCells: cells.Count - 1}.OpenDevice)
	})
}

func TestInvalidDeviceLists(t *testing.T) {
	spec, o := newGroupedSpec(t)
	o.Driver = newFakeDriver(nil)
	for choice, expected := range map[string]string{
		"0,0": "device 0 twice", "0, 00": "device 0 twice", "0,cpu": "cpu cannot be part of a list", "auto,1": "auto cannot be part of a list",
		"0,": "such as 0,1", ",": "such as 0,1", "0,-1": "such as 0,1", "0 1": "such as 0,1", "0-1": "such as 0,1", "0,7": "there is no device 7",
	} {
		o.Device = choice
		_, err := run.Run(t.Context(), spec, o)
		assertError(t, err, inputerr.ErrInput, expected)
	}
}

func summariseFit(t *testing.T, fit *savedfit.Fit) []diagnostics.Summary {
	t.Helper()
	summary, err := fit.Summary()
	if err != nil {
		t.Fatal(err)
	}
	return summary
}
