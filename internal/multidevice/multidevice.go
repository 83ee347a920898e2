// Package multidevice runs one likelihood on several devices, as a backend that wraps one backend per device.
package multidevice

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"gpusample/gpu"
	"gpusample/likelihood"
)

// Open opens a backend on one device.
type Open func(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error)

// A multiBackend is a likelihood.Backend on several devices.
type multiBackend struct {
	backends  []likelihood.Backend // one per device
	chains    []likelihood.Evaluator
	isSharded bool
}

// New gives each device all the cells and some of the chains, so that no device waits for another. If the cells do not
// fit on a device, or there are fewer chains than devices, each device instead gets some of the cells and all the chains.
//
// A chain always runs on the same device, so a seed repeats. Devices of different models differ in the last bits, so
// only on equal devices is a result independent of the chain.
func New(devices []gpu.Device, cells *likelihood.Cells, chains int, open Open) (likelihood.Backend, error) {
	var b *multiBackend
	var err error
	if chains >= len(devices) {
		b, err = partitionChains(devices, cells, chains, open)
	}
	if chains < len(devices) || gpu.IsOutOfMemory(err) {
		b, err = partitionCells(devices, cells, chains, open)
	}
	if err != nil {
		return nil, err
	}
	return exposeSwitcher(b, cells.Coefficients())
}

func partitionChains(devices []gpu.Device, cells *likelihood.Cells, chains int, open Open) (*multiBackend, error) {
	countChains := func(index int) int { return (chains + len(devices) - 1 - index) / len(devices) }
	b, err := openAll(len(devices), func(index int) (likelihood.Backend, error) { return open(devices[index], cells, countChains(index)) })
	if err != nil {
		return nil, err
	}
	for index, backend := range b.backends {
		for chain := range countChains(index) {
			b.chains = append(b.chains, backend.Chain(chain))
		}
	}
	return b, nil
}

// openAll opens count backends concurrently. If one fails, it closes the others.
func openAll(count int, open func(index int) (likelihood.Backend, error)) (*multiBackend, error) {
	b := &multiBackend{backends: make([]likelihood.Backend, count)}
	var group errgroup.Group
	for index := range count {
		group.Go(func() error {
			backend, err := open(index)
			if err == nil {
				b.backends[index] = backend
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.backends = slices.DeleteFunc(b.backends, func(backend likelihood.Backend) bool { return backend == nil })
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Chain returns the evaluator of a chain.
func (b *multiBackend) Chain(index int) likelihood.Evaluator { return b.chains[index] }

// Close closes every device's backend.
func (b *multiBackend) Close() (err error) {
	for _, backend := range b.backends {
		err = errors.Join(err, backend.Close())
	}
	return err
}
