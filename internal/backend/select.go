// Package backend selects the backend that evaluates a likelihood, verifies a device against the pure-Go backend, and
// falls back to the latter.
package backend

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gpusample/gpu"
	"gpusample/internal/model"
	"gpusample/internal/multidevice"
	"gpusample/likelihood"
)

// A Driver lists and opens devices.
type Driver interface {
	ListDevices() ([]gpu.Device, error)
	OpenDevice(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error)
}

// OpenCL is the Driver of the installed OpenCL platforms.
type OpenCL struct{}

// ListDevices implements Driver.
func (OpenCL) ListDevices() ([]gpu.Device, error) { return gpu.Devices() }

// OpenDevice implements Driver.
func (OpenCL) OpenDevice(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	return gpu.New(device, cells, chains, gpu.Options{})
}

// A Selector opens backends for the user's device choice.
type Selector struct {
	Driver Driver
	Choice string // only Auto permits a fallback to the CPU
	// Precision is that which the user requested, or "". It affects the default device and number of chains.
	Precision string
	// AssumedCores, if not 0, replaces GOMAXPROCS in the choice of the backend and of the number of chains.
	AssumedCores int
}

// NewSelector validates choice. The defaults are OpenCL and Auto.
func NewSelector(driver Driver, choice string) (Selector, error) {
	s := Selector{Driver: cmp.Or[Driver](driver, OpenCL{}), Choice: cmp.Or(choice, Auto)}
	return s, ValidateChoice(s.Choice)
}

// Open opens the backend for choice, which differs from s.Choice if a resumed fit has recorded a device.
// If chains is 0, the first device determines their number, so that adding an equal device leaves the draws unchanged.
func (s Selector) Open(m *model.Model, choice string, chains int) (*Engine, error) {
	devices, err := s.chooseDevices(m, choice)
	if err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return s.openCPU(m, chains), nil
	}
	if m.Cells.Serial != nil {
		e := s.openCPU(m, chains)
		e.FallbackNote = "Using the CPU: correlated residuals are a recursion over each series, which no device runs."
		return e, nil
	}
	if chains == 0 {
		chains = chooseDeviceChains(&devices[0], m, s.Precision)
	}
	e := &Engine{Chains: chains}
	e.Choice, e.Name = describeDevices(devices)
	if e.Backend, err = s.openDevices(devices, m.Cells, chains); err != nil {
		return nil, err
	}
	return e, nil
}

func (s Selector) openCPU(m *model.Model, chains int) *Engine {
	return newCPUEngine(m, cmp.Or(chains, max(4, s.countUsableCores())))
}

func (s Selector) openDevices(devices []gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	if len(devices) == 1 {
		return s.Driver.OpenDevice(devices[0], cells, chains)
	}
	return multidevice.New(devices, cells, chains, s.Driver.OpenDevice)
}

// FallBack returns a pure-Go engine to replace the backend for failedChoice, or cause if the user named a device.
func (s Selector) FallBack(cause error, m *model.Model, failedChoice string, chains int) (*Engine, error) {
	if s.Choice != Auto {
		return nil, cause
	}
	e := s.openCPU(m, chains)
	e.FallbackNote = fmt.Sprintf("Going on with the CPU: %v", cause)
	if failedChoice == Auto && errors.Is(cause, gpu.ErrNoOpenCL) {
		e.FallbackNote = "Using the CPU. A model of this size is faster with OpenCL; gpusample devices says what to install."
	}
	return e, nil
}

// ResolveAnyDevice returns s.Choice, with Auto replaced by the first usable device whatever the model's cost, or by ""
// if there is none.
func (s Selector) ResolveAnyDevice() (string, error) {
	if s.Choice != Auto {
		return s.Choice, nil
	}
	devices, err := s.Driver.ListDevices()
	if err != nil && !errors.Is(err, gpu.ErrNoOpenCL) {
		return "", err
	}
	if index := slices.IndexFunc(devices, func(d gpu.Device) bool { return d.Unusable == "" }); index >= 0 {
		return strconv.Itoa(index), nil
	}
	return "", nil
}

// chooseDevices returns none for the pure-Go backend. Auto is a rule and not a timing, so that a seed repeats.
func (s Selector) chooseDevices(m *model.Model, choice string) ([]gpu.Device, error) {
	if choice == CPU || choice == Auto && (m.Cells.Serial != nil || s.Precision != Mixed && !s.ShouldUseDevice(m)) {
		return nil, nil
	}
	if choice != Auto {
		return s.findListedDevices(choice)
	}
	devices, err := s.Driver.ListDevices()
	for _, d := range devices {
		if d.Unusable == "" && (d.GPU || d.CPU) {
			return []gpu.Device{d}, nil
		}
	}
	if err == nil && devices[0].Unusable != "" {
		err = fmt.Errorf("%w: %s: %s", gpu.ErrDevice, devices[0].Name, devices[0].Unusable)
	}
	return nil, err
}
