package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "summary",
		Usage: "Summarise a saved fit's variables, or expressions in them",
		Description: examples(
			"gpusample summary --fit fit --variables 'b_,r_state[*,Intercept]' --quantiles 0.025,0.975",
			"gpusample summary --fit fit --expr 'b_x - b_z' --expr 'b_x > 0'",
			"gpusample summary --draws states.arrow --expr 'epred[Ohio,a] > epred[Ohio,b]'",
		),
		Flags: []cli.Flag{
			fitFlag(),
			&cli.StringFlag{Name: "draws", TakesFile: true, Usage: "a `FILE` of --save-draws, to summarise in place of the fit"},
			&cli.StringSliceFlag{Name: "variables", Usage: "a `LIST` of names, beginnings of names, or patterns with * and ? (default: all)"},
			&cli.StringSliceFlag{Name: "expr", Usage: "an `EXPRESSION` in the variables; the mean of a comparison is its probability"},
			quantilesFlag(), formatFlag(),
		},
		Action: summarise,
	})
}

func summarise(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	probabilities, columns, err := quantiles(c)
	if err != nil {
		return err
	}
	printRows := func(draws namedDraws) error {
		options := gpusample.SummaryOptions{Variables: listVariablePatterns(c, draws.Names()), Expressions: c.StringSlice("expr"), Quantiles: probabilities}
		rows, err := draws.Summarise(ctx, options)
		if err != nil {
			return err
		}
		return printSummary(format, rows, columns)
	}
	if !c.IsSet("draws") {
		return withFit(c, func(fit *gpusample.Fit) error { return printRows(fit) })
	}
	draws, err := gpusample.ReadDraws(c.String("draws"))
	if err != nil {
		return err
	}
	if c.IsSet("fit") { // which then only says whether its draws can be trusted
		return withFit(c, func(*gpusample.Fit) error { return printRows(draws) })
	}
	return printRows(draws)
}

// namedDraws are a fit, or a file of draws.
type namedDraws interface {
	Names() []string
	Summarise(ctx context.Context, o gpusample.SummaryOptions) ([]gpusample.SummaryRow, error)
}

// listVariablePatterns splits the lists of --variables.
func listVariablePatterns(c *cli.Command, names []string) (patterns []string) {
	for _, list := range c.StringSlice("variables") {
		if slices.Contains(names, list) { // a label may hold a bracket
			patterns = append(patterns, list)
		} else {
			patterns = append(patterns, splitOutsideBrackets(list)...)
		}
	}
	return patterns
}

func splitOutsideBrackets(list string) (items []string) {
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == ',' && (depth <= 0 || i == len(list)):
			if item := strings.TrimSpace(list[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

func printSummary(format tablewriter.Format, rows []gpusample.SummaryRow, quantileColumns []string) error {
	table := newTableWriter(format, slices.Concat([]string{"variable", "mean", "sd"}, quantileColumns, []string{"mcse_mean", "ess_bulk", "ess_tail", "rhat"})...)
	var cells []tablewriter.Cell
	for _, row := range rows {
		cells = append(cells[:0], tablewriter.Label(row.Name), tablewriter.Estimate(row.Mean, row.SD), tablewriter.Estimate(row.SD, row.SD))
		for _, q := range row.Quantiles {
			cells = append(cells, tablewriter.Estimate(q, row.SD))
		}
		cells = append(cells, tablewriter.Estimate(row.MCSEMean, row.SD), tablewriter.Fixed(row.ESSBulk, 0), tablewriter.Fixed(row.ESSTail, 0), tablewriter.Fixed(row.Rhat, 3))
		table.Row(cells...)
	}
	return table.Close()
}
