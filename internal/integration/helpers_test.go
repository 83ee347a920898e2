package integration

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/loader"
	"gpusample/internal/model"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

// generateGroupedCSV simulates rows of y, x and g.
func generateGroupedCSV(rows int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	text.WriteString("y,x,g\n")
	for row := range rows {
		x, g := random.NormFloat64(), row%8
		fmt.Fprintf(&text, "%.3f,%.3f,g%d\n", 1+0.5*x+0.3*float64(g)+random.NormFloat64(), x, g)
	}
	return text.String()
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// newGroupedSpec is a small fit, and a directory for it that does not exist yet.
func newGroupedSpec(t *testing.T) (config.Spec, run.Options) {
	dir := t.TempDir()
	data := writeFile(t, filepath.Join(dir, "data.csv"), generateGroupedCSV(160, 1))
	return config.Spec{Data: data, Formula: "y ~ x + (1 | g)", Seed: 7, Chains: 4, ESS: 300}, run.Options{Out: filepath.Join(dir, "new", "fit"), Device: backend.CPU}
}

func runToEnd(t *testing.T, spec config.Spec, o run.Options) savedfit.Manifest {
	t.Helper()
	fit, err := run.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	if err := fit.Close(); err != nil {
		t.Fatal(err)
	}
	return fit.Manifest
}

// runUntil interrupts a run at the first report that stop accepts, and tells whether that ended it.
func runUntil(t *testing.T, spec config.Spec, o run.Options, stop func(run.Progress) bool) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Progress = func(p run.Progress) {
		if stop(p) {
			cancel()
		}
	}
	fit, err := run.Run(ctx, spec, o)
	if err == nil {
		_ = fit.Close()
	} else if !errors.Is(err, context.Canceled) || !errors.Is(err, run.ErrUnfinished) {
		t.Fatalf("got %v, expected an interrupted, unfinished fit", err)
	}
	return err != nil
}

func matchPhase(phase string) func(run.Progress) bool {
	return func(p run.Progress) bool { return p.Phase == phase }
}

// readDirectory maps each path under dir to its bytes.
func readDirectory(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if contents[path] = ""; err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, path))
		contents[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func assertUnchanged(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	if after := readDirectory(t, dir); !maps.Equal(before, after) {
		t.Errorf("the directory changed: it held %v and holds %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}

func assertError(t *testing.T, err, kind error, substring string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), substring) {
		t.Errorf("got %v, expected %v that says %q", err, kind, substring)
	}
}

func replaceDuringTest[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

func assertSameDraws(t *testing.T, dir, expectedDirectory string) {
	t.Helper()
	got, expected := readDirectory(t, dir), readDirectory(t, expectedDirectory)
	for _, name := range []string{"draws.arrow", "sampler.arrow", "summary.csv"} {
		if got[name] != expected[name] || got[name] == "" {
			t.Errorf("%s differs from that of an uninterrupted run", name)
		}
	}
	if len(got) != len(expected) {
		t.Errorf("the directory has %d entries, expected %d", len(got), len(expected))
	}
}

// runUninterrupted fits each spec in turn, the later ones as extensions, and returns the directory.
func runUninterrupted(t *testing.T, device string, specs ...config.Spec) string {
	t.Helper()
	o := run.Options{Out: t.TempDir(), Device: device, Resume: true}
	for _, spec := range specs {
		runToEnd(t, spec, o)
	}
	return o.Out
}

func buildModel(t *testing.T, spec config.Spec, columns config.Columns) *model.Model {
	t.Helper()
	parsed, err := config.Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	data, err := loader.ReadTableContext(t.Context(), parsed, spec.Data, columns)
	if err != nil {
		t.Fatal(err)
	}
	m, err := loader.BuildModel(t.Context(), parsed, data, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return m
}
