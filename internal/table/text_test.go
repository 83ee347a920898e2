package table

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gpusample/internal/inputerr"
)

func parse(t testing.TB, text string, columns ...string) *Table {
	t.Helper()
	table, err := Parse("d.csv", []byte(text), columns)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// show prints a column as its kind reads it, such as "number [1 NaN]".
func show(table *Table, name string) (string, error) {
	c, err := table.Column(name)
	if err != nil {
		return "", err
	}
	kind, err := c.Kind()
	if err != nil {
		return "", err
	}
	switch kind {
	case Number:
		values, err := c.Numbers()
		return fmt.Sprint("number ", values), err
	case Date:
		values, _, err := c.Times()
		return fmt.Sprint("date ", values), err
	}
	labels, err := c.Labels()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %q %v", map[Kind]string{Text: "text", Logical: "logical"}[kind], labels.Levels, labels.Codes), nil
}

func expectColumn(t *testing.T, table *Table, name, want string) {
	t.Helper()
	if got, err := show(table, name); err != nil || got != want {
		t.Errorf("column %s is %s, error %v; want %s", name, got, err, want)
	}
}

func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v; want an input error with %q", err, want)
	}
}

func TestDialects(t *testing.T) {
	const clean = "y,g\n1.5,a\n-2,b c\n1234.25,a\n"
	for name, test := range map[string]struct {
		text     string
		lastLine int
	}{
		"clean":               {clean, 4},
		"no last line end":    {strings.TrimSpace(clean), 4},
		"CRLF":                {strings.ReplaceAll(clean, "\n", "\r\n"), 4},
		"CR":                  {strings.ReplaceAll(clean, "\n", "\r"), 4},
		"UTF-8 mark":          {"\ufeff" + clean, 4},
		"UTF-16":              {"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00", 4},
		"semicolons":          {strings.ReplaceAll(clean, ",", ";"), 4},
		"tabs":                {strings.ReplaceAll(clean, ",", "\t"), 4},
		"decimal commas":      {"y;g\n1,5;a\n-2;b c\n1234,25;a\n", 4},
		"quoted commas":       {"y,g\n\"1,5\",a\n-2,b c\n\"1234,25\",a\n", 4},
		"thousands points":    {"y;g\n1,5;a\n-2;b c\n1.234,25;a\n", 4},
		"thousands commas":    {"y,g\n1.5,a\n-2,b c\n\"1,234.25\",a\n", 4},
		"thousands spaces":    {"y;g\n1,5;a\n\u22122;b c\n1\u00a0234,25;a\n", 4},
		"other spellings":     {"y,g\n+1.50,a\n-2.,b c\n1.23425E3,a\n", 4},
		"padding":             {" y , g \n 1.5 , a\u00a0\n-2, \"b c\" \n1234.25\t,a\n", 4},
		"all quoted":          {"\"y\",\"g\"\n\"1.5\",\"a\"\n\"\",\"\"\n\"-2\",\"b c\"\n\"1234.25\",\"a\"\n", 5},
		"blank rows":          {"\ny,g\n1.5,a\n\n , \n-2,b c\n1234.25,a\n,\n\n", 7},
		"title":               {"Field trial\n\n" + clean, 6},
		"padded title":        {"Field trial,\n,\n" + clean, 6},
		"title with a comma":  {"Field trial, 2024\n" + clean, 5},
		"comments":            {"# made: today\n# by: lab\n" + clean, 6},
		"separator hint":      {"sep=|\n" + strings.ReplaceAll(clean, ",", "|"), 5},
		"write.csv names":     {"\"\",\"y\",\"g\"\n\"1\",1.5,\"a\"\n\"2\",-2,\"b c\"\n\"3\",1234.25,\"a\"\n", 4},
		"write.table names":   {"\"y\",\"g\"\n\"1\",1.5,\"a\"\n\"2\",-2,\"b c\"\n\"3\",1234.25,\"a\"\n", 4},
		"trailing separators": {strings.ReplaceAll(clean, "\n", ",\n"), 4},
		"trailing on rows":    {"y,g\n1.5,a,\n-2,b c,\n1234.25,a,\n", 4},
		"unused Latin-1":      {"g,note,y\na,caf\xe9,1.5\nb c,\"two\nlines; \"\"x\"\"\",-2\na,,1234.25\n", 5},
	} {
		t.Run(name, func(t *testing.T) {
			table := parse(t, test.text, "y", "g")
			expectColumn(t, table, "y", "number [1.5 -2 1234.25]")
			expectColumn(t, table, "g", `text ["a" "b c"] [0 1 0]`)
			if got, want := table.FormatLocation(2), fmt.Sprint("d.csv:", test.lastLine); got != want {
				t.Errorf("the last row is at %s; want %s", got, want)
			}
			if table.Fingerprint() != parse(t, clean).Fingerprint() {
				t.Error("the fingerprint differs from the clean file's")
			}
		})
	}
}

