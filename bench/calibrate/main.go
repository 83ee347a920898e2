// Calibrate checks gpusample by simulation, and exits 1 if it fails.
//
//	calibrate [flags] [ranks] [survey]
//
// Ranks fits many replications of two small models per family, and tests that the truth's rank among the
// draws is uniform. Survey fits random models with the default settings, and counts verdicts, coverage and
// gradients. Without an argument it does both.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"gpusample"
	"gpusample/internal/calibrate"
)

var (
	seed         = flag.Uint64("seed", 1, "a case depends on this and on its name alone")
	replications = flag.Int("replications", 200, "of each scenario in ranks")
	models       = flag.Int("models", 500, "in the survey")
	only         = flag.String("only", ".*", "fit only the cases whose whole name matches this `regexp`, such as survey-17 or 'beta-.*'")
	limit        = flag.Duration("limit", 2*time.Minute, "of one fit; a fit that takes longer counts as untrusted")
	expensive    = flag.Int("expensive", 200_000, "list the fits that take more `gradients` than this; 0 lists all")
	directory    = flag.String("write", "", "save each listed case in `DIR`/NAME, as model.toml, data.csv and truth.csv")
	device       = flag.String("device", gpusample.DeviceCPU, "as for gpusample")
	precision    = flag.String("precision", gpusample.PrecisionAuto, "as for gpusample fit; mixed needs an OpenCL -device")
	jobs         = flag.Int("jobs", runtime.NumCPU(), "fits at a time")
)

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "calibrate:", err)
		os.Exit(1)
	}
}

func run(modes []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	chosen, err := regexp.Compile("^(" + *only + ")$")
	if err != nil {
		return err
	}
	if len(modes) == 0 {
		modes = []string{"ranks", "survey"}
	}
	var failures []string
	for _, mode := range modes {
		sources, report := calibrate.Survey(*seed, max(0, *models)), reportSurvey
		if mode == "ranks" {
			sources, report = calibrate.Replications(*seed, *replications), reportRanks
		} else if mode != "survey" {
			return fmt.Errorf("there is no mode %q; give any flags first, then ranks or survey", mode)
		}
		sources = slices.DeleteFunc(sources, func(s calibrate.Source) bool { return !chosen.MatchString(s.Name) })
		fmt.Printf("%s: %d fits, seed %d\n", mode, len(sources), *seed)
		outcomes, err := fitAll(ctx, sources)
		if err != nil {
			return err
		}
		if len(outcomes) == 0 {
			return fmt.Errorf("%s fitted nothing", mode)
		}
		reportPrecisions(outcomes)
		if failures = append(failures, report(outcomes)...); ctx.Err() != nil {
			return fmt.Errorf("interrupted after %d of %d fits", len(outcomes), len(sources))
		}
	}
	for _, failure := range failures {
		fmt.Println("FAIL:", failure)
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d checks failed", len(failures))
	}
	fmt.Println("PASS")
	return nil
}

// reportPrecisions counts the fits in mixed precision, since a fit that it does not suit goes on in double.
func reportPrecisions(outcomes []*calibrate.Outcome) {
	counts := map[string]int{}
	for _, o := range outcomes {
		counts[o.Manifest.Precision]++
	}
	fmt.Printf("precision: %d fits in double, %d in mixed\n", counts[gpusample.PrecisionDouble], counts[gpusample.PrecisionMixed])
}

// fitAll lists the untrusted and the expensive fits as they come. If ctx ends, it returns those that finished.
func fitAll(ctx context.Context, sources []calibrate.Source) ([]*calibrate.Outcome, error) {
	outcomes := make([]*calibrate.Outcome, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, *jobs))
	for i := 0; i < len(sources) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			c, err := sources[i].Simulate()
			if err != nil {
				return fmt.Errorf("%s: %w", sources[i].Name, err)
			}
			o := sources[i].Fit(ctx, c, calibrate.Backend{Device: *device, Precision: *precision}, *limit)
			if ctx.Err() != nil {
				return nil
			}
			if outcomes[i] = o; o.Trusted() && o.Gradients() <= *expensive {
				return nil
			}
			if fmt.Println(o); *directory == "" {
				return nil
			}
			return c.Write(filepath.Join(*directory, o.Source.Name))
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(outcomes, func(o *calibrate.Outcome) bool { return o == nil }), err
}
