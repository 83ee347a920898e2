package gpusample

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The expected values in this file are those of pandas: see testdata/saved_fit.py.
func openSaved(t *testing.T) *Fit {
	t.Helper()
	fit, err := Open("testdata/format-1/gaussian/fit")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fit.Close() })
	return fit
}

func assertValues(t *testing.T, what string, got []float64, expected ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, expected, 1e-12) {
		t.Errorf("%s: got %v, expected %v", what, got, expected)
	}
}

func TestSavedFitSummarises(t *testing.T) {
	fit := openSaved(t)
	if !fit.Trusted() || fit.Rows != 40 || fit.Chains != 2 || fit.Draws != 150 || fit.Model.Formula != "y ~ x + (1 | g)" {
		t.Errorf("the manifest is %+v", fit.Manifest)
	}
	rows, err := fit.Summarise(t.Context(), SummaryOptions{
		Variables: []string{"b_Intercept", "b_x"}, Expressions: []string{"r_g[south,Intercept] - r_g[north,Intercept]"}, Quantiles: []float64{0.25},
	})
	if err != nil || len(rows) != 3 {
		t.Fatal(rows, err)
	}
	assertValues(t, "b_x", []float64{rows[1].Mean, rows[1].SD, rows[1].Quantiles[0]}, 0.5401649810009391, 0.08096235079336624, 0.4861725552845725)
	assertValues(t, "south - north", []float64{rows[2].Mean, rows[2].SD, rows[2].Quantiles[0]}, 1.7845213181011346, 0.20744919933745162, 1.666593909855775)
}

func TestSavedFitPredicts(t *testing.T) {
	prediction, err := openSaved(t).Predict(t.Context(), PredictOptions{Table: Columns{"x": []int{2}, "g": []string{"south"}}, Quantiles: []float64{0.25}})
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Collect(prediction.All())[0]
	assertValues(t, "epred", []float64{got.Mean, got.SD, got.Quantiles[0]}, 3.9611711361261124, 0.1799718025102809, 3.845777075792513)
}

func TestSavedFitExports(t *testing.T) {
	fit, dir := openSaved(t), t.TempDir()
	var text bytes.Buffer
	if err := fit.WriteCSV(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(&text).ReadAll()
	if err != nil || len(records) != 301 {
		t.Fatal(len(records), err)
	}
	last := make([]float64, len(records[300]))
	for i, cell := range records[300] {
		last[i], _ = strconv.ParseFloat(cell, 64)
	}
	assertValues(t, "the last draw", last, 2, 150, 300, 1.3937337426259868, 0.5658283673733004, 1.274411221118976, 0.4394192738318699,
		0.9830188280674396, -0.512308528180865, 1.1119330979309765, 0.1870444049999084)

	if err := fit.ExportStanCSV(t.Context(), dir, false); err != nil {
		t.Fatal(err)
	}
	if chain, err := os.ReadFile(filepath.Join(dir, "chain-2.csv")); !bytes.Contains(chain, []byte(",1.3937337426259868,0.5658283673733004,")) {
		t.Errorf("the second chain lacks its last draw: %v", err)
	}
}
