package multidevice

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/internal/backendtest"
	"gpusample/internal/opencl"
	"gpusample/likelihood"
)

var testDevices = []gpu.Device{{Index: 0, Memory: 100}, {Index: 1, Memory: 200}, {Index: 2, Memory: 100}}

func openCPU(_ gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	return cpu.New(cells, chains), nil
}

func TestConformance(t *testing.T) {
	for name, partition := range map[string]func([]gpu.Device, *likelihood.Cells, int, Open) (*multiBackend, error){"chains": partitionChains, "cells": partitionCells} {
		t.Run(name, func(t *testing.T) {
			backendtest.Run(t, func(cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
				return partition(testDevices[:min(len(testDevices), chains)], cells, chains, openCPU)
			})
		})
	}
}

// A recorder opens backends that hold at most Device.Memory cells, and tracks those that are open.
type recorder struct {
	mutex  sync.Mutex
	shapes [3][2]int // per device: the cells and chains of its open backend
}

type recordedBackend struct {
	likelihood.Backend
	shape *[2]int
}

func (b recordedBackend) Close() error {
	*b.shape = [2]int{}
	return nil
}

func (r *recorder) open(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if int64(cells.Count) > device.Memory {
		return nil, opencl.AllocationFailure
	}
	if r.shapes[device.Index] != [2]int{} {
		return nil, errors.New("the device's previous backend is still open")
	}
	r.shapes[device.Index] = [2]int{cells.Count, chains}
	return recordedBackend{cpu.New(cells, chains), &r.shapes[device.Index]}, nil
}

func TestPartition(t *testing.T) {
	for name, c := range map[string]struct {
		cellCount, chains int
		expected          [3][2]int
	}{
		"cells fit on each device":  {100, 8, [3][2]int{{100, 3}, {100, 3}, {100, 2}}},
		"cells outgrow a device":    {160, 8, [3][2]int{{40, 8}, {80, 8}, {40, 8}}},
		"fewer chains than devices": {100, 2, [3][2]int{{25, 2}, {50, 2}, {25, 2}}},
		"cells outgrow all devices": {402, 8, [3][2]int{}},
	} {
		cells, err := backendtest.Synthetic("poisson", c.cellCount, backendtest.Everything)
		if err != nil {
			t.Fatal(err)
		}
		var r recorder
		b, err := New(testDevices, cells, c.chains, r.open)
		if shouldFail := c.expected == [3][2]int{}; r.shapes != c.expected || gpu.IsOutOfMemory(err) != shouldFail {
			t.Errorf("%s: got the shapes %v and the error %v, expected %v", name, r.shapes, err, c.expected)
		}
		if err == nil && (b.Close() != nil || r.shapes != [3][2]int{}) {
			t.Errorf("%s: Close left %v open", name, r.shapes)
		}
	}
}

type failingBackend struct{ likelihood.Backend }

type failingChain struct{ likelihood.Evaluator }

func (b failingBackend) Chain(index int) likelihood.Evaluator {
	return failingChain{b.Backend.Chain(index)}
}

func (failingChain) Eval([]float64, []float64) (float64, error) { return 0, gpu.ErrDevice }

func TestFailedShardFailsEveryChain(t *testing.T) {
	f := backendtest.New(t, func(cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
		return partitionCells(testDevices, cells, chains, func(device gpu.Device, cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
			if device.Index == 1 {
				return failingBackend{cpu.New(cells, chains)}, nil
			}
			return cpu.New(cells, chains), nil
		})
	}, "poisson", 100, backendtest.Everything, 4)
	f.Together(func(chain int, e likelihood.Evaluator) {
		coef := backendtest.Point(f.Cells, chain)
		if _, err := e.Eval(coef, slices.Clone(coef)); !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("chain %d: got %v, expected ErrDevice", chain, err)
		}
	})
}
