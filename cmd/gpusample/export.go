package main

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "export",
		Usage: "Write a fit's draws for other tools",
		Description: examples(
			"gpusample export --fit fit --format csv --out draws.csv",
			"gpusample export --fit fit --format stan-csv --out stan",
			"gpusample export --fit fit --log-lik --out log_lik.arrow",
		),
		Flags: []cli.Flag{
			fitFlag(),
			&cli.StringFlag{Name: "format", Value: "csv", Usage: "the `FORMAT`: csv for one table, or stan-csv for a file per chain"},
			&cli.StringFlag{Name: "out", TakesFile: true, DefaultText: "standard output", Usage: "the `PATH` of the csv file, or of the stan-csv directory"},
			&cli.BoolFlag{Name: "force", Usage: "replace an earlier export"},
			&cli.BoolFlag{Name: "log-lik", Usage: "write the log-likelihood of each fitted row in each draw; as Arrow if --out ends in .arrow"},
			&cli.StringFlag{Name: "rows", DefaultText: "all", Usage: "with --log-lik: a `LIST` of the data's rows, from 1, such as 1,5,10-20"},
			&cli.StringFlag{Name: "max-draws", DefaultText: "all", Usage: "with --log-lik: at most `N` draws, evenly spaced"},
			&cli.BoolFlag{Name: "joint", Usage: "with --log-lik: one column per row, for all its responses"},
		},
		Action: exportDraws,
	})
}

func exportDraws(ctx context.Context, c *cli.Command) error {
	format, out, force := c.String("format"), c.String("out"), c.Bool("force")
	toStdout := out == "" || out == "-"
	switch {
	case format != "csv" && format != "stan-csv":
		return inputerr.Errorf("--format is %q, and must be csv or stan-csv", format)
	case c.Bool("log-lik") && format != "csv":
		return inputerr.Errorf("--log-lik writes one table; leave out --format, and end --out in .csv or .arrow")
	case c.Bool("log-lik"):
		return exportLogLik(ctx, c, toStdout)
	case c.IsSet("rows") || c.IsSet("max-draws") || c.IsSet("joint"):
		return inputerr.Errorf("--rows, --max-draws and --joint apply to the log-likelihood; add --log-lik")
	case format == "stan-csv" && toStdout:
		return inputerr.Errorf("stan-csv is a file per chain; name their directory with --out")
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		switch {
		case format == "stan-csv":
			return fit.ExportStanCSV(ctx, out, force)
		case toStdout:
			return fit.WriteCSV(ctx, os.Stdout)
		}
		return fit.ExportCSV(ctx, out, force)
	})
}

func exportLogLik(ctx context.Context, c *cli.Command, toStdout bool) (err error) {
	o := gpusample.LogLikOptions{Joint: c.Bool("joint")}
	if o.MaxDraws, err = positive(c, "max-draws"); err != nil {
		return err
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		if c.IsSet("rows") {
			if o.Rows, err = parseRowList(c.String("rows"), fit.Rows); err != nil {
				return err
			}
		}
		if toStdout {
			return fit.WriteLogLikCSV(ctx, os.Stdout, o)
		}
		return fit.ExportLogLik(ctx, c.String("out"), c.Bool("force"), o)
	})
}

// parseRowList expands a list such as 1,5,10-20 to at most maxCount rows.
func parseRowList(list string, maxCount int) (rows []int, err error) {
	for item := range strings.SplitSeq(list, ",") {
		bounds := strings.SplitN(item, "-", 2)
		first, firstErr := strconv.Atoi(strings.TrimSpace(bounds[0]))
		last, lastErr := strconv.Atoi(strings.TrimSpace(bounds[len(bounds)-1]))
		switch {
		case firstErr != nil || lastErr != nil || first < 1 || last < first:
			return nil, inputerr.Errorf("--rows holds %q; give row numbers from 1 and ascending ranges, such as 1,5,10-20", item)
		case last-first >= maxCount-len(rows):
			return nil, inputerr.Errorf("--rows lists more than the fit's %d rows", maxCount)
		}
		for offset := range last - first + 1 {
			rows = append(rows, first+offset)
		}
	}
	return rows, nil
}
