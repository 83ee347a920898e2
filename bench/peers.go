package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var (
	samplerNames        = []string{"cmdstan", "numpyro", "nutpie", "nutpie-low-rank"}
	pointEstimatorNames = []string{"lme4", "glmmTMB", "gpboost"}
)

// A peer is another program with its settings. A point estimator has no chains.
type peer struct {
	name          string
	chains, draws int
}

// A peerResult is the JSON object on the last line that a peer's script prints.
type peerResult struct {
	Unsupported string   `json:"unsupported"` // what the peer cannot express
	Seconds     float64  `json:"seconds"`
	Device      string   `json:"device"`
	Gradients   *float64 `json:"gradients"`
	MinESS      *float64 `json:"min_ess"`
	Remarks     string   `json:"remarks"`
	peakMB      float64
}

func (b *bench) getPythonPath() string {
	if b.peersEnv == "" {
		return "python3"
	}
	return filepath.Join(b.peersEnv, "bin", "python")
}

func (b *bench) getRscriptPath() string { return filepath.Join(b.rEnv, "bin", "Rscript") }

func (b *bench) getStanProgramPath() string { return filepath.Join(b.work, "hierarchy") }

func isRPackage(name string) bool { return name == "lme4" || name == "glmmTMB" }

// findPeers lists the chosen peers that are installed. On a CPU a sampler runs a chain per core.
func (b *bench) findPeers(ctx context.Context) (peers []peer, err error) {
	if len(b.compared) == 0 {
		return nil, nil
	}
	for _, name := range b.peers {
		platform, err := b.probePeer(ctx, name)
		if err != nil {
			note("%s is left out: %v", name, err)
			continue
		}
		if name == "cmdstan" {
			if err := b.compileStan(ctx); err != nil {
				return nil, err
			}
		}
		switch {
		case slices.Contains(pointEstimatorNames, name):
			peers = append(peers, peer{name: name})
		case name == "numpyro" && strings.TrimSpace(string(platform)) != "cpu":
			for _, chains := range b.gpuChains { // about 4,000 draws in all, in chunks of 25
				peers = append(peers, peer{name, chains, 25 * max(4, 160/chains)})
			}
		default:
			peers = append(peers, peer{name, runtime.NumCPU(), b.peerDraws})
		}
	}
	return peers, nil
}

// probePeer returns an error if a peer is not installed. For NumPyro it also returns JAX's platform.
func (b *bench) probePeer(ctx context.Context, name string) (platform []byte, err error) {
	switch {
	case isRPackage(name) && b.rEnv == "":
		return nil, errors.New("name its environment with -r-env or PEERS_R_ENV")
	case isRPackage(name):
		return output(exec.CommandContext(ctx, b.getRscriptPath(), "-e", "find.package(commandArgs(TRUE))", name))
	case b.peersEnv == "":
		return nil, errors.New("name its environment with -peers-env or PEERS_ENV")
	case name == "cmdstan":
		_, err := os.Stat(filepath.Join(b.peersEnv, "bin", "cmdstan"))
		return nil, err
	case name == "numpyro":
		return output(exec.CommandContext(ctx, b.getPythonPath(), "-c", "import jax, numpyro; print(jax.default_backend())"))
	}
	module, _, _ := strings.Cut(name, "-")
	return output(exec.CommandContext(ctx, b.getPythonPath(), "-c", "import "+module))
}

// compileStan builds a copy of the program in the work directory, unless it has one of the same source.
func (b *bench) compileStan(ctx context.Context) error {
	// conda-forge's -O2 is in CPPFLAGS, which come after CmdStan's -O3. STAN_FLAGS names a separate main object file,
	// built with the same flags: Eigen's allocator depends on the vector width, so the generic one would crash.
	const build = `CPPFLAGS="$CPPFLAGS -O3 -march=native -mtune=native" ` +
		`make -C "$CMDSTAN" STAN_FLAGS=_native STANCFLAGS=--O1 STAN_NO_RANGE_CHECKS=true "$1"`
	source, err := os.ReadFile(filepath.Join(b.scripts, "peers", "hierarchy.stan"))
	if err != nil {
		return err
	}
	if copied, _ := os.ReadFile(b.getStanProgramPath() + ".stan"); !bytes.Equal(copied, source) {
		if err := os.WriteFile(b.getStanProgramPath()+".stan", source, 0o666); err != nil {
			return err
		}
	}
	_, err = output(exec.CommandContext(ctx, "micromamba", "run", "--prefix", b.peersEnv, "sh", "-c", build, "sh", b.getStanProgramPath()))
	return err
}

