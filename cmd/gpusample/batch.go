package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:      "batch",
		Usage:     "Fit several model files, in turn or as a job array",
		ArgsUsage: "MODEL.toml...",
		Description: "Finished fits are kept and unfinished ones are resumed, so the same command can be repeated.\n\n" + examples(
			"gpusample batch --out fits models/*.toml",
			`gpusample batch --out fits --task "$SLURM_ARRAY_TASK_ID" models/*.toml`,
			"gpusample batch --out fits --collect models/*.toml",
		),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Value: "fits", TakesFile: true, Usage: "the `DIR` that gets a fit directory for each model file"},
			&cli.StringFlag{Name: "task", DefaultText: "all", Usage: "fit only model file `N`, counting from 1"},
			&cli.BoolFlag{Name: "collect", Usage: "fit nothing, and name the tasks that are not finished"},
			&cli.BoolFlag{Name: "force", Usage: "replace the fits whose model or data have changed"},
			newPrecisionFlag(),
			formatFlag(),
		},
		Action: runBatch,
	})
}

func runBatch(ctx context.Context, c *cli.Command) error {
	format, formatErr := outputFormat(c)
	task, err := positive(c, "task")
	if err = cmp.Or(formatErr, err); err != nil {
		return err
	}
	var results []gpusample.BatchResult
	err = runResumable(func(reporter progressReporter) (err error) {
		results, err = gpusample.RunBatch(ctx, c.Args().Slice(), gpusample.BatchOptions{
			Out: c.String("out"), Task: task, Collect: c.Bool("collect"), Force: c.Bool("force"),
			Device: c.String("device"), Precision: c.String("precision"), Progress: reporter.show, Note: reporter.note,
		})
		return err
	})
	if err != nil {
		return err
	}
	if err := unlessClosedPipe(printBatch(results, format)); err != nil {
		return err
	}
	return checkBatch(results)
}

// runResumable runs fits that save a checkpoint on an interrupt, and that the same command line resumes.
func runResumable(run func(progressReporter) error) error {
	reporter := newProgressReporter()
	savesWork.Store(true)
	err := run(reporter)
	savesWork.Store(false)
	reporter.close()
	if errors.Is(err, gpusample.ErrUnfinished) && errors.Is(err, context.Canceled) {
		say("Interrupted. Repeat the command to resume.")
	}
	return err
}

func printBatch(results []gpusample.BatchResult, format tablewriter.Format) error {
	header := []string{"task", "model", "fit", "status", "rows", "parameters", "divergences", "min_ess_bulk", "max_rhat", "seconds"}
	table := newTableWriter(format, header...)
	for _, r := range results {
		cells := []tablewriter.Cell{tablewriter.Count(r.Task), tablewriter.Label(r.ModelFile), tablewriter.Label(r.Directory), tablewriter.Label(r.Status)}
		if m := r.Manifest; m != nil {
			cells = append(cells, tablewriter.Count(m.Rows), tablewriter.Count(m.Parameters), tablewriter.Count(m.Divergences),
				tablewriter.Fixed(m.MinESSBulk, 0), tablewriter.Fixed(m.MaxRhat, 3), tablewriter.Fixed(m.Seconds.Total, 1))
		}
		for len(cells) < len(header) {
			cells = append(cells, tablewriter.Number(math.NaN()))
		}
		table.Row(cells...)
	}
	return table.Close()
}

// checkBatch returns the errors of all tasks, and lists those without a fit as sbatch --array takes them.
func checkBatch(results []gpusample.BatchResult) error {
	var untrusted error
	var failures []error
	var pendingTasks []string
	for _, r := range results {
		switch {
		case r.Err != nil:
			failures = append(failures, fmt.Errorf("task %d (%s) failed: %w", r.Task, r.ModelFile, r.Err))
		case r.Manifest == nil:
			pendingTasks = append(pendingTasks, strconv.Itoa(r.Task))
		default:
			untrusted = cmp.Or(reportProblems("the fit in", r.Directory, r.Manifest.Problems), untrusted)
		}
	}
	if pendingTasks != nil {
		failures = append(failures, inputerr.Errorf("these tasks are not finished: %s; run each with --task, or leave out --collect", strings.Join(pendingTasks, ",")))
	}
	return cmp.Or(errors.Join(failures...), untrusted)
}
