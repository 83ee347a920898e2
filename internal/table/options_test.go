package table

import (
	"strings"
	"testing"
)

func TestOptions(t *testing.T) {
	declare := func(labels ...string) Options { return Options{Levels: map[string][]string{"x": labels}} }
	counts := Options{Counts: []string{"x"}}
	for _, test := range []struct {
		text     string // lines are separated by " / "
		options  Options
		expected string // as show prints column x, or part of an error
	}{
		{"x / 0 / 1 / 2 / 3+ / 1", Options{}, `text ["0" "1" "2" "3+"] [0 1 2 3 1]`},
		{"x / <2 / 2 / 3 / 4 or more", Options{}, `text ["2" "3" "4 or more" "<2"] [3 0 1 2]`},
		{`"x","y" / "1",1 / "2",1 / "other",1`, Options{}, `text ["1" "2" "other"] [0 1 2]`},
		{"x / 0.7 / 1.2 / <1", Options{}, `"<1", which is not a number`},
		{"x / 17 / 120 / <5", Options{}, `"<5", which is not a number`},
		{"x / a / #VALUE!", Options{}, "spreadsheet error #VALUE!"},
		{"x / a / #VALUE!", Options{NA: []string{"#VALUE!"}}, `text ["a"] [0 -1]`},
		{`x / a / "" /  / b`, Options{}, `text ["a" "b"] [0 -1 1]`},
		{`x / "" / 1.5`, Options{}, "number [NaN 1.5]"},

		{"x / No / N/A / NA", declare("No", "N/A"), `text ["N/A" "No"] [1 0 -1]`},
		{"x / DE / NA", declare("DE", "NA"), `text ["DE" "NA"] [0 1]`},
		{`x,y / "DE",1 / "NA",1 / NA,1`, declare("DE", "NA"), `text ["DE" "NA"] [0 1 -1]`},
		{"x / AA / Aa", declare("AA", "Aa"), `text ["AA" "Aa"] [0 1]`},
		{"x / AA / Aa / aa", declare("AA", "Aa"), `holds "aa", but d.csv:2 has "AA"`},
		{"x / true / false", declare("true", "false"), `logical ["false" "true"] [1 0]`},

		{`x,y / "1,547",1 / 795,1`, counts, "number [1547 795]"},
		{"x;y / 1.547;1 / 795;1", counts, "number [1547 795]"},
		{"x;y / 1.000;1 / 2.000;1", counts, "set the key decimal"},
		{"x;y / 1.234;1", Options{Decimal: ","}, "number [1234]"},
		{"x;y / 1.234;1", Options{Decimal: "."}, "number [1.234]"},
		{`x,y / "1,234",0.5`, Options{Decimal: ","}, "number [1.234]"},
		{"x;y / 1,5;1", Options{Decimal: "."}, `the key decimal is "."`},
		{"x|y / 1|a,b", Options{Delimiter: "|"}, "number [1]"},
		{"y x / a 1", Options{Delimiter: " "}, "number [1]"},
		{"x|y / 1|2", Options{}, "set the key delimiter or skip"},
		{"x", Options{Delimiter: "comma"}, `delimiter is "comma"`},
		{`x,y / 9,"open / x,y / 1,2`, Options{Skip: 2}, "number [1]"},
		{"x / 1", Options{Skip: 5}, "lower the key skip"},
		{"x / -99.0 / 1 / - / NA", Options{NA: []string{"-99", "-"}}, "number [NaN 1 NaN NaN]"},
		{"x,y / DE,1 / NA,1 / ,1", Options{NA: []string{""}}, `text ["DE" "NA"] [0 1 -1]`},

		{"x;y / 1.234;1", Options{FittedFormat: &Format{Decimal: ","}}, "number [1234]"},
		{"x,y / 1.234,1", Options{FittedFormat: &Format{Decimal: ",", Delimiter: "|", Skip: 3}}, "number [1.234]"},
		{"x|y / -99|1 / 2|1", Options{FittedFormat: &Format{Delimiter: "|", NA: []string{"-99"}}}, "number [NaN 2]"},
	} {
		table, err := ParseWith("d.csv", []byte(strings.ReplaceAll(test.text, " / ", "\n")), test.options)
		var got string
		if err == nil {
			got, err = show(table, "x")
		}
		if kind, _, _ := strings.Cut(test.expected, " "); kind != "text" && kind != "number" && kind != "logical" {
			expectRefusal(t, err, test.expected)
			continue
		}
		if err != nil || got != test.expected {
			t.Errorf("%s gives %s, error %v; expected %s", test.text, got, err, test.expected)
			continue
		}
		expectColumn(t, must(Parse("data.arrow", writeSaved(table), nil)), "x", test.expected)
	}
}
