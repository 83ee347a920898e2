package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/tablewriter"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:  "loo",
		Usage: "Estimate how well a fit predicts, or compare fits",
		Description: "Leaves out each fitted row in turn, by Pareto-smoothed importance sampling. Effects that belong to one row are integrated out, " +
			"and the model is refitted without each row that is still unreliable. A higher elpd_loo is better.\n\n" +
			examples("gpusample loo --fit fit", "gpusample loo --fit poisson --fit negbinomial"),
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "fit", TakesFile: true, DefaultText: defaultFitDirectory, Usage: "a fit `DIR`; several are compared"},
			&cli.BoolFlag{Name: "no-refit", Usage: "importance sampling alone, as in R's loo: no integration and no refits"},
			&cli.StringFlag{Name: "max-refits", DefaultText: "10 to 100, by the fit's time", Usage: "refit only if at most `N` refits are needed"},
			&cli.StringFlag{Name: "pointwise", TakesFile: true, Usage: "write a row per observation to a `FILE`: .arrow, .json, or otherwise CSV"},
			&cli.BoolFlag{Name: "force", Usage: "replace the file of --pointwise"},
			&cli.BoolFlag{Name: "r2", DefaultText: "with --format table", Usage: "add Bayesian R²"},
			formatFlag(),
		},
		Action: withFits(runLOO),
	})
}

func runLOO(ctx context.Context, c *cli.Command, fits map[string]*gpusample.Fit) error {
	format, err := outputFormat(c)
	if err != nil {
		return err
	}
	o := gpusample.LOOOptions{Device: c.String("device"), Note: note, NoRefit: c.Bool("no-refit"), Pointwise: c.String("pointwise"), Force: c.Bool("force")}
	if o.MaxRefits, err = positive(c, "max-refits"); err != nil {
		return err
	} else if o.NoRefit && o.MaxRefits > 0 {
		return inputerr.Errorf("--no-refit makes no refits; leave out either it or --max-refits")
	}
	var r2 r2Table
	if c.Bool("r2") || !c.IsSet("r2") && format == tablewriter.Text {
		if r2, err = computeR2Table(ctx, fits, c.IsSet("r2")); err != nil {
			return err
		}
	}
	return compareFits(ctx, fits, o, r2, format)
}

// An r2Table holds R² by quantity, such as bayes_R2_y1, and by fit.
type r2Table map[string]map[string]gpusample.R2

// computeR2Table skips the fits that have no R², unless isRequired.
func computeR2Table(ctx context.Context, fits map[string]*gpusample.Fit, isRequired bool) (r2Table, error) {
	table := r2Table{}
	for name, fit := range fits {
		results, err := fit.BayesR2(ctx)
		if err != nil && (isRequired || !errors.Is(err, gpusample.ErrInput)) {
			return nil, err
		}
		for _, r2 := range results {
			quantity := design.JoinNames("bayes_R2", "_", r2.Response)
			if table[quantity] == nil {
				table[quantity] = map[string]gpusample.R2{}
			}
			table[quantity][name] = r2
		}
	}
	return table, nil
}

func (t r2Table) listQuantities() []string { return slices.Sorted(maps.Keys(t)) }

func compareFits(ctx context.Context, fits map[string]*gpusample.Fit, o gpusample.LOOOptions, r2 r2Table, format tablewriter.Format) error {
	ranking, err := gpusample.CompareWithOptions(ctx, fits, o)
	if err != nil {
		return err
	}
	if len(ranking) == 1 {
		err = printLOO(ranking[0], r2, format)
	} else {
		err = printRanking(ranking, r2, format)
	}
	if err = unlessClosedPipe(err); err != nil {
		return err
	}
	for _, r := range ranking {
		err = cmp.Or(checkParetoK(r, o), requireTrust(r.Name, fits[r.Name]), err)
	}
	return err
}

