package main

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "predict",
		Usage: "Predict rows, or poststratify them",
		Description: "Prints a line for each row of the data, or with --by or --weights for each group of rows.\n\n" + examples(
			"gpusample predict --fit fit --data new.csv",
			"gpusample predict --data census.csv --shares --by state --weights population --lead",
			"gpusample predict --data census.csv --shares --by state --weights population --groups state --seats electors",
			"gpusample predict --data new.csv --type response --save-draws responses.arrow"),
		Flags: slices.Concat([]cli.Flag{
			fitFlag(),
			&cli.StringFlag{Name: "data", TakesFile: true, DefaultText: "the fitted rows", Usage: "a `FILE` of rows to predict, or - for standard input"},
			&cli.StringFlag{Name: "type", Value: "epred", Usage: "`TYPE`: epred (expected value), linpred (linear predictor) or response (simulated)"},
			&cli.BoolFlag{Name: "lead", Usage: "add p_lead, each category's chance of being the largest"},
			&cli.StringFlag{Name: "seats", Usage: "award each --by group's value in a `COLUMN` to its leader, and print the totals and p_majority"},
		}, newPredictionFlags()),
		Action: runPredict,
	})
}

// newPredictionFlags returns the flags that predict and effects share.
func newPredictionFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "parameter", DefaultText: "the mean", Usage: "predict the distributional or non-linear parameter `NAME`, such as sigma"},
		&cli.BoolFlag{Name: "shares", Usage: "predict one trial in each row, so that no totals are needed"},
		&cli.StringSliceFlag{Name: "groups", Usage: "keep only the terms of a `LIST` of grouping factors, such as state,region"},
		&cli.BoolFlag{Name: "no-groups", Usage: "leave out group effects and walks by group"},
		&cli.StringSliceFlag{Name: "by", Usage: "average the rows within each value of a `COLUMN`"},
		&cli.StringFlag{Name: "weights", Usage: "average the rows with the weights in a `COLUMN`"},
		quantilesFlag(),
		&cli.StringFlag{Name: "seed", DefaultText: "the fit's", Usage: "the random seed `N`, for responses, unseen groups and new times"},
		&cli.StringFlag{Name: "save-draws", TakesFile: true, Usage: "write the draws to a `FILE`: Arrow if it ends in .arrow or .feather, otherwise CSV"},
		&cli.BoolFlag{Name: "force", Usage: "replace an output file that exists"},
		formatFlag(),
	}, newDataFormatFlags()...)
}

func runPredict(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	o, statistics, err := readPredictOptions(c)
	if err != nil {
		return err
	}
	if o.Seats = c.String("seats"); o.Seats != "" {
		statistics = append(statistics, "p_majority")
	}
	if o.Lead = c.Bool("lead"); o.Lead {
		statistics = append(statistics, "p_lead")
	}
	if err := checkDistinctColumns(o.By, statistics); err != nil {
		return err
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		p, err := fit.Predict(ctx, o)
		if err != nil {
			return err
		}
		for _, groups := range p.NewGroups {
			say("%s", groups)
		}
		if explainNA(p); p.TotalSeats > 0 {
			say("Seats in all: %v. A majority is more than %v.", p.TotalSeats, p.TotalSeats/2)
		}
		return printPrediction(p, o, format, statistics)
	})
}

func explainNA(p *gpusample.Prediction) {
	if p.Incomplete > 0 {
		say("Rows that lack a needed value, and are predicted as NA: %d.", p.Incomplete)
	}
	undefined := -p.Incomplete * p.CountValuesPerRow()
	for value := range p.All() {
		if math.IsNaN(value.Mean) {
			undefined++
		}
	}
	if undefined > 0 && p.HasSubsets {
		say("Values that are NA, because they are outside their response's subset(), all their weights are 0 or some draws leave the family's range: %d.", undefined)
	} else if undefined > 0 {
		say("Values that are NA, because all their weights are 0 or some draws leave the family's range: %d.", undefined)
	}
}

