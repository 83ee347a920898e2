package store

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked matches, with errors.Is, the error of Begin for a directory that another run holds.
var ErrLocked = errors.New("in use by another fit")

// tryFlock is a variable so that tests can simulate a file system on which flock is unsupported or local to a node.
var tryFlock = (*flock.Flock).TryLock

// A directoryLock excludes other runs from a stage. The lease does so on any file system. The flock, where it is
// supported, tells at once whether a run on the same kernel is alive.
type directoryLock struct {
	file     *flock.Flock
	hasFlock bool
	lease    *lease
}

// errContended means that another run was acquiring or releasing the lock at the same moment.
var errContended = errors.New("the lock is contended")

// lockStage creates and locks the stage. It calls onWait if it must wait for another run's lease to expire.
func lockStage(ctx context.Context, stage string, onWait func(holder string)) (*directoryLock, error) {
	const maxAttempts = 10
	for attempt := range maxAttempts {
		l := &directoryLock{file: flock.New(filepath.Join(stage, lockFile), flock.SetPermissions(0o666))}
		err := l.acquire(ctx, stage, onWait)
		if err == nil {
			return l, nil
		}
		_ = l.file.Unlock()
		if !errors.Is(err, errContended) {
			return nil, err
		}
		if err := sleepContext(ctx, rand.N(4*time.Millisecond<<attempt)); err != nil {
			return nil, err
		}
	}
	return nil, ErrLocked
}

func (l *directoryLock) acquire(ctx context.Context, stage string, onWait func(holder string)) (err error) {
	if err := change("create", func() error { return os.MkdirAll(stage, 0o777) }); errors.Is(err, fs.ErrNotExist) {
		return errContended
	} else if err != nil {
		return err
	}
	// File systems report unsupported flock with many error numbers. Any other failure recurs in createLease.
	if l.hasFlock, err = tryFlock(l.file); err == nil && !l.hasFlock {
		return ErrLocked
	}
	if l.isUnlinked() {
		return errContended
	}
	flockScope := ""
	if l.hasFlock {
		flockScope = getKernelID()
	}
	if err := removeExpiredLeases(ctx, stage, flockScope, onWait); err != nil {
		return err
	}
	if l.lease, err = createLease(stage, flockScope); errors.Is(err, fs.ErrNotExist) {
		return errContended
	} else if err != nil {
		return err
	}
	// Of two runs that each create a lease and then list the leases, at least one sees the other's.
	leases, err := listLeases(stage)
	if err == nil && (len(leases) != 1 || leases[0] != l.lease.path || l.isUnlinked()) {
		err = errContended
	}
	if err != nil {
		l.lease.release()
	}
	return err
}

// isUnlinked reports whether a run that was ending has removed the file that the flock is on.
func (l *directoryLock) isUnlinked() bool {
	if !l.hasFlock {
		return false
	}
	locked, _ := l.file.Stat()
	named, _ := os.Stat(l.file.Path())
	return !os.SameFile(locked, named)
}

// release unlocks, and removes the stage if it is empty. Unix must unlink the lock file while it is held, since
// another run may hold it afterwards; Windows refuses to delete a file that is open.
func (l *directoryLock) release() error {
	isHeld := l.lease.verify() == nil
	if isHeld {
		_ = remove(l.file.Path())
	}
	l.lease.release()
	err := l.file.Unlock()
	if isHeld && runtime.GOOS == "windows" {
		_ = remove(l.file.Path())
	}
	_ = remove(filepath.Dir(l.file.Path()))
	return err
}

func sleepContext(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
