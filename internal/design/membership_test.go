package design_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

func learnMembership(t *testing.T, text string) (*design.Design, *design.Frame, error) {
	t.Helper()
	data, err := table.New("data", map[string]any{
		"y": []float64{1, 2, 3}, "g1": []float64{10, 2, 3}, "g2": []float64{2, 11, 1},
		"w1": []float64{1, 3, 0}, "w2": []float64{1, 1, 2}, "x1": []float64{2, 4, 6}, "x2": []float64{-2, 8, 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	choices, err := design.ParseFamilies(f, "gaussian")
	if err != nil {
		t.Fatal(err)
	}
	return design.Learn(f, data, choices, nil)
}

// The expected names and the order of the levels are those of brms's get_prior() and standata().
func TestMembershipHasLevelsAndWeightsOfBrms(t *testing.T) {
	for text, expected := range map[string][2][]float64{
		"y ~ (mmc(x1, x2) | mm(g1, g2))":                                         {{1, 2, 3}, {-1, 4, 0.5}},
		"y ~ (mmc(x1, x2) | mm(g1, g2, weights = cbind(w1, w2)))":                {{1, 3, 0}, {-1, 2, 1}},
		"y ~ (mmc(x1, x2) | mm(g1, g2, weights = cbind(w1, w2), scale = FALSE))": {{2, 12, 0}, {-2, 8, 2}},
	} {
		d, frame, err := learnMembership(t, text)
		if err != nil {
			t.Fatal(err)
		}
		term, rows := d.Parts[0].Terms[0], frame.Parts[0].Terms[0]
		if term.Factor != "mmg1g2" || !slices.Equal(term.Levels, []string{"2", "3", "10", "1", "11"}) || !slices.Equal(term.Columns, []string{"Intercept", "mmcx1x2"}) {
			t.Errorf("%s: the term is %+v", text, term)
		}
		if !slices.Equal(rows.Level, []int32{2, 0, 1}) || !slices.Equal(rows.Members[0].Level, []int32{0, 4, 3}) ||
			!floats.Equal(rows.Columns[1], expected[0]) || !floats.Equal(rows.Members[0].Columns[1], expected[1]) {
			t.Errorf("%s: the rows are %+v, expected the slope's values %v", text, rows, expected)
		}
	}
}

func TestMembershipSharesUnseenLevelsBetweenColumns(t *testing.T) {
	d, _, err := learnMembership(t, "y ~ (1 | mm(g1, g2))")
	if err != nil {
		t.Fatal(err)
	}
	data, err := table.New("new", map[string]any{"g1": []float64{11, 7, 2}, "g2": []float64{7, 8, 3}})
	if err != nil {
		t.Fatal(err)
	}
	frame, err := d.Apply(data, design.Predictors, true)
	if err != nil {
		t.Fatal(err)
	}
	rows := frame.Parts[0].Terms[0]
	if !slices.Equal(rows.Level, []int32{4, 5, 0}) || !slices.Equal(rows.Members[0].Level, []int32{5, 6, 1}) || rows.Unseen != 2 || frame.Unseen["mmg1g2"].RowCount != 2 {
		t.Errorf("the rows are %+v, and the unseen groups %+v", rows, frame.Unseen)
	}
}

func TestInvalidMembershipIsRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"y ~ (1 | mm(g1))":                              "at least 2 grouping columns",
		"y ~ (1 | mm(g1, g2, weights = w1))":            "cbind() of 2 columns",
		"y ~ (1 | mm(g1, g2, weights = cbind(w1, x2)))": "must be 0 or more",
		"y ~ (1 | mm(g1, g2, weights = cbind(w1, w1)))": "all weights of mm() are 0",
		"y ~ (mmc(x1) | mm(g1, g2))":                    "must have 2 unnamed arguments",
		"y ~ (mmc(x1, x2) | g1)":                        "mmc() cannot stand here",
	} {
		if _, _, err := learnMembership(t, text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected %q", text, err, expected)
		}
	}
}