// timePeers prints a row for each peer, and returns their seconds by column of the table of speed-ups.
func (r *workloadRun) timePeers(ctx context.Context, peers []peer) map[string]measurement {
	secondsByColumn := map[string]measurement{}
	for _, p := range peers {
		seconds, column := r.timePeer(ctx, p), p.name
		if p.chains > 0 {
			column = fastestSamplerColumn
		}
		if earlier, exists := secondsByColumn[column]; exists {
			seconds = selectFastest(earlier, seconds)
		}
		secondsByColumn[column] = seconds
	}
	return secondsByColumn
}

func (r *workloadRun) timePeer(ctx context.Context, p peer) measurement {
	result, err := r.runPeer(ctx, p)
	if err != nil {
		return r.reportError(p.name, err)
	}
	if result.Unsupported != "" {
		r.printRemark(p.name, unknown, "cannot express "+result.Unsupported)
		return unknown
	}
	formatOptional := func(value *float64) string {
		if value == nil {
			return unknown.String()
		}
		return figure(*value)
	}
	chains := unknown.String()
	if p.chains > 0 {
		chains = fmt.Sprint(p.chains)
	}
	r.printFitRow(p.name, fitRow{
		"device": result.Device, "chains": chains, "seconds": figure(result.Seconds), "peak MB": figure(result.peakMB),
		"gradients": formatOptional(result.Gradients), "min ESS": formatOptional(result.MinESS), "remarks": result.Remarks,
	})
	return measurement{value: result.Seconds}
}

func (r *workloadRun) runPeer(ctx context.Context, p peer) (result peerResult, err error) {
	args, err := r.buildPeerCommand(ctx, p)
	if err != nil {
		return result, err
	}
	process, err := r.runTimed(ctx, r.peerTimeout, []string{"TMPDIR=" + r.scratch}, args...)
	if err != nil {
		return result, err
	}
	lines := bytes.Split(bytes.TrimSpace(process.stdout), []byte("\n"))
	if err := json.Unmarshal(lines[len(lines)-1], &result); err != nil {
		return result, fmt.Errorf("%s printed %q: %w", p.name, process.stdout, err)
	}
	result.peakMB = process.peakMB
	return result, nil
}

func (r *workloadRun) buildPeerCommand(ctx context.Context, p peer) ([]string, error) {
	scripts := filepath.Join(r.scripts, "peers")
	if isRPackage(p.name) {
		spec, err := readSpec(r.modelPath)
		if err != nil {
			return nil, err
		}
		args := []string{r.getRscriptPath(), filepath.Join(scripts, "point_estimate.R"), p.name, spec.Data, spec.Formula, spec.Family}
		return slices.AppendSeq(args, maps.Keys(spec.Columns)), nil
	}
	descriptionDirectory, err := r.prepareDescription(ctx, p.name == "gpboost")
	if err != nil {
		return nil, err
	}
	if p.name == "gpboost" {
		return []string{r.getPythonPath(), filepath.Join(scripts, "point_estimate.py"), descriptionDirectory}, nil
	}
	if r.summaryPath == "" && r.peerForm == "auto" {
		if _, err := r.runFit(ctx, r.binary, "auto", r.seed, nil); err != nil {
			// The error is not wrapped, since a timeout here is no bound on the peer's time.
			return nil, fmt.Errorf("-peer-form auto needs a gpusample fit of %s: %s", r.workload, err.Error())
		}
	}
	return []string{
		r.getPythonPath(), filepath.Join(scripts, "run.py"), p.name, descriptionDirectory, "--program", r.getStanProgramPath(),
		"--form", r.peerForm, "--summary=" + r.summaryPath, "--seed", fmt.Sprint(r.seed),
		"--chains", fmt.Sprint(p.chains), "--warmup", fmt.Sprint(r.peerWarmup), "--draws", fmt.Sprint(p.draws),
	}, nil
}

// prepareDescription returns the directory of the workload's description. A child process writes it, because the
// peak memory of this process would count towards that of every later child.
func (r *workloadRun) prepareDescription(ctx context.Context, keepRows bool) (string, error) {
	directory := filepath.Join(r.scratch, fmt.Sprintf("description-rows-%t", keepRows))
	if _, err := os.Stat(filepath.Join(directory, "description.json")); err == nil {
		return directory, nil
	}
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	_, err = output(exec.CommandContext(ctx, executable, "-describe", r.modelPath, fmt.Sprintf("-describe-rows=%t", keepRows), "-work", directory))
	return directory, err
}
