// Package hugepage allocates large arrays on transparent huge pages, which take 512 times fewer page faults and
// TLB entries. Most Linux distributions provide them only on request, and the Go runtime makes none.
package hugepage

import "unsafe"

const pageBytes = 2 << 20

// Make is make([]T, length).
func Make[T any](length int) []T {
	s := make([]T, length)
	if byteCount := uintptr(length) * unsafe.Sizeof(*new(T)); byteCount >= 2*pageBytes {
		start := unsafe.Pointer(unsafe.SliceData(s))
		padding := -uintptr(start) % pageBytes
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Add(start, padding)), (byteCount-padding)&^(pageBytes-1)))
	}
	return s
}
