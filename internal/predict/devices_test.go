package predict

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/opencl"
	"gpusample/internal/table"
)

// PoCL reads its list of devices once, at the first OpenCL call.
var _ = os.Setenv("POCL_DEVICES", "pthread pthread")

// requireDevices skips the test without two usable devices, or in CI fails it.
func requireDevices(t *testing.T) {
	t.Helper()
	t.Setenv(gpu.DisableDoubleVariable, "")
	devices, err := gpu.Devices()
	if len(devices) < 2 || devices[0].Unusable+devices[1].Unusable != "" {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("there are no two usable devices: %v", err)
	}
}

func TestDevicesAgreeWithPureGo(t *testing.T) {
	requireDevices(t)
	f, data, _ := claims(t)
	data["region"] = generate(1400, func(i int) int { return i % 3 })
	data["g"].([]int)[5] = 1000 // the batch of an unseen group stays on the host
	pools := must(NewPools(must(table.New("new", data)), []string{"region"}, ""))
	run := func(device string, cores int) (numbers []float64) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		placement := Placement{must(backend.NewSelector(nil, device)), func(note string) { t.Errorf("device %s: %s", device, note) }}
		for _, kind := range []Type{Expected, Linear, Response} {
			for _, pools := range []*Pools{nil, pools} {
				p := f.predictor(data, Request{Type: kind}, Options{Pools: pools, Placement: placement})
				estimates := must(p.Summarise(t.Context(), []float64{0.1}, false))
				for unit := range p.Units() {
					e := estimates.At(unit, 0)
					numbers = append(numbers, e.Mean, e.SD, e.MCSEMean, e.Quantiles[0])
				}
			}
		}
		for _, p := range must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, placement)) {
			numbers = append(numbers, p.ELPD, p.LPD, p.K)
		}
		return numbers
	}
	expected := run(backend.CPU, 2)
	for _, device := range []string{"0", "0,1"} {
		got := run(device, 1)
		for i := range expected {
			near(t, "a result on device "+device, got[i], expected[i], 1e-9)
		}
		if !reflect.DeepEqual(got, run(device, 3)) {
			t.Errorf("the results on device %s depend on the number of cores", device)
		}
	}
}

// A gpuDriver lists a GPU that cannot be opened.
type gpuDriver struct{ backend.OpenCL }

func (gpuDriver) ListDevices() ([]gpu.Device, error) {
	return []gpu.Device{{GPU: true, HasDouble: true}}, nil
}

func TestDeviceWithoutDoubleLeavesTheRowsToTheCPU(t *testing.T) {
	requireDevices(t)
	t.Setenv(gpu.DisableDoubleVariable, "1")
	f, _, _ := claims(t)
	var notes string
	got := must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{must(backend.NewSelector(nil, "0")), func(note string) { notes += note }}))
	if !reflect.DeepEqual(got, must(LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{}))) || !strings.Contains(notes, "fp64") {
		t.Errorf("the results are not those of the CPU, or the notes %q do not name fp64", notes)
	}
}

func TestAutoTakesOnlyAGPUThatPays(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	selector := backend.Selector{Driver: gpuDriver{}, Choice: backend.Auto}
	for _, c := range []struct {
		valueCount, nanoseconds float64
		expected                int
	}{{1e9, 5, 1}, {1e6, 5, 0}, {1e12, 0.8, 0}} {
		if got := must(selector.ChoosePointwiseDevices(c.valueCount, c.nanoseconds)); len(got) != c.expected {
			t.Errorf("%+v: got %d devices", c, len(got))
		}
	}
}

func TestDeviceFailures(t *testing.T) {
	requireDevices(t)
	f, _, _ := claims(t)
	for _, c := range []struct {
		function     string
		status       opencl.Status
		expectedNote string // "" for an error
	}{
		{"clCreateBuffer", opencl.AllocationFailure, "Using the CPU"},
		{"clEnqueueNDRangeKernel", opencl.OutOfResources, ""},
		{"clEnqueueReadBuffer", opencl.Skip, ""}, // the results are stale
	} {
		var notes string
		restore := opencl.Inject(func(function string) opencl.Status {
			if function == c.function {
				return c.status
			}
			return opencl.Success
		})
		_, err := LeaveOneOut(t.Context(), f.Structure, f.draws, f.fitted, Placement{must(backend.NewSelector(nil, "0")), func(note string) { notes += note }})
		restore()
		if errors.Is(err, gpu.ErrDevice) != (c.expectedNote == "") || !strings.Contains(notes, c.expectedNote) {
			t.Errorf("%s: got the error %v and the notes %q", c.function, err, notes)
		}
	}
}
