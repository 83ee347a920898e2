package vec

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasSIMD = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// Prefetch starts to bring x into the cache, and returns at once.
func Prefetch[T any](x []T) {
	if len(x) > 0 {
		prefetchLines(unsafe.Pointer(&x[0]), len(x)*int(unsafe.Sizeof(x[0])))
	}
}

//go:noescape
func prefetchLines(start unsafe.Pointer, bytes int)
