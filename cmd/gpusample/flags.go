package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

const defaultFitDirectory = "fit"

// modelFlags are those that readSpec reads, followed by a command's own.
// Numbers are string flags, because the parser would read 010 as 8.
func modelFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "model", TakesFile: true, Usage: "a TOML `FILE` that describes the model; flags override it"},
		&cli.StringFlag{Name: "data", TakesFile: true, Usage: "the data `FILE`: CSV, Parquet, Arrow or xlsx, or - for standard input"},
		&cli.StringSliceFlag{Name: "data2", Usage: "a matrix for car() or cov =, as `NAME=FILE`"},
		&cli.StringFlag{Name: "formula", Usage: "a brms-style `FORMULA`, such as 'y ~ x + (1 | group)'"},
		&cli.StringFlag{Name: "family", DefaultText: "gaussian", Usage: "the response's `FAMILY`, such as bernoulli or 'binomial(probit)'"},
		&cli.StringSliceFlag{Name: "prior", Usage: "a `PRIOR`, such as 'sd ~ normal(0, 1)'"},
		&cli.BoolFlag{Name: "prior-only", Usage: "leave out the likelihood"},
		&cli.StringFlag{Name: "likelihood", DefaultText: "fast", Usage: "the `KIND` of likelihood: fast merges rows into cells, standard visits every row"},
		&cli.StringFlag{Name: "seed", DefaultText: "0", Usage: "the random seed `N`"},
		&cli.StringFlag{Name: "ess", DefaultText: strconv.Itoa(gpusample.DefaultESS), Usage: "sample until every variable has a bulk ESS of `N`"},
		&cli.StringFlag{Name: "draws", Usage: "keep `N` draws per chain, in place of --ess"},
		&cli.StringFlag{Name: "chains", DefaultText: "suits the device", Usage: "run `N` chains"},
		&cli.StringFlag{Name: "warmup", DefaultText: "as the model needs", Usage: "warm up for `N` iterations"},
	}, newDataFormatFlags(), own)
}

// newDataFormatFlags returns the flags that readDataFormat reads.
func newDataFormatFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "delimiter", DefaultText: "from the file", Usage: "the `CHARACTER` between the data's cells, or tab"},
		&cli.StringFlag{Name: "decimal", DefaultText: "from the file", Usage: "the data's decimal `MARK`: . or ,"},
		&cli.StringSliceFlag{Name: "na", Usage: "a `CELL` that means a missing value, such as -99"},
		&cli.StringFlag{Name: "skip", DefaultText: "from the file", Usage: "skip `N` lines above the data's header"},
	}
}

func readDataFormat(c *cli.Command) (gpusample.DataFormat, error) {
	format := gpusample.DataFormat{Delimiter: c.String("delimiter"), Decimal: c.String("decimal")}
	if na := c.StringSlice("na"); len(na) > 0 {
		format.NA = na
	}
	var err error
	if format.Skip, err = strconv.Atoi(cmp.Or(c.String("skip"), "0")); err != nil {
		return format, inputerr.Errorf("--skip is %q, and must be a whole number of 0 or more", c.String("skip"))
	}
	return format, format.Validate()
}

func readData2(c *cli.Command) (map[string]string, error) {
	paths := map[string]string{}
	for _, text := range c.StringSlice("data2") {
		name, path, _ := strings.Cut(text, "=")
		if name = strings.TrimSpace(name); name == "" || path == "" || paths[name] != "" {
			return nil, inputerr.Errorf("--data2 is %q; write NAME=FILE once for each matrix, as in W=neighbours.csv", text)
		}
		paths[name] = strings.TrimSpace(path)
	}
	return paths, nil
}

// readSpec is the model file, if there is one, overridden by modelFlags.
func readSpec(c *cli.Command) (spec gpusample.Spec, err error) {
	flags := gpusample.Spec{
		Data: c.String("data"), Formula: c.String("formula"), Family: c.String("family"),
		Priors: c.StringSlice("prior"), Likelihood: c.String("likelihood"),
	}
	var faults [7]error
	flags.ESS, faults[0] = positive(c, "ess")
	flags.Draws, faults[1] = positive(c, "draws")
	flags.Chains, faults[2] = positive(c, "chains")
	flags.Warmup, faults[3] = positive(c, "warmup")
	flags.Seed, faults[4] = seed(c)
	flags.DataFormat, faults[5] = readDataFormat(c)
	flags.Data2, faults[6] = readData2(c)
	if err := cmp.Or(faults[:]...); err != nil {
		return spec, err
	}
	if c.IsSet("model") {
		if spec, err = gpusample.ReadSpec(c.String("model")); err != nil {
			return spec, err
		}
	}
	// Override takes a zero for "not set".
	if c.IsSet("seed") {
		spec.Seed = flags.Seed
	}
	if c.IsSet("skip") {
		spec.Skip = flags.Skip
	}
	if c.IsSet("prior-only") {
		spec.PriorOnly = c.Bool("prior-only")
	}
	return spec.Override(flags), nil
}

