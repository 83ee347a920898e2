package design

import (
	"strings"
	"testing"

	"gpusample/family"
)

func TestDescribeCodings(t *testing.T) {
	const doseNote = `Sum contrasts compare a level with the mean of all levels: dose1 is "low", dose2 is "mid"; "high" is minus their sum.`
	sum := map[string]Declared{"dose": {Levels: []string{"low", "mid", "high"}, Contrasts: "sum"}}
	rows := csv(t, "outcome,y,dose,g / relapsed,1,low,a / Well,0,mid,a / Well,1,high,b")
	for _, c := range []struct {
		formula  string
		kind     family.Kind
		declared map[string]Declared
		expected string
	}{
		{"outcome ~ dose", family.Binary, nil, `The response outcome is 1 for "relapsed" and 0 for "Well".`},
		{"outcome ~ 1", family.Binary, levels("outcome", "relapsed", "Well"), `The response outcome is 1 for "Well" and 0 for "relapsed".`},
		{"y ~ dose", family.Binary, nil, ""},
		{"outcome ~ 1", family.Category, nil, ""},
		{"y ~ dose", family.Number, sum, doseNote},
		{"y ~ (dose | g)", family.Number, sum, doseNote},
		{"y ~ 0 + dose", family.Number, sum, ""},
	} {
		d, _ := mustLearn(t, c.formula, rows, c.kind, c.declared)
		var notes []string
		d.DescribeCodings(func(text string) { notes = append(notes, text) })
		expect(t, c.formula, strings.Join(notes, "\n"), c.expected)
	}
}

func TestRemedyForProportionGivesItsCounts(t *testing.T) {
	rows := csv(t, "share,dead,sown / 0.7,14,20 / 0.333,1,3")
	for text, remedy := range map[string]string{
		"share | weights(sown) ~ 1":       "round(share * sown) | trials(sown)",
		"dead / sown | weights(sown) ~ 1": "round((dead/sown) * sown) | trials(sown)",
	} {
		_, _, err := learn(text, rows, family.Successes, nil)
		expectRefusal(t, text, err, "write "+remedy+" without weights()")
		_, frame := mustLearn(t, remedy+" ~ 1", rows, family.Successes, nil)
		expect(t, remedy, sprint(frame.Responses[0].Y)+sprint(frame.Responses[0].Trials), "[[14 1]][20 3]")
	}
}
