package opencl

import "golang.org/x/sys/windows"

func openLibrary() (uintptr, error) {
	handle, err := windows.LoadLibraryEx("OpenCL.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(handle), err
}

func symbol(library uintptr, name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(library), name)
	return address
}

// KeepSignals does nothing on Windows, which has no signal handlers for a driver to replace.
func KeepSignals() (restore func()) { return func() {} }
