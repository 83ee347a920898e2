package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/config"
	"gpusample/internal/loader"
	"gpusample/internal/model"
)

const (
	modelFile = "model.toml"
	// allAnalyses stands for every workload in the directory of -analyses.
	allAnalyses = "analyses"
)

// generatorScripts gives the script that writes each built-in workload.
var generatorScripts = map[string]string{
	"groups": "make.py", "poll": "make.py", "survey": "make.py", "insteval": "make.py", "claims": "make.py",
	"maximal": "make_large.py", "movers": "make_large.py", "panel": "make_large.py", "wide": "make_large.py", "ratings": "make_large.py",
	"walks": "walks.py",
}

// A workload is a built-in model at a multiple of its usual rows, or an analysis in the directory of -analyses.
type workload struct {
	name  string
	scale float64
}

func parseWorkload(text string) (w workload, err error) {
	name, scale, isScaled := strings.Cut(text, "@")
	w = workload{name, 1}
	if !isScaled {
		return w, nil
	}
	if generatorScripts[name] == "" {
		return w, fmt.Errorf("%q has a scale, but %s is not a built-in workload", text, name)
	}
	if w.scale, err = strconv.ParseFloat(scale, 64); err != nil || !(w.scale > 0) {
		return w, fmt.Errorf("the scale of %q is not a number above 0", text)
	}
	return w, nil
}

func (w workload) String() string {
	if w.scale == 1 {
		return w.name
	}
	return fmt.Sprintf("%s@%v", w.name, w.scale)
}

// resolveWorkloads expands allAnalyses, and checks that each name is built in or is NAME/model.toml in
// analysesDirectory, which may be "".
func resolveWorkloads(workloads []workload, analysesDirectory string) ([]workload, error) {
	var analyses, resolved []workload
	if analysesDirectory != "" {
		entries, err := os.ReadDir(analysesDirectory)
		if err != nil {
			return nil, fmt.Errorf("-analyses: %w", err)
		}
		for _, entry := range entries {
			if _, err := os.Stat(filepath.Join(analysesDirectory, entry.Name(), modelFile)); err != nil {
				continue
			}
			if generatorScripts[entry.Name()] != "" {
				return nil, fmt.Errorf("-analyses: %q is also the name of a built-in workload; rename its directory", entry.Name())
			}
			analyses = append(analyses, workload{entry.Name(), 1})
		}
	}
	for _, w := range workloads {
		switch {
		case w.name == allAnalyses:
			resolved = append(resolved, analyses...)
		case generatorScripts[w.name] != "" || slices.Contains(analyses, w):
			resolved = append(resolved, w)
		default:
			return nil, fmt.Errorf("workload %q is not built in, and -analyses %q has no %s/%s", w.name, analysesDirectory, w.name, modelFile)
		}
	}
	return resolved, nil
}

// prepareWorkload returns the path of a workload's model file, or "" if its data are unavailable.
// It reuses the files that an earlier run generated.
func (b *bench) prepareWorkload(ctx context.Context, w workload) (string, error) {
	script := generatorScripts[w.name]
	if script == "" {
		return filepath.Join(b.analysesDirectory, w.name, modelFile), nil
	}
	if w.name == "insteval" && b.insteval == "" {
		note("insteval is left out: give the path of its data with -insteval or INSTEVAL.")
		return "", nil
	}
	parent := filepath.Join(b.work, fmt.Sprintf("seed%d-scale%v", b.seed, w.scale))
	modelPath := filepath.Join(parent, w.name, modelFile)
	if _, err := os.Stat(modelPath); err == nil { // it is written last
		return modelPath, nil
	}
	args := []string{filepath.Join(b.scripts, script), "--scale", fmt.Sprint(w.scale), "--seed", fmt.Sprint(b.seed), parent}
	switch script {
	case "make.py":
		args = append(args, w.name, "--insteval="+b.insteval)
	case "make_large.py":
		args = append(args, w.name)
	}
	_, err := output(exec.CommandContext(ctx, b.getPythonPath(), args...))
	return modelPath, err
}

func (b *bench) prepareFittedWorkloads(ctx context.Context) error {
	group, isStarted := new(errgroup.Group), map[workload]bool{}
	group.SetLimit(runtime.NumCPU())
	for _, w := range slices.Concat(b.compared, b.alone) {
		if !isStarted[w] {
			isStarted[w] = true
			group.Go(func() error {
				_, err := b.prepareWorkload(ctx, w)
				return err
			})
		}
	}
	return group.Wait()
}

func readSpec(modelPath string) (*config.Parsed, error) {
	spec, err := config.ReadSpec(modelPath)
	if err != nil {
		return nil, err
	}
	return config.Parse(spec)
}

func loadModel(ctx context.Context, spec *config.Parsed) (*model.Model, error) {
	table, err := loader.ReadTableContext(ctx, spec, spec.Data, nil)
	if err != nil {
		return nil, err
	}
	return loader.BuildModel(ctx, spec, table, func(string) {})
}
