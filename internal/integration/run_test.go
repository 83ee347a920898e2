package integration

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

// invalidInputs are changes that must end a run before it samples.
var invalidInputs = []struct {
	expectedMessage string
	change          func(*config.Spec, *run.Options)
}{
	{"formula", func(s *config.Spec, _ *run.Options) { s.Formula = "y ~ (" }},
	{"z", func(s *config.Spec, _ *run.Options) { s.Formula = "y ~ z" }},
	{"poisson", func(s *config.Spec, _ *run.Options) { s.Family = "poisson" }},
	{"b_w", func(s *config.Spec, _ *run.Options) { s.Priors = []string{"b_w ~ normal(0, 1)"} }},
	{"I(2 * x)", func(s *config.Spec, _ *run.Options) { s.Formula = "y ~ x + I(2 * x)" }},
	{"cannot read the data", func(s *config.Spec, _ *run.Options) { s.Data += ".missing" }},
	{"cannot read the data", func(s *config.Spec, _ *run.Options) { s.Data = filepath.Dir(s.Data) }},
	{"limit", func(s *config.Spec, _ *run.Options) { s.Chains = config.MaxChains + 1 }},
	{"no device 9", func(_ *config.Spec, o *run.Options) { o.Device = "9" }},
	{"must be auto", func(_ *config.Spec, o *run.Options) { o.Device = "gpu" }},
}

func TestBadInputLeavesNoDirectory(t *testing.T) {
	for _, c := range invalidInputs {
		spec, o := newGroupedSpec(t)
		o.Driver = newFakeDriver(nil)
		c.change(&spec, &o)
		if _, err := run.Run(t.Context(), spec, o); !errors.Is(err, inputerr.ErrInput) || errors.Is(err, run.ErrUnfinished) {
			t.Errorf("%s: got %v", c.expectedMessage, err)
		}
		if _, err := os.Stat(filepath.Dir(o.Out)); err == nil {
			t.Errorf("%s: a directory is left", c.expectedMessage)
		}
	}
}

func TestRefusalKeepsEarlierWork(t *testing.T) {
	for _, finished := range []bool{false, true} {
		spec, o := newGroupedSpec(t)
		o.Driver = newFakeDriver(nil)
		runUntil(t, spec, o, func(p run.Progress) bool { return !finished && p.Phase == "sampling" })
		before := readDirectory(t, o.Out)
		for _, c := range invalidInputs {
			for _, force := range []bool{false, true} {
				spec, o := spec, o
				o.Force, o.Resume, spec.ESS = force, !force, 5000
				c.change(&spec, &o)
				if _, err := run.Run(t.Context(), spec, o); !errors.Is(err, inputerr.ErrInput) {
					t.Errorf("%s: got %v", c.expectedMessage, err)
				}
				assertUnchanged(t, o.Out, before)
			}
		}
		_, err := run.Run(t.Context(), spec, o)
		assertError(t, err, inputerr.ErrInput, "--resume")
		assertUnchanged(t, o.Out, before)
	}
}

func TestForceReplacesOnlyWhenComplete(t *testing.T) {
	spec, o := newGroupedSpec(t)
	runToEnd(t, spec, o)
	notes := writeFile(t, filepath.Join(o.Out, "notes.txt"), "mine")
	spec.Seed, o.Force = 8, true
	runUntil(t, spec, o, matchPhase("summary"))
	earlier, err := savedfit.Open(o.Out)
	if err != nil || earlier.Seed != 7 {
		t.Fatalf("the earlier fit is gone: %v", err)
	}
	_ = earlier.Close()
	if m := runToEnd(t, config.Spec{}, run.Options{Out: o.Out, Resume: true}); m.Seed != 8 {
		t.Errorf("the resumed fit has seed %d", m.Seed)
	}
	if _, err := os.Stat(notes); err != nil {
		t.Error(err)
	}
}

func TestTwoFitsCannotShareADirectory(t *testing.T) {
	spec, o := newGroupedSpec(t)
	runUntil(t, spec, o, func(run.Progress) bool {
		for _, second := range []run.Options{{Out: o.Out}, {Out: o.Out, Force: true}, {Out: o.Out, Resume: true}} {
			_, err := run.Run(t.Context(), spec, second)
			assertError(t, err, inputerr.ErrInput, "in use by another fit")
		}
		return false
	})
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	spec, o := newGroupedSpec(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	replaceDuringTest(t, &os.Stdin, reader)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { // more than a pipe holds, so the write ends only once Run is reading
		_ = writer.SetWriteDeadline(time.Now().Add(time.Minute))
		_, _ = writer.Write(make([]byte, 4<<20))
		cancel()
	}()
	piped := spec
	piped.Data = "-"
	_, err = run.Run(ctx, piped, o)
	assertError(t, err, context.Canceled, "")

	o.Resume = true
	_, err = run.Run(t.Context(), config.Spec{}, o)
	assertError(t, err, inputerr.ErrInput, "give them again with --data")
	runToEnd(t, config.Spec{Data: spec.Data}, o)
}

func TestFitWithoutADirectoryLeavesNothing(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	scratch := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, scratch)
	}
	before := readDirectory(t, scratch)
	runToEnd(t, spec, run.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := run.Run(ctx, spec, run.Options{}); !errors.Is(err, context.Canceled) || errors.Is(err, run.ErrUnfinished) {
		t.Errorf("got %v", err)
	}
	assertUnchanged(t, scratch, before)
}

func TestMissingDataFile(t *testing.T) {
	dir := t.TempDir()
	spec, err := config.ReadSpec(writeFile(t, filepath.Join(dir, "m.toml"), "data = 'in\\data.csv'\nformula = 'y ~ x'"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = run.Run(t.Context(), spec, run.Options{})
	assertError(t, err, inputerr.ErrInput, filepath.Join(dir, `in\data.csv`))
	if filepath.Separator == '/' {
		assertError(t, err, inputerr.ErrInput, "write a path with /")
	}
}
