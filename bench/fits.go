package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const exitUntrusted = 3

// A workloadRun times the programs on one workload.
type workloadRun struct {
	*bench
	workload  workload
	modelPath string
	scratch   string // a temporary directory
	// summaryPath is the summary.csv of a fit by the binary under test, or "" before the first one.
	summaryPath string
	peerTimeout time.Duration // of a peer's timed section; 0 for none
	// reference is the posterior of the first backend that finished, which is referenceLabel.
	reference      []marginal
	referenceLabel string
	failures       []error
}

// timeFits continues after a failed fit or peer, and returns the failures at the end.
func (b *bench) timeFits(ctx context.Context) error {
	if err := b.prepareBinary(ctx); err != nil {
		return err
	}
	peers, err := b.findPeers(ctx)
	if err != nil {
		return err
	}
	printHeader(fmt.Sprintf("Whole fits (median of %d; a peer runs once, and a sampler's time is scaled to a bulk ESS of 1,000)", b.repeats), fitColumns...)
	var comparisons []comparison
	var failures []error
	for i, w := range slices.Concat(b.compared, b.alone) {
		run := &workloadRun{bench: b, workload: w}
		if run.modelPath, err = b.prepareWorkload(ctx, w); err != nil {
			return err
		}
		if run.modelPath == "" {
			continue
		}
		if i >= len(b.compared) {
			peers = nil
		}
		if run.scratch, err = os.MkdirTemp(b.work, "run"); err != nil {
			return err
		}
		comparisons = append(comparisons, run.timePrograms(ctx, peers)...)
		if err := errors.Join(os.RemoveAll(run.scratch), ctx.Err()); err != nil {
			return err
		}
		failures = append(failures, run.failures...)
	}
	printAutoRatios(comparisons)
	printSpeedups(slices.DeleteFunc(comparisons, func(c comparison) bool { return len(c.competitors) == 0 }), b.backends)
	return errors.Join(failures...)
}

// timePrograms returns a comparison for each backend.
func (r *workloadRun) timePrograms(ctx context.Context, peers []peer) []comparison {
	var comparisons []comparison
	for _, backend := range r.backends {
		comparisons = append(comparisons, r.timeBackend(ctx, backend))
	}
	r.peerTimeout = r.computePeerTimeout(comparisons)
	peerSeconds := r.timePeers(ctx, peers)
	for _, c := range comparisons {
		maps.Copy(c.competitors, peerSeconds)
	}
	return comparisons
}

// computePeerTimeout applies -peer-timeout-ratio to the slowest backend that finished, so that a stopped peer is
// slower than each of them by that ratio. It returns 0 if none finished.
func (b *bench) computePeerTimeout(comparisons []comparison) time.Duration {
	slowest := 0.0
	for _, c := range comparisons {
		if !c.seconds.isLowerBound && c.seconds.value > slowest {
			slowest = c.seconds.value
		}
	}
	return time.Duration(min(b.peerTimeoutRatio*slowest, b.timeout.Seconds()) * float64(time.Second))
}

// reportError prints the row of a program that did not finish, and returns what is known of its seconds.
func (r *workloadRun) reportError(label string, err error) measurement {
	seconds, remark := unknown, "failed"
	if timeout, isTimeout := errors.AsType[timeoutError](err); isTimeout {
		seconds, remark = measurement{time.Duration(timeout).Seconds(), true}, "stopped at the timeout"
	} else {
		r.failures = append(r.failures, err)
	}
	r.printRemark(label, seconds, remark)
	return seconds
}

func (r *workloadRun) printRemark(label string, seconds measurement, remark string) {
	r.printFitRow(label, fitRow{"seconds": seconds.String(), "remarks": remark})
}

// prepareBinary builds the command unless one was given, and asks it which devices there are.
func (b *bench) prepareBinary(ctx context.Context) error {
	if b.binary == "" {
		if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", b.work, "gpusample/cmd/gpusample")); err != nil {
			return err
		}
		b.binary = filepath.Join(b.work, "gpusample")
	}
	at := slices.Index(b.backends, "devices")
	if at < 0 {
		return nil
	}
	listing, err := output(exec.CommandContext(ctx, b.binary, "devices", "--format", "csv"))
	if err != nil {
		note("The devices are left out: %v", err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(listing))).ReadAll()
	var numbers []string
	for _, row := range rows {
		if _, err := strconv.Atoi(row[0]); err == nil {
			numbers = append(numbers, row[0])
		}
	}
	b.backends = slices.Replace(b.backends, at, at+1, numbers...)
	return err
}

// A fitSeries is the fits of one binary on one backend. It ends at its first error.
type fitSeries struct {
	label, binary string
	environment   []string
	fits          []timedFit // the cold one first, if there is one
	err           error
}

