package linpred

import (
	"testing"

	"gpusample/likelihood"
)

func TestOnlyDataLargerThanTheCacheArePrefetched(t *testing.T) {
	for count, expected := range map[int]bool{1000: false, 40_001: true} {
		design := likelihood.Design{Copies: 1}
		for range 40 {
			design.Dense = append(design.Dense, make([]float64, count))
		}
		if got := NewPlan(&likelihood.Cells{Count: count, Designs: []likelihood.Design{design}}).prefetcher.numbers != nil; got != expected {
			t.Errorf("%d cells: prefetching is %v, expected %v", count, got, expected)
		}
	}
}
