package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"gpusample/internal/inputerr"
)

// withoutSync saves the waiting: only a power cut could tell the difference.
func withoutSync(operation string, do func() error) error {
	if operation == "sync" {
		return nil
	}
	return do()
}

// TestFailureAtEveryStep stops a fit at each change to the disk in turn, and then resumes it.
func TestFailureAtEveryStep(t *testing.T) {
	shrink(t, 500, 7)
	set(t, &change, withoutSync)
	longer := older
	longer.iterations = 13
	finished := func(t *testing.T, dir string) { must(t, older.run(dir, New, nil)) }
	failures := map[string]func(operation string, first bool) bool{
		"killed":    func(string, bool) bool { return true }, // nothing reaches the disk any more, clean-up included
		"disk full": func(operation string, _ bool) bool { return operation != "remove" },
		"once":      func(_ string, first bool) bool { return first },
	}
	for _, c := range []struct {
		name    string
		prepare func(t *testing.T, dir string)
		mode    Mode
		fit     fake
		hadFit  bool
		from    int
	}{
		{"new", func(*testing.T, string) {}, New, newer, false, 0},
		{"force", finished, Force, newer, true, 0},
		{"extend", finished, Resume, longer, true, older.iterations},
		{"resume", func(t *testing.T, dir string) { newer.interrupt(t, dir, 3) }, Resume, newer, false, 3},
	} {
		for how, fails := range failures {
			t.Run(c.name+"/"+how, func(t *testing.T) {
				for step, reached := int64(1), true; reached; step++ {
					dir := filepath.Join(t.TempDir(), "fit")
					c.prepare(t, dir)
					var steps atomic.Int64
					change = func(operation string, do func() error) error {
						if n := steps.Add(1); n >= step && fails(operation, n == step) {
							return syscall.ENOSPC
						}
						return withoutSync(operation, do)
					}
					saved := c.from
					err := c.fit.run(dir, c.mode, func(iterations int) { saved = iterations })
					change, reached = withoutSync, steps.Load() >= step
					if err != nil && (errors.Is(err, inputerr.ErrInput) || !errors.Is(err, syscall.ENOSPC)) {
						t.Fatalf("step %d: %v", step, err)
					}
					checkWhole(t, dir, c.fit, c.hadFit, err == nil)
					checkResumes(t, dir, c.fit, saved)
				}
			})
		}
	}
}

// checkWhole fails unless dir is the whole new fit, or else the whole older one or none, as it was.
func checkWhole(t *testing.T, dir string, fit fake, hadFit, succeeded bool) {
	t.Helper()
	directory, err := Open(dir)
	if err != nil && !hadFit && !succeeded {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			refused(t, err, "unfinished", "--resume")
		}
		return
	}
	must(t, err)
	must(t, directory.Close())
	if isFinished := GetStatus(dir) == Finished; isFinished && !exists(filepath.Join(dir, manifestFile)) || succeeded && !isFinished {
		t.Fatalf("the status is %d for\n%s", GetStatus(dir), snapshot(t, dir))
	}
	if directory.storage.Iterations != fit.iterations && hadFit && !succeeded {
		fit = older
	}
	fit.check(t, dir)
}

func checkResumes(t *testing.T, dir string, fit fake, saved int) {
	t.Helper()
	w := begin(t, dir, Resume)
	mode := Resume
	if w.Finished() && string(w.Request()) != fit.request() {
		mode = Force // it stopped before it had said what it wanted
	}
	if progress(w) < saved {
		t.Fatalf("resumed after %d iterations, though %d were saved", progress(w), saved)
	}
	must(t, w.Close())
	must(t, fit.run(dir, mode, nil))
	fit.check(t, dir)
	if exists(filepath.Join(dir, stageDirectory)) {
		t.Fatalf("left behind:\n%s", snapshot(t, dir))
	}
}

// damage spoils a file in many ways, one at a time, and then restores it.
func damage(t *testing.T, path string, check func()) {
	sound := read(t, path)
	spoil := func(text string) {
		write(t, "", path, text)
		check()
	}
	for i := 0; i < len(sound); i += 1 + len(sound)/40 {
		flipped := []byte(sound)
		flipped[i] ^= 1 << (i % 8)
		spoil(string(flipped))
		if strings.TrimSpace(sound[i:]) != "" {
			spoil(sound[:i])
		}
	}
	write(t, "", path, sound)
}

func TestDamageIsNamed(t *testing.T) {
	dir := t.TempDir()
	must(t, older.run(dir, New, nil))
	for _, name := range append([]string{manifestFile}, contentFiles...) {
		check := func() {
			_, err := Open(dir)
			if name == manifestFile && err != nil && strings.Contains(err.Error(), "newer") {
				return // the flip hit the version
			}
			refused(t, err, "is damaged", name)
		}
		damage(t, filepath.Join(dir, name), check)
		older.check(t, dir)
		must(t, os.Remove(filepath.Join(dir, name)))
		check()
		must(t, older.run(dir, Force, nil))
	}
}

func TestDamagedCheckpointIsNamed(t *testing.T) {
	dir := t.TempDir()
	older.interrupt(t, dir, 4)
	for _, name := range []string{checkpointFile, spoolFile, dataFile} {
		damage(t, layout(dir).staged(1, name), func() {
			_, err := Begin(t.Context(), dir, Resume, nil)
			refused(t, err, "is damaged", "checkpoint")
		})
	}
	write(t, "", layout(dir).staged(1, checkpointFile), "")
	must(t, newer.run(dir, Force, nil))
	newer.check(t, dir)
}

func TestOpenSaysWhatItFound(t *testing.T) {
	dir := t.TempDir()
	_, err := Open(filepath.Join(dir, "absent"))
	refused(t, err, "there is no directory")
	_, err = Open(dir)
	refused(t, err, "not a fit directory")
	must(t, older.run(dir, New, nil))
	manifest := read(t, filepath.Join(dir, manifestFile))
	write(t, dir, manifestFile, strings.ReplaceAll(manifest, "\n", "\r\n  "))
	older.check(t, dir)
	write(t, dir, manifestFile, strings.Replace(manifest, `"format_version": 2`, `"format_version": 3`, 1))
	_, err = Open(dir)
	refused(t, err, "newer", "version 3")
	_, err = Begin(t.Context(), dir, Resume, nil)
	refused(t, err, "newer", "version 3")
}
