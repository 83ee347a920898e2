package opencl

import (
	"cmp"
	"fmt"
	"sync"
	"unsafe"
)

// A Device is what a driver says of one of its devices. What it will not say is left zero.
type Device struct {
	id                     uintptr
	Name, Platform, Driver string
	Kind                   Kind
	Available, Compiler    bool
	Doubles                bool
	SharesMemory           bool  // it has fine-grained shared virtual memory
	Memory, MaxBuffer      int64 // bytes
	ComputeUnits           int
	VectorWidth            int // floats in one native vector
}

// Kind is the class of hardware behind a device.
type Kind int

// The kinds, in order of preference.
const (
	GPU Kind = iota
	CPU
	Other // an accelerator, an emulator or a custom device
)

// classifyDevice reads a CL_DEVICE_TYPE bit field. An emulator such as Oclgrind sets several types at once.
func classifyDevice(deviceType int64) Kind {
	switch deviceType &^ typeDefault {
	case typeGPU:
		return GPU
	case typeCPU:
		return CPU
	}
	return Other
}

const (
	typeDefault = 1 << 0
	typeCPU     = 1 << 1
	typeGPU     = 1 << 2
	typeAll     = 0xFFFFFFFF

	fineGrainBuffer = 1 << 1
	maxListed       = 64 // platforms, and devices of a platform
)

// listing serialises Devices: while PoCL initialises on one thread, it returns null devices to the others.
var listing sync.Mutex

// Devices lists the devices of all drivers. A broken driver does not hide the others.
func Devices() ([]Device, error) {
	listing.Lock()
	defer listing.Unlock()
	defer KeepSignals()()
	if _, err := library(); err != nil || intercept("dlopen") != Success {
		return nil, ErrNoLoader
	}
	var devices []Device
	var platforms, ids [maxListed]uintptr
	var platformCount, count uint32
	failure := find("clGetPlatformIDs").call(maxListed, uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&platformCount)))
	for _, platform := range platforms[:min(platformCount, maxListed)] {
		err := find("clGetDeviceIDs").call(platform, typeAll, maxListed, uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count)))
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		for _, id := range ids[:min(count, maxListed)] {
			devices = append(devices, describe(platform, id))
		}
	}
	if len(devices) == 0 {
		return nil, fmt.Errorf("%w (%w)", ErrNoDriver, cmp.Or(failure, error(DeviceNotFound)))
	}
	return devices, nil
}

func describe(platform, id uintptr) Device {
	info := func(name string, property uintptr) []byte {
		f := find("clGetDeviceInfo")
		f.name += "(" + name + ")"
		value, _ := f.query(id, property) // older drivers refuse newer properties
		return value
	}
	const platformName = 0x0902
	name, _ := find("clGetPlatformInfo").query(platform, platformName)
	return Device{
		id:           id,
		Name:         text(info("NAME", 0x102B)),
		Platform:     text(name),
		Driver:       text(info("DRIVER_VERSION", 0x102D)),
		Kind:         classifyDevice(number(info("TYPE", 0x1000))),
		Available:    number(info("AVAILABLE", 0x1027)) != 0,
		Compiler:     number(info("COMPILER_AVAILABLE", 0x1028)) != 0,
		Doubles:      number(info("DOUBLE_FP_CONFIG", 0x1032)) != 0,
		SharesMemory: number(info("SVM_CAPABILITIES", 0x1053))&fineGrainBuffer != 0,
		Memory:       number(info("GLOBAL_MEM_SIZE", 0x101F)),
		MaxBuffer:    number(info("MAX_MEM_ALLOC_SIZE", 0x1010)),
		ComputeUnits: int(number(info("MAX_COMPUTE_UNITS", 0x1002))),
		VectorWidth:  int(number(info("NATIVE_VECTOR_WIDTH_FLOAT", 0x103A))),
	}
}
