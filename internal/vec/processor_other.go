//go:build !amd64

package vec

import "runtime"

// Every arm64 processor has NEON.
var hasSIMD = runtime.GOARCH == "arm64"

// Prefetch leaves the work to the processor.
func Prefetch[T any]([]T) {}
