//go:build !linux

package opencl

func tunePoCL() {}
