// Command bench times whole fits beside other samplers and point estimators, and gradients beside the limits of
// the hardware. It prints Markdown tables, a row as soon as it is measured. Run it with make bench.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gpusample/family"
)

// A bench is the settings of a run.
type bench struct {
	binary, baseline, scripts, work      string
	insteval, analysesDirectory          string
	peersEnv, rEnv, peerForm             string
	describedModel                       string
	describeRows, measureCold            bool
	checkPosteriors, measureSampling     bool
	commands                             []string
	timeout                              time.Duration
	peerTimeoutRatio                     float64
	seed, repeats, peerWarmup, peerDraws int
	compared, alone, real                []workload
	parts, backends, peers, families     []string
	gpuChains, cells, chains             []int
}

// listFlag declares a flag whose value is separated by commas, and may be empty.
func listFlag[T any](list *[]T, name, initial, usage string, parse func(string) (T, error)) {
	set := func(text string) error {
		*list = nil
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			item, err := parse(word)
			if err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	}
	_ = set(initial) // the defaults are valid
	flag.Func(name, fmt.Sprintf("%s (default %q)", usage, initial), set)
}

func count(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number of 1 or more", text)
	}
	return n, nil
}

func oneOf(known ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(known, text) {
			return "", fmt.Errorf("%q is not one of %s", text, strings.Join(known, ", "))
		}
		return text, nil
	}
}

