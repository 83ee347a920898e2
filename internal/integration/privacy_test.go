//go:build unix

package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gpusample"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
)

// assertFileModes checks every file with content below directory.
func assertFileModes(t *testing.T, directory string, expected fs.FileMode) {
	t.Helper()
	fileCount := 0
	for name, content := range readDirectory(t, directory) {
		if content == "" {
			continue
		}
		fileCount++
		if info, err := os.Stat(filepath.Join(directory, name)); err != nil {
			t.Error(err)
		} else if info.Mode() != expected {
			t.Errorf("%s has mode %o, expected %o", name, info.Mode(), expected)
		}
	}
	if fileCount == 0 {
		t.Errorf("%s has no files", directory)
	}
}

func TestFitIsNoMoreReadableThanItsData(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	for _, mode := range []fs.FileMode{0o600, 0o640, 0o644} {
		spec, options := newGroupedSpec(t)
		if err := os.Chmod(spec.Data, mode); err != nil {
			t.Fatal(err)
		}
		runUntil(t, spec, options, matchPhase("sampling"))
		assertFileModes(t, options.Out, mode)

		if err := os.Remove(spec.Data); err != nil {
			t.Fatal(err)
		}
		options.Resume = true
		runToEnd(t, config.Spec{}, options)
		runToEnd(t, config.Spec{ESS: 900}, options)
		fit, err := gpusample.Open(options.Out)
		if err != nil {
			t.Fatal(err)
		}
		defer fit.Close()
		if err := fit.ExportCSV(t.Context(), filepath.Join(options.Out, "draws.csv"), false); err != nil {
			t.Fatal(err)
		}
		if err := fit.ExportStanCSV(t.Context(), filepath.Join(options.Out, "stan"), false); err != nil {
			t.Fatal(err)
		}
		assertFileModes(t, options.Out, mode)
	}
}

func TestPipedAndInMemoryDataAreOwnerOnly(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	spec, options := newGroupedSpec(t)
	stdin, err := os.Open(spec.Data)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	replaceDuringTest(t, &os.Stdin, stdin)
	runToEnd(t, config.Spec{Data: "-", Formula: "y ~ x", Draws: 10}, options)
	assertFileModes(t, options.Out, 0o600)

	options.Force, options.Table = true, config.Columns{"y": []int{1, 2, 4, 3}}
	runToEnd(t, config.Spec{Data: spec.Data, Formula: "y ~ 1", Draws: 10}, options)
	assertFileModes(t, options.Out, 0o600)
}

func TestFinishedFitHasNoAbsolutePath(t *testing.T) {
	spec, options := newGroupedSpec(t)
	project := filepath.Dir(spec.Data)
	for _, options.Out = range []string{filepath.Join(project, "fit"), t.TempDir()} {
		options.Resume = true
		runUntil(t, spec, options, matchPhase("sampling"))
		for _, next := range []config.Spec{{}, {ESS: 900}} {
			if manifest := runToEnd(t, next, options); manifest.Model.Data != "data.csv" {
				t.Errorf("Model.Data is %q, expected data.csv", manifest.Model.Data)
			}
			for name, content := range readDirectory(t, options.Out) {
				if strings.Contains(content, t.Name()) { // which t.TempDir puts in the path
					t.Errorf("%s contains a path below %s", name, filepath.Dir(project))
				}
			}
		}
	}
}

func TestResumeFindsChangedDataInAMovedProject(t *testing.T) {
	spec, options := newGroupedSpec(t)
	project, moved := filepath.Dir(spec.Data), filepath.Join(t.TempDir(), "moved")
	t.Chdir(project)
	runToEnd(t, spec, options)
	t.Chdir(t.TempDir())
	if err := os.Rename(project, moved); err != nil {
		t.Fatal(err)
	}
	options.Out, options.Resume = filepath.Join(moved, "new", "fit"), true
	runToEnd(t, config.Spec{ESS: 900}, options)
	writeFile(t, filepath.Join(moved, "data.csv"), generateGroupedCSV(161, 1))
	_, err := run.Run(t.Context(), config.Spec{ESS: 2000}, options)
	assertError(t, err, inputerr.ErrInput, "data have changed")
	runToEnd(t, config.Spec{Data: filepath.Join(options.Out, "data.arrow"), ESS: 2000}, options)
}
