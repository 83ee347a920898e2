package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"gpusample"
	"gpusample/internal/diagnostics"
	"gpusample/internal/savedfit"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "fit",
		Usage: "Sample a model's posterior and save it as a fit directory",
		Description: examples(
			"gpusample fit --data sleep.csv --formula 'Reaction ~ Days + (Days | Subject)' --prior 'sd ~ normal(0, 50)'",
			"gpusample fit --model model.toml --out poll",
			"gpusample fit --resume --out poll --ess 4000",
		),
		Flags: modelFlags(
			&cli.StringFlag{Name: "out", Value: defaultFitDirectory, TakesFile: true, Usage: "the fit `DIR` to write"},
			&cli.BoolFlag{Name: "resume", Usage: "go on with the fit in --out, or extend it to a larger --ess or --draws"},
			&cli.BoolFlag{Name: "force", Usage: "replace the fit in --out, once the new one is complete"},
			newPrecisionFlag(),
			formatFlag(),
		),
		Action: fitModel,
	})
}

func newPrecisionFlag() cli.Flag {
	return &cli.StringFlag{Name: "precision", Usage: "the likelihood's `ARITHMETIC` on a device: auto, double or mixed", DefaultText: "auto"}
}

func fitModel(ctx context.Context, c *cli.Command) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	spec, err := readSpec(c)
	if err != nil {
		return err
	}
	spec.SeedSet, spec.PriorOnlySet = spec.SeedSet || c.IsSet("seed"), c.IsSet("prior-only")
	reporter := newProgressReporter()
	options := gpusample.Options{
		Out: c.String("out"), Force: c.Bool("force"), Resume: c.Bool("resume"), Device: c.String("device"), Precision: c.String("precision"),
		Progress: reporter.show, Note: reporter.note,
	}
	savesWork.Store(true)
	fit, err := gpusample.Run(ctx, spec, options)
	savesWork.Store(false)
	reporter.close()
	if err != nil {
		return withResumeAdvice(err, options.Out)
	}
	defer fit.Close()
	if err := unlessClosedPipe(printFit(fit, format, options.Out)); err != nil {
		return fmt.Errorf("the fit is saved in %s, but its summary could not be printed: %w", options.Out, err)
	}
	return printDiagnostics(fit, options.Out)
}

func withResumeAdvice(err error, directory string) error {
	resume := "gpusample fit --resume --out " + quoteShellWord(directory)
	switch {
	case !errors.Is(err, gpusample.ErrUnfinished) || writesEvents.Load():
		return err
	case errors.Is(err, context.Canceled):
		say("Interrupted. Go on with: %s", resume)
		return err
	case errors.Is(err, gpusample.ErrDevice):
		resume += " --device cpu"
	}
	return fmt.Errorf("%w\nThe last checkpoint is kept. Go on with: %s", err, resume)
}

func quoteShellWord(text string) string {
	if regexp.MustCompile(`^[\pL\pN_./:-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// printFit prints what fits on a screen or two, or as CSV or JSON, every variable.
func printFit(fit *gpusample.Fit, format tablewriter.Format, directory string) error {
	const maxRows, maxRowsPerClass = 100, 20
	rows, err := fit.Summarise(context.Background(), gpusample.SummaryOptions{})
	if err != nil {
		return err
	}
	shown := rows
	if format == tablewriter.Text {
		shown = rows[:fit.MainVariables]
	}
	if format == tablewriter.Text && len(shown) > maxRows {
		if shown, err = limitRowsPerClass(directory, shown, maxRowsPerClass); err != nil {
			return err
		}
	}
	if err := printSummary(format, shown, []string{"q5", "q50", "q95"}); err != nil || len(shown) == len(rows) {
		return err
	}
	say("\n%s more variables are not shown; see them with: gpusample summary --fit %s", thousands(len(rows)-len(shown)), quoteShellWord(directory))
	return nil
}

// limitRowsPerClass keeps the first maxCount main variables of each class, so that every class is shown.
func limitRowsPerClass(directory string, rows []gpusample.SummaryRow, maxCount int) (kept []gpusample.SummaryRow, err error) {
	fit, err := savedfit.Open(directory)
	if err != nil {
		return nil, err
	}
	defer fit.Close()
	classes, err := fit.ListMainVariableClasses()
	countByClass := map[string]int{}
	for i, class := range classes[:min(len(classes), len(rows))] {
		if countByClass[class]++; countByClass[class] <= maxCount {
			kept = append(kept, rows[i])
		}
	}
	return kept, err
}

func printDiagnostics(fit *gpusample.Fit, directory string) error {
	if writesEvents.Load() { // a program reads fit.json
		return requireTrust(directory, fit)
	}
	say("\nData         %s", sizes(fit.Rows, fit.Cells, fit.Parameters))
	device := fit.Device
	if fit.Precision == gpusample.PrecisionMixed {
		device += " in mixed precision"
	}
	say("Sampling     %d chains of %s draws on %s, %.2f s in all", fit.Chains, thousands(fit.Draws), device, fit.Seconds.Total)
	mixing := "and too few draws for an ESS"
	if fit.MinESSBulk > 0 {
		mixing = fmt.Sprintf("min ESS %s (tail %s), max R-hat %.3f", thousands(int(fit.MinESSBulk)), thousands(int(fit.MinESSTail)), min(fit.MaxRhat, 999))
	}
	divergences := thousands(fit.Divergences) + " divergences"
	if fit.Divergences == 1 {
		divergences = "1 divergence"
	}
	if fit.Trusted() && fit.MaxRhat > diagnostics.MinRhatThreshold {
		mixing += " (within chance)"
	}
	say("Diagnostics  %s, %s", divergences, mixing)
	say("Privacy      %s holds a copy of the data that the model uses, in data.arrow", directory)
	if fit.Trusted() {
		say("The diagnostics found no problem. The fit is in %s", directory)
	}
	return requireTrust(directory, fit)
}

func sizes(rows, cells, parameters int) string {
	return fmt.Sprintf("%s rows in %s cells, for %s parameters", thousands(rows), thousands(cells), thousands(parameters))
}

func thousands(n int) string { return message.NewPrinter(language.English).Sprint(n) }
