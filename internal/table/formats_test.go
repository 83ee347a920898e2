package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"

	"github.com/xuri/excelize/v2"

	"gpusample/internal/inputerr"
)

// sampleText is the table that testdata/make.py writes in other formats.
const sampleText = `y,id,n,price,big,country,ok,day,at
0.1,20480017,3,1.5,9007199254740993,"NA",TRUE,2024-01-31,2024-01-31T12:00:00Z
NA,1,0,2,9007199254740992,NA,FALSE,NA,1970-01-01
-2.25,80,NA,1234.25,5,"DE",NA,1969-12-31,1970-01-02
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	writer := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	must(writer.Write(data))
	must(0, writer.Close())
	return out.Bytes()
}

func TestFormatsAgreeWithText(t *testing.T) {
	want := parse(t, sampleText)
	for _, name := range []string{"sample.parquet", "sample.arrow", "sample.arrows"} {
		path := filepath.Join("testdata", name)
		got := must(Read(path, want.Names()))
		for _, column := range want.Names() {
			expectColumn(t, got, column, must(show(want, column)))
		}
		if got.Fingerprint() != want.Fingerprint() || got.FormatLocation(2) != path+":3" {
			t.Errorf("%s: the fingerprint differs, or the third row is at %s", name, got.FormatLocation(2))
		}
		_, err := must(Read(path, nil)).Column("list")
		expectRefusal(t, err, "has the type list")
		data := must(os.ReadFile(path))
		_, err = Parse(name, data[:len(data)/2], nil)
		expectRefusal(t, err, "is not a readable")
	}
}

func TestDamagedBytes(t *testing.T) {
	for _, name := range []string{"sample.parquet", "sample.arrow", "sample.arrows"} {
		data := must(os.ReadFile(filepath.Join("testdata", name)))
		for i := 3; i < len(data); i += 4 { // the high byte of every aligned length
			changed := bytes.Clone(data)
			changed[i] = 0x7f
			if _, err := Parse(name, changed, nil); err != nil {
				expectRefusal(t, err, name)
			}
		}
	}
}

func TestGzipAndStdin(t *testing.T) {
	packed := gzipped([]byte(sampleText))
	path := filepath.Join(t.TempDir(), "any name")
	must(0, os.WriteFile(path, packed, 0o600))
	defer func(stdin *os.File) { os.Stdin.Close(); os.Stdin = stdin }(os.Stdin)
	os.Stdin = must(os.Open(path))
	if got := must(Read(Stdin, nil)); got.Fingerprint() != parse(t, sampleText).Fingerprint() || got.FormatLocation(0) != "stdin:2" {
		t.Errorf("the table differs, or starts at %s", got.FormatLocation(0))
	}
	_, err := Parse("d.gz", packed[:len(packed)-5], nil)
	expectRefusal(t, err, "not a readable gzip file")
	_, err = Parse("d.gz", bytes.Repeat(gzipped(make([]byte, 8<<20)), 1000), nil)
	expectRefusal(t, err, "beyond the size limit")
	_, err = Read(path+".absent", nil)
	expectRefusal(t, err, "cannot read the data file")
}

func TestPipeIsReadWholeUpToItsLimit(t *testing.T) {
	const limit = 2 << 20
	for _, size := range []int{0, 1, 1 << 20, limit - 1, limit, limit + 1, 2 * limit} {
		data := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		got, err := readPipe(iotest.HalfReader(bytes.NewReader(data)), limit)
		if size <= limit && (err != nil || !bytes.Equal(got, data)) || size > limit && err == nil {
			t.Errorf("of %d bytes, read %d with the error %v", size, len(got), err)
		}
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	must(0, book.SetCellValue("Sheet1", "A1", "Notes come first"))
	fill := func(sheet string) {
		must(book.NewSheet(sheet))
		for cell, row := range map[string][]any{
			"B1": {"A title"},
			"B3": {"y", "g", "ok", "day"},
			"B4": {0.123456789012345, "a", true, time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC)},
			"B5": {1234.5, nil, false, 45323},
			"B7": {nil, "b", true},
		} {
			must(0, book.SetSheetRow(sheet, cell, &row))
		}
		money, monthOnly := `#,##0 "days"`, "mmm yyyy"
		must(0, book.SetCellStyle(sheet, "B4", "B5", must(book.NewStyle(&excelize.Style{CustomNumFmt: &money}))))
		must(0, book.SetCellStyle(sheet, "E5", "E5", must(book.NewStyle(&excelize.Style{CustomNumFmt: &monthOnly}))))
		must(0, book.MergeCell(sheet, "C4", "C5"))
	}
	read := func() (*Table, error) {
		return Parse("d.xlsx", must(book.WriteToBuffer()).Bytes(), []string{"y", "g", "ok", "day"})
	}
	fill("2024")
	table := must(read())
	expectColumn(t, table, "y", "number [0.123456789012345 1234.5 NaN]")
	expectColumn(t, table, "g", `text ["a" "b"] [0 0 1]`)
	expectColumn(t, table, "ok", `logical ["FALSE" "TRUE"] [1 0 1]`)
	expectColumn(t, table, "day", "date [19753.5 19754 NaN]")
	if table.FormatLocation(2) != "d.xlsx:7" {
		t.Errorf("the last row is at %s", table.FormatLocation(2))
	}
	fill("2025")
	_, err := read()
	expectRefusal(t, err, `the sheets ["2024" "2025"]`)
}

// describe prints all that a table's methods tell, and fails on an error that is not the input's.
func describe(t *testing.T, table *Table) string {
	text := fmt.Sprintln(table.Name(), table.Rows(), table.Names(), table.FormatLocation(table.Rows()-1), table.Fingerprint())
	note := func(value any, err error) {
		if err != nil && !errors.Is(err, inputerr.ErrInput) {
			t.Errorf("%v is not an input error", err)
		}
		text += fmt.Sprintln(value, err)
	}
	for _, name := range table.Names() {
		c, err := table.Column(name)
		if note(name, err); err != nil {
			continue
		}
		if c.rows() != table.Rows() {
			t.Errorf("column %q has %d of %d rows", name, c.rows(), table.Rows())
		}
		note(c.Kind())
		note(c.Numbers())
		note(c.Labels())
		values, dates, err := c.Times()
		note(fmt.Sprint(values, dates), err)
	}
	return text
}

// FuzzParse checks that any bytes give a table or an input error, and that a table survives WriteArrow unchanged.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		sampleText, "a,b\n", "a\n1.1\n1.10\n", "sep=;\nTitle\n\na;b;a\n1.234;\"x\ny\";1\n\n2.500;\xff;2\n", "a\tb\tc\n007\t01/02/2024\tyes\n7\t02/03/2024\tNo\n",
		"a,b\nDE,\"1,234\"\nNA,5\nTotal,oops", "a,b\n\"1\",\"NA\",1\n\"2\",\"5\",2\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := Parse("d.csv", data, nil)
		if err != nil {
			expectRefusal(t, err, "d.csv")
			return
		}
		var saved bytes.Buffer
		must(0, table.WriteArrow(&saved))
		if got, want := describe(t, must(Parse("saved.arrow", saved.Bytes(), nil))), describe(t, table); got != want {
			t.Errorf("after WriteArrow:\n%s\nbefore:\n%s", got, want)
		}
	})
}
