package report

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gpusample/family"
)

func TestCensoredRowsAreImputedWithinTheirRange(t *testing.T) {
	coded := &family.Responses{
		Y:           [][]float64{{5, 5, 5, 2, 20, 0}},
		Censoring:   []float64{family.Uncensored, family.RightCensored, family.LeftCensored, family.IntervalCensored, family.RightCensored, family.LeftCensored},
		IntervalEnd: []float64{0, 0, 0, 6, 0, 0},
	}
	r := &replicates{}
	for _, value := range []float64{2, 5, 9} {
		r.simulated = append(r.simulated, [][]float64{{value, value, value + 3, value, value, value}})
	}
	r.observe(coded, family.Number)
	r.imputeCensored(rand.New(rand.NewPCG(1, 1)), coded, true)
	if expected := []float64{5, 9, 5, 5, 21, 0}; !slices.Equal(r.observed[0], expected) {
		t.Errorf("observed = %v, expected %v", r.observed[0], expected)
	}
	if note := r.note(false); !strings.Contains(note, "5 censored") {
		t.Errorf("the note does not count the censored rows: %s", note)
	}
}
