package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gpusample": main}) }

// TestScripts runs the files in testdata/script. Besides testscript's own commands they have
// "exits STATUS PROGRAM ARGS...", which is exec with an exact exit status. $SAVED is a small saved fit.
func TestScripts(t *testing.T) {
	saved, err := filepath.Abs("../../testdata/format-1/gaussian/fit")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAVED", saved)
			env.Setenv("OCL_ICD_VENDORS", env.WorkDir) // no driver, whatever the machine has
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range commands {
		if !strings.Contains(command.Description, "gpusample "+command.Name) || !slices.Contains(helpOrder, command.Name) {
			t.Errorf("%s has no example, or no place in the help", command.Name)
		}
	}
}
