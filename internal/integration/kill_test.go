//go:build unix

package integration

import (
	"encoding/json"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
)

var (
	killedFits = flag.Int("kills", 4, "how many fits TestKills kills")
	killDevice = flag.String("device", backend.CPU, "the device of TestKills")
)

// A childJob is a run in a process of its own.
type childJob struct {
	Spec        config.Spec
	Out, Device string
	MaxFileSize uint64
}

const childVariable = "GPUSAMPLE_TEST_JOB"

func (job childJob) command(t *testing.T) *exec.Cmd {
	text, _ := json.Marshal(job)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKills$")
	cmd.Env = append(os.Environ(), childVariable+"="+string(text))
	return cmd
}

func runChildJob(t *testing.T, text string) {
	var job childJob
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		t.Fatal(err)
	}
	o := run.Options{Out: job.Out, Device: job.Device, Resume: true, CheckpointInterval: 5 * time.Millisecond}
	if job.MaxFileSize == 0 {
		runToEnd(t, job.Spec, o)
		return
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: job.MaxFileSize, Max: job.MaxFileSize}); err != nil {
		t.Fatal(err)
	}
	_, err := run.Run(t.Context(), job.Spec, o)
	if !errors.Is(err, syscall.EFBIG) || !errors.Is(err, run.ErrUnfinished) || errors.Is(err, inputerr.ErrInput) {
		t.Fatalf("got %v, expected a failure to write", err)
	}
	os.Exit(0) // coverage files would be too large as well
}

func TestKills(t *testing.T) {
	if job := os.Getenv(childVariable); job != "" {
		runChildJob(t, job)
		return
	}
	spec, _ := newGroupedSpec(t)
	spec.ESS = 1000
	expected := runUninterrupted(t, *killDevice, spec)
	job := childJob{Spec: spec, Out: t.TempDir(), Device: *killDevice}
	start := time.Now()
	if output, err := job.command(t).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	runDuration, random, killsAfterDraws := time.Since(start), rand.New(rand.NewPCG(1, 2)), 0
	for killed := 0; killed < *killedFits; {
		job.Out = filepath.Join(t.TempDir(), "fit")
		cmd := job.command(t)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(runDuration))))
		_ = cmd.Process.Kill()
		if cmd.Wait() == nil {
			runDuration = runDuration * 9 / 10
			continue
		}
		killed++
		// Once the request is saved, resuming needs neither the model nor the device.
		again, o := config.Spec{}, run.Options{Out: job.Out, Resume: true}
		if saved, _ := filepath.Glob(filepath.Join(job.Out, ".unfinished-fit", "*.checkpoint")); len(saved) == 0 {
			again, o.Device = spec, *killDevice
		}
		if spools, _ := filepath.Glob(filepath.Join(job.Out, ".unfinished-fit", "*.spool")); len(spools) > 0 {
			killsAfterDraws++
		}
		runToEnd(t, again, o)
		assertSameDraws(t, job.Out, expected)
	}
	t.Logf("%d of %d kills came after draws had been written", killsAfterDraws, *killedFits)
}

// A limit on the size of a file fails a write as a full disk does.
func TestFullDisk(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	size := uint64(len(readDirectory(t, expected)["draws.arrow"]))
	for _, limit := range []uint64{size / 3, size - 1} {
		job := childJob{Spec: spec, Out: t.TempDir(), Device: backend.CPU, MaxFileSize: limit}
		if output, err := job.command(t).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		runToEnd(t, config.Spec{}, run.Options{Out: job.Out, Resume: true})
		assertSameDraws(t, job.Out, expected)
	}
}
