package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:        "check",
		Usage:       "Show a model as understood, and check its computations, without sampling",
		Description: examples("gpusample check --data sleep.csv --formula 'Reaction ~ Days + (Days | Subject)'", "gpusample check --model model.toml --device 0"),
		Flags:       modelFlags(formatFlag()),
		Action:      checkModel,
	})
}

func checkModel(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	spec, err := readSpec(c)
	if err != nil {
		return err
	}
	checkup, err := gpusample.Check(ctx, spec, runOptions(c))
	if checkup == nil {
		return err
	}
	return cmp.Or(err, printCheckup(format, checkup))
}

func printCheckup(format tablewriter.Format, checkup *gpusample.Checkup) error {
	switch format {
	case tablewriter.JSON:
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(checkup)
	case tablewriter.CSV, tablewriter.Arrow:
		return printCheckupRows(format, checkup)
	}
	var links []string
	for _, link := range checkup.Links {
		links = append(links, fmt.Sprintf("%s link for %s", link.Function, link.Parameter))
	}
	fmt.Printf("Formula  %s\nFamily   %s, with the %s\nData     %s\n\n", tablewriter.EscapeControlCharacters(checkup.Formula), checkup.Family, strings.Join(links, " and the "),
		sizes(checkup.Rows, checkup.Cells, checkup.Parameters))
	priors := newTableWriter(format, "target", "prior", "source", "parameters")
	for _, use := range checkup.Priors {
		const perLine, most = 3, 24
		names := use.Parameters
		if len(names) > most {
			names = []string{names[0], names[1], fmt.Sprintf("and %s more", thousands(len(names)-2))}
		}
		target, prior, from := use.Target, use.Prior, source(use)
		for line := range slices.Chunk(names, perLine) {
			priors.Row(tablewriter.Label(target), tablewriter.Label(prior), tablewriter.Label(from), tablewriter.Label(strings.Join(line, ", ")))
			target, prior, from = "", "", ""
		}
	}
	if err := priors.Close(); err != nil || len(checkup.Comparisons) == 0 {
		return err
	}
	fmt.Println()
	comparisons := newTableWriter(format, "comparison", "difference", "result")
	for _, d := range checkup.Comparisons {
		difference := fmt.Sprintf("%.1e", d.Largest)
		if d.Skipped != "" {
			difference = ""
		}
		comparisons.Row(tablewriter.Label(d.Of), tablewriter.Label(difference), tablewriter.Label(outcome(d)))
	}
	return comparisons.Close()
}

func printCheckupRows(format tablewriter.Format, checkup *gpusample.Checkup) error {
	table := newTableWriter(format, "kind", "name", "value", "note")
	row := func(kind, name string, value tablewriter.Cell, note string) {
		table.Row(tablewriter.Label(kind), tablewriter.Label(name), value, tablewriter.Label(note))
	}
	row("model", "formula", tablewriter.Label(checkup.Formula), "")
	row("model", "family", tablewriter.Label(checkup.Family), "")
	row("model", "rows", tablewriter.Count(checkup.Rows), "")
	row("model", "cells", tablewriter.Count(checkup.Cells), "")
	row("model", "parameters", tablewriter.Count(checkup.Parameters), "")
	for _, link := range checkup.Links {
		row("link", link.Parameter, tablewriter.Label(link.Function), "")
	}
	for _, use := range checkup.Priors {
		for _, name := range use.Parameters {
			row("prior", name, tablewriter.Label(use.Prior), source(use))
		}
	}
	for _, d := range checkup.Comparisons {
		row("comparison", d.Of, tablewriter.Number(d.Largest), outcome(d))
	}
	return table.Close()
}

func source(use gpusample.PriorUse) string {
	if use.Default {
		return "default"
	}
	return "given"
}

func outcome(d gpusample.Discrepancy) string {
	switch {
	case d.Skipped != "":
		return "skipped: " + d.Skipped
	case d.Agrees():
		return "agree"
	}
	return "DISAGREE"
}
