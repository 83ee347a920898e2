package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// A fake is a fit whose every number follows from its id.
type fake struct{ id, chains, iterations, variables int }

func (f fake) names() []string {
	names := make([]string, f.variables)
	for v := range names {
		names[v] = fmt.Sprintf(`r_g[a "%d",x]`, v)
	}
	return names
}

func (f fake) value(chain, iteration, variable int) float64 {
	return float64(f.id)*1e12 + float64(chain)*1e10 + float64(iteration)*1e6 + float64(variable) + 0.25
}

func (f fake) stats(chain, iteration int) Stats {
	x := f.value(chain, iteration, 0)
	return Stats{LogDensity: -x, Accept: 0.5, StepSize: 0.25, Energy: x, Depth: chain, Steps: iteration, Divergent: iteration%3 == 1}
}

func (f fake) request() string { return fmt.Sprintf(`{"id":%d}`, f.id) }
func (f fake) data() string    { return fmt.Sprint("data of ", f.id) }

func (f fake) sample(s *Spool, from, to int) error {
	values := make([]float64, f.variables)
	for iteration := from; iteration < to; iteration++ {
		for chain := range f.chains {
			for v := range values {
				values[v] = f.value(chain, iteration, v)
			}
			stats := f.stats(chain, iteration)
			if err := s.Write(chain, iteration, &stats, values); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f fake) result() Result {
	summary := make([]diagnostics.Summary, f.variables)
	for v := range summary {
		summary[v] = diagnostics.Summary{Mean: f.value(0, 0, v), SD: 1.0 / 3, Q5: math.Inf(-1), Q95: math.Inf(1), Rhat: math.NaN()}
	}
	return Result{
		Iterations: f.iterations, Summary: summary, State: fmt.Append(nil, f.iterations),
		Design:   &design.Design{Syntax: &formula.Model{Responses: make([]formula.Response, 1)}, Responses: make([]design.Response, 1), Formula: fmt.Sprint(f.id)},
		Manifest: func() any { return map[string]int{"id": f.id} },
	}
}

// run goes on from wherever the directory stands, with a checkpoint every few iterations, each of
// which it reports to saved.
func (f fake) run(dir string, mode Mode, saved func(iterations int)) error {
	w, err := Begin(context.Background(), dir, mode, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.SaveRequest([]byte(f.request())); err != nil {
		return err
	}
	if w.DataPath() == "" {
		if err := w.SaveData(content([]byte(f.data()))); err != nil {
			return err
		}
	}
	spool, err := w.Spool(f.names(), f.chains)
	if err != nil {
		return err
	}
	for done := progress(w); done < f.iterations; {
		next := min(done+4, f.iterations)
		if err := f.sample(spool, done, next); err != nil {
			return err
		}
		if done = next; done < f.iterations && saved != nil {
			if err := w.Save(fmt.Append(nil, done)); err != nil {
				return err
			}
			saved(done)
		}
	}
	return w.Finish(f.result())
}

func progress(w *Work) (iterations int) {
	_, _ = fmt.Sscan(string(w.Checkpoint()), &iterations)
	return iterations
}

func (f fake) checkDraws(t *testing.T, d diagnostics.Draws) {
	t.Helper()
	if c, i, v := d.Shape(); c != f.chains || i != f.iterations || v != f.variables {
		t.Fatalf("shape %d, %d, %d; want %+v", c, i, v, f)
	}
	for _, first := range []int{0, f.variables / 2, f.variables - 1} {
		out := make([]float64, (f.variables-first)*f.chains*f.iterations)
		must(t, d.Read(first, f.variables-first, out))
		for k, got := range out {
			if want := f.value(k/f.iterations%f.chains, k%f.iterations, first+k/f.iterations/f.chains); got != want {
				t.Fatalf("from variable %d, out[%d] = %v, want %v", first, k, got, want)
			}
		}
	}
}

// check fails unless dir opens as the whole of this fit.
func (f fake) check(t *testing.T, dir string) {
	t.Helper()
	directory, err := Open(dir)
	must(t, err)
	defer directory.Close()
	f.checkDraws(t, directory.Draws())
	stats, err := directory.Stats()
	must(t, err)
	draw := 0
	must(t, directory.Each(func(chain, iteration int, values []float64) error {
		if chain*f.iterations+iteration != draw || stats[draw] != f.stats(chain, iteration) || len(values) != f.variables {
			t.Fatalf("draw %d is chain %d, iteration %d, with %+v", draw, chain, iteration, stats[draw])
		}
		for v, got := range values {
			if got != f.value(chain, iteration, v) {
				t.Fatalf("draw %d, variable %d = %v", draw, v, got)
			}
		}
		draw++
		return nil
	}))
	var manifest struct{ ID int }
	saved, designErr := directory.ReadDesign()
	must(t, errors.Join(directory.Manifest(&manifest), designErr))
	summary, err := directory.Summary()
	must(t, err)
	got := fmt.Sprint(draw, manifest.ID, []string{saved.Formula}, directory.Names(), read(t, directory.DataPath()), summary)
	want := fmt.Sprint(f.chains*f.iterations, f.id, []int{f.id}, f.names(), f.data(), f.result().Summary)
	if got != want {
		t.Fatalf("got  %.300s\nwant %.300s", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if !errors.Is(err, inputerr.ErrInput) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Fatalf("got %v; want an input error with %q", err, words)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// snapshot describes every file and directory under dir.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var d digest
			_, _ = io.WriteString(&d, read(t, path))
			path += fmt.Sprint(" ", d)
		}
		all.WriteString(path + "\n")
		return err
	}))
	return all.String()
}

func set[T any](t testing.TB, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// shrink makes small fits write their spool to disk, and span several segments, blocks and batches.
func shrink(t *testing.T, residentBytes, rows int) {
	set(t, &maxResidentBytes, int64(residentBytes))
	set(t, &maxSegmentRows, rows)
	set(t, &blockBytes, 100*rows)
	set(t, &rowRangeBytes, 100*rows)
	set(t, &batchRows, func(int) int { return rows })
}
