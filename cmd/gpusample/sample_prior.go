package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:        "sample-prior",
		Usage:       "Draw from prior distributions, without a model",
		Description: examples("gpusample sample-prior --prior 'sd ~ student_t(3, 0, 2.5), lb = 0' --format csv"),
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "prior", Usage: "a `PRIOR`, such as 'sd ~ normal(0, 1), lb = 0'; its target names the column"},
			&cli.StringFlag{Name: "draws", Value: "1000", Usage: "make `N` draws"},
			&cli.StringFlag{Name: "seed", DefaultText: "0", Usage: "the random seed `N`"},
			formatFlag(),
		},
		Action: samplePriors,
	})
}

func samplePriors(_ context.Context, c *cli.Command) error {
	format, formatErr := outputFormat(c)
	drawCount, countErr := positive(c, "draws")
	randomSeed, seedErr := seed(c)
	if err := cmp.Or(formatErr, countErr, seedErr); err != nil {
		return err
	}
	names, draws, err := gpusample.SamplePriors(c.StringSlice("prior"), drawCount, randomSeed)
	if err != nil {
		return err
	} else if len(names) == 0 {
		return inputerr.Errorf("there is no prior to sample; give one, as in --prior 'b ~ normal(0, 1)'")
	}
	table, cells := newTableWriter(format, names...), make([]tablewriter.Cell, len(names))
	for draw := range drawCount {
		for k := range cells {
			cells[k] = tablewriter.Number(draws[k][draw])
		}
		table.Row(cells...)
	}
	return unlessClosedPipe(table.Close())
}
