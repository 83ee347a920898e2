package gpusample

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestSamplePriorsHasTheDistributionsMeans(t *testing.T) {
	const drawCount = 4000
	names, draws, err := SamplePriors([]string{"sd ~ normal(0, 1), lb = 0", "share ~ dirichlet(3, 1)"}, drawCount, 1)
	if err != nil || !slices.Equal(names, []string{"sd", "share[1]", "share[2]"}) {
		t.Fatalf("SamplePriors returned the names %q and the error %v", names, err)
	}
	for k, expected := range []float64{math.Sqrt(2 / math.Pi), 0.75, 0.25} {
		if mean, sd := stat.MeanStdDev(draws[k], nil); !(math.Abs(mean-expected) < 4*sd/math.Sqrt(drawCount)) {
			t.Errorf("%s has the mean %v, expected %v", names[k], mean, expected)
		}
	}
	for _, statement := range []string{"b ~ flat", "cor ~ lkj(2)", "b ~ constant(1)", "b ~ horseshoe()", "ndt ~ uniform(0, min_Y)"} {
		if _, _, err := SamplePriors([]string{statement}, 1, 1); !errors.Is(err, ErrInput) {
			t.Errorf("%q gave the error %v, expected ErrInput", statement, err)
		}
	}
}
