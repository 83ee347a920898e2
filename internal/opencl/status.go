package opencl

import "fmt"

// A Status is an OpenCL error code. The binding's errors match theirs with errors.Is.
type Status int32

// The statuses that callers tell apart.
const (
	Success              Status = 0
	Skip                 Status = 1 // only from a Fault
	DeviceNotFound       Status = -1
	DeviceNotAvailable   Status = -2
	CompilerNotAvailable Status = -3
	AllocationFailure    Status = -4
	OutOfResources       Status = -5
	OutOfHostMemory      Status = -6
	BuildFailure         Status = -11
	InvalidOperation     Status = -59
	InvalidBufferSize    Status = -61
	PlatformNotFound     Status = -1001
)

var statusNames = map[Status]string{
	DeviceNotFound:       "CL_DEVICE_NOT_FOUND",
	DeviceNotAvailable:   "CL_DEVICE_NOT_AVAILABLE",
	CompilerNotAvailable: "CL_COMPILER_NOT_AVAILABLE",
	AllocationFailure:    "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	OutOfResources:       "CL_OUT_OF_RESOURCES",
	OutOfHostMemory:      "CL_OUT_OF_HOST_MEMORY",
	BuildFailure:         "CL_BUILD_PROGRAM_FAILURE",
	InvalidOperation:     "CL_INVALID_OPERATION",
	InvalidBufferSize:    "CL_INVALID_BUFFER_SIZE",
	PlatformNotFound:     "CL_PLATFORM_NOT_FOUND_KHR",
}

func (s Status) Error() string {
	if name, ok := statusNames[s]; ok {
		return name
	}
	return fmt.Sprintf("OpenCL error %d", int32(s))
}
