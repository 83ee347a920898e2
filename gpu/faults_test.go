package gpu

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"gpusample/internal/backendtest"
	"gpusample/internal/opencl"
	"gpusample/likelihood"
)

// failing makes one kind of call end in a status, once it has succeeded a number of times.
func failing(call string, after int64, status opencl.Status) (remove func()) {
	var calls atomic.Int64
	return opencl.Inject(func(name string) opencl.Status {
		if name == call && calls.Add(1) > after {
			return status
		}
		return opencl.Success
	})
}

func wantDeviceError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, ErrDevice) {
		t.Errorf("got %v, want a device error", err)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}

func TestInstallAdviceNamesAptOnlyWhereItExists(t *testing.T) {
	for _, c := range []struct {
		goos   string
		hasApt bool
	}{{"linux", true}, {"linux", false}, {"darwin", false}, {"windows", false}} {
		for _, needsLoader := range []bool{false, true} {
			if advice := formatInstallAdvice(c.goos, c.hasApt, needsLoader); strings.Contains(advice, "apt-get") != c.hasApt {
				t.Errorf("%+v: got %q", c, advice)
			}
		}
	}
}

func TestNoOpenCL(t *testing.T) {
	for call, cause := range map[string]string{"dlopen": "loader is not installed; ", "clGetPlatformIDs": "no OpenCL driver", "clGetDeviceIDs": "no OpenCL driver"} {
		t.Run(call, func(t *testing.T) {
			if call != "dlopen" {
				testDevice(t)
			}
			defer failing(call, 0, opencl.PlatformNotFound)()
			_, err := Devices()
			wantDeviceError(t, err, cause)
			if !errors.Is(err, ErrNoOpenCL) {
				t.Errorf("%v does not match ErrNoOpenCL", err)
			}
		})
	}
}

func TestNoDoubles(t *testing.T) {
	testDevice(t)
	defer failing("clGetDeviceInfo(DOUBLE_FP_CONFIG)", 0, opencl.Skip)()
	devices, err := Devices()
	if err != nil {
		t.Fatal(err)
	}
	if devices[0].HasDouble {
		t.Fatal("HasDouble is true for a driver that reports no fp64")
	}
	f := backendtest.New(t, opener(devices[0], Options{}), "poisson", 100, backendtest.Everything, 1)
	wantDeviceError(t, f.Backend.(*Backend).SetReference(nil), "fp64", "--device cpu")
	f.Check()
}

func TestFaultsAtStart(t *testing.T) {
	inBothShapes(t, func(t *testing.T, d Device, o Options) {
		for _, c := range []struct {
			call   string
			status opencl.Status
			says   string
		}{
			{"clCreateContext", opencl.DeviceNotAvailable, "CL_DEVICE_NOT_AVAILABLE; update the driver"},
			{"clBuildProgram", opencl.BuildFailure, "while building the kernel: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE"},
			{"clCreateBuffer", opencl.AllocationFailure, "fewer chains"},
			{"clEnqueueMapBuffer", opencl.OutOfHostMemory, "fewer chains"},
			{"clSetKernelArg", -49, "OpenCL error -49"},
			{"clEnqueueNDRangeKernel", opencl.AllocationFailure, "fewer chains"},
		} {
			remove := failing(c.call, 0, c.status)
			_, err := New(d, synthetic(t, 10, backendtest.Everything), 9, o)
			remove()
			wantDeviceError(t, err, d.Name, c.says, "--device cpu")
		}
	})
}

func TestFaultsInMidRun(t *testing.T) {
	inBothShapes(t, func(t *testing.T, d Device, o Options) {
		for _, c := range []struct {
			call   string
			status opencl.Status
			says   string
		}{
			{"clFinish", opencl.OutOfResources, "CL_OUT_OF_RESOURCES; close other programs"},
			{"clEnqueueNDRangeKernel", opencl.OutOfResources, "while running"},
			{"clEnqueueNDRangeKernel", opencl.Skip, "no fresh result"},
		} {
			f := backendtest.New(t, opener(d, o), "poisson", 100, backendtest.Everything, 20)
			remove := failing(c.call, 10, c.status)
			f.Together(func(chain int, e likelihood.Evaluator) {
				coef, grad := backendtest.Point(f.Cells, chain), make([]float64, f.Cells.Coefficients())
				var err error
				for call := 0; call < 100 && err == nil; call++ {
					_, err = e.Eval(coef, grad)
				}
				wantDeviceError(t, err, c.says)
			})
			remove()
			coef := backendtest.Point(f.Cells, 0)
			_, err := f.Chain(0).Eval(coef, coef)
			wantDeviceError(t, err, c.says)
		}
	})
}

func TestCloseWakesWaitingChains(t *testing.T) {
	f := backendtest.New(t, opener(testDevice(t), Options{}), "poisson", 100, backendtest.Everything, 2)
	f.Together(func(chain int, e likelihood.Evaluator) {
		if chain == 0 {
			if err := f.Close(); err != nil {
				t.Error(err)
			}
			return
		}
		coef := backendtest.Point(f.Cells, 0)
		_, err := e.Eval(coef, coef)
		wantDeviceError(t, err, "closed")
	})
}
