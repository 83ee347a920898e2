package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"gpusample"
	"gpusample/internal/tablewriter"
)

// A progressReporter shows a fit's progress and notes on stderr.
type progressReporter interface {
	show(gpusample.Progress)
	note(text string)
	close()
}

// A progressBar keeps one line of a terminal up to date.
type progressBar struct {
	bar *progressbar.ProgressBar
}

const (
	barSteps = 1000
	barWidth = 16
)

func newProgressReporter() progressReporter {
	if writesEvents.Load() {
		return &progressEvents{}
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return startProgressLog(note)
	}
	return progressBar{progressbar.NewOptions(barSteps,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(barWidth), progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
	)}
}

func (p progressBar) show(progress gpusample.Progress) {
	// A line that wraps cannot be overwritten.
	text := fmt.Sprintf("%.*s", max(0, terminalWidth()-barWidth-12), formatProgress(progress))
	// Checks of the draws have no count, and leave the bar where it is. A full bar would stop for good.
	if progress.Total > 0 {
		_ = p.bar.Set(min(barSteps-1, barSteps*progress.Done/progress.Total))
	}
	p.bar.Describe(text)
}

func formatProgress(progress gpusample.Progress) string {
	text := progress.Phase
	if progress.Total > 0 {
		text += fmt.Sprintf(" %d/%d", progress.Done, progress.Total)
	}
	if progress.Left >= time.Second {
		text += fmt.Sprintf(", %v left", progress.Left.Round(time.Second))
	}
	if progress.Worst != "" {
		text += fmt.Sprintf(", lowest ESS %.0f: %s", progress.ESS, tablewriter.EscapeControlCharacters(progress.Worst))
	}
	return text
}

func terminalWidth() int {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return cmp.Or(max(columns, 0), 80)
}

// clear blanks the whole line, where the terminal may have echoed a ^C.
func (p progressBar) clear() {
	fmt.Fprintf(os.Stderr, "\r%*s\r", terminalWidth()-1, "")
}

func (p progressBar) close() { p.clear() }

func (p progressBar) note(text string) {
	p.clear()
	note(text)
}
