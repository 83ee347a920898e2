package table

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestDictionaryAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var d dictionary
	want := map[string]int32{}
	for range 600_000 { // enough for some cells to share all 32 bits of a hash
		cell := strconv.Itoa(rng.IntN(1 << rng.IntN(40)))[1:] // many repeat, and some are empty
		if _, ok := want[cell]; !ok {
			want[cell] = int32(len(want))
		}
		if got := d.code(cell); got != want[cell] {
			t.Fatalf("%q has code %d, want %d", cell, got, want[cell])
		}
	}
	for code, cell := range d.cells() {
		if want[cell] != int32(code) {
			t.Fatalf("cell %d is %q, whose code is %d", code, cell, want[cell])
		}
	}
}

func TestOnlyFactorsAreLimitedInDistinctValues(t *testing.T) {
	if testing.Short() {
		t.Skip("five million rows")
	}
	ids, numbers := make([]string, MaxLabels+1), make([]float64, MaxLabels+1)
	for i := range ids {
		ids[i], numbers[i] = "g"+strconv.Itoa(i), float64(i)/2
	}
	table, err := New("d", map[string]any{"id": ids, "x": numbers})
	if err != nil {
		t.Fatal(err)
	}
	_, err = table.Column("id")
	expectRefusal(t, err, "the limit of 5000000")
	_, err = table.columns["x"].Labels()
	expectRefusal(t, err, "the limit of 5000000")
	if values, err := table.columns["x"].Numbers(); err != nil || len(values) != len(numbers) {
		t.Errorf("%d numbers, %v", len(values), err)
	}
	for _, word := range []string{"1,000.5", "2024-01-31 10:00", "NA"} {
		ids[0] = word
		c := &Column{codes: make([]int32, len(ids)), words: ids}
		for i := range c.codes {
			c.codes[i] = int32(i)
		}
		if row := c.firstBeyondLimit(); row >= 0 {
			t.Errorf("%q was counted as a label", word)
		}
	}
}
