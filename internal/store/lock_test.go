package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
)

// forEachFileSystem runs test on a fake clock, as if flock excluded no other run.
func forEachFileSystem(t *testing.T, test func(t *testing.T, dir string)) {
	for name, fakeFlock := range map[string]func(*flock.Flock) (bool, error){
		"unsupported flock": func(*flock.Flock) (bool, error) { return false, syscall.ENOSYS },
		"node-local flock": func(f *flock.Flock) (bool, error) {
			isLocked, err := f.TryLock()
			return isLocked || err == nil, errors.Join(err, f.Unlock())
		},
	} {
		t.Run(name, func(t *testing.T) {
			var nodeCount atomic.Int32
			set(t, &change, withoutSync)
			set(t, &tryFlock, fakeFlock)
			set(t, &getKernelID, func() string { return strings.Repeat("n", int(nodeCount.Add(1))) })
			synctest.Test(t, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "fit")) })
		})
	}
}

// suspendHeartbeat stops a run's heartbeat and leaves its lease, as SIGSTOP or SIGKILL does.
func suspendHeartbeat(w *Work) {
	l := w.lock.lease
	close(l.stopHeartbeat)
	l.heartbeat.Wait()
	l.stopHeartbeat = make(chan struct{})
}

func TestLeaseExcludesOtherNodes(t *testing.T) {
	forEachFileSystem(t, func(t *testing.T, dir string) {
		holder := begin(t, dir, New)
		time.Sleep(10 * LeaseTimeout)
		for _, mode := range []Mode{New, Force, Resume} {
			start := time.Now()
			_, err := Begin(t.Context(), dir, mode, func(note string) { t.Errorf("unexpected note %q", note) })
			refused(t, err, "in use by another fit", "process")
			if elapsed := time.Since(start); elapsed > 2*heartbeatInterval {
				t.Errorf("the refusal took %v", elapsed)
			}
		}
		must(t, holder.SaveRequest([]byte("{}")))
		must(t, holder.Close())
		start := time.Now()
		must(t, begin(t, dir, Resume).Close())
		if elapsed := time.Since(start); elapsed > 0 {
			t.Errorf("a released lock delayed the next run by %v", elapsed)
		}
	})
}

func TestExactlyOneSimultaneousRunGetsTheLock(t *testing.T) {
	forEachFileSystem(t, func(t *testing.T, dir string) {
		for round := range 10 {
			if round%2 == 1 {
				suspendHeartbeat(begin(t, dir, Resume))
			}
			var holderCount atomic.Int32
			var group sync.WaitGroup
			for range 6 {
				group.Go(func() {
					w, err := Begin(t.Context(), dir, Resume, nil)
					if err == nil {
						holderCount.Add(1)
						time.Sleep(3 * LeaseTimeout)
						err = errors.Join(w.SaveRequest([]byte("{}")), w.Close())
					}
					if err != nil && !errors.Is(err, ErrLocked) {
						t.Error(err)
					}
				})
			}
			if group.Wait(); holderCount.Load() != 1 {
				t.Fatalf("round %d: %d runs got the lock, expected 1", round, holderCount.Load())
			}
		}
	})
}

func TestExpiredLeaseIsTakenOverAndItsHolderIsFenced(t *testing.T) {
	forEachFileSystem(t, func(t *testing.T, dir string) {
		newer.interrupt(t, dir, 3)
		suspended := begin(t, dir, Resume)
		spool, err := suspended.Spool(newer.names(), newer.chains)
		must(t, err)
		suspendHeartbeat(suspended)

		ctx, cancel := context.WithTimeout(t.Context(), LeaseTimeout/2)
		defer cancel()
		if _, err := Begin(ctx, dir, Resume, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("Begin returned %v before the lease expired", err)
		}
		var notes []string
		successor, err := Begin(t.Context(), dir, Resume, func(note string) { notes = append(notes, note) })
		must(t, err)
		if progress(successor) != 3 || len(notes) != 1 {
			t.Fatalf("resumed at iteration %d with notes %q, expected iteration 3 and one note", progress(successor), notes)
		}
		must(t, successor.SaveRequest([]byte(newer.request())))

		suspendHeartbeat(successor) // so that the snapshots are comparable
		before := snapshot(t, dir)
		must(t, spool.Write(0, 3, &Stats{}, make([]float64, newer.variables)))
		for i, err := range []error{suspended.SaveRequest([]byte("{}")), suspended.SaveData(content()), suspended.Save([]byte("4"))} {
			if !errors.Is(err, errLeaseLost) {
				t.Errorf("write %d returned %v, expected errLeaseLost", i, err)
			}
		}
		suspended.Discard()
		must(t, suspended.Close())
		if after := snapshot(t, dir); after != before {
			t.Fatalf("the former holder changed\n%s\nto\n%s", before, after)
		}
		must(t, successor.Close())
		checkResumes(t, dir, newer, 3)
	})
}

func TestLeaseOfTheSameKernelExpiresAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		killed := begin(t, dir, New)
		suspendHeartbeat(killed)
		must(t, killed.lock.file.Unlock())
		must(t, begin(t, dir, Resume).Close())
		if entries, _ := os.ReadDir(dir); time.Since(start) > 0 || len(entries) > 0 {
			t.Errorf("the takeover took %v and left %v", time.Since(start), entries)
		}
	})
}
