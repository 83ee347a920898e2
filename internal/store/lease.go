package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	leasePrefix = "lease."

	heartbeatInterval = 2 * time.Second
	// LeaseTimeout is how long a lease must stay unchanged before another run removes it.
	LeaseTimeout      = 30 * time.Second
	leasePollInterval = 250 * time.Millisecond
)

// errLeaseLost is the error of every write after another run has removed the lease.
var errLeaseLost = fmt.Errorf("another fit took over the directory while this process was suspended for more than %v", LeaseTimeout)

// A lease is a file named lease.SCOPE.RANDOM, whose holder rewrites a counter in it. SCOPE is the holder's kernel if it
// also holds the flock, and otherwise empty. No name is used twice, so removing an expired lease cannot remove a newer one.
type lease struct {
	path          string
	stopHeartbeat chan struct{}
	heartbeat     sync.WaitGroup
}

// getKernelID identifies the processes that share a table of flocks even where flock is local to a node.
var getKernelID = func() string {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id") // unlike the host name, it is the same in all containers
	if err != nil {
		host, _ := os.Hostname()
		id = []byte(host)
	}
	return fmt.Sprintf("%016x", xxh3.Hash(id))
}

func createLease(stage, flockScope string) (*lease, error) {
	l := &lease{path: filepath.Join(stage, leasePrefix+flockScope+"."+rand.Text()), stopHeartbeat: make(chan struct{})}
	if err := change("create", func() error { return l.writeCounter(0, os.O_CREATE|os.O_EXCL) }); err != nil {
		_ = remove(l.path)
		return nil, err
	}
	l.heartbeat.Go(func() {
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for counter := 1; ; counter++ {
			select {
			case <-l.stopHeartbeat:
				return
			case <-ticker.C:
				_ = l.writeCounter(counter, 0) // verify reports a lease that has expired as a result
			}
		}
	})
	return l, nil
}

// writeCounter opens and closes the file each time, because NFS publishes a write on close.
func (l *lease) writeCounter(counter, openFlags int) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|openFlags, 0o666)
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	_, err = fmt.Fprintf(file, "process %d on %s\n%d\n", os.Getpid(), host, counter)
	return errors.Join(err, file.Close())
}

// verify precedes every write that could harm another run: a suspended process may have lost its lease.
func (l *lease) verify() error {
	_, err := readLease(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return errLeaseLost
	}
	return err
}

func (l *lease) release() {
	close(l.stopHeartbeat)
	l.heartbeat.Wait()
	_ = remove(l.path)
}

// readLease opens the file each time, because NFS revalidates its cache on open and not on stat.
func readLease(path string) (string, error) {
	file, err := openShared(path)
	if errors.Is(err, syscall.ESTALE) {
		return "", fs.ErrNotExist
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}

func listLeases(stage string) (paths []string, err error) {
	entries, err := os.ReadDir(stage)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), leasePrefix) {
			paths = append(paths, filepath.Join(stage, entry.Name()))
		}
	}
	return paths, unlessMissing(err)
}

// removeExpiredLeases returns ErrLocked if a lease's holder is alive. A caller that holds the flock passes its kernel
// as flockScope: leases of that scope are then known to have no holder.
func removeExpiredLeases(ctx context.Context, stage, flockScope string, onWait func(holder string)) error {
	paths, err := listLeases(stage)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if flockScope == "" || !strings.HasPrefix(filepath.Base(path), leasePrefix+flockScope+".") {
			if err := unlessMissing(waitForExpiry(ctx, path, onWait)); err != nil {
				return err
			}
		}
		if err := remove(path); err != nil {
			return err
		}
	}
	return nil
}

// waitForExpiry watches a lease's content and not its modification time, so that the nodes' clocks need not agree.
func waitForExpiry(ctx context.Context, path string, onWait func(holder string)) error {
	var initial string
	for poll := range LeaseTimeout/leasePollInterval + 1 {
		current, err := readLease(path)
		if err != nil {
			return err
		}
		holder, _, _ := strings.Cut(current, "\n")
		switch {
		case initial == "": // it is empty just after its creation
			initial = current
		case current != initial:
			return fmt.Errorf("%w (%s)", ErrLocked, holder)
		}
		if poll == 2*heartbeatInterval/leasePollInterval {
			onWait(holder)
		}
		if err := sleepContext(ctx, leasePollInterval); err != nil {
			return err
		}
	}
	return nil
}