func printLOO(l gpusample.Comparison, r2 r2Table, format tablewriter.Format) error {
	table := newTableWriter(format, "quantity", "estimate", "se")
	table.Row(tablewriter.Label("elpd_loo"), tablewriter.Fixed(l.ELPD.Estimate, 1), tablewriter.Fixed(l.ELPD.SE, 1))
	table.Row(tablewriter.Label("p_loo"), tablewriter.Fixed(l.P.Estimate, 1), tablewriter.Fixed(l.P.SE, 1))
	table.Row(tablewriter.Label("max_pareto_k"), tablewriter.Fixed(l.MaxK(), 2), tablewriter.Number(math.NaN()))
	for _, quantity := range r2.listQuantities() {
		table.Row(tablewriter.Label(quantity), tablewriter.Fixed(r2[quantity][l.Name].Mean, 3), tablewriter.Fixed(r2[quantity][l.Name].SD, 3))
	}
	return table.Close()
}

func printRanking(ranking []gpusample.Comparison, r2 r2Table, format tablewriter.Format) error {
	header := []string{"fit", "elpd_diff", "se_diff", "elpd_loo", "se_elpd_loo", "p_loo", "se_p_loo", "max_pareto_k", "stacking_weight"}
	table := newTableWriter(format, append(header, r2.listQuantities()...)...)
	for _, r := range ranking {
		cells := []tablewriter.Cell{tablewriter.Label(r.Name)}
		for _, total := range []gpusample.Total{r.Difference, r.ELPD, r.P} {
			cells = append(cells, tablewriter.Fixed(total.Estimate, 1), tablewriter.Fixed(total.SE, 1))
		}
		cells = append(cells, tablewriter.Fixed(r.MaxK(), 2), tablewriter.Fixed(r.StackingWeight, 3))
		for _, quantity := range r2.listQuantities() {
			mean := math.NaN()
			if own, exists := r2[quantity][r.Name]; exists {
				mean = own.Mean
			}
			cells = append(cells, tablewriter.Fixed(mean, 3))
		}
		table.Row(cells...)
	}
	return table.Close()
}

// checkParetoK counts a fit's rows by their method and their Pareto k, and returns errUntrusted if any is unreliable.
func checkParetoK(r gpusample.Comparison, o gpusample.LOOOptions) error {
	unreliable, veryBad, methodCounts := r.Unreliable(), 0, map[gpusample.LOOMethod]int{}
	for _, i := range unreliable {
		if r.Pointwise[i].K > 1 {
			veryBad++
		}
	}
	for _, method := range r.Methods {
		if method != gpusample.MethodPSIS {
			methodCounts[method]++
		}
	}
	if len(methodCounts) > 0 {
		say("Rows in %s: %d with their own effects integrated out, %d refitted.", r.Name, methodCounts[gpusample.MethodIntegrated], methodCounts[gpusample.MethodRefit])
	}
	say("Pareto k of the rows in %s: %d good (up to %.2f), %d bad (up to 1), %d very bad.",
		r.Name, len(r.Pointwise)-len(unreliable)-methodCounts[gpusample.MethodRefit], r.Limit, len(unreliable)-veryBad, veryBad)
	if len(unreliable) == 0 {
		return nil
	}
	const shown = 5
	say("Do not trust its elpd_loo, which is probably too high. The worst rows are:")
	for _, i := range unreliable[:min(shown, len(unreliable))] {
		say("  - %s: k = %.2f", r.Place(i), r.Pointwise[i].K)
	}
	switch {
	case o.NoRefit:
		say("Without --no-refit, loo integrates out the effects of single rows, and refits for the rows that remain.")
	case r.RequiredRefits > r.MaxRefits:
		say("They need %d refits, and the limit is %d. Run `gpusample kfold --fit %s`, which takes 10, or add --max-refits %[1]d.", r.RequiredRefits, r.MaxRefits, r.Name)
	default:
		say("Such rows sway the fit: look for errors in them, or try proper priors or a family with heavier tails.")
	}
	if r.MaxK() <= 0.7 { // the limit rises to this with the number of draws
		say("More draws may be enough: raise --ess.")
	}
	return errUntrusted
}
