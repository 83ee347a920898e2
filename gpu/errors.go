package gpu

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"gpusample/internal/opencl"
)

var (
	// ErrDevice matches, with errors.Is, every failure of a device or its driver.
	ErrDevice = errors.New("the OpenCL device failed")
	// ErrNoOpenCL matches the errors of a machine without a loader or a driver, as does ErrDevice.
	ErrNoOpenCL = errors.New("no OpenCL")
)

// A deviceError gives the cause and the remedy.
type deviceError struct {
	error
	absent bool
}

func (e deviceError) Unwrap() error { return e.error }

func (e deviceError) Is(target error) bool {
	return target == ErrDevice || e.absent && target == ErrNoOpenCL
}

var (
	errMemory = errors.New("too little memory")
	errStale  = errors.New("a launch reported success but returned no fresh result")
	errClosed = deviceError{error: errors.New("the device's backend is closed")}
)

// formatInstallAdvice says what to install on an operating system. Only the packages of apt are named.
func formatInstallAdvice(goos string, hasApt, needsLoader bool) string {
	switch goos {
	case "darwin":
		return "OpenCL is part of macOS, so there is nothing to install; use --device cpu"
	case "windows":
		return "install your GPU's driver, or an OpenCL runtime for your CPU"
	}
	loader, driver := "install it (ocl-icd)", "install your GPU's driver, or PoCL to use the CPU"
	if hasApt {
		loader, driver = "install it (apt-get install ocl-icd-libopencl1)", driver+" (apt-get install pocl-opencl-icd)"
	}
	if needsLoader {
		return loader + ", then " + driver
	}
	return driver
}

func noOpenCL(cause error) error {
	_, aptErr := exec.LookPath("apt-get")
	needsLoader := errors.Is(cause, opencl.ErrNoLoader)
	remedy := formatInstallAdvice(runtime.GOOS, aptErr == nil, needsLoader)
	if !needsLoader && exists(nvidiaNode) {
		remedy = "this machine has an NVIDIA GPU, so try setting OCL_ICD_VENDORS=libnvidia-opencl.so.1"
	}
	return deviceError{fmt.Errorf("%w; %s", cause, remedy), true}
}

// IsOutOfMemory reports whether err means that a device has too little memory for a model.
func IsOutOfMemory(err error) bool {
	return errors.Is(err, errMemory) || errors.Is(err, opencl.AllocationFailure) ||
		errors.Is(err, opencl.OutOfHostMemory) || errors.Is(err, opencl.InvalidBufferSize)
}

// failed words an error that came up while the device was doing something, such as "building the kernel".
func (d Device) failed(doing string, cause error) error {
	remedy := "update the driver"
	if IsOutOfMemory(cause) {
		remedy = "free some of its memory, run fewer chains, list more devices in --device"
	}
	if errors.Is(cause, opencl.OutOfResources) { // also what NVIDIA reports after a reset
		remedy = "close other programs that use it, update the driver"
	}
	return deviceError{error: fmt.Errorf("device %d (%s), while %s: %w; %s, or use --device cpu", d.Index, d.Name, doing, cause, remedy)}
}

// check refuses a device that cannot run the kernels.
func (d Device) check() error {
	if d.Unusable == "" {
		return nil
	}
	return deviceError{error: fmt.Errorf("device %d (%s) is unusable: %s; choose another device, or use --device cpu", d.Index, d.Name, d.Unusable)}
}
