package design

import (
	"fmt"
	"testing"

	"gpusample/family"
	"gpusample/internal/formula"
)

// The expected codes are those of brms's standata().
func TestAdditionsAreCoded(t *testing.T) {
	rows := csv(t, "y,end,label,code,ok,w / 1,,l,-1,TRUE,1 / 2,,none,0,FALSE,2 / 3,4,i,2,TRUE,3 / 4,,ri,1,FALSE,2")
	for _, test := range []struct {
		addition   string
		getColumns func(r *family.Responses) [][]float64
		expected   string
	}{
		{"cens(label, end)", getCensoring, "[[-1 0 2 1] [0 0 4 0]]"},
		{"resp_cens(code, y2 = y + 2)", getCensoring, "[[-1 0 2 1] [0 0 5 0]]"},
		{"cens(ok)", getCensoring, "[[1 0 1 0] [0 0 0 0]]"},
		{"cens(w > 1, end)", getCensoring, "[[0 1 1 1] [0 0 0 0]]"},
		{`cens("left")`, getCensoring, "[[-1 -1 -1 -1] [0 0 0 0]]"},
		{"trunc(lb = w - 1)", getBounds, "[[0 1 2 1] [+Inf +Inf +Inf +Inf]]"},
		{"trunc(-Inf, 4)", getBounds, "[[-Inf -Inf -Inf -Inf] [4 4 4 4]]"},
		{"weights(w, scale = TRUE) + rate(w)", func(r *family.Responses) [][]float64 { return [][]float64{r.Weights, r.Rate} }, "[[0.5 1 1.5 1] [1 2 3 2]]"},
	} {
		_, frame := mustLearn(t, "y | "+test.addition+" ~ 1", rows, family.Number, nil)
		expect(t, test.addition, fmt.Sprint(test.getColumns(&frame.Responses[0])), test.expected)
	}
	for addition, expected := range map[string]string{
		"cens(label)":         "data.csv:4: the row is interval-censored, but cens() has no y2",
		"cens(w, end)":        `data.csv:4: w is "3", but cens() needs`,
		"cens(2, end)":        "data.csv:2: the row is interval-censored, but its upper end end is missing",
		"cens(code, end - 1)": "data.csv:4: y is 3 and end - 1 is 3",
		"trunc(lb = 2)":       "data.csv:2: y is 1, outside",
		"trunc(w, 3)":         "data.csv:4: trunc() has lb = 3 and ub = 3",
		"rate(w - 1)":         "rate() needs values above 0",
		"dec(ok)":             "dec() is for the wiener family",
	} {
		_, _, err := learn("y | "+addition+" ~ 1", rows, family.Number, nil)
		expectRefusal(t, addition, err, expected)
	}
}

func getCensoring(r *family.Responses) [][]float64 { return [][]float64{r.Censoring, r.IntervalEnd} }
func getBounds(r *family.Responses) [][]float64    { return [][]float64{r.LowerBound, r.UpperBound} }

func TestNewRowsNeedBoundsAndRatesButNoCensoring(t *testing.T) {
	d, _ := mustLearn(t, "y | cens(c) + trunc(ub = u) + rate(n) ~ 1", csv(t, "y,c,u,n / 1,0,5,2 / 2,1,6,3"), family.Number, nil)
	frame := requireValue(d.Apply(csv(t, "u,n / 9,4"), Conditions, true))
	expect(t, "columns", fmt.Sprint(frame.Responses[0].ListColumns()), "[[-Inf] [9] [4]]")
	_, err := d.Apply(csv(t, "n / 4"), Conditions, true)
	expectRefusal(t, "no bound", err, `has no column "u"`)
}

// As in brms, each subset has its own factor levels, and the groups are those of all rows.
func TestSubsetsKeepRowsWithMissingValues(t *testing.T) {
	rows := csv(t, "a,b,s,t,f,x,g / 1,5,1,1,u,1,p / NA,6,0,1,v,NA,q / 3,NA,1,0,w,3,NA / 4,8,1,1,w,NA,r / 5,9,0,0,u,5,r / 6,7,NA,1,u,6,r / 7,2,1,1,w,7,r")
	f := requireValue(formula.Parse("bf(a | subset(s) ~ f + x) + bf(b | subset(t) ~ f + (1 | g)) + set_rescor(FALSE)"))
	d, frame, err := Learn(f, rows, requireValue(ParseFamilies(f, "")), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkSaved(t, d, frame, rows)
	expect(t, "rows", fmt.Sprint(frame.Rows, frame.Dropped, frame.FirstDropped, frame.Excluded), "[0 1 2 6] 2 3 1")
	expect(t, "columns", fmt.Sprint(d.Parts[0].Columns, d.Parts[1].Columns, d.Parts[1].Terms[0].Levels), "[fw x] [fv fw] [p q r]")
	first, second := frame.SelectSubset(0), frame.SelectSubset(1)
	expect(t, "a", fmt.Sprint(first.Responses[0].Y, first.Parts[0].Dense[0].Values), "[[1 3 7]] [1 3 7]")
	expect(t, "b", fmt.Sprint(second.Responses[1].Y, second.Parts[1].Terms[0].Level), "[[5 6 2]] [0 1 2]")
}

// The expected columns are those of brms's default_prior().
func TestCenteringAndCellMeansOptions(t *testing.T) {
	rows := csv(t, "y,f,g / 1,a,p / 2,b,p / 3,c,q")
	for text, expected := range map[string]string{
		"bf(y ~ f + (1 | g), center = FALSE)":         "false [Intercept fb fc] [Intercept]",
		"bf(y ~ f + (1 | g), sparse = TRUE)":          "false [Intercept fb fc] [Intercept]",
		"bf(y ~ 0 + f + (0 + f | g), cmc = FALSE)":    "false [fb fc] [fb fc]",
		"bf(y ~ 0 + f + (0 + f | g), center = FALSE)": "false [fa fb fc] [fa fb fc]",
	} {
		d, _ := mustLearn(t, text, rows, family.Number, nil)
		expect(t, text, fmt.Sprint(d.Parts[0].Intercept, d.Parts[0].Columns, d.Parts[0].Terms[0].Columns), expected)
	}
}
