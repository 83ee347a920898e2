package main

import (
	"cmp"
	"context"
	"strconv"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "kfold",
		Usage: "Cross-validate a fit by refitting it, or compare fits",
		Description: "Holds out each fold of the rows in turn. A higher elpd_kfold is better.\n\n" + examples(
			"gpusample kfold --fit fit",
			"gpusample kfold --fit pooled --fit varying --group state",
			`gpusample kfold --fit fit --out folds --fold "$SLURM_ARRAY_TASK_ID"`,
			"gpusample kfold --fit fit --out folds --collect",
		),
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "fit", TakesFile: true, DefaultText: defaultFitDirectory, Usage: "a fit `DIR`; several are compared"},
			&cli.StringFlag{Name: "folds", DefaultText: strconv.Itoa(gpusample.DefaultFolds), Usage: "split the rows into `N` folds"},
			&cli.StringFlag{Name: "group", Usage: "hold out whole groups of this `COLUMN`"},
			&cli.StringFlag{Name: "data", TakesFile: true, Usage: "the fitted data `FILE`, if no model uses the column of --group"},
			&cli.StringFlag{Name: "seed", DefaultText: "0", Usage: "the random seed `N` of the folds"},
			&cli.StringFlag{Name: "ess", DefaultText: strconv.Itoa(gpusample.DefaultFoldESS), Usage: "sample each fold to a bulk ESS of `N`"},
			&cli.StringFlag{Name: "out", TakesFile: true, Usage: "keep the folds' fits in `DIR`, and reuse or resume those that are there"},
			&cli.StringFlag{Name: "fold", DefaultText: "all", Usage: "fit only fold `N`, counting from 1"},
			&cli.BoolFlag{Name: "collect", Usage: "fit nothing, and name the folds that --out lacks"},
			&cli.StringFlag{Name: "pointwise", TakesFile: true, Usage: "write a row per observation to `FILE`: .csv, .json or .arrow"},
			&cli.BoolFlag{Name: "force", Usage: "replace the file of --pointwise"},
			formatFlag(),
		},
		Action: withFits(runKFold),
	})
}

func readKFoldOptions(c *cli.Command) (gpusample.KFoldOptions, error) {
	o := gpusample.KFoldOptions{
		Group: c.String("group"), Data: c.String("data"), Out: c.String("out"), Collect: c.Bool("collect"),
		Pointwise: c.String("pointwise"), Force: c.Bool("force"), Device: c.String("device"),
	}
	var errs [4]error
	o.Folds, errs[0] = positive(c, "folds")
	o.Fold, errs[1] = positive(c, "fold")
	o.ESS, errs[2] = positive(c, "ess")
	o.Seed, errs[3] = seed(c)
	return o, cmp.Or(errs[:]...)
}

func runKFold(ctx context.Context, c *cli.Command, fits map[string]*gpusample.Fit) error {
	format, formatErr := outputFormat(c)
	options, err := readKFoldOptions(c)
	if err = cmp.Or(formatErr, err); err != nil {
		return err
	}
	var ranking []*gpusample.KFold
	err = runResumable(func(reporter progressReporter) (err error) {
		options.Progress, options.Note = reporter.show, reporter.note
		ranking, err = gpusample.CompareKFold(ctx, fits, options)
		return err
	})
	if err != nil {
		return err
	}
	quantity := "elpd_kfold"
	if options.Fold != 0 { // so that one fold's sum is not taken for the total
		quantity = "elpd_fold"
	}
	if err = unlessClosedPipe(printKFold(ranking, quantity, format)); err != nil {
		return err
	}
	for _, r := range ranking {
		err = cmp.Or(requireTrust(r.Name, fits[r.Name]), reportProblems("the folds of", r.Name, r.Problems), err)
	}
	return err
}

func printKFold(ranking []*gpusample.KFold, quantity string, format tablewriter.Format) error {
	if len(ranking) == 1 {
		table := newTableWriter(format, "quantity", "estimate", "se")
		table.Row(tablewriter.Label(quantity), tablewriter.Fixed(ranking[0].ELPD.Estimate, 1), tablewriter.Fixed(ranking[0].ELPD.SE, 1))
		return table.Close()
	}
	table := newTableWriter(format, "fit", "elpd_diff", "se_diff", quantity, "se_"+quantity)
	for _, r := range ranking {
		table.Row(tablewriter.Label(r.Name), tablewriter.Fixed(r.Difference.Estimate, 1), tablewriter.Fixed(r.Difference.SE, 1),
			tablewriter.Fixed(r.ELPD.Estimate, 1), tablewriter.Fixed(r.ELPD.SE, 1))
	}
	return table.Close()
}
