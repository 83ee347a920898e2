package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

// The expected outputs are those of the release that saved the fits; see testdata/format-1/generate.py.
func TestFormat1FitsGiveTheSameOutputs(t *testing.T) {
	commandArguments := map[string][]string{
		"summary":     {"summary", "--quantiles", "0.1,0.9"},
		"predict":     {"predict"},
		"predict-new": {"predict", "--data", "../new.csv"},
		"linpred-new": {"predict", "--data", "../new.csv", "--type", "linpred"},
		"loo":         {"loo", "--no-refit"},
	}
	for _, name := range []string{"gaussian", "walks", "date-walk", "correlated", "multinomial", "dirichlet", "ordinal"} {
		for output, arguments := range commandArguments {
			t.Run(name+"/"+output, func(t *testing.T) {
				var stderr bytes.Buffer
				command := exec.Command("gpusample", slices.Concat(arguments, []string{"--format", "csv"})...) // TestMain puts it on PATH
				command.Dir, command.Stderr = filepath.Join("../../testdata/format-1", name), &stderr
				actual, err := command.Output()
				if err != nil && command.ProcessState.ExitCode() != exitUntrusted { // the fits have few draws
					t.Fatalf("%v: %s", err, &stderr)
				}
				expected, err := os.ReadFile(filepath.Join(command.Dir, output+".csv"))
				if err != nil {
					t.Fatal(err)
				}
				assertEqualCSV(t, actual, expected)
			})
		}
	}
}

func assertEqualCSV(t *testing.T, actual, expected []byte) {
	t.Helper()
	actualRows, expectedRows := parseCSV(t, actual), parseCSV(t, expected)
	if len(actualRows) != len(expectedRows) || len(expectedRows) < 2 {
		t.Fatalf("got %d rows, expected %d", len(actualRows), len(expectedRows))
	}
	for i, row := range expectedRows {
		if !slices.EqualFunc(actualRows[i], row, areCellsEqual) {
			t.Fatalf("line %d is %v, expected %v", i+1, actualRows[i], row)
		}
	}
}

func parseCSV(t *testing.T, text []byte) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// areCellsEqual allows for rounding, which differs between processors.
func areCellsEqual(actual, expected string) bool {
	x, actualErr := strconv.ParseFloat(actual, 64)
	y, expectedErr := strconv.ParseFloat(expected, 64)
	return actual == expected || actualErr == nil && expectedErr == nil && scalar.EqualWithinAbsOrRel(x, y, 1e-9, 1e-9)
}
