package opencl

import (
	"fmt"
	"unsafe"
)

// A Program is compiled OpenCL C.
type Program struct {
	context *Context
	handle  uintptr
}

// Build compiles source. A failure carries the compiler's log.
func (c *Context) Build(source string) (Program, error) {
	data, size := unsafe.StringData(source), uintptr(len(source))
	handle, err := find("clCreateProgramWithSource").create(c.handle, 1, uintptr(unsafe.Pointer(&data)), uintptr(unsafe.Pointer(&size)))
	if err != nil {
		return Program{}, err
	}
	c.own("clReleaseProgram", handle)
	options := []byte("-w\x00") // some drivers print a count of warnings on the terminal
	if err := find("clBuildProgram").call(handle, 1, uintptr(unsafe.Pointer(&c.device)), uintptr(unsafe.Pointer(&options[0])), 0, 0); err != nil {
		const buildLog = 0x1183
		log, _ := find("clGetProgramBuildInfo").query(handle, c.device, buildLog)
		return Program{}, fmt.Errorf("%w, logging %q", err, text(log))
	}
	return Program{c, handle}, nil
}

// A Kernel is an entry point of a program, with its arguments set for good.
type Kernel struct{ handle, device uintptr }

// Kernel binds an entry point to its arguments, each an int, a Buffer or Shared.
func (p Program) Kernel(name string, args ...any) (Kernel, error) {
	handle, err := find("clCreateKernel").create(p.handle, uintptr(unsafe.Pointer(unsafe.StringData(name+"\x00"))))
	if err != nil {
		return Kernel{}, err
	}
	p.context.own("clReleaseKernel", handle)
	set := find("clSetKernelArg")
	for i, arg := range args {
		switch arg := arg.(type) {
		case int:
			value := int32(arg)
			err = set.call(handle, uintptr(i), unsafe.Sizeof(value), uintptr(unsafe.Pointer(&value)))
		case Buffer:
			err = set.call(handle, uintptr(i), unsafe.Sizeof(arg.handle), uintptr(unsafe.Pointer(&arg.handle)))
		case Shared:
			err = find("clSetKernelArgSVMPointer").call(handle, uintptr(i), uintptr(unsafe.Pointer(&arg[0])))
		default:
			err = fmt.Errorf("argument %d of kernel %s is a %T", i, name, arg)
		}
		if err != nil {
			return Kernel{}, err
		}
	}
	return Kernel{handle, p.context.device}, nil
}

// GroupSize returns the largest work-group, up to want, that the kernel allows and that is made of
// whole warps where it can be.
func (k Kernel) GroupSize(want int) (int, error) {
	const workGroupSize, preferredMultiple = 0x11B0, 0x11B3
	info := find("clGetKernelWorkGroupInfo")
	limit, err := info.query(k.handle, k.device, workGroupSize)
	if err != nil {
		return 0, err
	}
	multiple, err := info.query(k.handle, k.device, preferredMultiple)
	size, warp := max(min(want, int(number(limit))), 1), max(int(number(multiple)), 1)
	if size > warp {
		size -= size % warp
	}
	return size, err
}
