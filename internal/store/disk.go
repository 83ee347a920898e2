package store

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// change makes every change to the disk, so that tests can have any one of them fail.
var change = func(_ string, do func() error) error { return do() }

// rename moves a file from below the directory of to. Unlike os.Rename, Root.Rename asks Windows for POSIX
// semantics, which replace a file that openShared holds open.
func rename(from, to string) error {
	return change("rename", func() error {
		root, err := os.OpenRoot(filepath.Dir(to))
		if err != nil {
			return err
		}
		defer root.Close()
		relative, err := filepath.Rel(root.Name(), from)
		if err != nil {
			return err
		}
		return root.Rename(relative, filepath.Base(to))
	})
}

// openShared opens a file for reading, and lets a writer delete or replace it meanwhile.
func openShared(path string) (*os.File, error) {
	if runtime.GOOS == "windows" { // os.Open omits FILE_SHARE_DELETE
		return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	}
	return os.Open(path)
}

// remove deletes a file or an empty directory, if it exists.
func remove(path string) error {
	return unlessMissing(change("remove", func() error { return os.Remove(path) }))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// syncDirectory makes a directory's entries durable, where the file system has a way to ask for that.
func syncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	defer directory.Close()
	err = change("sync", directory.Sync)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

const bufferBytes = 256 << 10 // stays in the processor's cache between checksum and copy

// An appender extends a file from the end of its digest. A failed write leaves the digest as it was.
type appender struct {
	file *os.File
	digest
}

func (a *appender) Write(p []byte) (int, error) {
	if err := writeAt(a.file, p, a.Bytes); err != nil {
		return 0, err
	}
	return a.digest.Write(p)
}

func writeAt(file *os.File, p []byte, offset int64) error {
	return change("write", func() error {
		_, err := file.WriteAt(p, offset)
		return err
	})
}

// createFile creates or truncates a file, provided that the lease is still held.
func (l *lease) createFile(path string, mode fs.FileMode) (file *os.File, err error) {
	if err := l.verify(); err != nil {
		return nil, err
	}
	err = change("create", func() error {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, mode)
		return err
	})
	return file, err
}

// writeFile creates a file whose content survives a power cut once writeFile returns.
func (w *Work) writeFile(path string, write func(io.Writer) error) (digest, error) {
	file, err := w.lock.lease.createFile(path, w.fileMode)
	if err != nil {
		return digest{}, err
	}
	out := &appender{file: file}
	buffered := bufio.NewWriterSize(out, bufferBytes)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = change("sync", file.Sync)
	}
	return out.digest, errors.Join(err, file.Close())
}

// replaceFile makes a file appear whole or not at all.
func (w *Work) replaceFile(path string, write func(io.Writer) error) error {
	if _, err := w.writeFile(path+".part", write); err != nil {
		return err
	}
	if err := w.lock.lease.verify(); err != nil {
		return err
	}
	return rename(path+".part", path)
}

func content(parts ...[]byte) func(io.Writer) error {
	return func(w io.Writer) error {
		for _, part := range parts {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
}
