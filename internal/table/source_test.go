package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// buildLongText spans several chunks. Column x is whole until its last row.
func buildLongText(rowCount int, note string) string {
	var text strings.Builder
	text.WriteString("id,x,g,note\n")
	for row := range rowCount - 1 {
		fmt.Fprintf(&text, "%d,%d,g%d,%s\n", row, row%100, row*7919%1000, note)
	}
	return text.String() + "NA,0.5,g1," + note
}

func TestEncodingsStreamAlikeOnAnyCoreCount(t *testing.T) {
	const rowCount = 50_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	text := buildLongText(rowCount, "some text")
	expected := parse(t, text)
	if x := must(expected.columns["x"].Numbers()); x[199] != 99 || x[rowCount-1] != 0.5 || expected.columns["id"].integers[rowCount-1] != missingInteger {
		t.Fatalf("x has %v and %v", x[199], x[rowCount-1])
	}
	runtime.GOMAXPROCS(7)
	for name, data := range map[string][]byte{
		"plain":  []byte(text),
		"gzip":   gzipped([]byte(text)),
		"CR":     []byte(strings.ReplaceAll(text, "\n", "\r")),
		"UTF-16": gzipped(must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text)))),
	} {
		if got := must(Parse("d.csv", data, nil)); got.Fingerprint() != expected.Fingerprint() || !slices.Equal(got.from.Runs, []run{{0, 2}}) {
			t.Errorf("%s: the table differs, or has the runs %v", name, got.from.Runs)
		}
	}
}

func TestRowsLongerThanAChunk(t *testing.T) {
	for _, note := range []string{strings.Repeat("a", 3*chunkBytes), `"` + strings.Repeat("a\n", 2*chunkBytes) + `"`} {
		table := must(Parse("d.csv", []byte(buildLongText(4, note)), []string{"x"}))
		expectColumn(t, table, "x", "number [0 1 2 0.5]")
	}
	_, err := Parse("d.csv", []byte(buildLongText(40_000, "a")+"\n1,1,g1,\"open\n"+buildLongText(40_000, "a")), nil)
	expectRefusal(t, err, "d.csv:40002: a quote is opened")
}

func TestFileIsNotHeldInMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	path, text := filepath.Join(t.TempDir(), "d.csv"), buildLongText(20_000, strings.Repeat("a", 1000))
	must(0, os.WriteFile(path, []byte(text), 0o600))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(Read(path, []string{"id", "x"}))
	runtime.ReadMemStats(&after)
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > len(text)/2 {
		t.Errorf("allocated %d bytes for a file of %d", allocated, len(text))
	}
}

func TestChangeBetweenPassesIsReported(t *testing.T) {
	const original = "a,b\n100,200\n"
	for _, changed := range []string{"a,b\n1,2\n", "a,b\n1,2\n3,4\n"} {
		versions := []string{original, original, changed}
		_, err := readText("d.csv", func() io.Reader {
			defer func() { versions = versions[1:] }()
			return strings.NewReader(versions[0])
		}, &Options{}, false)
		expectRefusal(t, err, "changed while it was being read")
	}
}

func TestSavedTableSpansBatches(t *testing.T) {
	defer func(rowCount int) { batchRowCount = rowCount }(batchRowCount)
	table := parse(t, buildLongText(20, ""))
	expected := describe(t, table)
	batchRowCount = 7
	var saved bytes.Buffer
	must(0, table.WriteArrow(&saved))
	if got := describe(t, must(Parse("saved.arrow", saved.Bytes(), nil))); got != expected {
		t.Errorf("got\n%s\nexpected\n%s", got, expected)
	}
}

func TestIntegerLimits(t *testing.T) {
	table := parse(t, "a,b,c\n2147483647,-2147483648,2147483648\n-2147483647,1,1\nNA,NA,NA\n")
	expectColumn(t, table, "a", "number [2.147483647e+09 -2.147483647e+09 NaN]")
	expectColumn(t, table, "b", "number [-2.147483648e+09 1 NaN]")
	expectColumn(t, table, "c", "number [2.147483648e+09 1 NaN]")
}
