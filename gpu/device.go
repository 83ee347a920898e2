// Package gpu evaluates a likelihood on an OpenCL device, for many chains in one launch.
package gpu

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"gpusample/internal/opencl"
)

// A Device is a GPU, or other hardware behind an OpenCL driver.
type Device struct {
	Index                  int // its place in Devices
	Name, Platform, Driver string
	GPU, CPU               bool  // neither for an accelerator or an emulator
	Memory                 int64 // bytes
	ComputeUnits           int
	Lanes                  int    // chains in an fp64 vector, and half of those in an fp32 vector; 1 on a GPU
	HasDouble              bool   // it supports fp64
	Unusable               string // why the kernels cannot run on it, or ""

	cl opencl.Device
}

// DisableDoubleVariable is the environment variable that, if it is 1, makes every device one without fp64.
const DisableDoubleVariable = "GPUSAMPLE_DISABLE_FP64"

// Devices lists the devices, GPUs first and then CPUs. Where there is none, the error matches ErrNoOpenCL.
func Devices() ([]Device, error) {
	found, err := opencl.Devices()
	if err != nil {
		return nil, noOpenCL(err)
	}
	slices.SortStableFunc(found, func(a, b opencl.Device) int { return cmp.Compare(a.Kind, b.Kind) })
	devices := make([]Device, len(found))
	for i, cl := range found {
		devices[i] = Device{
			Index: i, Name: cl.Name, Platform: cl.Platform, Driver: cl.Driver, GPU: cl.Kind == opencl.GPU, CPU: cl.Kind == opencl.CPU,
			Memory: cl.Memory, ComputeUnits: cl.ComputeUnits, Lanes: chooseLaneCount(cl), HasDouble: cl.Doubles && os.Getenv(DisableDoubleVariable) != "1",
			Unusable: unusable(cl), cl: cl,
		}
	}
	return excludeUngrantedGPUs(devices), nil
}

func chooseLaneCount(d opencl.Device) int {
	switch {
	case d.Kind == opencl.GPU:
		return 1
	case d.VectorWidth >= 16:
		return 8
	}
	return 4 // on narrower hardware too, where it shares each load of the data
}

func unusable(d opencl.Device) string {
	switch {
	case !d.Available:
		return "its driver reports it as unavailable"
	case !d.Compiler:
		return "its driver has no compiler"
	}
	return ""
}

const nvidiaNode = "/dev/nvidiactl"

func exists(pattern string) bool {
	matches, _ := filepath.Glob(pattern)
	return len(matches) > 0
}
