package tablewriter

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	for name, expected := range map[string]string{
		"text": "name        mean   n  rhat\n" +
			"a,\"b\"      0.333   7  1.00\n" +
			"東京          NA  12   Inf\n" +
			"\\x1b[2J\\n  -12.5   0  0.00\n",
		"csv": "name,mean,n,rhat\n\"a,\"\"b\"\"\",0.3333333333333333,7,1.004\n東京,NA,12,Inf\n\"\x1b[2J\n\",-12.5,0,-1e-09\n",
		"json": `[
  {"name": "a,\"b\"", "mean": 0.3333333333333333, "n": 7, "rhat": 1.004},
  {"name": "東京", "mean": null, "n": 12, "rhat": null},
  {"name": "\u001b[2J\n", "mean": -12.5, "n": 0, "rhat": -1e-09}
]
`,
	} {
		format, err := ParseFormat(name)
		var out strings.Builder
		w := New(&out, format, "name", "mean", "n", "rhat")
		w.Row(Label(`a,"b"`), Number(1.0/3), Count(7), Fixed(1.004, 2))
		w.Row(Label("東京"), Number(math.NaN()), Count(12), Fixed(math.Inf(1), 2))
		w.Row(Label("\x1b[2J\n"), Number(-12.5), Count(0), Fixed(-1e-9, 2))
		if err := errors.Join(err, w.Close()); err != nil || out.String() != expected {
			t.Errorf("%s: %v, got\n%swant\n%s", name, err, &out, expected)
		}
	}
}

func TestRoundingPrecisionFollowsSD(t *testing.T) {
	for _, c := range []struct {
		value, sd float64
		expected  string
	}{
		{1000000436.9, 0.1, "1000000436.900"},
		{251.405, 6.82, "251.41"},
		{12345.6, 2000, "12346"},
		{-0.00001, 0.5, "0.000"},
		{1.23456e-9, 2e-11, "1.2346e-09"},
		{3.21e20, 1e20, "3.21e+20"},
		{1, 1e-300, "1.0000000000000000"},
		{2.5, 0, "2.5"},
		{0, 0, "0"},
		{2.5, math.NaN(), "2.5"},
	} {
		if got := Estimate(c.value, c.sd).String(); got != c.expected {
			t.Errorf("%v with sd %v is shown as %s, expected %s", c.value, c.sd, got, c.expected)
		}
	}
}

func TestLabelsCannotBecomeFormulas(t *testing.T) {
	for text, escaped := range map[string]bool{
		"=1+1": true, "+A1": true, "-1+2": true, "@SUM(A1)": true, "\tx": true, "\rx": true, "\n =1": true, "-": true, "-1\n=2": true,
		"-1": false, "+2.5": false, "-.5e-3": false, "a=b": false, "": false,
	} {
		var out strings.Builder
		w := New(&out, CSV, text)
		w.Row(Label(text))
		_ = w.Close()
		expected := text
		if escaped {
			expected = "'" + text
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != 2 || rows[0][0] != expected || rows[1][0] != expected {
			t.Errorf("%q reads back as %q, %v", text, rows, err)
		}
	}
}

func TestCSVStreamsAndReportsFailure(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	w := New(writer, CSV, "x")
	w.Row(Label(strings.Repeat("x", 1<<20)))
	if !errors.Is(w.Err(), io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("got %v and %v", w.Err(), w.Close())
	}
}
