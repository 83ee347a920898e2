package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
)

const testTrials = 9

// computeReferenceMoments returns the probability of (lower, upper] and the mean within it, from textbook.
func computeReferenceMoments(f Family, eta []float64, lower, upper float64) (mass, mean float64) {
	computeDensity := func(y float64) float64 {
		return math.Exp(textbook(f, &sample{Y: [][]float64{{y}}, Trials: []float64{testTrials}, eta: [][]float64{eta}}, 0))
	}
	if f.Choice().Kind == Successes {
		upper = min(upper, testTrials)
	}
	if f.Choice().HasCountResponse() {
		for y := max(lower+1, 0); y <= min(upper, 150); y++ {
			mass, mean = mass+computeDensity(y), mean+y*computeDensity(y)
		}
		return mass, mean / mass
	}
	if lower < 0 && f.Choice().Name != Cox {
		mass = computeDensity(0)
	}
	lower, upper = max(lower, 0), min(upper, f.Choice().Parameters[0].Upper, 1000)
	for _, end := range []float64{0.01, 0.1, 2, 7, 30, 1000} { // the knots are among them
		if end = min(end, upper); end > lower {
			mass += quad.Fixed(computeDensity, lower, end, 200, nil, 0)
			mean += quad.Fixed(func(y float64) float64 { return y * computeDensity(y) }, lower, end, 200, nil, 0)
			lower = end
		}
	}
	return mass, mean / mass
}

// computeCensoredRow returns the log probability of one censored row, and its derivatives.
func computeCensoredRow(f Family, eta []float64, censoring, y, end float64) *Block {
	r := &Responses{Y: [][]float64{{y}}, Trials: []float64{testTrials}, Censoring: []float64{censoring}, IntervalEnd: []float64{end}}
	return evaluate(f, unmerged(f, r), constant(eta...))
}

func TestIntervalIsAccurateBesideTheMassAtZero(t *testing.T) {
	eta := []float64{4.5, 0.3}
	for _, name := range []string{"zero_inflated_poisson", "hurdle_poisson"} {
		mass, _ := computeReferenceMoments(mustFamily(t, name, Options{}), eta, 0, 5) // about 1e-32
		if got := computeCensoredRow(mustFamily(t, name, Options{Censored: true}), eta, IntervalCensored, 0, 5).LogP[0]; !near(got, math.Log(mass), 1e-11) {
			t.Errorf("%s: got %v, expected %v", name, got, math.Log(mass))
		}
	}
}

func TestCompoundCDFsSumTheirDensities(t *testing.T) {
	log3, log12 := math.Log(3), math.Log(12)
	for name, eta := range map[string][]float64{
		"beta_binomial": {0.3, 1.2}, "zero_inflated_beta_binomial": {-0.3, 0.4, -1}, "zero_inflated_binomial": {0.3, -1},
		"zero_inflated_poisson": {1, -1}, "zero_inflated_negbinomial": {1, 0.7, -1}, "hurdle_poisson": {0.2, -1}, "hurdle_negbinomial": {1, 0.7, -1},
		"hurdle_gamma": {0.2, log3, -1}, "hurdle_lognormal": {-0.5, -0.4, -1}, "zero_inflated_beta": {0, log12, -1},
		Cox: {1, 0.1, 0.3, 0.2, 0.15, 0.25},
	} {
		t.Run(name, func(t *testing.T) {
			f, truncated, inf := mustFamily(t, name, Options{Censored: true}), mustFamily(t, name, Options{Truncated: true}), math.Inf(1)
			plain, low, high := mustFamily(t, name, Options{}), 0.25, 0.75
			if f.Choice().HasCountResponse() {
				low, high = 1, 6
			}
			for _, row := range []struct{ censoring, y, lower, upper float64 }{
				{LeftCensored, 0, -1, 0}, {LeftCensored, low, -1, low}, {RightCensored, 0, 0, inf}, {RightCensored, high, high, inf},
				{IntervalCensored, 0, 0, high}, {IntervalCensored, low, low, high},
			} {
				mass, mean := computeReferenceMoments(plain, eta, row.lower, row.upper)
				if mass == 0 { // no time is 0 or less
					continue
				}
				b := computeCensoredRow(f, eta, row.censoring, row.y, row.upper)
				if !near(b.LogP[0], math.Log(mass), 1e-11) {
					t.Errorf("%+v: the log probability is %v, expected %v", row, b.LogP[0], math.Log(mass))
				}
				for p := range eta {
					const step = 1e-6
					shift, values := make([]float64, len(eta)), [2]float64{}
					for i, sign := range []float64{1, -1} {
						shift[p] = sign * step
						values[i] = computeCensoredRow(f, floats.AddTo(make([]float64, len(eta)), eta, shift), row.censoring, row.y, row.upper).LogP[0]
					}
					if expected := (values[0] - values[1]) / (2 * step); !near(b.Slope[p][0], expected, 1e-7) {
						t.Errorf("%+v: derivative %d is %v, expected %v", row, p, b.Slope[p][0], expected)
					}
				}
				bounds, got := Row{Trials: testTrials, LowerBound: row.lower + indicator(f.Choice().HasCountResponse()), UpperBound: row.upper}, []float64{0}
				if name != Cox {
					if truncated.Mean(eta, bounds, got); !near(got[0], mean, 1e-11) {
						t.Errorf("%+v: the truncated mean is %v, expected %v", row, got[0], mean)
					}
				}
			}
		})
	}
}
