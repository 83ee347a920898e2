package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"time"
)

// A timeoutError is the time after which a process, or its timed section, was stopped.
type timeoutError time.Duration

func (e timeoutError) Error() string { return "timeout of " + time.Duration(e).String() + " exceeded" }

// A processResult is the output and the cost of a process, from its start to its exit.
type processResult struct {
	stdout          []byte
	exitCode        int
	seconds, peakMB float64
}

// A sectionWatcher keeps the end of a process's stdout, and enforces a timeout on the section between the lines "timer: start"
// and "timer: stop". A peer is not charged for imports, reading or summarising, so they must not count towards a bound.
type sectionWatcher struct {
	stdout  []byte
	timeout time.Duration // 0 for none
	cancel  context.CancelCauseFunc
	timer   *time.Timer
}

func (w *sectionWatcher) Write(data []byte) (int, error) {
	const keptBytes = 1 << 16 // of the end; this process's memory would count towards a later child's peak
	w.stdout = append(w.stdout[:copy(w.stdout, w.stdout[max(0, len(w.stdout)-keptBytes):])], data...)
	if w.timer == nil && w.timeout > 0 && bytes.Contains(w.stdout, []byte("timer: start\n")) {
		w.timer = time.AfterFunc(w.timeout, func() { w.cancel(timeoutError(w.timeout)) })
	}
	if w.timer != nil && bytes.Contains(w.stdout, []byte("timer: stop\n")) {
		w.timer.Stop()
	}
	return len(data), nil
}

// runTimed runs a command with additional environment variables. After b.timeout, or a non-zero sectionTimeout in its
// timed section, it kills the command and its descendants, and returns a timeoutError.
func (b *bench) runTimed(ctx context.Context, sectionTimeout time.Duration, environment []string, args ...string) (processResult, error) {
	ctx, release := context.WithTimeoutCause(ctx, b.timeout, timeoutError(b.timeout))
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watcher := &sectionWatcher{timeout: sectionTimeout, cancel: cancel}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), environment...), watcher, &stderr
	killProcessGroupOnCancel(command)
	start := time.Now()
	err := command.Run()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if _, hasExited := errors.AsType[*exec.ExitError](err); hasExited {
		err = quoteStderr(command, err, stderr.Bytes())
	}
	if command.ProcessState == nil {
		return processResult{}, err
	}
	return processResult{watcher.stdout, command.ProcessState.ExitCode(), time.Since(start).Seconds(), peakMB(command.ProcessState)}, err
}
