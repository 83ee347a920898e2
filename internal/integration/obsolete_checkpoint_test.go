package integration

import (
	"os"
	"strings"
	"testing"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/run"
	"gpusample/internal/store"
)

const restartNote = "sampling starts afresh"

func TestResumeOfAnotherSamplerVersion(t *testing.T) {
	var notes string
	options := run.Options{Out: t.TempDir(), Resume: true, SamplerVersion: run.CurrentSamplerVersion + 1, Note: func(text string) { notes += text }}
	if err := os.CopyFS(options.Out, os.DirFS("../../testdata/format-1/gaussian/fit")); err != nil {
		t.Fatal(err)
	}
	original := readDirectory(t, options.Out)
	for _, metTarget := range []config.Spec{{}, {Draws: 10}, {Draws: 150}} {
		runToEnd(t, metTarget, options)
		assertUnchanged(t, options.Out, original)
	}
	if strings.Contains(notes, restartNote) {
		t.Errorf("a fit that meets its target gave the notes %q", notes)
	}

	if !runUntil(t, config.Spec{Draws: 200}, options, matchPhase("setup")) || !strings.Contains(notes, restartNote) {
		t.Errorf("the notes are %q", notes)
	}
	runUntil(t, config.Spec{}, options, matchPhase("warm-up"))
	interrupted := readDirectory(t, options.Out)
	for name, content := range original {
		if interrupted[name] != content {
			t.Errorf("%s changed before the new fit was complete", name)
		}
	}
	runToEnd(t, config.Spec{}, options)
	assertSameDraws(t, options.Out, runUninterrupted(t, backend.CPU, config.Spec{
		Data: "../../testdata/format-1/gaussian/fit/data.arrow", Formula: "y ~ x + (1 | g)", Priors: []string{"sd ~ normal(0, 1)"}, Chains: 2, Draws: 200,
	}))
}

func TestResumeOfAnUndecodableState(t *testing.T) {
	spec, options := newGroupedSpec(t)
	runUntil(t, spec, options, matchPhase("sampling"))
	work, err := store.Begin(t.Context(), options.Out, store.Resume, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := work.Save([]byte("another encoding")); err != nil {
		t.Fatal(err)
	}
	if err := work.Close(); err != nil {
		t.Fatal(err)
	}
	var notes string
	runToEnd(t, config.Spec{}, run.Options{Out: options.Out, Resume: true, Note: func(text string) { notes += text }})
	if !strings.Contains(notes, restartNote) {
		t.Errorf("the notes are %q", notes)
	}
	assertSameDraws(t, options.Out, runUninterrupted(t, backend.CPU, spec))
}
