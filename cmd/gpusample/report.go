package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"gpusample"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:        "report",
		Usage:       "Write one HTML page about a fit, with plots and a predictive check",
		Description: examples("gpusample report --fit fit --out report.html", "gpusample report --fit fit --show-groups state"),
		Flags: []cli.Flag{
			fitFlag(),
			&cli.StringFlag{Name: "out", Value: "report.html", TakesFile: true, Usage: "the page's `FILE`, or - for standard output"},
			&cli.StringSliceFlag{Name: "show-groups", Usage: "a `LIST` of grouping columns whose levels are no individuals, so that the page may show each level's data"},
			&cli.BoolFlag{Name: "force", Usage: "replace the file if it exists"},
		},
		Action: writeReport,
	})
}

func writeReport(ctx context.Context, c *cli.Command) error {
	return withFit(c, func(fit *gpusample.Fit) error {
		var options gpusample.ReportOptions
		for _, list := range c.StringSlice("show-groups") {
			options.ShowGroups = append(options.ShowGroups, splitOutsideBrackets(list)...)
		}
		out := c.String("out")
		if out == "-" {
			return fit.ReportWithOptions(ctx, os.Stdout, options)
		}
		if err := fit.SaveReportWithOptions(ctx, out, c.Bool("force"), options); err != nil {
			return err
		}
		say("Wrote %s.", out)
		return nil
	})
}
