package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "effects",
		Usage: "Average the expected response with a variable set to each of its values",
		Description: "Prints a line for each value, or with --contrast for each but the first.\n\n" + examples(
			"gpusample effects --fit fit --variable arm --contrast difference",
			"gpusample effects --at dose=0,5,10 --by sex --plot dose.svg",
			"gpusample effects --variable date --data census.csv --weights population --shares --groups state"),
		Flags: slices.Concat([]cli.Flag{
			fitFlag(),
			&cli.StringFlag{Name: "variable", DefaultText: "the first of --at", Usage: "the data `COLUMN` to vary"},
			&cli.StringSliceFlag{Name: "at", DefaultText: "its levels, or a grid", Usage: "the values of the variable or of another column, as `COLUMN=LIST`"},
			&cli.StringFlag{Name: "grid", DefaultText: "25", Usage: "take at most `N` default values of a number or a date"},
			&cli.StringFlag{Name: "contrast", Usage: "compare with the first value, by `KIND`: difference or ratio"},
			&cli.StringFlag{Name: "plot", TakesFile: true, Usage: "draw the results in an SVG `FILE`"},
			&cli.StringFlag{Name: "data", TakesFile: true, DefaultText: "the fitted rows", Usage: "a `FILE` of rows to average, or - for standard input"},
			&cli.StringFlag{Name: "type", Value: "epred", Usage: "`TYPE`: epred (expected value) or linpred (linear predictor)"},
		}, newPredictionFlags()),
		Action: runEffects,
	})
}

func runEffects(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	o, statistics, err := readEffectsOptions(c)
	if err != nil {
		return err
	}
	return withFit(c, func(fit *gpusample.Fit) error {
		e, err := fit.Effects(ctx, o)
		if err != nil {
			return err
		}
		for _, groups := range e.NewGroups {
			say("%s", groups)
		}
		if e.Contrast != "" {
			say("Each %s is against %s = %s.", e.Contrast, e.Variable, e.Values[0])
		}
		if slices.ContainsFunc(e.Rows, func(row gpusample.Effect) bool { return math.IsNaN(row.Mean) }) {
			say("Some values are NA, because they have no row with weight, they divide 0 by 0, or some draws leave the family's range.")
		}
		return printEffects(e, format, statistics)
	})
}

func readEffectsOptions(c *cli.Command) (o gpusample.EffectsOptions, statistics []string, err error) {
	p, statistics, err := readPredictOptions(c)
	if err != nil {
		return o, nil, err
	}
	o = gpusample.EffectsOptions{
		Variable: c.String("variable"), Contrast: c.String("contrast"), Plot: c.String("plot"),
		Data: p.Data, DataFormat: p.DataFormat, Type: p.Type, Parameter: p.Parameter, Shares: p.Shares, Groups: p.Groups, NoGroups: p.NoGroups,
		By: p.By, Weights: p.Weights, Quantiles: p.Quantiles, Seed: p.Seed, SaveDraws: p.SaveDraws, Force: p.Force, Device: p.Device, Note: p.Note,
	}
	labelColumns := append([]string{o.Variable}, o.By...)
	for _, text := range c.StringSlice("at") {
		setting, err := parseSetting(text)
		if err != nil {
			return o, nil, err
		}
		o.At, labelColumns = append(o.At, setting), append(labelColumns, setting.Column)
	}
	o.GridSize, err = positive(c, "grid")
	return o, statistics, cmp.Or(err, checkDistinctColumns(labelColumns, statistics), checkDistinctFiles(c, "data", "plot"), checkDistinctFiles(c, "save-draws", "plot"))
}

// parseSetting reads COLUMN=LIST, where LIST is a record of a CSV file.
func parseSetting(text string) (gpusample.Setting, error) {
	name, list, _ := strings.Cut(text, "=")
	reader := csv.NewReader(strings.NewReader(list))
	reader.TrimLeadingSpace = true
	records, err := reader.ReadAll()
	if name = strings.TrimSpace(name); err != nil || name == "" || len(records) != 1 {
		return gpusample.Setting{}, inputerr.Errorf(`--at is %q; write COLUMN=LIST, as in dose=0,5,10, with double quotes around a label that has a comma`, text)
	}
	return gpusample.Setting{Column: name, Values: records[0]}, nil
}

func printEffects(e *gpusample.Effects, format tablewriter.Format, statistics []string) error {
	columns := valueColumns{hasResponses: e.Responses != nil, hasCategories: e.Categories != nil}
	table := newTableWriter(format, columns.buildHeader(append([]string{e.Variable}, e.By...), statistics)...)
	var cells []tablewriter.Cell
	for _, row := range e.Rows {
		cells = columns.appendCells(append(cells[:0], tablewriter.Label(row.Value)), row.By, row.Response, row.Category, &row.Estimate)
		if table.Row(cells...); table.Err() != nil {
			break
		}
	}
	return table.Close()
}
