// Command gpusample fits Bayesian hierarchical regression models from a data file and a formula.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"gpusample"
	"gpusample/internal/tablewriter"
)

const (
	exitFailure     = 1
	exitInput       = 2
	exitUntrusted   = 3
	exitInterrupted = 130
)

// errUntrusted ends a command that did its work, and has said why not to trust the result.
var errUntrusted = errors.New("the result cannot be trusted")

func main() { os.Exit(run()) }

func run() (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			printError(fmt.Errorf("internal error, please report it: %v", cause))
			status = exitFailure
		}
	}()
	delayFirstCollection()
	gpusample.LimitThreadsToSlurmJob()
	// A reader that has seen enough, such as head, must not end a fit.
	signal.Ignore(syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watchSignals(cancel)
	err := newApp().Run(ctx, os.Args)
	switch {
	case unlessClosedPipe(err) == nil:
		return 0
	case errors.Is(err, errUntrusted):
		return exitUntrusted
	}
	printError(err)
	switch {
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, gpusample.ErrInput):
		return exitInput
	}
	return exitFailure
}

// delayFirstCollection lets the heap reach 32 MB, and not 4, before the collector starts: a small fit then needs none.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(800))
	}
}

// savesWork is set by a command that must be waited for after an interrupt.
var savesWork atomic.Bool

var interrupts = make(chan os.Signal, 2)

// watchSignals cancels at the first signal, and exits at the second. A command with nothing to save
// gets a moment to tidy up, since it may be blocked on a read.
func watchSignals(cancel func()) {
	signals := interrupts
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		// A program that forwards Ctrl-C repeats the signal that the terminal sent to the whole process group.
		if writesEvents.Load() {
			signals = nil
		}
		var timeout <-chan time.Time
		if !savesWork.Load() {
			timeout = time.After(time.Second)
		}
		select {
		case <-signals:
		case <-timeout:
		}
		os.Exit(exitInterrupted)
	}()
}

func unlessClosedPipe(err error) error {
	const errorBrokenPipe, errorNoData = syscall.Errno(109), syscall.Errno(232) // Windows has these in place of EPIPE
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, errorBrokenPipe) || errors.Is(err, errorNoData)) {
		return nil
	}
	return err
}

// say writes a message to stderr. Text from the user's files cannot command the terminal.
func say(format string, args ...any) {
	if writesEvents.Load() {
		writeEvent("note", event{"message": strings.TrimLeft(fmt.Sprintf(format, args...), "\n")})
		return
	}
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(os.Stderr, tablewriter.EscapeControlCharacters(line))
	}
}

// note is say for the library's notes.
func note(text string) { say("%s", text) }
