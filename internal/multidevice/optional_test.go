package multidevice

import (
	"slices"
	"testing"

	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/internal/backendtest"
	"gpusample/likelihood"
)

// A fakeSwitcher records its reference, and reports a fixed usage.
type fakeSwitcher struct {
	likelihood.Backend
	hasDouble bool
	reference []float64
	usage     likelihood.Usage
}

func (f *fakeSwitcher) SupportsDouble() bool        { return f.hasDouble }
func (f *fakeSwitcher) ReadUsage() likelihood.Usage { return f.usage }
func (f *fakeSwitcher) SetReference(reference []float64) error {
	f.reference = reference
	return nil
}

func TestOptionalInterfacesAreForwarded(t *testing.T) {
	cells, err := backendtest.Synthetic("poisson", 50, backendtest.Everything)
	if err != nil {
		t.Fatal(err)
	}
	if b, _ := New(testDevices, cells, 4, openCPU); b == nil {
		t.Fatal("New failed")
	} else if _, ok := b.(likelihood.PrecisionSwitcher); ok {
		t.Error("backends that cannot switch precision make one that claims to")
	}
	for _, chains := range []int{2, 7} { // sharded, and not
		allHaveDouble, fakes := chains == 2, make([]*fakeSwitcher, len(testDevices))
		b, err := New(testDevices, cells, chains, func(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
			fakes[device.Index] = &fakeSwitcher{
				Backend: cpu.New(cells, chains), hasDouble: allHaveDouble || device.Index != 1,
				usage: likelihood.Usage{Gradients: 10 * chains, BusySeconds: 3 * float64(device.Index)},
			}
			return fakes[device.Index], nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, expected := b.(likelihood.UsageReporter).ReadUsage(), (likelihood.Usage{Gradients: 10 * chains, BusySeconds: 3}); got != expected {
			t.Errorf("%d chains: the usage is %+v, expected %+v", chains, got, expected)
		}
		switcher := b.(likelihood.PrecisionSwitcher)
		if isDouble := fakes[0].reference == nil; switcher.SupportsDouble() != allHaveDouble || isDouble != allHaveDouble {
			t.Errorf("%d chains: SupportsDouble is %t, and device 0 has the reference %v", chains, switcher.SupportsDouble(), fakes[0].reference)
		}
		reference := backendtest.Point(cells, 0)
		err = switcher.SetReference(reference)
		if err != nil || slices.ContainsFunc(fakes, func(f *fakeSwitcher) bool { return !slices.Equal(f.reference, reference) }) {
			t.Errorf("%d chains: SetReference missed a device, with the error %v", chains, err)
		}
	}
}