func parseFlags() *bench {
	b := &bench{}
	flag.StringVar(&b.binary, "binary", "", "the gpusample to time; by default it is built")
	flag.StringVar(&b.baseline, "baseline", "", "another gpusample to time, in alternation with -binary")
	flag.StringVar(&b.scripts, "scripts", "bench", "the directory that holds make.py and peers")
	flag.StringVar(&b.work, "work", "bench/work", "the directory for workloads, programs and fits")
	flag.StringVar(&b.insteval, "insteval", os.Getenv("INSTEVAL"), "the path of insteval.csv.gz; or set INSTEVAL")
	flag.StringVar(&b.peersEnv, "peers-env", os.Getenv("PEERS_ENV"), "an environment with cmdstan, numpyro, nutpie and gpboost; or set PEERS_ENV")
	flag.StringVar(&b.rEnv, "r-env", os.Getenv("PEERS_R_ENV"), "an environment with R, lme4 and glmmTMB; or set PEERS_R_ENV")
	flag.StringVar(&b.analysesDirectory, "analyses", os.Getenv("ANALYSES"), "a directory of further workloads, each NAME/model.toml; or set ANALYSES")
	flag.StringVar(&b.describedModel, "describe", "", "only write the peers' description of this model file, into -work")
	flag.BoolVar(&b.describeRows, "describe-rows", false, "with -describe, keep a cell per row")
	flag.BoolVar(&b.measureCold, "cold", true, "start with an additional fit on an empty kernel cache; false uses the user's cache")
	flag.BoolVar(&b.checkPosteriors, "check", false, "fail if a backend's posterior differs from the first backend's by more than Monte Carlo error")
	flag.BoolVar(&b.measureSampling, "sampling-busy", false, "on a device, add a fit with twice the draws, to measure how busy it is during sampling alone")
	listFlag(&b.commands, "commands", "", "commands to time on each backend's last fit", oneOf("predict", "loo"))
	flag.DurationVar(&b.timeout, "timeout", 10*time.Minute, "stop a fit or a peer after this time, and report it as a lower bound")
	flag.Float64Var(&b.peerTimeoutRatio, "peer-timeout-ratio", 0,
		"also stop a peer after this multiple of gpusample's seconds on the workload, on the slowest of -backends; 0 for no such limit")
	b.peerForm = "auto"
	flag.Func("peer-form", `the sampler peers' effects: centred, noncentred, or auto to choose for each sd (default "auto")`, func(text string) (err error) {
		b.peerForm, err = oneOf("auto", "centred", "noncentred")(text)
		return err
	})
	flag.IntVar(&b.seed, "seed", 1, "the seed of the data and of the first fit")
	flag.IntVar(&b.repeats, "repeats", 3, "timed fits, each with its own seed")
	flag.IntVar(&b.peerWarmup, "peer-warmup", 500, "warm-up iterations of a peer, a multiple of 25")
	flag.IntVar(&b.peerDraws, "peer-draws", 1000, "draws per chain of a peer on a CPU, a multiple of 25")
	listFlag(&b.parts, "parts", "fits,gradients", "what to time; data only generates the fitted workloads, all at once", oneOf("data", "fits", "gradients"))
	listFlag(&b.compared, "workloads", "groups,poll,survey,insteval,claims@0.1,"+allAnalyses,
		"workloads to fit beside the peers, as NAME or NAME@SCALE; "+allAnalyses+" stands for all in -analyses; built in are "+
			strings.Join(slices.Sorted(maps.Keys(generatorScripts)), ", "), parseWorkload)
	listFlag(&b.alone, "alone", "claims", "workloads to fit without the peers, such as claims@10", parseWorkload)
	listFlag(&b.backends, "backends", "auto,cpu,devices",
		"where to fit, as DEVICE[/PRECISION[/CHAINS]], such as 0/mixed, 0//16 or 0+1; devices stands for each that there is", parseBackend)
	peerNames := slices.Concat(samplerNames, pointEstimatorNames)
	listFlag(&b.peers, "peers", strings.Join(peerNames, ","), "peers to run where they are installed", oneOf(peerNames...))
	listFlag(&b.gpuChains, "gpu-chains", "4,16,64,256", "numbers of chains that NumPyro tries on a GPU", count)
	listFlag(&b.families, "families", strings.Join(family.Names(), ","), "families whose gradients to time", oneOf(family.Names()...))
	listFlag(&b.cells, "cells", "1000,100000", "numbers of synthetic cells for each family", count)
	listFlag(&b.real, "real", "survey,claims", "workloads on whose cells to time gradients", parseWorkload)
	listFlag(&b.chains, "chains", "8,32", "numbers of chains for the gradients", count)
	flag.Parse()
	if flag.NArg() > 0 || b.repeats < 1 || b.timeout <= 0 || !(b.peerTimeoutRatio >= 0) {
		flag.Usage()
		os.Exit(2)
	}
	return b
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := parseFlags().run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	if err := os.MkdirAll(b.work, 0o777); err != nil {
		return err
	}
	if b.describedModel != "" {
		return writeDescription(ctx, b.describedModel, b.work, b.describeRows)
	}
	for _, workloads := range []*[]workload{&b.compared, &b.alone, &b.real} {
		if *workloads, err = resolveWorkloads(*workloads, b.analysesDirectory); err != nil {
			return err
		}
	}
	if slices.Contains(b.parts, "data") {
		if err := b.prepareFittedWorkloads(ctx); err != nil || len(b.parts) == 1 {
			return err
		}
	}
	fmt.Printf("%s/%s, %d cores, seed %d\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.seed)
	// Fits come first: a child's peak memory counts its parent's, which is small until the gradients load a driver.
	if slices.Contains(b.parts, "fits") {
		err = b.timeFits(ctx)
	}
	if slices.Contains(b.parts, "gradients") {
		err = errors.Join(err, b.timeGradients(ctx))
	}
	return err
}

// output runs a command and returns its stdout. A failure quotes the end of its stderr.
func output(command *exec.Cmd) ([]byte, error) {
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = quoteStderr(command, err, exit.Stderr)
	}
	return out, err
}

func quoteStderr(command *exec.Cmd, err error, stderr []byte) error {
	const quotedBytes = 600
	return fmt.Errorf("%s: %w: %s", command, err, bytes.TrimSpace(stderr[max(0, len(stderr)-quotedBytes):]))
}

func note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
