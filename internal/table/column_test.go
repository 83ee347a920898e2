package table

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// withCells returns a table whose column x has the cells that spaces separate in list; _ is a space.
func withCells(t *testing.T, list string) *Table {
	t.Helper()
	text := "x,n\n"
	for cell := range strings.SplitSeq(list, " ") {
		text += strings.ReplaceAll(cell, "_", " ") + ",1\n"
	}
	return parse(t, text, "x")
}

func TestKindsAndMissingCells(t *testing.T) {
	for list, want := range map[string]string{
		`1 NA _ n/a NaN "NA" . null #N/A`: "number [1 NaN NaN NaN NaN NaN NaN NaN NaN]",
		`NA _`:                            "number [NaN NaN]",
		`007 010`:                         "number [7 10]",
		`wax Zinc NA "" N/A`:              `text ["Zinc" "wax"] [1 0 -1 -1 -1]`,
		`"DE" "NA" NA`:                    `text ["DE" "NA"] [0 1 -1]`,
		`low none (none)`:                 `text ["(none)" "low" "none"] [1 2 0]`,
		`None High`:                       `text ["High" "None"] [1 0]`,
		`1E2 1.10 a b c`:                  `text ["1.10" "1E2" "a" "b" "c"] [1 0 2 3 4]`,
		`true FALSE True NA`:              `logical ["FALSE" "TRUE"] [1 0 1 -1]`,
		`T F`:                             `logical ["FALSE" "TRUE"] [1 0]`,
		"caf\u00e9 cafe\u0301":            `text ["café"] [0 0]`,
		`"NA" "NA"`:                       `text ["NA"] [0 0]`,
		`1.1 1.10`:                        "number [1.1 1.1]",
		`F F`:                             `text ["F"] [0 0]`,
		`Yes No YES Yes`:                  `logical ["No" "Yes"] [1 0 1 1]`,
		`Yes no`:                          `logical ["no" "Yes"] [1 0]`,
		`10-11-12 1.2.10`:                 `text ["1.2.10" "10-11-12"] [1 0]`,
	} {
		expectColumn(t, withCells(t, list), "x", want)
	}
	expectColumn(t, parse(t, "x,y\nDE,NA\nNA,2\n"), "x", `text ["DE"] [0 -1]`) // y shows how this file spells missing
}

func TestLogicalNumbers(t *testing.T) {
	values, err := withCells(t, "yes No NA").columns["x"].Numbers()
	if got := fmt.Sprint(values); err != nil || got != "[1 0 NaN]" {
		t.Errorf("got %s, error %v", got, err)
	}
}

func TestLabels(t *testing.T) {
	for list, want := range map[string]string{
		"100 80 NA 80.0":                      "[80 100] [1 0 -1 0]",
		"3 1 NA 1.0 -0 0":                     "[0 1 3] [2 1 -1 1 0 0]",
		"20480017 0.5 1e5":                    "[0.5 100000 20480017] [2 0 1]",
		"1 2 x3":                              "[1 2 x3] [0 1 2]",
		"5 none 10":                           "[10 5 none] [1 2 0]",
		"010 9 007":                           "[007 9 010] [2 1 0]",
		"9007199254740993 9007199254740992 5": "[5 9007199254740992 9007199254740993] [2 1 0]",
		"31/01/2024 01/02/2023":               "[2023-02-01 2024-01-31] [1 0]",
	} {
		labels, err := withCells(t, list).columns["x"].Labels()
		if err != nil || fmt.Sprint(labels.Levels, labels.Codes) != want {
			t.Errorf("%s gives %v, error %v; want %s", list, labels, err, want)
		}
	}
	for list, want := range map[string]string{
		"007 8 7":       `d.csv:4: column "x" holds "7", but d.csv:2 has "007"`,
		"1.1 1.2 1.10":  `d.csv:4: column "x" holds the number of d.csv:2 with one more zero`,
		"1 1.0 x":       `holds "1.0", but d.csv:2 has "1"`,
		"1.23457E+17 5": "too large a number to be an exact label",
	} {
		_, err := withCells(t, list).columns["x"].Labels()
		expectRefusal(t, err, want)
	}
}

func TestDates(t *testing.T) {
	// as.numeric(as.Date(c("2024-01-31", "2024-02-01"))) in R.
	for _, list := range []string{
		"2024-01-31 2024-02-01", "2024/1/31 2024/2/1", "31/01/2024 01/02/2024", "1/31/2024 2/1/2024", "31.01.2024 01.02.2024",
		"1/31/24 2/1/24", "31_Jan_2024 1_february_2024", "31-Jan-24 01-Feb-24", `"Jan_31,_2024" "Thursday,_February_1st,_2024"`,
		"2024-01-31T00:00:00Z 2024-02-01_05:30:00+05:30", "1/31/2024_12:00_AM 2/1/2024_0:00",
	} {
		expectColumn(t, withCells(t, list), "x", "date [19753 19754]")
	}
	expectColumn(t, withCells(t, "1969-12-31T18:00 NA 1970-01-01_12:00:00.000_UTC"), "x", "date [-0.25 NaN 0.5]")
	for list, want := range map[string]string{
		"01/01/2024 01/02/2024": `d.csv:3: column "x" holds "01/02/2024", and no row shows the order`,
		"31/01/2024 01/31/2024": `d.csv:3: column "x" holds "01/31/2024", whose order`,
		"2024-01-31 2023-02-29": `d.csv:3: column "x" holds "2023-02-29", which is not a date`,
	} {
		_, _, err := withCells(t, list).columns["x"].Times()
		expectRefusal(t, err, want)
	}
	if values, dates, err := withCells(t, "3 1.5").columns["x"].Times(); err != nil || dates || fmt.Sprint(values) != "[3 1.5]" {
		t.Errorf("numbers as times: %v, %v, %v", values, dates, err)
	}
	_, err := withCells(t, "2024-01-31").columns["x"].Numbers()
	expectRefusal(t, err, "holds dates such as 2024-01-31")
}

func TestNew(t *testing.T) {
	table, err := New("memory", map[string]any{
		"y": []float64{0.5, math.NaN()}, "n": []int{1, 2}, "big": []int64{1<<53 + 1, 1}, "ok": []bool{true, false},
		"g": []string{"NA", ""}, "day": []time.Time{time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), {}},
	})
	if err != nil {
		t.Fatal(err)
	}
	same := parse(t, "y,n,big,ok,g,day\n0.5,1,9007199254740993,TRUE,\"NA\",2024-01-31\n,2,1,FALSE,,\n")
	if table.Fingerprint() != same.Fingerprint() || table.FormatLocation(1) != "memory:2" {
		t.Errorf("the table differs from its text, or its second row is at %s", table.FormatLocation(1))
	}
	_, err = New("memory", map[string]any{"a": []int{1}, "b": []int{1, 2}})
	expectRefusal(t, err, `column "b" has 2 rows`)
	_, err = New("memory", map[string]any{"a": 1})
	expectRefusal(t, err, `column "a" is a int`)
}

func TestFingerprintSeesEveryChange(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		"y,g\n1,a\n2,b", "y,g\n2,b\n1,a", "y,g\n1,b\n2,a", "y,g\n1,a\n2,c", "y,h\n1,a\n2,b", "y,g\n1,a\n,b", "y,g\n1,a\n2,",
		"y,g\n1,a\n2.0000000001,b", "y,g\n1970-01-02,a\n1970-01-03,b",
	} {
		digest := parse(t, text).Fingerprint()
		if other, ok := seen[digest]; ok {
			t.Errorf("%q and %q have one fingerprint", text, other)
		}
		seen[digest] = text
	}
}
