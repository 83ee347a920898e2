package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/inputerr"
)

// A Directory is a finished fit, open for reading. It is safe for concurrent use.
type Directory struct {
	layout
	manifest []byte
	storage  storage
	files    map[string]*os.File // kept open, so that a fit replaced meanwhile is still read whole
	names    []string
}

// Open opens a finished fit and checks every file against its checksum. It writes nothing.
func Open(dir string) (*Directory, error) {
	f := &Directory{layout: layout(filepath.Clean(dir)), files: map[string]*os.File{}}
	if err := f.open(); err != nil {
		_ = f.Close()
		if errors.Is(err, fs.ErrPermission) {
			return nil, inputerr.Errorf("%s cannot be read: %w; check its permissions", dir, err)
		}
		return nil, err
	}
	return f, nil
}

func (f *Directory) open() error {
	if info, err := os.Stat(string(f.layout)); errors.Is(err, fs.ErrPermission) {
		return err
	} else if err != nil || !info.IsDir() {
		return inputerr.Errorf("there is no directory %s; give the one that `gpusample fit --out` wrote", f.layout)
	}
	run, err := f.newest(manifestFile)
	if err != nil {
		return err
	}
	if err := f.openFile(run, manifestFile); err != nil {
		return err
	}
	if run == 0 && !f.holdsFit() {
		return f.noFit()
	}
	if f.manifest, err = f.read(manifestFile); err != nil {
		return err
	}
	if f.storage, err = f.decodeManifest(f.manifest); err != nil {
		return err
	}
	for _, name := range contentFiles {
		if err := f.openFile(run, name); err != nil {
			return err
		}
	}
	var group errgroup.Group
	for _, name := range contentFiles {
		group.Go(func() error { return f.check(name) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return f.readNames()
}

// openFile looks in the stage first, if the given run is still moving its files up.
func (f *Directory) openFile(run int, name string) error {
	file, err := openShared(f.staged(run, name))
	if errors.Is(err, fs.ErrNotExist) {
		file, err = openShared(f.path(name))
	}
	switch {
	case err == nil:
		f.files[name] = file
	case errors.Is(err, fs.ErrNotExist) && (run > 0 || f.holdsFit()):
		return f.damaged(name, "is missing")
	case errors.Is(err, fs.ErrNotExist):
		return f.noFit()
	}
	return err
}

func (f *Directory) noFit() error {
	if exists(f.stage()) {
		return inputerr.Errorf("%s holds an unfinished fit; let it end, or go on with `gpusample fit --resume --out %[1]s`", f.layout)
	}
	return inputerr.Errorf("%s is not a fit directory; give the directory that `gpusample fit --out` wrote", f.layout)
}

func (f *Directory) check(name string) error {
	want := f.storage.Files[name]
	info, err := f.files[name].Stat()
	if err != nil {
		return err
	}
	sound := info.Mode().IsRegular() && info.Size() == want.Bytes
	if sound {
		sound, err = want.matches(f.files[name])
	}
	if err == nil && !sound {
		return f.damaged(name, changed)
	}
	return err
}

func (f *Directory) read(name string) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(f.files[name], 0, 1<<62))
}

// Manifest decodes fit.json.
func (f *Directory) Manifest(into any) error { return f.decode(manifestFile, f.manifest, into) }

func (f *Directory) decode(name string, text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return f.damaged(name, "is not as expected ("+err.Error()+")")
	}
	return nil
}

// Names returns the variables' names. The caller must not change them.
func (f *Directory) Names() []string { return f.names }

// DataPath returns the path of data.arrow.
func (f *Directory) DataPath() string { return f.files[dataFile].Name() }

// GetDrawsFingerprint identifies the fit by its draws, wherever it lies and however long it took.
func (f *Directory) GetDrawsFingerprint() string {
	draws := f.storage.Files[drawsFile]
	return fmt.Sprintf("%08x-%d", draws.CRC32C, draws.Bytes)
}

// Close closes the fit's files.
func (f *Directory) Close() error {
	var err error
	for _, file := range f.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// Owns reports whether a file is one of the fit's.
func (f *Directory) Owns(info fs.FileInfo) bool {
	for _, file := range f.files {
		if own, err := file.Stat(); err == nil && os.SameFile(own, info) {
			return true
		}
	}
	return false
}
