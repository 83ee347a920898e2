package kernels

import (
	"regexp"
	"strings"
	"testing"

	"gpusample/family"
	"gpusample/internal/backendtest"
)

// Package gpu tests what the kernels compute. This needs no driver.
func TestEveryFamilyHasSource(t *testing.T) {
	for _, name := range family.Names() {
		if _, err := Evaluate(Spec{Family: newFamily(t, name)}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMixedSourceHasNoDouble(t *testing.T) {
	comment, double := regexp.MustCompile(`//.*`), regexp.MustCompile(`double|fp64|DBL_|\bM_[A-Z0-9_]*[^F]\b`)
	for _, name := range family.Names() {
		source, err := Evaluate(Spec{Family: newFamily(t, name), Mixed: true})
		if found := double.FindString(comment.ReplaceAllString(source, "")); err != nil || found != "" {
			t.Errorf("%s: found %q, with the error %v", name, found, err)
		}
	}
}

func TestLiteralsGetASuffix(t *testing.T) {
	got, err := joinInPrecision(true, "0.5 * x2.y[1] - 1.5e-07 + 1e9 / 0x1p-126 + 0x1.8p3 + 0x1e3 + 2.25f\n")
	if expected := "0.5f * x2.y[1] - 1.5e-07f + 1e9f / 0x1p-126f + 0x1.8p3f + 0x1e3 + 2.25f\n"; err != nil || !strings.HasPrefix(got, expected) {
		t.Errorf("got %.100q and the error %v, expected %q", got, err, expected)
	}
}

func newFamily(t *testing.T, name string) family.Family {
	t.Helper()
	cells, err := backendtest.Synthetic(name, 1, backendtest.Everything)
	if err != nil {
		t.Fatal(err)
	}
	return cells.Family
}