// positive reads a string flag as a whole number of 1 or more. It is 0 if the flag has no value.
func positive(c *cli.Command, name string) (int, error) {
	if c.String(name) == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(c.String(name))
	if err != nil || n < 1 {
		return 0, inputerr.Errorf("--%s is %q, and must be a whole number of 1 or more", name, c.String(name))
	}
	return n, nil
}

// seed reads the string flag --seed.
func seed(c *cli.Command) (uint64, error) {
	n, err := strconv.ParseUint(cmp.Or(c.String("seed"), "0"), 10, 64)
	if err != nil {
		return 0, inputerr.Errorf("--seed is %q, and must be a whole number from 0 to %d", c.String("seed"), uint64(math.MaxUint64))
	}
	return n, nil
}

// runOptions has the device, and sends notes to stderr.
func runOptions(c *cli.Command) gpusample.Options {
	return gpusample.Options{Device: c.String("device"), Note: note}
}

func formatFlag() cli.Flag {
	return &cli.StringFlag{Name: "format", Value: "table", Usage: "the `FORMAT` of the results: table, csv, json or arrow"}
}

// outputFormat is the value of formatFlag.
func outputFormat(c *cli.Command) (tablewriter.Format, error) {
	return tablewriter.ParseFormat(c.String("format"))
}

// newTableWriter starts a table on stdout.
func newTableWriter(format tablewriter.Format, header ...string) *tablewriter.Writer {
	return tablewriter.New(os.Stdout, format, header...)
}

func fitFlag() cli.Flag {
	return &cli.StringFlag{Name: "fit", Value: defaultFitDirectory, TakesFile: true, Usage: "the fit `DIR`"}
}

// withFit opens the directory of fitFlag for use. If use succeeds but the fit is not trusted, so is its result.
func withFit(c *cli.Command, use func(*gpusample.Fit) error) error {
	fit, err := gpusample.Open(c.String("fit"))
	if err != nil {
		return err
	}
	err = errors.Join(unlessClosedPipe(use(fit)), fit.Close())
	if err != nil && !errors.Is(err, errUntrusted) {
		return err
	}
	return cmp.Or(requireTrust(c.String("fit"), fit), err)
}

// withFits returns an action that opens the directories of a repeatable --fit for use.
func withFits(use func(context.Context, *cli.Command, map[string]*gpusample.Fit) error) cli.ActionFunc {
	return func(ctx context.Context, c *cli.Command) error {
		directories, fits := c.StringSlice("fit"), map[string]*gpusample.Fit{}
		if len(directories) == 0 {
			directories = []string{defaultFitDirectory}
		}
		for _, directory := range directories {
			if fits[directory] != nil {
				return inputerr.Errorf("--fit has %s twice; remove one", directory)
			}
			fit, err := gpusample.Open(directory)
			if err != nil {
				return err
			}
			defer fit.Close()
			fits[directory] = fit
		}
		return use(ctx, c, fits)
	}
}

// requireTrust lists a fit's problems and returns errUntrusted, if it has any.
func requireTrust(directory string, fit *gpusample.Fit) error {
	return reportProblems("the fit in", directory, fit.Problems)
}

// reportProblems returns errUntrusted if there are any. subject precedes the fit's directory in the message.
func reportProblems(subject, directory string, problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	if writesEvents.Load() {
		writeEvent("untrusted", event{"fit": directory, "problems": problems})
		return errUntrusted
	}
	say("Do not trust %s %s:", subject, directory)
	for _, problem := range problems {
		say("  - %s", problem)
	}
	return errUntrusted
}

func quantilesFlag() cli.Flag {
	return &cli.StringFlag{Name: "quantiles", Value: "0.05,0.5,0.95", Usage: "a `LIST` of probabilities, separated by commas"}
}

// quantiles reads quantilesFlag, and names a column for each probability: q5, q97.5.
func quantiles(c *cli.Command) (probabilities []float64, columns []string, err error) {
	for text := range strings.SplitSeq(c.String("quantiles"), ",") {
		p, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(p >= 0 && p <= 1) {
			return nil, nil, inputerr.Errorf("--quantiles holds %q; give probabilities from 0 to 1, such as 0.025,0.5,0.975", text)
		}
		column := fmt.Sprintf("q%.12g", 100*p)
		if slices.Contains(columns, column) {
			return nil, nil, inputerr.Errorf("--quantiles holds %s twice", text)
		}
		probabilities, columns = append(probabilities, p), append(columns, column)
	}
	return probabilities, columns, nil
}

// examples is the end of a command's Description.
func examples(lines ...string) string { return "Examples:\n\n  " + strings.Join(lines, "\n  ") }
