package integration

import (
	"runtime"
	"testing"

	"gpusample/gpu"
	"gpusample/internal/backend"
	"gpusample/internal/model"
)

// openAuto returns the choice of the backend that backend.Auto opens.
func openAuto(t *testing.T, m *model.Model, device gpu.Device) string {
	t.Helper()
	engine, err := backend.Selector{Driver: fakeDriver{devices: []gpu.Device{device}}, Choice: backend.Auto}.Open(m, backend.Auto, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	return engine.Choice
}

func TestAutoWeighsADeviceAgainstTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	spec, _ := newExpensiveSpec(t)
	m := buildModel(t, spec, nil)
	for cores, expected := range map[int]string{1: "0", 2: "0", 16: backend.CPU} {
		runtime.GOMAXPROCS(cores)
		if choice := openAuto(t, m, gpu.Device{GPU: true, Lanes: 1}); choice != expected {
			t.Errorf("with %d cores: opened %s, expected %s", cores, choice, expected)
		}
	}
}

func TestAutoSkipsAcceleratorsAndEmulators(t *testing.T) {
	spec, _ := newExpensiveSpec(t)
	if choice := openAuto(t, buildModel(t, spec, nil), gpu.Device{Name: "emulator", Lanes: 4}); choice != backend.CPU {
		t.Errorf("opened %s, expected the pure-Go backend", choice)
	}
}
