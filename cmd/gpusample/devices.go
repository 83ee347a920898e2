package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"gpusample/gpu"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:        "devices",
		Usage:       "List the OpenCL devices and their numbers",
		Description: examples("gpusample devices", "gpusample --device 0 fit --model model.toml", "gpusample --device 0,1 fit --model model.toml"),
		Flags:       []cli.Flag{formatFlag()},
		Action:      listDevices,
	})
}

func listDevices(_ context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	devices, err := gpu.Devices()
	if errors.Is(err, gpu.ErrNoOpenCL) {
		say("There is no OpenCL device: %v.\nEvery command works without one, on the CPU.", err)
		if format == tablewriter.Text {
			return nil
		}
	} else if err != nil {
		return err
	}
	table := newTableWriter(format, "device", "kind", "name", "platform", "driver", "memory_gb", "compute_units", "status")
	for _, d := range devices {
		kind := "other"
		if d.GPU {
			kind = "GPU"
		} else if d.CPU {
			kind = "CPU"
		}
		status := "usable"
		if !d.HasDouble {
			status = "usable in mixed precision (no fp64)"
		}
		table.Row(tablewriter.Count(d.Index), tablewriter.Label(kind), tablewriter.Label(d.Name), tablewriter.Label(d.Platform), tablewriter.Label(d.Driver),
			tablewriter.Fixed(float64(d.Memory)/(1<<30), 1), tablewriter.Count(d.ComputeUnits), tablewriter.Label(cmp.Or(d.Unusable, status)))
	}
	return table.Close()
}
