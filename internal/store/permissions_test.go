//go:build unix

package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestDeriveFileMode(t *testing.T) {
	for _, c := range []struct{ file, parent, expected fs.FileMode }{
		{0o644, 0o755, 0o666}, {0o444, 0o711, 0o666}, {0o640, 0o755, 0o660}, {0o600, 0o755, 0o600},
		{0o604, 0o755, 0o600}, {0o644, 0o750, 0o660}, {0o644, 0o700, 0o600},
	} {
		root := t.TempDir()
		parent, link := filepath.Join(root, "data"), filepath.Join(root, "link.csv")
		source := filepath.Join(parent, "data.csv")
		must(t, os.Mkdir(parent, 0o700))
		write(t, parent, "data.csv", "y")
		must(t, os.Chmod(source, c.file))
		must(t, os.Chmod(parent, c.parent))
		must(t, os.Symlink(source, link))
		for _, path := range []string{source, link} {
			if mode := DeriveFileMode(path, root); mode != c.expected {
				t.Errorf("%s with mode %o in a directory with %o: got %o, expected %o", path, c.file, c.parent, mode, c.expected)
			}
		}
	}
	for _, source := range []string{"", os.DevNull} {
		if mode := DeriveFileMode(source, t.TempDir()); mode != 0o600 {
			t.Errorf("source %q: got %o, expected 600", source, mode)
		}
	}
}

func TestGroupAccessNeedsTheSameGroup(t *testing.T) {
	directory := t.TempDir()
	must(t, os.Chmod(directory, 0o750))
	destination, err := os.Stat(directory)
	must(t, err)
	destination.Sys().(*syscall.Stat_t).Gid++
	if mode := limitAccess(directory, readBits, destination); mode != 0o600 {
		t.Errorf("got %o, expected 600", mode)
	}
}
