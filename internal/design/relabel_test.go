package design

import (
	"strings"
	"testing"

	"gpusample/family"
)

func TestLabelsKeepTheFittedLevelsInNewRows(t *testing.T) {
	d, _ := mustLearn(t, `y ~ factor(k, labels = c("lo", "mid", "hi"))`, csv(t, "y,k / 1,5 / 2,10 / 3,20"), family.Number, nil)
	frame, err := d.Apply(csv(t, "k / 20 / 10"), Predictors, true)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the columns mid and hi", matrix(t, d.Parts[0], frame.Parts[0], 2), "[[0 1] [1 0]]")
}

func TestOrderedResponseTakesItsLevelsFromTheFormula(t *testing.T) {
	d, frame := mustLearn(t, `ordered(y, c("low", "high")) ~ 1`, csv(t, "y / high / low / high"), family.Ordinal, nil)
	expect(t, "categories", d.Responses[0].Categories, "[low high]")
	expect(t, "responses", frame.Responses[0].Y, "[[1 0 1]]")
}

func TestDotIsSavedExpanded(t *testing.T) {
	d, _ := mustLearn(t, "y | weights(w) ~ . - id; sigma ~ 1", csv(t, "id,y,a b,w,x / 1,1,2,1,4 / 2,2,3,1,1"), family.Number, nil)
	expect(t, "formula", d.Formula, "y | weights(w) ~ (id + `a b` + x) - id; sigma ~ 1")
	expect(t, "columns", d.Columns(), "[y w a b x]")
}

func TestInvalidFactorCallsAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		"y ~ factor(k, levels = 1:2)":            `k is "3", which is not among the levels of factor(k, levels = 1:2)`,
		"y ~ factor(k, levels = c(1:3, 1))":      "has a level twice",
		`y ~ factor(k, labels = c("a", "b"))`:    "2 labels for 3 levels",
		"y ~ C(factor(k), contr.sum(4))":         "is for 4 levels, but factor(k) has 3",
		"y ~ C(factor(k), contr.SAS)":            "contr.SAS are not supported",
		`y ~ I(factor(k) %in% c("one", "four"))`: "is never any of",
		"y | weights(k) ~ .":                     "the data have none",
	} {
		if _, _, err := learn(text, csv(t, "y,k / 1,1 / 2,2 / 3,3"), family.Number, nil); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, expected %q", text, err, message)
		}
	}
}