func TestDecimalMarks(t *testing.T) {
	for text, want := range map[string]string{
		"x\n1,5\n2,25\n":                    "number [1.5 2.25]",
		"x,z\n1.234,1\n2.500,2\n":           "number [1.234 2.5]",
		"x;z\n1.234;0,5\n2.500;2\n":         "number [1234 2500]",
		"x;z\n1.234;0.5\n2.500;2\n":         "number [1.234 2.5]",
		"x;z\n1,234;0,5\n2,500;2\n":         "number [1.234 2.5]",
		"x,z\n\"1,234\",0.5\n12,2\n":        "number [1234 12]",
		"x,z\n\"1,234,567\",1\n\"1,000\",2": "number [1.234567e+06 1000]",
	} {
		expectColumn(t, parse(t, text, "x"), "x", want)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                  "d.csv is empty",
		"x,g\n1,a\n2\n3,c\n":                                "d.csv:3: the row has 1 cells, but the header has 2",
		"x,g\n1,a\n2,5,b\n3,c\n":                            "d.csv:3: the row has 3 cells",
		"g,x\n1,2,5\n2,3,5\n3,1,5\n":                        "d.csv:2: the row has 3 cells",
		"x,g\n1,a\n2,\"b\n3,c\n":                            "d.csv:3: a quote is opened",
		"x,g\n1,\"a\"b\n":                                   "d.csv:2: text follows a closing quote",
		"x,g\n1,a\n\noops,b\n3,c\n":                         `d.csv:4: column "x" holds "oops", which is not a number`,
		"x,g\nkg,-\n1,b\n3,c\n":                             `d.csv:2: column "x" holds "kg"`,
		"x,g\n1,a\nnone,b\n3,c\n":                           `d.csv:3: column "x" holds "none"`,
		"x,g\n1,a\n-Inf,b\n":                                `d.csv:3: column "x" holds an infinite number`,
		"x,g\n1,a\n1e999,b\n":                               `d.csv:3: column "x" holds an infinite number`,
		"x;g\n1.234;a\n2.500;b\n":                           "decimals or thousands",
		"x,g\n\"1,234\",a\n12,b\n":                          "decimals or thousands",
		"x;g\n1,5;a\n2.5;b\n":                               `d.csv:3: column "x" holds "2.5", but d.csv:2 has "1,5"`,
		"x,y\na,1\ncaf\xe9,2\n":                             `d.csv:3: column "x" holds "caf\xe9", which is not valid UTF-8`,
		"x,y,x\n1,2,3\n":                                    `columns 1 and 3 are both named "x"`,
		"a,b\n1,2\n":                                        `d.csv has no column "x"; its columns are ["a" "b"]`,
		"X,b\n1,2\n":                                        `did you mean "X"?`,
		"g,x\na,1\nb,2.5\nTotal,3.5\n":                      "d.csv:4: this row holds the totals",
		"x\x00,\x00y\x00\n\x00":                             "not UTF-8 text",
		"x,y\nDE,1\nNA,2\nZA,3\n":                           `d.csv:3: column "x" holds NA, which could be a label`,
		"x,y\nMale,1\nFemale,2\nmale,3\n":                   `d.csv:4: column "x" holds "male", but d.csv:2 has "Male"`,
		"x,y\nNew York,1\nNew  York,2\n":                    "differs only in case, spacing",
		"x,y\na b,1\na\u00a0b,2":                            "differs only in case, spacing",
		"x\n$1\n$2\n$3\n$4\n$5\n$6\n$7\n$8\n$9\n$10\n$11\n": `holds "$1", which is not a number`,
	} {
		table, err := Parse("d.csv", []byte(text), []string{"x"})
		if err == nil {
			_, err = show(table, "x")
		}
		expectRefusal(t, err, want)
	}
}

func TestShortDecimalsEqualParseFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text, want := []byte("x\n"), []float64{}
	for range 100_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(16)-6)
		cell := strconv.FormatFloat(v, 'f', random.IntN(18), 64)
		v, _ = strconv.ParseFloat(cell, 64)
		text, want = append(append(text, cell...), '\n'), append(want, v)
	}
	if got := parse(t, string(text)).columns["x"].values; !slices.Equal(got, want) {
		t.Error("some number differs from strconv.ParseFloat's")
	}
}

// Rows, lines and late surprises must come out the same wherever the file is cut into chunks.
func TestChunks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	const rows = 60_000
	for _, note := range []string{"plain text", "\"a\n1,g1,1,b\nc\""} {
		var text strings.Builder
		text.WriteString("y,g,late,note\n")
		line, lines := 2, make([]int, rows)
		for row := range rows {
			if row%1000 == 999 {
				text.WriteString("\n")
				line++
			}
			late := "1.10"
			if row == rows-1 {
				late = "x"
			}
			fmt.Fprintf(&text, "%d,g%d,%s,%s\n", row, row/7, late, note)
			lines[row], line = line, line+1+strings.Count(note, "\n")
		}
		table := parse(t, text.String())
		y, g := table.columns["y"], table.columns["g"]
		for row := range rows {
			if int(y.integers[row]) != row || g.word(row) != fmt.Sprint("g", row/7) || table.FormatLocation(row) != fmt.Sprint("d.csv:", lines[row]) {
				t.Fatalf("row %d is %v, %s at %s", row, y.integers[row], g.word(row), table.FormatLocation(row))
			}
		}
		if got := table.columns["late"].words; table.Rows() != rows || !slices.Equal(got, []string{"1.10", "x"}) {
			t.Errorf("%d rows, with labels %q", table.Rows(), got)
		}
		_, err := Parse("d.csv", []byte(text.String()+"1,2\n"), nil)
		expectRefusal(t, err, fmt.Sprintf("d.csv:%d: the row has 2 cells", line))
	}
}

func benchmarkText(rows int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("y,g,id\n")
	for range rows {
		text = fmt.Appendf(text, "%.4f,g%05d,%d\n", random.NormFloat64(), random.IntN(1000), random.IntN(10_000))
	}
	return text
}

func BenchmarkParse(b *testing.B) {
	text := benchmarkText(1_000_000)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Parse("d.csv", text, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkNumericLabels(b *testing.B) {
	c := parse(b, string(benchmarkText(1_000_000))).columns["id"]
	for b.Loop() {
		if _, err := c.Labels(); err != nil {
			b.Fatal(err)
		}
	}
}
