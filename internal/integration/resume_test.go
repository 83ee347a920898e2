package integration

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

func TestResumeFromEachPhase(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	for _, phase := range []string{"setup", "warm-up", "sampling", "summary"} {
		o := run.Options{Out: t.TempDir()}
		if !runUntil(t, spec, o, matchPhase(phase)) {
			t.Errorf("an interrupt during %s was ignored", phase)
		}
		runToEnd(t, config.Spec{}, run.Options{Out: o.Out, Resume: true})
		assertSameDraws(t, o.Out, expected)
	}
}

// Pauses after every iteration let the interrupts fall inside warm-up windows, stages and extensions.
func TestRepeatedResume(t *testing.T) {
	spec, o := newGroupedSpec(t)
	spec.ESS = 150
	expected := runUninterrupted(t, backend.CPU, spec, config.Spec{ESS: 400})
	o.CheckpointInterval = 20 * time.Microsecond
	o.Resume = true
	for _, next := range []config.Spec{spec, {ESS: 400}} {
		for stopped, reports := true, 0; stopped; next = (config.Spec{}) {
			stopped = runUntil(t, next, o, func(run.Progress) bool { reports++; return reports%13 == 0 })
		}
	}
	assertSameDraws(t, o.Out, expected)
}

func TestResumeBeforeTheDataWereCopied(t *testing.T) {
	spec, o := newGroupedSpec(t)
	expected := runUninterrupted(t, backend.CPU, spec)
	t.Chdir(filepath.Dir(spec.Data))
	spec.Data = filepath.Base(spec.Data)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := run.Run(ctx, spec, o)
	assertError(t, err, run.ErrUnfinished, "")
	t.Chdir(t.TempDir())
	runToEnd(t, config.Spec{}, run.Options{Out: o.Out, Resume: true})
	assertSameDraws(t, o.Out, expected)
}

func readVariable(t *testing.T, dir, name string) []float64 {
	t.Helper()
	fit, err := savedfit.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer fit.Close()
	draws, err := fit.Variable(name)
	if err != nil {
		t.Fatal(err)
	}
	return draws
}

func TestResumeExtends(t *testing.T) {
	spec, o := newGroupedSpec(t)
	spec.Formula = "y ~ x" // which has no divergences to start it afresh
	first := runToEnd(t, spec, o)
	firstChain := readVariable(t, o.Out, "b_x")[:first.Draws]
	if err := os.Remove(spec.Data); err != nil {
		t.Fatal(err)
	}
	o.Resume = true
	second := runToEnd(t, config.Spec{ESS: 4000}, o)
	if second.MinESSBulk < 4000 || second.Model.ESS != 4000 || second.Gradients.Warmup != first.Gradients.Warmup {
		t.Errorf("extended to %+v", second)
	}
	if third := runToEnd(t, config.Spec{Draws: second.Draws + 10}, o); third.Draws != second.Draws+10 {
		t.Errorf("%d draws, expected %d", third.Draws, second.Draws+10)
	}
	if !slices.Equal(readVariable(t, o.Out, "b_x")[:first.Draws], firstChain) {
		t.Error("the first draws changed")
	}
}

func TestResumeOfAFitThatMeetsItsTarget(t *testing.T) {
	spec, o := newGroupedSpec(t)
	m := runToEnd(t, spec, o)
	before := readDirectory(t, o.Out)
	for _, again := range []config.Spec{{}, spec, {ESS: 200}, {Draws: m.Draws}, {Draws: 10}} {
		var notes string
		runToEnd(t, again, run.Options{Out: o.Out, Resume: true, Note: func(text string) { notes += text }})
		assertUnchanged(t, o.Out, before)
		if !strings.Contains(notes, "is finished") {
			t.Errorf("%+v: the notes are %q", again, notes)
		}
	}
}

func TestResumeWithALowerTarget(t *testing.T) {
	for _, lower := range []config.Spec{{Draws: 10}, {ESS: 100}} {
		spec, o := newGroupedSpec(t)
		spec.Formula, spec.ESS, spec.Draws = "y ~ x", 0, 4000
		drawn := 0
		runUntil(t, spec, o, func(p run.Progress) bool { drawn = p.Done; return p.Phase == "sampling" })
		o.Resume = true
		if m := runToEnd(t, lower, o); m.Draws < drawn || m.Draws >= 4000 {
			t.Errorf("%+v: %d draws, after %d of 4000", lower, m.Draws, drawn)
		}
	}
}

func TestResumeRefusesChanges(t *testing.T) {
	spec, o := newGroupedSpec(t)
	runUntil(t, spec, o, matchPhase("sampling"))
	before := readDirectory(t, o.Out)
	o.Resume = true
	other := writeFile(t, filepath.Join(t.TempDir(), "other.csv"), generateGroupedCSV(160, 2))
	for expectedMessage, change := range map[string]config.Spec{
		"formula": {Formula: "y ~ x"}, "family": {Family: "student"}, "priors": {Priors: []string{"b ~ normal(0, 1)"}},
		"seed": {Seed: 1}, "chains": {Chains: 2}, "warm-up": {Warmup: 50}, "prior-only": {PriorOnly: true},
		"likelihood": {Likelihood: "standard"}, "columns": {Columns: map[string]config.Levels{"g": {Reference: "g1"}}},
		"data have changed": {Data: other},
	} {
		_, err := run.Run(t.Context(), change, o)
		assertError(t, err, inputerr.ErrInput, expectedMessage)
	}
	writeFile(t, spec.Data, generateGroupedCSV(161, 1))
	_, err := run.Run(t.Context(), config.Spec{}, o)
	assertError(t, err, inputerr.ErrInput, "data have changed")
	assertUnchanged(t, o.Out, before)

	// Another spelling of the same model and data is no change.
	writeFile(t, other, strings.ReplaceAll(generateGroupedCSV(160, 1), ",", "\t"))
	runToEnd(t, config.Spec{Data: other, Formula: "y~x+(1|g)", Family: "gaussian"}, o)
}
