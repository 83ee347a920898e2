package integration

import (
	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/likelihood"
)

// A faultInjector may change a gradient, or fail. It is nil for a correct device.
type faultInjector func(grad []float64) error

type faultyBackend struct {
	likelihood.Backend
	injectFault faultInjector
}

type faultyChain struct {
	likelihood.Evaluator
	injectFault faultInjector
}

func (b faultyBackend) Chain(index int) likelihood.Evaluator {
	return faultyChain{b.Backend.Chain(index), b.injectFault}
}

func (c faultyChain) Eval(coef, grad []float64) (float64, error) {
	value, err := c.Evaluator.Eval(coef, grad)
	if c.injectFault != nil {
		err = c.injectFault(grad)
	}
	return value, err
}

// A fakeDriver's devices are the pure-Go backend, so that without a fault their draws are those of the CPU.
type fakeDriver struct {
	devices          []gpu.Device
	listErr, openErr error
	injectFault      faultInjector
}

func newFakeDriver(injectFault faultInjector) fakeDriver {
	return fakeDriver{devices: []gpu.Device{{Name: "fake", CPU: true, HasDouble: true, Lanes: 4}}, injectFault: injectFault}
}

func (d fakeDriver) ListDevices() ([]gpu.Device, error) { return d.devices, d.listErr }

func (d fakeDriver) OpenDevice(_ gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	if d.openErr != nil {
		return nil, d.openErr
	}
	return faultyBackend{cpu.New(cells, chains), d.injectFault}, nil
}
