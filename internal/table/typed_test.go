package table

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeSaved(table *Table) []byte {
	var saved bytes.Buffer
	must(0, table.WriteArrow(&saved))
	return saved.Bytes()
}

// The expected values are those in testdata/make.py and make.R.
func TestTypedFilesKeepTheirTypes(t *testing.T) {
	for _, name := range []string{"typed.arrow", "typed.parquet", "typed_v2.parquet", "typed_r.parquet"} {
		expected := map[string]string{
			"dose":    `text ["low" "mid" "high"] [2 0 -1 1]`,
			"variety": `text ["30" "4" "100"] [2 0 -1 1]`,
			"zip":     `text ["1.50" "10" "9"] [1 2 -1 0]`,
			"day":     "date [19753 19754 NaN 19905]",
		}
		if name != "typed_r.parquet" {
			expected["genotype"] = `text ["aa" "Aa" "AA"] [2 0 -1 1]`
			expected["size"] = `text ["4" "30" "100"] [2 1 -1 0]` // Parquet does not store this order
			expected["debt"] = "number [-1 -1234.56 NaN 0]"
			expected["half"] = "number [0.5 -2 NaN 8]"
			expected["u32"] = "number [4.294967295e+09 0 NaN 1]"
			expected["u64"] = "number [1.8446744073709552e+19 0 NaN 1]"
			expected["empty"] = "number [NaN NaN NaN NaN]"
		}
		if name == "typed.arrow" {
			expected["size"] = expected["variety"]
		}
		t.Run(name, func(t *testing.T) {
			source := must(Read(filepath.Join("testdata", name), nil))
			for _, table := range []*Table{source, must(Parse("data.arrow", writeSaved(source), nil))} {
				for column, description := range expected {
					expectColumn(t, table, column, description)
				}
				if !table.columns["dose"].IsOrdered() || table.columns["variety"].IsOrdered() || table.columns["day"].Zone() != "Europe/Paris" {
					t.Error("the ordered flags or the time zone differ")
				}
				_, err := table.Column("delay")
				expectRefusal(t, err, `column "delay" has the type duration`)
				if table.Has("clock") {
					_, err = table.Column("clock")
					expectRefusal(t, err, `column "clock" has the type time`)
				}
				if table.Fingerprint() != source.Fingerprint() {
					t.Error("the saved table has another fingerprint")
				}
			}
		})
	}
}

func TestFactorWithoutArrowSchema(t *testing.T) {
	table := must(Read(filepath.Join("testdata", "fastparquet.parquet"), nil))
	expectColumn(t, table, "dose", `text ["low" "mid" "high"] [2 0 -1 1]`)
	if !table.columns["dose"].IsOrdered() {
		t.Error("dose is not ordered")
	}
}

func TestColumnsInMemoryKeepTheirTypes(t *testing.T) {
	table := must(New("memory", map[string]any{
		"zip": []string{"10", "9"}, "x": []string{"1.250", "2"},
		"day": []time.Time{{}, time.Date(2024, 1, 31, 0, 0, 0, 0, time.FixedZone("CET", 2*3600))},
	}))
	expectColumn(t, table, "zip", `text ["10" "9"] [0 1]`)
	expectColumn(t, table, "day", "date [NaN 19753]")
	if got := fmt.Sprint(must(table.columns["x"].Numbers())); got != "[1.25 2]" {
		t.Errorf("text inside arithmetic is %s", got)
	}
	if got := must(must(table.columns["day"].InZone(UTC)).Labels()).Levels[0]; got != "2024-01-30T22:00:00" {
		t.Errorf("in UTC the time is %s", got)
	}
}

func TestWorkbookFormulas(t *testing.T) {
	for _, name := range []string{"openpyxl.xlsx", "xlsxwriter.xlsx"} {
		table := must(Read(filepath.Join("testdata", name), nil))
		expectColumn(t, table, "n", "number [0 3]")
		_, err := table.Column("twice")
		expectRefusal(t, err, name+`:2: column "twice" holds a formula that was never calculated`)
		if name == "xlsxwriter.xlsx" {
			expectColumn(t, table, "supplied", "number [0 6]")
			_, err = table.Column("site")
			expectRefusal(t, err, `:3: column "site" holds the spreadsheet error #REF!`)
		}
	}
}

func TestSavedTableOmitsUnusedColumnsAndDirectory(t *testing.T) {
	options := Options{Columns: []string{"y"}, Levels: map[string][]string{"declared": nil}}
	path := filepath.Join(t.TempDir(), "secret_study", "d.csv")
	for _, source := range []*Table{
		must(ParseWith(path, []byte("secret_name,y,declared\na,1,secret_value\n"), options)),
		must(NewWith("d.csv", map[string]any{"secret_name": []int{1}, "y": []int{1}, "declared": []string{"secret_value"}}, options)),
	} {
		saved := writeSaved(source)
		restored := must(Parse("data.arrow", saved, nil))
		if strings.Contains(string(saved), "secret") || restored.Name() != "d.csv" || !restored.Has("declared") {
			t.Errorf("the saved table of %s is %q", restored.Name(), saved)
		}
		expectColumn(t, restored, "y", "number [1]")
	}
}
