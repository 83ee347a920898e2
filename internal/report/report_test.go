package report

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/diagnostics"
)

func TestRankShares(t *testing.T) {
	draws := []float64{1, 2, 3, 8, 4, 5, 6, 7}
	got := rankShares(draws, 4, 2, 2)
	if !slices.Equal(got[0], []float64{0.75, 0.25}) || !slices.Equal(got[1], []float64{0.25, 0.75}) {
		t.Errorf("two chains have shares %v", got)
	}
	got = rankShares(draws, 2, 2, 2) // the sets hold 1, 2, 4, 5 and 3, 8, 6, 7
	if !slices.Equal(got[0], []float64{0.75, 0.25}) {
		t.Errorf("pooled chains have shares %v", got)
	}
}

func TestTermsOfOneSizeShareAnAxis(t *testing.T) {
	r := &report{Fit: &Fit{Summary: []diagnostics.Summary{{Q5: 1, Q95: 2}, {Q5: -1e-5, Q95: 1e-6}, {Q5: -9, Q95: -8}, {Q5: 2e-5, Q95: 3e-5}}}}
	if got := r.partitionBySize([][]int{{0}, {1}, {2}, {3}}); !slices.EqualFunc(got, [][]int{{0, 2}, {1, 3}}, slices.Equal) {
		t.Errorf("the sets are %v", got)
	}
}

func TestCheckLeavesOutCategoriesNotOnOffer(t *testing.T) {
	const copies = minRows
	repeat := func(values ...float64) []float64 { return slices.Repeat(values, copies) }
	r := &replicates{categories: []string{"a", "b"}, order: listIndices(3 * copies), weights: repeat(1, 2, 1)}
	r.observe(&family.Responses{Y: [][]float64{repeat(6, 2, 10), repeat(4, 8, math.NaN())}, Trials: repeat(10, 10, 10)}, family.Counts)
	r.expected = [][][]float64{{repeat(5, 4, 10), repeat(5, 6, 0)}}
	r.simulated = r.expected
	b := r.bins(1)
	got := slices.Concat([]float64{r.share(1)(r.observed, nil), r.dispersion(false)(r.observed, r.expected[0])}, b.expected[0], b.observed[0])
	want := []float64{(4 + 2*8) / 30.0, (1.0/5 + 1.0/5 + 2*(4.0/4+4.0/6)) / 4, 0.5, 0.6, 0.4, 0.8}
	if !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("share, dispersion, and the bins' expected and observed shares are %v, want %v", got, want)
	}
}
