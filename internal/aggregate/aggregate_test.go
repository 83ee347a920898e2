package aggregate_test

import (
	"testing"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

func TestRowsMerge(t *testing.T) {
	for text, expected := range map[string]int{
		"gaussian: y ~ f + (1 | h)":           15,
		"gaussian: y ~ x + w + level":         4, // a point more than the columns
		"gaussian: y ~ x + level + (x | g)":   24 * 2,
		"poisson: count ~ f + offset(log(w))": 3,
		"negbinomial: binary ~ f":             6,
		"multinomial: cbind(a, b, c) ~ 1":     1,
		"bernoulli: binary ~ f + (1 | top/g)": 72,
		"student: y ~ f":                      2000,
	} {
		if got := modeltest.MustBuild(t, text, modeltest.GenerateData(2000), model.Options{}).Cells.Count; got != expected {
			t.Errorf("%s: %d cells, expected %d", text, got, expected)
		}
	}
}
