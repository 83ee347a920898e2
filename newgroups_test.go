package gpusample

import (
	"slices"
	"strings"
	"testing"
)

func TestPredictionListsNewGroups(t *testing.T) {
	fit, err := Open("testdata/format-1/ordinal/fit") // grouped by g:arm
	if err != nil {
		t.Fatal(err)
	}
	defer fit.Close()
	options := PredictOptions{Table: Columns{
		"x": []int{0, 0, 0, 0}, "dose": slices.Repeat([]string{"low"}, 4),
		"g": []string{"nort", "nort", "east", "east"}, "arm": []string{"control", "control", "control", "sham"},
	}}
	prediction, err := fit.Predict(t.Context(), options)
	if err != nil || len(prediction.NewGroups) != 1 {
		t.Fatal(prediction, err)
	}
	groups := prediction.NewGroups[0]
	if groups.Factor != "g:arm" || groups.RowCount != 3 || !slices.Equal(groups.Labels, []string{"nort:control", "east:sham"}) {
		t.Errorf("got %#v", groups)
	}
	for _, expected := range []string{"New groups of g:arm: 2 ", "in 3 of 4 rows", `("east:control", `, `did you mean "north:control"?`} {
		if !strings.Contains(groups.String(), expected) {
			t.Errorf("%q lacks %q", groups, expected)
		}
	}
	options.NoGroups = true
	for _, options := range []PredictOptions{options, {}} {
		if prediction, err := fit.Predict(t.Context(), options); err != nil || prediction.NewGroups != nil {
			t.Errorf("%+v: got %v, %v, expected no new groups", options, prediction, err)
		}
	}
}
