package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/inputerr"
)

// Mode says what Begin does about a fit that is already in the directory.
type Mode int

// The modes. Each starts a new fit in a missing or empty directory.
const (
	New    Mode = iota // refuse
	Force              // replace it, once the new fit is complete
	Resume             // go on with it
)

// Work is one run's hold on a fit directory.
type Work struct {
	layout
	lock         *directoryLock
	made         []string // the directories that Begin created, innermost first
	run          int
	earlier      checkpoint // what Resume found
	finished     bool
	base         *Directory // the finished fit that this run extends
	spool        *Spool
	drawsFile    *stagedDraws
	fileMode     fs.FileMode // of new files
	finalRequest []byte

	savingData  sync.Mutex
	pendingSave errgroup.Group

	mu        sync.Mutex
	current   checkpoint
	atStake   bool // an earlier fit or a checkpoint exists, so renames too must survive a power cut
	discarded bool
}

// Begin creates and locks a fit directory. The lock ends with Close or with the process. If a process on another
// node may hold it, Begin waits for up to LeaseTimeout, and says so to note unless that is nil.
func Begin(ctx context.Context, dir string, mode Mode, note func(string)) (*Work, error) {
	w := &Work{layout: layout(filepath.Clean(dir)), fileMode: ownerAccess}
	if !exists(w.stage()) { // then nothing is running, and a refusal need not touch the directory
		if err := w.admit(mode, false); err != nil {
			return nil, err
		}
	}
	err := w.acquire(ctx, note)
	if err == nil {
		err = w.start(mode)
	}
	if err != nil {
		_ = w.Close() // the first error is the one to report
		return nil, err
	}
	return w, nil
}

// admit decides whether the mode allows a fit in the directory as it is.
func (w *Work) admit(mode Mode, unfinished bool) error {
	entries, err := os.ReadDir(string(w.layout))
	if err := unlessMissing(err); err != nil {
		return w.unusable(err)
	}
	others := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != stageDirectory })
	switch fit := w.holdsFit(); {
	case mode == New && unfinished:
		return inputerr.Errorf("%s holds an unfinished fit; go on with --resume, start again with --force, or choose another --out", w.layout)
	case mode == New && fit:
		return inputerr.Errorf("%s already holds a fit; replace it with --force, extend it with --resume, or choose another --out", w.layout)
	case others && !fit && !unfinished:
		return inputerr.Errorf("%s is not empty and is not a fit directory, so not even --force writes there; choose a new or empty directory for --out", w.layout)
	}
	return w.checkNames()
}

// unusable marks the failures that another --out would cure.
func (w *Work) unusable(err error) error {
	for _, cause := range []error{fs.ErrPermission, fs.ErrExist, syscall.ENOTDIR, syscall.EROFS, syscall.ENAMETOOLONG} {
		if errors.Is(err, cause) {
			return inputerr.Errorf("%s cannot be a fit directory: %w; choose another --out", w.layout, err)
		}
	}
	return fmt.Errorf("preparing the fit directory: %w", err)
}

func (w *Work) acquire(ctx context.Context, note func(string)) (err error) {
	for dir := string(w.layout); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		w.made = append(w.made, dir)
	}
	w.lock, err = lockStage(ctx, w.stage(), func(holder string) {
		if note != nil {
			note(fmt.Sprintf("The lock of %s by %s has no heartbeat, and expires within %v.", w.layout, holder, LeaseTimeout))
		}
	})
	switch {
	case errors.Is(err, ErrLocked):
		return inputerr.Errorf("%s is %w; wait for it to end, or choose another --out", w.layout, err)
	case err != nil:
		return w.unusable(err)
	}
	return nil
}

func (w *Work) start(mode Mode) error {
	if err := w.moveUp(); err != nil {
		return err
	}
	if err := w.sweep(); err != nil {
		return err
	}
	last, err := w.newest(checkpointFile)
	if err != nil {
		return err
	}
	if err := w.admit(mode, last > 0); err != nil {
		return err
	}
	w.run = last + 1
	w.atStake = last > 0 || w.holdsFit()
	if mode == Resume && w.atStake {
		return w.resume(last)
	}
	return nil
}

// sweep deletes the staged files that the newest checkpoint does not need.
func (w *Work) sweep() error {
	if complete, err := w.newest(manifestFile); complete > 0 || err != nil {
		return err
	}
	last, err := w.newest(checkpointFile)
	if err != nil {
		return err
	}
	if last == 0 {
		return w.clearStage()
	}
	c, err := w.readCheckpoint(last)
	if err != nil {
		return nil // what it needs is unknown; Resume reports the cause
	}
	return w.clearStage(w.staged(last, checkpointFile), w.staged(c.DataRun, dataFile), w.staged(c.Spool.Run, spoolFile))
}

func (w *Work) clearStage(keep ...string) error {
	var failed error
	err := w.stagedFiles(func(run int, name string) {
		if path := w.staged(run, name); failed == nil && !slices.Contains(keep, path) {
			failed = remove(path)
		}
	})
	return errors.Join(err, failed)
}

// Discard makes Close drop all that this run has saved. An earlier fit or checkpoint stays.
func (w *Work) Discard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.discarded = true
}

// Close waits for SaveData and StartSave, and unlocks the directory. It keeps what Resume needs, and otherwise leaves no trace.
func (w *Work) Close() error {
	_ = w.pendingSave.Wait() // the checkpoint before it stands
	w.savingData.Lock()
	defer w.savingData.Unlock()
	w.closeFiles()
	var err error
	if w.lock != nil {
		if w.lock.lease.verify() == nil { // otherwise the staged files are another run's
			if w.discarded {
				err = remove(w.staged(w.run, checkpointFile))
			}
			err = errors.Join(err, w.sweep())
		}
		err = errors.Join(err, w.lock.release())
	}
	for _, dir := range w.made {
		_ = remove(dir) // fails unless it is empty
	}
	w.lock, w.made = nil, nil
	return err
}

func (w *Work) closeFiles() {
	if w.base != nil {
		_ = w.base.Close()
	}
	if w.spool != nil {
		w.spool.close()
	}
	w.closeStagedDraws()
}
