package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/sensitivity"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "sensitivity",
		Usage: "Name the variables that the prior drives, and those where prior and data conflict",
		Description: "Raises the priors, and then the likelihood, to a power, and measures how each posterior moves. It does not refit.\n\n" +
			examples("gpusample sensitivity --fit fit", "gpusample sensitivity --fit fit --variables r_state --expr 'b_x - b_z'"),
		Flags: []cli.Flag{
			fitFlag(),
			&cli.StringSliceFlag{Name: "variables", Usage: "a `LIST` of names, beginnings of names, or patterns with * and ? (default: all but group effects)"},
			&cli.StringSliceFlag{Name: "expr", Usage: "an `EXPRESSION` in the variables"},
			formatFlag(),
		},
		Action: runSensitivity,
	})
}

func runSensitivity(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		rows, err := fit.Sensitivity(ctx, gpusample.SensitivityOptions{Variables: listVariablePatterns(c, fit.Names()), Expressions: c.StringSlice("expr")})
		if err != nil {
			return err
		}
		table := newTableWriter(format, "variable", "prior", "likelihood", "noise_prior", "noise_likelihood", "diagnosis")
		for _, row := range rows {
			table.Row(tablewriter.Label(row.Name), tablewriter.Fixed(row.Prior.Value, 3), tablewriter.Fixed(row.Likelihood.Value, 3),
				tablewriter.Fixed(row.Prior.Noise, 3), tablewriter.Fixed(row.Likelihood.Noise, 3), tablewriter.Label(string(row.Diagnosis)))
		}
		if err := table.Close(); err != nil {
			return err
		}
		say("%s", strings.Join(sensitivity.DescribeDiagnoses(rows), "\n"))
		return nil
	})
}
