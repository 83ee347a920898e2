package gpu

import (
	"flag"
	"math"
	"os"
	"testing"

	"gpusample/family"
	"gpusample/internal/backendtest"
	"gpusample/likelihood"
)

// testDevice returns the first usable device. Without one it skips the test, or in CI fails it.
func testDevice(t testing.TB) Device {
	t.Helper()
	devices, err := Devices()
	for _, d := range devices {
		if err = d.check(); err == nil {
			return d
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	t.Skip(err)
	return Device{}
}

// opener opens backends in double precision if the device has that, and otherwise in mixed precision.
func opener(d Device, o Options) backendtest.Open {
	open := func(cells *likelihood.Cells, chains int) (likelihood.Backend, error) { return New(d, cells, chains, o) }
	if !d.HasDouble {
		return backendtest.OpenMixed(open)
	}
	return open
}

// getDeviceWithoutDouble returns the test device with fp64 disabled.
func getDeviceWithoutDouble(t testing.TB) Device {
	d := testDevice(t)
	d.HasDouble = false
	return d
}

// inBothShapes runs a test as the device would, and on a CPU driver also as a GPU would.
func inBothShapes(t *testing.T, test func(*testing.T, Device, Options)) {
	d := testDevice(t)
	if !d.GPU {
		t.Run("vector", func(t *testing.T) { test(t, d, Options{}) })
	}
	t.Run("gpu", func(t *testing.T) { test(t, d, Options{GPUShape: true}) })
}

// inEveryMode runs a test in both shapes, with and without fp64.
func inEveryMode(t *testing.T, test func(*testing.T, Device, Options)) {
	inBothShapes(t, func(t *testing.T, d Device, o Options) {
		if d.HasDouble {
			t.Run("double", func(t *testing.T) { test(t, d, o) })
		}
		t.Run("mixed", func(t *testing.T) { test(t, getDeviceWithoutDouble(t), o) })
	})
}

var allModes = flag.Bool("all-modes", false, "compile every family in each combination of shape and precision")

// isExhaustive reports whether to compile every family, which takes a quarter of an hour on a CPU driver.
func isExhaustive() bool { return *allModes || os.Getenv("CI") == "true" }

// listFamilies returns all families, or else two hand-written ones and a generated one.
func listFamilies(includesAll bool) []string {
	if includesAll {
		return family.Names()
	}
	return []string{"gaussian", "negbinomial", "weibull"}
}

// Without -all-modes, a CPU driver runs the families once in each shape and precision.
func TestConformance(t *testing.T) {
	inEveryMode(t, func(t *testing.T, d Device, o Options) {
		if *allModes || isExhaustive() && (d.GPU || o.GPUShape == d.HasDouble) {
			backendtest.Run(t, opener(d, o))
		} else {
			backendtest.RunShapes(t, opener(d, o))
		}
	})
}

func TestLimits(t *testing.T) {
	bytes, exps, err := testDevice(t).Limits()
	if err != nil || !(bytes > 0 && exps > 0) || math.IsInf(bytes+exps, 0) {
		t.Errorf("got %v bytes and %v exps a second, and error %v", bytes, exps, err)
	}
	t.Logf("%.3g bytes and %.3g exps a second", bytes, exps)
}

func BenchmarkVector(b *testing.B) { backendtest.Benchmark(b, opener(testDevice(b), Options{})) }
func BenchmarkMixed(b *testing.B) {
	backendtest.Benchmark(b, opener(getDeviceWithoutDouble(b), Options{}))
}
func BenchmarkScalar(b *testing.B) {
	backendtest.Benchmark(b, opener(testDevice(b), Options{Lanes: 1}))
}
func BenchmarkGPUShape(b *testing.B) {
	backendtest.Benchmark(b, opener(testDevice(b), Options{GPUShape: true}))
}
