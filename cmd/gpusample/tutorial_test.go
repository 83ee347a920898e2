package main

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// tutorialStep matches a block of commands, and the block of their output if one follows.
var tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// TestTutorials runs the README's and the tutorials' commands in a copy of the examples, and compares what they print with what is shown.
func TestTutorials(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the tutorials need a POSIX shell")
	}
	const root = "../.."
	for _, name := range []string{"README.md", "docs/tutorial-poll.md", "docs/tutorial-experiment.md", "docs/tutorial-disease.md"} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			dir := t.TempDir()
			page, err := os.ReadFile(filepath.Join(root, name))
			err = errors.Join(err, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
			for _, file := range []string{"go.mod", "go.sum"} {
				text, readErr := os.ReadFile(filepath.Join(root, file))
				err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, file), text, 0o666))
			}
			steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
			if err != nil || len(steps) == 0 {
				t.Fatalf("found %d steps; error %v", len(steps), err)
			}
			for _, step := range steps {
				shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(step[1], "go run ./cmd/gpusample", "gpusample"))
				shell.Dir, shell.Env = dir, append(os.Environ(), "OCL_ICD_VENDORS="+dir)
				printed, err := shell.CombinedOutput()
				if err != nil {
					t.Fatalf("%s%v\n%s", step[1], err, printed)
				}
				for shown := range strings.Lines(step[2]) {
					if shown != "...\n" && !slices.ContainsFunc(slices.Collect(strings.Lines(string(printed))), sameLineAs(shown)) {
						t.Errorf("%sprints no line like\n%sin\n%s", step[1], shown, printed)
					}
				}
			}
		})
	}
}

// sameLineAs allows for what changes with the machine: a table's mean may move by a quarter of its sd,
// and other numbers freely.
func sameLineAs(shown string) func(string) bool {
	number := regexp.MustCompile(` -?[0-9][0-9.,]*`)
	words := func(line string) []string { return strings.Fields(number.ReplaceAllString(line, "")) }
	estimate := func(line string) (mean, sd float64) {
		if cells := regexp.MustCompile(`\S  +(-?[0-9.]+)  +([0-9.]+)  `).FindStringSubmatch(line); cells != nil {
			mean, _ = strconv.ParseFloat(cells[1], 64)
			sd, _ = strconv.ParseFloat(cells[2], 64)
		}
		return mean, sd
	}
	want, sd := estimate(shown)
	return func(line string) bool {
		got, _ := estimate(line)
		return slices.Equal(words(line), words(shown)) && math.Abs(got-want) <= sd/4
	}
}
