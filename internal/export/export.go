// Package export writes a fit's draws in the formats of other tools.
package export

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"gpusample/internal/inputerr"
	"gpusample/internal/store"
)

// CSV writes a row per draw, with the columns of draws.arrow.
func CSV(ctx context.Context, fit *store.Directory, out io.Writer) error {
	chains, iterations, _ := fit.Draws().Shape()
	each := func(visit func(int, []float64) error) error {
		return fit.Each(func(chain, iteration int, values []float64) error {
			return errors.Join(visit(chain*iterations+iteration, values), ctx.Err())
		})
	}
	return DrawTable{Names: fit.Names(), Chains: chains, Iterations: iterations, Each: each}.WriteCSV(out)
}

// A Destination is the path of an export.
type Destination struct {
	Path  string
	Flag  string // the flag that sets Path, for error messages
	Force bool   // permits replacing a file
}

// WriteFile writes a file atomically. It replaces an existing one only with Force, and
// never one of the fit's own. The file is no more readable than the fit's data.
func WriteFile(fit *store.Directory, destination Destination, write func(io.Writer) error) error {
	path := destination.Path
	if err := CheckReplaceable(fit, destination); err != nil {
		return err
	}
	return withTemporaryDirectory(filepath.Dir(path), destination.Flag, func(scratch string) error {
		pending, err := createPendingFile(filepath.Join(scratch, filepath.Base(path)), store.DeriveFileMode(fit.DataPath(), scratch))
		if err != nil {
			return err
		}
		defer pending.file.Close()
		if err := write(pending); err != nil {
			return err
		}
		if err := pending.finish(); err != nil {
			return err
		}
		return os.Rename(pending.file.Name(), path)
	})
}

// CheckReplaceable returns the error that WriteFile would give about an existing file.
func CheckReplaceable(fit *store.Directory, destination Destination) error {
	path, flag := destination.Path, destination.Flag
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return classifyPathError(path, flag, err)
	case fit.Owns(info):
		return inputerr.Errorf("%s is part of the fit; choose another %s", path, flag)
	case !info.Mode().IsRegular():
		return inputerr.Errorf("%s is not a plain file; choose another %s", path, flag)
	case !destination.Force:
		return inputerr.Errorf("%s exists; replace it with --force, or choose another %s", path, flag)
	}
	return nil
}

// classifyPathError marks as input errors the failures that another path would avoid.
func classifyPathError(path, flag string, err error) error {
	for _, cause := range []error{fs.ErrPermission, syscall.ENOTDIR, syscall.EROFS, syscall.ENAMETOOLONG} {
		if errors.Is(err, cause) {
			return inputerr.Errorf("cannot write to %s: %w; choose another %s", path, cause, flag)
		}
	}
	return err
}

// withTemporaryDirectory calls use with a temporary directory inside dir, from which files can be renamed atomically.
func withTemporaryDirectory(dir, flag string, use func(scratch string) error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return classifyPathError(dir, flag, err)
	}
	scratch, err := os.MkdirTemp(dir, ".export-")
	if err != nil {
		return classifyPathError(dir, flag, err)
	}
	defer os.RemoveAll(scratch)
	return use(scratch)
}

// A pendingFile is a file being written. It keeps the first error, which finish reports.
type pendingFile struct {
	*bufio.Writer
	file *os.File
}

func createPendingFile(path string, mode fs.FileMode) (*pendingFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	return &pendingFile{bufio.NewWriterSize(file, 256<<10), file}, err
}

func (d *pendingFile) finish() error { return errors.Join(d.Flush(), d.file.Sync(), d.file.Close()) }
