package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v3"

	"gpusample"
)

// writesEvents is set by --progress json. Everything on stderr is then a JSON object on one line.
var writesEvents atomic.Bool

// minEventInterval limits the rate of progress events within a phase.
const minEventInterval = 100 * time.Millisecond

func newProgressFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "progress", Value: "text", Usage: "the `FORMAT` of progress, notes and errors on stderr: text or json",
		// A validator runs during parsing, so a usage error in a later flag is an event too.
		Validator: func(format string) error {
			if format != "text" && format != "json" {
				return errors.New("it must be text or json")
			}
			writesEvents.Store(format == "json")
			return nil
		},
	}
}

type event = map[string]any

// writeEvent makes one write, so the lines of concurrent callers do not interleave.
func writeEvent(eventType string, fields event) {
	fields["type"] = eventType
	if json.NewEncoder(os.Stderr).Encode(fields) != nil {
		// The program that reads the events has ended, so the command stops as it does on Ctrl-C.
		select {
		case interrupts <- os.Interrupt:
		default:
		}
	}
}

// printError reports the error that ends the command.
func printError(err error) {
	isInterrupt := errors.Is(err, context.Canceled)
	if writesEvents.Load() {
		writeEvent("error", event{"message": err.Error(), "interrupted": isInterrupt, "resumable": errors.Is(err, gpusample.ErrUnfinished)})
	} else if !isInterrupt {
		say("gpusample: %v", err)
	}
}

// progressEvents is the progressReporter of --progress json.
type progressEvents struct {
	mu        sync.Mutex
	lastPhase string
	lastTime  time.Time
}

func (p *progressEvents) show(progress gpusample.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if progress.Phase == p.lastPhase && time.Since(p.lastTime) < minEventInterval {
		return
	}
	p.lastPhase, p.lastTime = progress.Phase, time.Now()
	writeEvent("progress", event{"phase": progress.Phase, "done": progress.Done, "total": progress.Total, "message": formatProgress(progress)})
}

func (*progressEvents) note(text string) { note(text) }
func (*progressEvents) close()           {}
