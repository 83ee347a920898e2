//go:build !windows

package opencl

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

func openLibrary() (uintptr, error) {
	path := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		path = "/System/Library/Frameworks/OpenCL.framework/Versions/Current/OpenCL"
	}
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func symbol(library uintptr, name string) uintptr {
	address, _ := purego.Dlsym(library, name)
	return address
}

// A sigaction is C's struct, oversized. Only its first word, the handler, is the same on all systems.
type sigaction [32]uintptr

func swapAction(signal int, next *sigaction) (previous sigaction) {
	purego.SyscallN(symbol(purego.RTLD_DEFAULT, "sigaction"), uintptr(signal), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)))
	return previous
}

var signals struct {
	sync.Mutex
	saved     [32]*sigaction
	goHandler uintptr
}

// KeepSignals notes the signal handlers, and restore puts back those that a driver replaced meanwhile.
// PoCL and its LLVM take over 15 signals when they find devices, build, or first launch a kernel.
func KeepSignals() (restore func()) {
	restore = func() {
		signals.Lock()
		defer signals.Unlock()
		if signals.goHandler == 0 {
			signals.goHandler = swapAction(int(syscall.SIGSEGV), nil)[0]
		}
		const ignore = 1 // SIG_IGN; SIG_DFL is 0
		for signal := 1; signal < len(signals.saved); signal++ {
			action := swapAction(signal, nil)
			if signals.saved[signal] == nil || action[0] <= ignore || action[0] == signals.goHandler {
				signals.saved[signal] = &action
			} else {
				swapAction(signal, signals.saved[signal])
			}
		}
	}
	restore()
	return restore
}
