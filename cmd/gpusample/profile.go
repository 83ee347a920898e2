package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

var (
	gridGroups   = []int{10, 30, 100, 300, 1000}
	gridPerGroup = []int{2, 10, 30, 100, 300, 1000}
)

func init() {
	flags := modelFlags(
		&cli.StringFlag{Name: "budget", DefaultText: "60", Usage: "the most `SECONDS` to spend on the standard fit"},
		&cli.BoolFlag{Name: "grid", Usage: "in place of a model, time gaussian models of many sizes"},
		&cli.StringFlag{Name: "out", Value: "profile", TakesFile: true, Usage: "the `DIR` for the table and the plot"},
		&cli.BoolFlag{Name: "force", Usage: "replace the table and the plot in --out"},
		formatFlag(),
	)
	commands = append(commands, &cli.Command{
		Name:  "profile",
		Usage: "Show what the fast likelihood gains over the standard one",
		Description: "Times a model under both likelihoods, and plots the two posteriors over each other. The standard\n" +
			"likelihood visits every row; the fast one merges rows into cells. Both give the same posterior.\n\n" +
			examples("gpusample profile --model model.toml --out profile", "gpusample --device cpu profile --grid"),
		Flags:  flags,
		Action: runProfile,
	})
}

func runProfile(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	files := profileFiles{filepath.Join(c.String("out"), "likelihoods.csv"), filepath.Join(c.String("out"), "posteriors.svg"), format}
	measure := profileModel
	if c.Bool("grid") {
		files.table, files.plot = filepath.Join(c.String("out"), "grid.csv"), filepath.Join(c.String("out"), "grid.svg")
		measure = profileGrid
	}
	for _, path := range []string{files.table, files.plot} {
		switch _, err := os.Lstat(path); {
		case err == nil && !c.Bool("force"):
			return inputerr.Errorf("%s exists; choose another --out, or replace it with --force", path)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return inputerr.Errorf("--out must name a directory: %w", err)
		}
	}
	return measure(ctx, c, files)
}

func profileModel(ctx context.Context, c *cli.Command, files profileFiles) error {
	spec, err := readSpec(c)
	budget, budgetErr := positive(c, "budget")
	if err := cmp.Or(err, budgetErr); err != nil {
		return err
	}
	const forever = 1 << 30 // seconds
	p, err := gpusample.Profile(ctx, spec, time.Duration(min(budget, forever))*time.Second, runOptions(c))
	if err != nil {
		return err
	}
	var rows [][]tablewriter.Cell
	for i, t := range []gpusample.LikelihoodTiming{p.Standard, p.Fast} {
		rows = append(rows, []tablewriter.Cell{
			tablewriter.Label([]string{"standard", "fast"}[i]), tablewriter.Count(t.Cells), tablewriter.Number(1e6 * t.GradientSeconds),
			tablewriter.Number(t.GradientSeconds * float64(p.Gradients)), tablewriter.Number(p.Standard.GradientSeconds / t.GradientSeconds),
			tablewriter.Number(t.FitSeconds), tablewriter.Number(p.Standard.FitSeconds / t.FitSeconds), tablewriter.Label(t.Device),
		})
	}
	header := []string{"likelihood", "cells", "gradient_us", "likelihood_s", "speed_up", "fit_s", "fit_speed_up", "device"}
	if err := files.write(header, rows, p.WritePlot); err != nil {
		return err
	}
	say("likelihood_s is the time of the %d gradients that the fast fit took.", p.Gradients)
	if p.GapVariable != "" {
		say("The posterior means differ by at most %.1f Monte Carlo standard errors, at %s; up to 5 is chance.", p.Gap, p.GapVariable)
	}
	return requireTrust("this profile", &gpusample.Fit{Problems: p.Problems})
}

func profileGrid(ctx context.Context, c *cli.Command, files profileFiles) error {
	for _, name := range c.LocalFlagNames() {
		if !slices.Contains([]string{"grid", "device", "out", "force", "format"}, name) {
			return inputerr.Errorf("--grid simulates its own models; leave out --%s, or --grid", name)
		}
	}
	say("Timing %d models.", len(gridGroups)*len(gridPerGroup))
	grid, err := gpusample.ProfileGrid(ctx, gridGroups, gridPerGroup, c.String("device"))
	if err != nil {
		return err
	}
	var rows [][]tablewriter.Cell
	for _, p := range grid {
		rows = append(rows, []tablewriter.Cell{
			tablewriter.Count(p.Groups), tablewriter.Count(p.PerGroup), tablewriter.Number(1e6 * p.Standard), tablewriter.Number(1e6 * p.Fast), tablewriter.Number(p.SpeedUp()),
			tablewriter.Label(p.StandardDevice), tablewriter.Label(p.FastDevice),
		})
	}
	return files.write([]string{"groups", "per_group", "standard_us", "fast_us", "speed_up", "standard_device", "fast_device"}, rows, grid.WritePlot)
}

// profileFiles are the paths of a profile's results, and the format of its table on stdout.
type profileFiles struct {
	table, plot string
	format      tablewriter.Format
}

// write prints the table first, so that a full disk does not lose the measurements.
func (f profileFiles) write(header []string, rows [][]tablewriter.Cell, drawPlot func(io.Writer) error) error {
	var table, plot bytes.Buffer
	shown, saved := newTableWriter(f.format, header...), tablewriter.New(&table, tablewriter.CSV, header...)
	for _, row := range rows {
		shown.Row(row...)
		saved.Row(row...)
	}
	if err := cmp.Or(unlessClosedPipe(shown.Close()), saved.Close(), drawPlot(&plot), os.MkdirAll(filepath.Dir(f.table), 0o777)); err != nil {
		return err
	}
	if err := cmp.Or(os.WriteFile(f.table, table.Bytes(), 0o666), os.WriteFile(f.plot, plot.Bytes(), 0o666)); err != nil {
		return err
	}
	say("Wrote %s and %s.", f.table, f.plot)
	return nil
}
