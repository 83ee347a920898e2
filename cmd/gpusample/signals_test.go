//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestSignalWhileWaitingForInput(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		out := filepath.Join(t.TempDir(), "my fit")
		cmd := exec.CommandContext(t.Context(), "gpusample", "fit", "--data", "-", "--formula", "y ~ x", "--out", out)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		stdin, _ := cmd.StdinPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = stdin.Write(make([]byte, 4<<20)) // more than a pipe holds, so the command is now reading
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		if advice := "gpusample fit --resume --out '" + out + "'"; cmd.ProcessState.ExitCode() != exitInterrupted || !strings.Contains(stderr.String(), advice) {
			t.Errorf("%v: %v, with %q", signal, cmd.ProcessState, &stderr)
		}
	}
}

func TestClosedPipeLosesNothing(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = reader.Close()
	defer writer.Close()
	out := t.TempDir()
	for _, c := range []struct {
		args   []string
		status int
	}{
		{[]string{"fit", "--model", "../../testdata/doses.toml", "--out", out, "--draws", "12"}, exitUntrusted},
		{[]string{"summary", "--fit", out}, exitUntrusted},
		{[]string{"fit", "--resume", "--out", out, "--ess", "500"}, 0},
		{[]string{"export", "--fit", out}, 0},
	} {
		cmd := exec.CommandContext(t.Context(), "gpusample", c.args...)
		cmd.Stdout, cmd.Stderr = writer, writer
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("%v: %v, want status %d", c.args, cmd.ProcessState, c.status)
		}
	}
}