// timeBackend alternates between the binary and the baseline, so that a drift in the machine's speed affects both.
func (r *workloadRun) timeBackend(ctx context.Context, backend string) comparison {
	allSeries := []*fitSeries{{label: backend, binary: r.binary}}
	if r.baseline != "" {
		allSeries = append(allSeries, &fitSeries{label: backend + ", baseline", binary: r.baseline})
	}
	var seeds []int
	if r.measureCold {
		seeds = append(seeds, r.seed)
	}
	for repeat := range r.repeats {
		seeds = append(seeds, r.seed+repeat)
	}
	for index, series := range allSeries {
		if cache := filepath.Join(r.scratch, fmt.Sprintf("cache-%d-%d", slices.Index(r.backends, backend), index)); r.measureCold {
			series.environment = []string{"POCL_CACHE_DIR=" + cache, "CUDA_CACHE_PATH=" + cache, "XDG_CACHE_HOME=" + cache}
		}
	}
	for _, seed := range seeds {
		for _, series := range slices.Backward(allSeries) { // the last fit, which stays on disk, is by the binary under test
			if series.err == nil {
				fit, err := r.runFit(ctx, series.binary, backend, seed, series.environment)
				series.fits, series.err = append(series.fits, fit), err
			}
		}
	}
	c := comparison{r.workload, backend, r.reportSeries(allSeries[0]), map[string]measurement{}}
	if r.baseline != "" {
		c.competitors[baselineColumn] = r.reportSeries(allSeries[1])
	}
	if allSeries[0].err == nil {
		r.timeCommands(ctx, allSeries[0], c.seconds.value)
		r.measureSamplingBusy(ctx, allSeries[0])
	}
	return c
}

// reportSeries prints a row and returns the median seconds.
func (r *workloadRun) reportSeries(series *fitSeries) measurement {
	if series.err != nil {
		return r.reportError(series.label, series.err)
	}
	fits, coldSeconds := series.fits, unknown
	if r.measureCold {
		fits, coldSeconds.value = fits[1:], fits[0].seconds
	}
	row, remarks, seconds := summariseFits(fits)
	if series.binary == r.binary && r.checkPosteriors {
		remarks = append(remarks, r.checkPosterior(series.label))
	}
	row["cold seconds"], row["remarks"] = coldSeconds.String(), strings.Join(remarks, "; ")
	r.printFitRow(series.label, row)
	return measurement{value: seconds}
}

// checkPosterior compares the latest fit with the workload's first, records a failure if they disagree, and returns a remark.
func (r *workloadRun) checkPosterior(label string) string {
	marginals, err := readMarginals(r.summaryPath)
	if err != nil {
		r.failures = append(r.failures, err)
		return "no summary"
	}
	if r.reference == nil {
		r.reference, r.referenceLabel = marginals, label
		return "the reference posterior"
	}
	description, isConsistent := comparePosteriors(marginals, r.reference)
	if !isConsistent {
		r.failures = append(r.failures, fmt.Errorf("%s: the posteriors on %s and %s differ by %s", r.workload, label, r.referenceLabel, description))
	}
	return fmt.Sprintf("differs from %s by %s", r.referenceLabel, description)
}

// timeCommands prints a row for each of -commands, run once on the latest fit.
func (r *workloadRun) timeCommands(ctx context.Context, series *fitSeries, fitSeconds float64) {
	deviceFlags, _ := buildBackendFlags(series.label)
	for _, command := range r.commands {
		label := series.label + ", " + command
		result, err := r.runTimed(ctx, 0, series.environment, slices.Concat([]string{r.binary}, deviceFlags, []string{command, "--fit", r.getFitDirectory(), "--format", "csv"})...)
		if err != nil && result.exitCode != exitUntrusted {
			r.reportError(label, err)
			continue
		}
		r.printFitRow(label, fitRow{"seconds": figure(result.seconds), "peak MB": figure(result.peakMB), "remarks": figure(result.seconds/fitSeconds) + " of the fit's time"})
	}
}

// measureSamplingBusy repeats the latest fit with twice its draws. The two differ only in sampling, which isolates
// the device's share of that phase.
func (r *workloadRun) measureSamplingBusy(ctx context.Context, series *fitSeries) {
	short, label := series.fits[len(series.fits)-1], series.label+", sampling alone"
	if !r.measureSampling || short.Gradients.Device == 0 {
		return
	}
	long, err := r.runFit(ctx, r.binary, series.label, int(short.Seed), series.environment, "--draws", fmt.Sprint(2*short.Draws))
	if err != nil {
		r.reportError(label, err)
		return
	}
	seconds := long.Seconds.Sampling - short.Seconds.Sampling
	r.printFitRow(label, fitRow{
		"seconds": figure(seconds), "device busy": formatPercent((long.Seconds.DeviceBusy - short.Seconds.DeviceBusy) / seconds),
		"remarks": fmt.Sprintf("%d further draws per chain", short.Draws),
	})
}

func (r *workloadRun) getFitDirectory() string { return filepath.Join(r.scratch, "fit") }

// runFit replaces the fit in r.getFitDirectory(), and keeps a copy of the summary at r.summaryPath.
func (r *workloadRun) runFit(ctx context.Context, binary, backend string, seed int, environment []string, flags ...string) (fit timedFit, err error) {
	outputDirectory := r.getFitDirectory()
	if err := os.RemoveAll(outputDirectory); err != nil {
		return fit, err
	}
	deviceFlags, fitFlags := buildBackendFlags(backend)
	fit.processResult, err = r.runTimed(ctx, 0, environment, slices.Concat([]string{binary}, deviceFlags,
		[]string{"fit", "--model", r.modelPath, "--out", outputDirectory, "--seed", fmt.Sprint(seed)}, fitFlags, flags)...)
	if err != nil && fit.exitCode != exitUntrusted {
		return fit, err
	}
	if binary == r.binary {
		r.summaryPath = filepath.Join(r.scratch, "summary.csv")
		_ = os.Remove(r.summaryPath) // if it stays, Link fails
		if err := os.Link(filepath.Join(outputDirectory, "summary.csv"), r.summaryPath); err != nil {
			return fit, err
		}
	}
	manifest, err := os.ReadFile(filepath.Join(outputDirectory, "fit.json"))
	if err != nil {
		return fit, err
	}
	err = json.Unmarshal(manifest, &fit.Manifest)
	return fit, err
}
