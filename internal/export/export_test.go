package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// saved returns a fit with two draws a chain, in which a value's digits are its chain, iteration and variable.
func saved(t *testing.T, chains int, names ...string) (*store.Directory, string) {
	dir := t.TempDir()
	w, err := store.Begin(t.Context(), dir, store.New, nil)
	must(t, err)
	defer w.Close()
	spool, err := w.Spool(names, chains)
	must(t, errors.Join(err, w.SaveData(func(io.Writer) error { return nil })))
	for draw := range 2 * chains {
		var values []float64
		for v := range names {
			values = append(values, float64(100*(draw/2+1)+10*(draw%2+1)+v)+0.5)
		}
		stats := store.Stats{LogDensity: -1.5, Accept: 0.9, StepSize: 0.25, Energy: 2.5, Depth: 3, Steps: 7, Divergent: draw%2 == 1}
		must(t, spool.Write(draw/2, draw%2, &stats, values))
	}
	manifest := map[string]any{"seed": 42, "seconds": map[string]float64{"warmup": 1e-5, "sampling": 12}}
	must(t, w.Finish(store.Result{Iterations: 2, Summary: make([]diagnostics.Summary, len(names)), Manifest: func() any { return manifest }}))
	fit, err := store.Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = fit.Close() })
	return fit, dir
}

func contains(t *testing.T, path string, parts ...string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func holds(t *testing.T, dir, expected string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != expected {
		t.Errorf("the directory holds %q, expected %q", got, expected)
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; expected an input error with %q", err, words)
	}
}

func TestStanNames(t *testing.T) {
	// Each column is followed by the position of its variable.
	for names, expected := range map[string]string{
		"b_x:z|b_x_z|b_x.z|b_x_z_2":               "b_x_z_3=0 b_x_z=1 b_x_z_4=2 b_x_z_2=3",
		"b_Group1.5M2l|b_Group<1l|lp__|b_東京|1x":   "b_Group1_5M2l=0 b_Group_1l=1 lp_=2 b_=3 v1x=4",
		"r[a b,I]|r[a b,D]|r[1,5,I]|r[1,5,D]":     "r.1.1=0 r.2.1=2 r.1.2=1 r.2.2=3",
		"r[308,I]|sigma|r[309,I]":                 "r.1.1=0 r.2.1=2 sigma=1",
		"r[a,I]|r[b,I]|r[a,D]":                    "r.1=0 r.2=1 r.3=2",
		"b[2]|b[1]|b|alpha[a]|alpha[b]]|odd[name": "b.1=1 b.2=0 b_2=2 alpha.1=3 alpha.2=4 odd_name=5",
	} {
		var got []string
		for _, c := range stanColumns(strings.Split(names, "|")) {
			got = append(got, fmt.Sprint(c.header(), "=", c.variable))
		}
		if strings.Join(got, " ") != expected {
			t.Errorf("%s: got %v, expected %s", names, got, expected)
		}
	}
}

func TestStanCSV(t *testing.T) {
	fit, _ := saved(t, 2, "r[a,x]", "r[a,y]", "r[b,x]", "r[b,y]")
	dir := filepath.Join(t.TempDir(), "stan")
	must(t, StanCSV(t.Context(), fit, dir, false))
	holds(t, dir, "chain-1.csv chain-2.csv names.json")
	contains(t, filepath.Join(dir, "chain-2.csv"), "# num_samples = 2\n", "# id = 2\n", "# seed = 42\n", "# Step size = 0.25\n",
		"\nlp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,r.1.1,r.2.1,r.1.2,r.2.2\n",
		"\n-1.5,0.9,0.25,3,7,0,2.5,210.5,212.5,211.5,213.5\n-1.5,0.9,0.25,3,7,1,2.5,220.5,222.5,221.5,223.5\n#",
		"#  Elapsed Time: 0.000 seconds (Warm-up)\n")
	contains(t, filepath.Join(dir, nameMap), `{"stan": "r[2,1]", "variable": "r[b,x]"}`)
}

func TestStanCSVReplacesOnlyItsOwnFiles(t *testing.T) {
	many, _ := saved(t, 10, "a")
	one, fitDir := saved(t, 1, "a")
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o666))
	must(t, StanCSV(t.Context(), many, dir, false))
	contains(t, filepath.Join(dir, "chain-02.csv"), "# id = 2\n")
	refused(t, StanCSV(t.Context(), one, dir, false), "--force")
	must(t, StanCSV(t.Context(), one, dir, true))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := StanCSV(stopped, many, dir, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after an interrupt", err)
	}
	holds(t, dir, "chain-1.csv names.json notes.txt")
	refused(t, StanCSV(t.Context(), one, fitDir, true), "summary.csv")
}

func TestCSVFile(t *testing.T) {
	fit, fitDir := saved(t, 2, "r[a,x]", "b")
	dir := t.TempDir()
	path := filepath.Join(dir, "draws.csv")
	draws := func(out io.Writer) error { return CSV(t.Context(), fit, out) }
	must(t, WriteFile(fit, Destination{Path: path, Flag: "--out", Force: false}, draws))
	refused(t, WriteFile(fit, Destination{Path: path, Flag: "--out", Force: false}, draws), "--force")
	refused(t, WriteFile(fit, Destination{Path: dir, Flag: "--out", Force: true}, draws), "not a plain file")
	refused(t, WriteFile(fit, Destination{Path: filepath.Join(fitDir, "summary.csv"), Flag: "--out", Force: true}, draws), "part of the fit")
	if err := WriteFile(fit, Destination{Path: path, Flag: "--out", Force: true}, func(io.Writer) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v from a failed write", err)
	}
	holds(t, dir, "draws.csv")
	contains(t, path, ".chain,.iteration,.draw,\"r[a,x]\",b\n1,1,1,110.5,111.5\n1,2,2,120.5,121.5\n2,1,3,210.5,211.5\n2,2,4,220.5,221.5\n")
}
