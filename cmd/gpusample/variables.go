package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:        "variables",
		Usage:       "List a fit's variables as arrays with named dimensions",
		Description: examples("gpusample variables --fit fit", "gpusample variables --fit fit --format json"),
		Flags: []cli.Flag{
			fitFlag(), formatFlag(),
			&cli.BoolFlag{Name: "smooth-bases", Usage: "print, as JSON, the basis function that each coefficient of a smooth multiplies"},
		},
		Action: listVariables,
	})
}

func listVariables(_ context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		if c.Bool("smooth-bases") {
			bases, err := fit.TabulateSmoothBases()
			if err != nil {
				return err
			}
			return json.NewEncoder(os.Stdout).Encode(bases)
		}
		arrays, err := fit.ListArrays()
		if err != nil {
			return err
		}
		if format == tablewriter.JSON {
			return json.NewEncoder(os.Stdout).Encode(arrays)
		}
		table := newTableWriter(format, "name", "dimensions", "size")
		for _, array := range arrays {
			var names []string
			for _, dimension := range array.Dimensions {
				names = append(names, dimension.Name)
			}
			table.Row(tablewriter.Label(array.Name), tablewriter.Label(strings.Join(names, ", ")), tablewriter.Count(len(array.Indices)))
		}
		return table.Close()
	})
}
