package tablewriter

import (
	"strconv"
	"strings"
	"testing"
)

func TestCachedNumbersEqualFreshOnes(t *testing.T) {
	var cache numberCache
	for i := range 2 * callsBeforeCaching {
		value := float64(i%101) / 7
		cell := []Cell{Number(value), Estimate(value, 2), Fixed(value, 2), Fixed(value, 40), Count(i % 101)}[i/1000%5]
		if got := string(cache.appendNumber([]byte("x"), &cell, Cell.appendRounded)); got != "x"+cell.String() {
			t.Fatalf("call %d: got %q, expected %q", i, got, "x"+cell.String())
		}
	}
}

func TestCachedRunsEqualFreshOnes(t *testing.T) {
	var w Writer
	for i := range 2 * callsBeforeCaching {
		cells, expected := []Cell{Count(i)}, []string{strconv.Itoa(i)}
		for k := range 1 + i%10 {
			value := -1.2345678901234567e-300 * float64(k*(i%13))
			cells, expected = append(cells, Number(value)), append(expected, strconv.FormatFloat(value, 'g', -1, 64))
		}
		if got := string(w.appendCSV(nil, cells)); got != strings.Join(expected, ",")+"\n" {
			t.Fatalf("row %d: got %q, expected %q", i, got, expected)
		}
	}
}
