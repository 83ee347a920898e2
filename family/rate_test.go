package family

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestRateMultipliesMeanAndShape(t *testing.T) {
	const mu, shape, rate = 1.7, 0.6, 12.5
	for _, test := range []struct {
		family, equivalent string
		eta, equivalentEta []float64
		variance           float64
	}{
		{"poisson", "poisson(identity)", []float64{Log.Apply(mu)}, []float64{rate * mu}, rate * mu},
		{"poisson(sqrt)", "poisson(identity)", []float64{Sqrt.Apply(mu)}, []float64{rate * mu}, rate * mu},
		{"negbinomial", "negbinomial(identity, identity)", []float64{Log.Apply(mu), Log.Apply(shape)}, []float64{rate * mu, rate * shape}, rate * (mu + mu*mu/shape)},
		{"geometric(identity)", "negbinomial(identity, identity)", []float64{mu}, []float64{rate * mu, rate}, rate * (mu + mu*mu)},
	} {
		f, equivalent := mustFamily(t, test.family, Options{HasRate: true}), mustFamily(t, test.equivalent, Options{})
		r := &Responses{Y: [][]float64{{0, 19}}, Weights: []float64{2, 0.5}, Rate: []float64{rate, rate}}
		b, constants := evaluate(f, unmerged(f, r), constant(test.eta...)), f.Constants(r)
		reference := &sample{Y: r.Y, eta: slices.Repeat([][]float64{test.equivalentEta}, 2)}
		for row, weight := range r.Weights {
			if got, expected := b.LogP[row]+constants[row], weight*textbook(equivalent, reference, row); !near(got, expected, 1e-11) {
				t.Errorf("%s, row %d: got %v, expected %v", test.family, row, got, expected)
			}
		}

		rng, draws, means := newRandom(), make([]float64, 20_000), make([]float64, 2)
		f.Mean(test.eta, Row{Rate: rate}, means)
		ComputeMeans(f, constant(test.eta...), Row{Rate: rate}, [][]float64{means[1:]}, &Block{})
		if !near(means[0], rate*mu, 1e-13) || !near(means[1], rate*mu, 1e-13) {
			t.Errorf("%s: the means are %v, expected %v", test.family, means, rate*mu)
		}
		for i := range draws {
			f.Simulate(rng, test.eta, Row{Rate: rate}, draws[i:])
		}
		checkMean(t, test.family, draws, rate*mu)
		if variance := stat.Variance(draws, nil); !near(variance, test.variance, 0.05) {
			t.Errorf("%s: the variance is %v, expected %v", test.family, variance, test.variance)
		}
	}
}

func TestPoissonRowsMergeAcrossRates(t *testing.T) {
	f, r := mustFamily(t, "poisson(identity)", Options{HasRate: true}), &Responses{Y: [][]float64{{1, 4}}, Rate: []float64{2, 7}}
	const expected = 5/0.5 - 9
	if got := evaluate(f, f.Reduce(r, []int32{0, 0}, 1), constant(0.5)).Slope[0][0]; len(f.Keys(r)) > 0 || !near(got, expected, 1e-13) {
		t.Errorf("the keys are %v and the derivative is %v, expected none and %v", f.Keys(r), got, expected)
	}
}