// readPredictOptions reads --data, --type and newPredictionFlags. It also names the columns of an estimate.
func readPredictOptions(c *cli.Command) (o gpusample.PredictOptions, statistics []string, err error) {
	o = gpusample.PredictOptions{
		Data: c.String("data"), Type: c.String("type"), Parameter: c.String("parameter"), Shares: c.Bool("shares"),
		NoGroups: c.Bool("no-groups"), By: c.StringSlice("by"), Weights: c.String("weights"),
		SaveDraws: c.String("save-draws"), Force: c.Bool("force"), Device: c.String("device"), Note: note,
	}
	for _, list := range c.StringSlice("groups") {
		for name := range strings.SplitSeq(list, ",") {
			o.Groups = append(o.Groups, strings.TrimSpace(name))
		}
	}
	var errs [4]error
	var quantileColumns []string
	o.DataFormat, errs[0] = readDataFormat(c)
	o.Quantiles, quantileColumns, errs[1] = quantiles(c)
	errs[2] = checkDistinctFiles(c, "data", "save-draws")
	if c.IsSet("seed") {
		o.Seed = new(uint64)
		*o.Seed, errs[3] = seed(c)
	}
	return o, slices.Concat([]string{"mean", "sd"}, quantileColumns, []string{"mcse_mean"}), cmp.Or(errs[:]...)
}

// checkDistinctFiles refuses an output flag that names the file of another flag.
func checkDistinctFiles(c *cli.Command, otherFlag, outputFlag string) error {
	other, otherErr := os.Stat(c.String(otherFlag))
	output, outputErr := os.Stat(c.String(outputFlag))
	isSameName := c.IsSet(outputFlag) && filepath.Clean(c.String(otherFlag)) == filepath.Clean(c.String(outputFlag))
	if isSameName || otherErr == nil && outputErr == nil && os.SameFile(other, output) {
		return inputerr.Errorf("%s is the file of --%s; choose another --%s", c.String(outputFlag), otherFlag, outputFlag)
	}
	return nil
}

// checkDistinctColumns refuses a data column that has the name of a statistic.
func checkDistinctColumns(dataColumns, statistics []string) error {
	for _, name := range dataColumns {
		if slices.Contains(statistics, name) {
			return inputerr.Errorf("the column %s would give the results two columns of that name; rename it in the data", name)
		}
	}
	return nil
}

// valueColumns lay out the tables of predict and effects.
type valueColumns struct{ hasResponses, hasCategories bool }

func (v valueColumns) buildHeader(labelColumns, statistics []string) []string {
	header := slices.Clone(labelColumns)
	if v.hasResponses {
		header = append(header, "response")
	}
	if v.hasCategories {
		header = append(header, "category")
	}
	return append(header, statistics...)
}

func (v valueColumns) appendCells(cells []tablewriter.Cell, labels []string, response, category string, e *gpusample.Estimate) []tablewriter.Cell {
	for _, label := range labels {
		cells = append(cells, tablewriter.Label(label))
	}
	if v.hasResponses {
		cells = append(cells, tablewriter.Label(response))
	}
	if v.hasCategories {
		cells = append(cells, tablewriter.Label(category))
	}
	cells = append(cells, tablewriter.Estimate(e.Mean, e.SD), tablewriter.Number(e.SD))
	for _, q := range e.Quantiles {
		cells = append(cells, tablewriter.Estimate(q, e.SD))
	}
	return append(cells, tablewriter.Number(e.MCSEMean))
}

func printPrediction(p *gpusample.Prediction, o gpusample.PredictOptions, format tablewriter.Format, statistics []string) error {
	header := o.By
	if o.Seats != "" {
		header = nil
	} else if len(o.By) == 0 && o.Weights == "" {
		header = []string{"row"}
	}
	columns := valueColumns{hasResponses: p.Responses != nil, hasCategories: p.Categories != nil}
	table := newTableWriter(format, columns.buildHeader(header, statistics)...)
	var cells []tablewriter.Cell
	for value := range p.All() {
		if cells = cells[:0]; value.Row > 0 {
			cells = append(cells, tablewriter.Count(value.Row))
		}
		if cells = columns.appendCells(cells, value.By, value.Response, value.Category, &value.Estimate); o.Seats != "" {
			cells = append(cells, tablewriter.Fixed(value.Majority, 3))
		}
		if o.Lead {
			cells = append(cells, tablewriter.Fixed(value.Lead, 3))
		}
		if table.Row(cells...); table.Err() != nil {
			break
		}
	}
	return table.Close()
}
