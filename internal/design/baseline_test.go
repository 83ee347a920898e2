package design

import (
	"encoding/json"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/formula"
)

func learnCox(t *testing.T, left, times string) (*Design, error) {
	t.Helper()
	f, err := formula.Parse(left + " ~ 1")
	if err != nil {
		return nil, err
	}
	d, _, err := Learn(f, csv(t, "y\n"+strings.ReplaceAll(times, " ", "\n")), []family.Choice{{Name: family.Cox}}, nil)
	return d, err
}

func TestBaselineKnotsAreSaved(t *testing.T) {
	for _, test := range []struct {
		left, times string
		expected    []float64
	}{
		{"y", "60 10 12 15", []float64{9, 13.5, 61}},
		{"y | bhaz(df = 4)", "0.5 50.5", []float64{0, 51.5}},
		{"y | bhaz(df = 7)", "60 10 12 16", []float64{9, 11.5, 14, 27, 61}},
		{"y | bhaz(df = 6)", "0 5 5 5 5 50", []float64{0, 17, 34, 51}}, // the quantiles coincide
		{"y", "0 0 0 50", []float64{0, 25.5, 51}},                      // the median is on the boundary
	} {
		d, err := learnCox(t, test.left, test.times)
		if err != nil {
			t.Fatal(err)
		}
		var restored Design
		if text, err := json.Marshal(d); err != nil || json.Unmarshal(text, &restored) != nil {
			t.Fatalf("%s does not round-trip: %v", text, err)
		}
		if got := restored.BuildFamilyOptions(0).BaselineKnots; !floats.EqualApprox(got, test.expected, 1e-13) {
			t.Errorf("%s of %s: got %v, expected %v", test.left, test.times, got, test.expected)
		}
	}
}

func TestBaselineErrors(t *testing.T) {
	for _, test := range []struct{ left, times, expected string }{
		{"y", "3 3", "needs different times"},
		{"y", "3 -1", "times of 0 or more"},
		{"y | bhaz(df = 3)", "1 2", "from 4 to 50"},
		{"y | bhaz(g)", "1 2", "bhaz(gr = )"},
		{"y | bhaz(degree = 2)", "1 2", "degree"},
	} {
		if _, err := learnCox(t, test.left, test.times); err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%s of %s: got the error %v, expected %q", test.left, test.times, err, test.expected)
		}
	}
}
