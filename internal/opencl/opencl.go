// Package opencl binds the few OpenCL calls that the project needs. The loader is opened at run
// time, so one binary built without cgo runs with or without a driver.
package opencl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Errors of a machine without OpenCL.
var (
	ErrNoLoader = errors.New("the OpenCL loader is not installed")
	ErrNoDriver = errors.New("no OpenCL driver offers a device")
)

var library = sync.OnceValues(func() (uintptr, error) {
	tunePoCL()
	return openLibrary()
})

// A Fault stands between the binding and the driver, for tests. It is given the name of each call,
// such as "clFinish", "clGetDeviceInfo(DOUBLE_FP_CONFIG)" or "dlopen", and returns Success to let
// it through, Skip to drop it silently, or the status with which it fails.
type Fault func(call string) Status

var injected atomic.Pointer[Fault]

// Inject puts a fault in force until remove is called.
func Inject(fault Fault) (remove func()) {
	injected.Store(&fault)
	return func() { injected.Store(nil) }
}

func intercept(call string) Status {
	if fault := injected.Load(); fault != nil {
		return (*fault)(call)
	}
	return Success
}

// A function is an entry point of the loader.
type function struct {
	name    string
	address uintptr // 0 if the loader is too old to have it
}

func find(name string) function {
	handle, err := library()
	if err != nil {
		return function{name: name}
	}
	return function{name, symbol(handle, name)}
}

//go:uintptrescapes
func (f function) invoke(args ...uintptr) (uintptr, error) {
	switch status := intercept(f.name); {
	case status == Skip:
		return 0, nil
	case status != Success:
		return 0, f.check(status)
	case f.address == 0:
		return 0, f.check(InvalidOperation)
	}
	result, _, _ := purego.SyscallN(f.address, args...)
	return result, nil
}

// call serves the functions that return a status.
//
//go:uintptrescapes
func (f function) call(args ...uintptr) error {
	result, err := f.invoke(args...)
	if err != nil {
		return err
	}
	return f.check(Status(int32(result)))
}

// create serves the functions that return an object and write a status through a last argument.
//
//go:uintptrescapes
func (f function) create(args ...uintptr) (uintptr, error) {
	status := new(Status)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(status)
	object, err := f.invoke(append(args, uintptr(unsafe.Pointer(status)))...)
	if err != nil {
		return 0, err
	}
	return object, f.check(*status)
}

func (f function) check(status Status) error {
	if status == Success {
		return nil
	}
	return fmt.Errorf("%s failed with %w", f.name, status)
}

// query reads a property of unknown size from one of the clGet...Info functions.
func (f function) query(subject ...uintptr) ([]byte, error) {
	size := new(uintptr)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(size)
	if err := f.call(append(subject, 0, 0, uintptr(unsafe.Pointer(size)))...); err != nil || *size == 0 {
		return nil, err
	}
	value := make([]byte, *size)
	pinner.Pin(&value[0])
	return value, f.call(append(subject, *size, uintptr(unsafe.Pointer(&value[0])), 0)...)
}

// text decodes a property that is a C string.
func text(value []byte) string {
	return strings.Trim(string(value), "\x00 \n")
}

// number decodes a property of 4 or 8 bytes on a little-endian host. An absent one is 0.
func number(value []byte) int64 {
	var word [8]byte
	copy(word[:], value)
	return int64(binary.LittleEndian.Uint64(word[:]))
}

// foreign views memory that the driver owns.
func foreign(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

// Bytes views a slice of numbers, or of structs of numbers, as bytes.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// View is the inverse of Bytes.
func View[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}
