package backend

import (
	"runtime"

	"gpusample/gpu"
)

// PermitsFallback reports whether pure Go may replace a device that fails.
func (s Selector) PermitsFallback() bool { return s.Choice == Auto }

// ChoosePointwiseDevices returns the devices on which to compute valueCount values, each of a row in a draw, that take
// hostNanoseconds each on one core. It returns none for pure Go.
//
// Auto is a rule, so that a seed repeats. It takes a GPU if that saves more than its start-up costs. A CPU driver
// runs on the cores that pure Go would use, and then has to hand the values over.
func (s Selector) ChoosePointwiseDevices(valueCount, hostNanoseconds float64) ([]gpu.Device, error) {
	const (
		transferNanoseconds = 0.5 // for a double, at 16 GB/s
		startNanoseconds    = 5e8
	)
	switch {
	case s.Choice == CPU:
		return nil, nil
	case s.Choice != Auto:
		return s.findListedDevices(s.Choice)
	case valueCount*(hostNanoseconds/float64(runtime.GOMAXPROCS(0))-transferNanoseconds) < startNanoseconds:
		return nil, nil
	}
	devices, _ := s.Driver.ListDevices() // without a driver there are none
	for _, d := range devices {
		if d.GPU && d.HasDouble && d.Unusable == "" {
			return []gpu.Device{d}, nil
		}
	}
	return nil, nil
}
