// Package store keeps the fit directory on disk. It knows no statistics.
//
// A run writes only to the stage, a hidden directory inside the fit directory, in files that start with
// the run's number, so it cannot harm an earlier fit or checkpoint. The fit is complete at the
// moment its fit.json appears in the stage. Its files then move up one by one, fit.json last;
// until they all have, Open finds them in either place and the next Begin moves the rest.
package store

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gpusample/internal/inputerr"
)

// FormatVersion is the version of the directory's format that this release writes, and the newest it reads.
const FormatVersion = 2

const (
	manifestFile = "fit.json"
	summaryFile  = "summary.csv"
	drawsFile    = "draws.arrow"
	samplerFile  = "sampler.arrow"
	designFile   = "design.json"
	dataFile     = "data.arrow"
	requestFile  = "request.json"
	stateFile    = "resume.bin"

	stageDirectory = ".unfinished-fit"
	lockFile       = "lock"
	checkpointFile = "checkpoint"
	spoolFile      = "spool"

	// stateMagic opens stateFile, and marks a directory as a fit even when its fit.json is lost.
	stateMagic = "gpusample state\n"
)

// contentFiles are a finished fit's files other than fit.json.
var contentFiles = []string{summaryFile, drawsFile, samplerFile, designFile, dataFile, requestFile, stateFile}

// A layout is the path of a fit directory.
type layout string

func (l layout) path(name string) string { return filepath.Join(string(l), name) }
func (l layout) stage() string           { return l.path(stageDirectory) }

// staged returns the path of a run's file. Runs count from 1.
func (l layout) staged(run int, name string) string {
	return filepath.Join(l.stage(), strconv.Itoa(run)+"."+name)
}

// stagedFiles calls visit for each file that a run has left in the stage.
func (l layout) stagedFiles(visit func(run int, name string)) error {
	entries, err := os.ReadDir(l.stage())
	for _, entry := range entries {
		number, name, _ := strings.Cut(entry.Name(), ".")
		if run, err := strconv.Atoi(number); err == nil && run > 0 {
			visit(run, name)
		}
	}
	return unlessMissing(err)
}

// newest returns the last run that has the named file in the stage, or 0.
func (l layout) newest(name string) (int, error) {
	last := 0
	err := l.stagedFiles(func(run int, found string) {
		if found == name {
			last = max(last, run)
		}
	})
	return last, err
}

// holdsFit reports whether the directory has a finished fit of any version, sound or damaged.
func (l layout) holdsFit() bool {
	if state, err := os.Open(l.path(stateFile)); err == nil {
		defer state.Close()
		if start, _ := io.ReadAll(io.LimitReader(state, int64(len(stateMagic)))); string(start) == stateMagic {
			return true
		}
	}
	manifest, _ := os.ReadFile(l.path(manifestFile))
	return bytes.Contains(manifest, []byte(`"`+formatName+`"`))
}

// checkNames refuses to go on if finishing a fit would overwrite something that is not a fit's.
func (l layout) checkNames() error {
	fit := l.holdsFit()
	for _, name := range append([]string{manifestFile}, contentFiles...) {
		if info, err := os.Lstat(l.path(name)); err == nil && (!fit || info.IsDir()) {
			return inputerr.Errorf("%s is not part of a fit and would be overwritten; move it away, then use --resume", l.path(name))
		}
	}
	return nil
}

func (l layout) damaged(name, cause string) error {
	return inputerr.Errorf("%s is damaged: %s %s; restore the directory from a copy, or fit again with --force", l, name, cause)
}

const changed = "was cut short or changed after it was saved"

func (l layout) tooNew(version int) error {
	return inputerr.Errorf("%s was saved by a newer gpusample, in format version %d, and this one reads up to version %d; upgrade gpusample",
		l, version, FormatVersion)
}
