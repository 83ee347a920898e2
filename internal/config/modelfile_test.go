package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gpusample/internal/inputerr"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestModelFilesAsPeopleSaveThem(t *testing.T) {
	const clean = `data = "in/données.csv"
formula = "y ~ dose"
priors = ["b ~ normal(0, 1)"]
prior_only = true
ess = 400
[columns.dose]
levels = ["10", "2.5", "0"]
reference = "0"
`
	dir := t.TempDir()
	expected := Spec{
		Data: filepath.Join(dir, "in", "données.csv"), Formula: "y ~ dose", Priors: []string{"b ~ normal(0, 1)"}, PriorOnly: true, ESS: 400,
		Columns: map[string]Levels{"dose": {Levels: []string{"10", "2.5", "0"}, Reference: "0"}},
	}
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"one prior":      strings.Replace(clean, `["b ~ normal(0, 1)"]`, `"b ~ normal(0, 1)"`, 1),
		"numeric levels": strings.NewReplacer(`"10"`, "10", `"2.5"`, "2.5", `"0"`, "0").Replace(clean),
	} {
		if got, err := ReadSpec(writeFile(t, filepath.Join(dir, "m.toml"), text)); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestModelFileErrors(t *testing.T) {
	for text, expectedMessage := range map[string]string{
		"\nfromula = 'y ~ x'":                    `m.toml:2:1: unknown key "fromula"; did you mean "formula"?`,
		"prior = []":                             `did you mean "priors"?`,
		"iter = 2000":                            "the keys are data, formula",
		"[columns.g]\nlevles = []":               `did you mean "levels"?`,
		"[columns.g]\nseed = 1":                  "all other keys above",
		"formula = “y ~ x”":                      "curly quotes",
		"formula = y ~ x":                        `write key = "text"`,
		`data = "C:\Users\me\data.csv"`:          "write a path with /",
		`data = "in\new.csv"`:                    "write a path with /",
		"ess = 0":                                "ess is 0",
		"chains = -2":                            "chains is -2",
		"ess = '400'":                            "m.toml:1:7: this key takes another kind of value",
		"seed = -1":                              "m.toml:1:8",
		"priors = {b = 'normal(0, 1)'}":          "priors must be a list",
		"[columns.g]\nreference = ['a', 'b']":    "must be one level",
		"seed = 1\nseed = 2":                     "seed",
		"seed = 1\nSeed = 2":                     "Seed",
		"y,x\n1,2\n":                             "m.toml:1:",
		"priors = " + strings.Repeat("[", 1e7):   "m.toml",
		strings.Repeat("#", maxModelFileBytes+1): "limit of 16 MB",
	} {
		_, err := ReadSpec(writeFile(t, filepath.Join(t.TempDir(), "m.toml"), text))
		if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), expectedMessage) {
			t.Errorf("got %v, expected an input error that contains %q", err, expectedMessage)
		}
	}
}

func TestOverride(t *testing.T) {
	file := Spec{Formula: "y ~ x", Family: "student", Priors: []string{"b ~ normal(0, 1)", "sd ~ exponential(1)"}, Draws: 500, Seed: 3}
	got := file.Override(Spec{Priors: []string{"prior(normal(0, 2), class = b)"}, ESS: 200})
	expected := Spec{Formula: "y ~ x", Family: "student", Priors: []string{"sd ~ exponential(1)", "prior(normal(0, 2), class = b)"}, ESS: 200, Seed: 3}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v", got)
	}
}

func TestJSONModelFile(t *testing.T) {
	directory := t.TempDir()
	path := writeFile(t, filepath.Join(directory, "model.json"),
		`{"data": "data.arrow", "formula": "y ~ f", "priors": "b ~ normal(0, 1)", "prior_only": true, "seed": 0, "columns": {"f": {"levels": ["b", 1.5]}}}`)
	expected := Spec{
		Data: filepath.Join(directory, "data.arrow"), Formula: "y ~ f", Priors: []string{"b ~ normal(0, 1)"}, PriorOnly: true, SeedSet: true,
		Columns: map[string]Levels{"f": {Levels: []string{"b", "1.5"}}},
	}
	if actual, err := ReadSpec(path); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("ReadSpec returned %+v and %v, expected %+v", actual, err, expected)
	}
	if _, err := ReadSpec(writeFile(t, path, `{"fromula": "y ~ f"}`)); err == nil || !strings.Contains(err.Error(), "fromula") {
		t.Errorf("an unknown key gave the error %v", err)
	}
}
