package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gpusample/cpu"
	"gpusample/gpu"
	"gpusample/internal/backendtest"
	"gpusample/internal/profile"
	"gpusample/likelihood"
)

// A measuredDevice is a device with its limits.
type measuredDevice struct {
	gpu.Device
	bytesPerSecond, expsPerSecond float64
}

// kernels are the ways to run on a device. A GPU has only scalar kernels.
func (d measuredDevice) kernels() (names []string, options []gpu.Options) {
	if d.GPU {
		return []string{"scalar"}, []gpu.Options{{}}
	}
	return []string{"vector", "scalar"}, []gpu.Options{{}, {Lanes: 1}}
}

// leastSeconds is the time per gradient if a launch read the cells from memory once for all its chains, and
// did no arithmetic but its exps and logs. Cells that fit in a cache can beat the first of those limits.
func (d measuredDevice) leastSeconds(cells *likelihood.Cells, chains int) float64 {
	return max(float64(cellBytes(cells))/float64(chains)/d.bytesPerSecond, float64(cells.Count*expsPerCell(cells))/d.expsPerSecond)
}

func cellBytes(cells *likelihood.Cells) int {
	doubles, levels := len(cells.Stats)*cells.Count, map[*int32]bool{}
	for _, d := range cells.Designs {
		doubles += len(d.Offset) + len(d.Dense)*cells.Count
		for _, term := range d.Indexed {
			doubles += len(term.Value)
			levels[&term.Level[0]] = true
		}
	}
	return 8*doubles + 4*len(levels)*cells.Count
}

// expsPerCell is the least number of exps and logs in a density with its default links.
func expsPerCell(cells *likelihood.Cells) int {
	switch cells.Family.Choice().Name {
	case "gaussian", "lognormal":
		if cells.Designs[1].Constant() {
			return 0
		}
		return 1
	case "poisson", "gamma", "student":
		return 1
	case "multinomial", "categorical":
		return cells.Family.Predictors() + 1
	}
	return 2
}

func measureDevices() ([]measuredDevice, error) {
	found, err := gpu.Devices()
	if err != nil {
		note("The devices are left out: %v", err)
		return nil, nil
	}
	printHeader("Devices", "device", "name", "driver", "memory GB/s", "exps per ns")
	var devices []measuredDevice
	for _, d := range found {
		if d.Unusable != "" {
			continue
		}
		bytes, exps, err := d.Limits()
		if err != nil {
			return nil, err
		}
		printRow(fmt.Sprint(d.Index), d.Name, d.Platform+" "+d.Driver, figure(bytes/1e9), figure(exps/1e9))
		devices = append(devices, measuredDevice{d, bytes, exps})
	}
	return devices, nil
}

func (b *bench) timeGradients(ctx context.Context) error {
	devices, err := measureDevices()
	if err != nil {
		return err
	}
	columns := []string{"likelihood", "cells", "chains", "pure Go"}
	for _, d := range devices {
		names, _ := d.kernels()
		for _, name := range append(names, "limit") {
			columns = append(columns, fmt.Sprintf("device %d %s", d.Index, name))
		}
	}
	printHeader("Microseconds per gradient", columns...)
	for _, w := range b.real {
		modelPath, err := b.prepareWorkload(ctx, w)
		if err != nil {
			return err
		}
		if modelPath == "" {
			continue
		}
		spec, err := readSpec(modelPath)
		if err != nil {
			return err
		}
		m, err := loadModel(ctx, spec)
		if err != nil {
			return err
		}
		if err := b.timeCells(ctx, w.String(), m.Cells, devices); err != nil {
			return err
		}
	}
	for _, name := range b.families {
		for _, count := range b.cells {
			cells, err := backendtest.Synthetic(name, count, backendtest.Shape{Dense: 2, Levels: []int{max(1, count/100), 50}})
			if err != nil {
				return err
			}
			if err := b.timeCells(ctx, name, cells, devices); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) timeCells(ctx context.Context, name string, cells *likelihood.Cells, devices []measuredDevice) error {
	const spell = 50 * time.Millisecond
	coef := backendtest.Point(cells, 0)
	for _, chains := range b.chains {
		row := []string{name, fmt.Sprint(cells.Count), fmt.Sprint(chains)}
		add := func(backend likelihood.Backend, err error) error {
			if err != nil {
				return err
			}
			seconds, err := profile.GradientSeconds(ctx, backend, chains, coef, spell)
			row = append(row, figure(1e6*seconds))
			return errors.Join(err, backend.Close())
		}
		if err := add(cpu.New(cells, chains), nil); err != nil {
			return err
		}
		for _, d := range devices {
			_, kernels := d.kernels()
			for _, options := range kernels {
				if err := add(gpu.New(d.Device, cells, chains, options)); err != nil {
					return err
				}
			}
			row = append(row, figure(1e6*d.leastSeconds(cells, chains)))
		}
		printRow(row...)
	}
	return nil
}
