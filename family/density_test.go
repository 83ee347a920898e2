package family

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// textbook is the log density of one row, from gonum's distributions.
func textbook(f Family, s *sample, row int) float64 {
	y, eta := s.Y[0][row], slices.Clone(s.eta[row])
	eta[0] += s.offset(row)
	p := map[string]float64{}
	for k, parameter := range f.Choice().Parameters {
		p[parameter.Name] = parameter.Link.Inverse(eta[k])
	}
	mu, scale := p["mu"], p["sigma"]
	if s.SE != nil {
		scale = math.Hypot(scale, s.SE[row])
	}
	switch f.Choice().Name {
	case "gaussian":
		return distuv.Normal{Mu: mu, Sigma: scale}.LogProb(y)
	case "lognormal":
		return distuv.LogNormal{Mu: mu, Sigma: scale}.LogProb(y)
	case "student":
		return distuv.StudentsT{Mu: mu, Sigma: scale, Nu: p["nu"]}.LogProb(y)
	case "poisson":
		return distuv.Poisson{Lambda: mu}.LogProb(y)
	case "negbinomial": // Bayes's rule for a Poisson with a gamma rate, at a rate of 1
		a, b := p["shape"], p["shape"]/mu
		return distuv.Poisson{Lambda: 1}.LogProb(y) + distuv.Gamma{Alpha: a, Beta: b}.LogProb(1) - distuv.Gamma{Alpha: a + y, Beta: b + 1}.LogProb(1)
	case "geometric":
		return y*math.Log(mu/(1+mu)) - math.Log1p(mu)
	case "zero_inflated_poisson":
		return math.Log(p["zi"]*indicator(y == 0) + (1-p["zi"])*distuv.Poisson{Lambda: mu}.Prob(y))
	case "bernoulli":
		return distuv.Bernoulli{P: mu}.LogProb(y)
	case "binomial":
		return distuv.Binomial{N: s.Trials[row], P: mu}.LogProb(y)
	case "gamma":
		return distuv.Gamma{Alpha: p["shape"], Beta: p["shape"] / mu}.LogProb(y)
	case "beta":
		return distuv.Beta{Alpha: mu * p["phi"], Beta: (1 - mu) * p["phi"]}.LogProb(y)
	case "categorical":
		eta = slices.Insert(eta, 0, 0)
		return eta[int(y)] - floats.LogSumExp(eta)
	case "cumulative", "sratio", "cratio", "acat":
		return computeOrdinalTextbook(f, s, row)
	case "multinomial": // each category is a binomial of those so far
		logP, total, odds := 0.0, 0.0, 0.0
		for k, x := range slices.Insert(eta, 0, 0) {
			if count := s.Y[k][row]; !math.IsNaN(count) {
				if total += count; odds > 0 {
					logP += distuv.Binomial{N: total, P: math.Exp(x) / (odds + math.Exp(x))}.LogProb(count)
				}
				odds += math.Exp(x)
			}
		}
		return logP
	}
	if logDensity := computeContinuousLogDensity(f.Choice().Name, p, scale, &s.Responses, row); !math.IsNaN(logDensity) {
		return logDensity
	}
	return computeCompoundReference(f, s, row, p)
}

func TestDensityIsTheTextbooks(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		s := newSample(f, 203)
		if row, needs := f.Check(&s.Responses); row >= 0 {
			t.Fatalf("simulated row %d needs %s", row, needs)
		}
		b, constants := evaluate(f, unmerged(f, &s.Responses), s.columns()), f.Constants(&s.Responses)
		for row, weight := range s.Weights {
			if got, want := b.LogP[row]+constants[row], weight*textbook(f, s, row); !near(got, want, 1e-11) {
				t.Fatalf("row %d: got %v, want %v", row, got, want)
			}
		}
		if !reflect.DeepEqual(b.Eta, s.columns()) || !reflect.DeepEqual(b.Stats, unmerged(f, &s.Responses)) {
			t.Error("Density changed its inputs")
		}
	})
}

func TestSlopesAreFiniteDifferences(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		const step = 1e-6
		s := newSample(f, 101)
		stats := unmerged(f, &s.Responses)
		for k, slope := range evaluate(f, stats, s.columns()).Slope {
			above, below := s.columns(), s.columns()
			floats.AddConst(step, above[k])
			floats.AddConst(-step, below[k])
			high, low := evaluate(f, stats, above).LogP, evaluate(f, stats, below).LogP
			for row, got := range slope {
				if want := (high[row] - low[row]) / (2 * step); !near(got, want, 2e-6) {
					t.Fatalf("predictor %d, row %d: got %v, want %v", k, row, got, want)
				}
			}
		}
	})
}

func TestConstantPredictorsMayBeShort(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		s := newSample(f, 23)
		stats := unmerged(f, &s.Responses)
		for which := range 1 << f.Predictors() {
			short, long := s.columns(), s.columns()
			for k := range short {
				if which>>k&1 == 1 {
					short[k], long[k] = short[k][:1], slices.Repeat(long[k][:1], 23)
				}
			}
			got, want := evaluate(f, stats, short), evaluate(f, stats, long)
			if !slices.Equal(got.LogP, want.LogP) || !reflect.DeepEqual(got.Slope, want.Slope) {
				t.Fatalf("the result changes when predictors %b are short", which)
			}
			if n := testing.AllocsPerRun(2, func() { f.Density(got) }); n > 0 {
				t.Fatalf("Density allocates %v times", n)
			}
		}
	})
}

func TestMergingChangesOnlyAConstant(t *testing.T) {
	eachFamily(t, func(t *testing.T, f Family) {
		s := newSample(f, 150)
		keys := f.Keys(&s.Responses)
		cells, cellOf := map[string]int32{}, make([]int32, len(s.eta))
		for row, weight := range s.Weights {
			key := fmt.Sprint(row < 50 && weight == 0) // some cells have no weight
			for _, column := range keys {
				key += fmt.Sprint(" ", column[row])
			}
			if _, seen := cells[key]; !seen {
				cells[key] = int32(len(cells))
			}
			cellOf[row] = cells[key]
		}
		merged, rows := f.Reduce(&s.Responses, cellOf, len(cells)), unmerged(f, &s.Responses)
		var differences []float64
		for _, eta := range s.eta[:5] {
			got, want := evaluate(f, merged, constant(eta...)), evaluate(f, rows, constant(eta...))
			differences = append(differences, floats.Sum(got.LogP)-floats.Sum(want.LogP))
			if !(math.Abs(differences[len(differences)-1]-differences[0]) <= 1e-12*floats.Norm(want.LogP, 1)) {
				t.Fatalf("the difference varies: %v", differences)
			}
			for k := range eta {
				if got, want := floats.Sum(got.Slope[k]), floats.Sum(want.Slope[k]); !near(got, want, 1e-11) {
					t.Fatalf("slope %d: got %v, want %v", k, got, want)
				}
			}
		}
	})
}

func TestGaussianIsNormalMeanAndGammaVariance(t *testing.T) {
	f := mustFamily(t, "gaussian", Options{})
	y := []float64{3.1, 4.7, 2.2, 5.9, 4.4, 3.8}
	n := float64(len(y))
	mean, variance := stat.MeanVariance(y, nil)
	stats := f.Reduce(&Responses{Y: [][]float64{y}}, make([]int32, len(y)), 1)
	difference := func(mu, sigma float64) float64 {
		return evaluate(f, stats, constant(mu, math.Log(sigma))).LogP[0] -
			distuv.Normal{Mu: mu, Sigma: sigma / math.Sqrt(n)}.LogProb(mean) -
			distuv.Gamma{Alpha: (n - 1) / 2, Beta: (n - 1) / (2 * sigma * sigma)}.LogProb(variance)
	}
	for _, at := range [][2]float64{{0, 1}, {-3, 0.4}, {9, 20}} {
		if got, want := difference(at[0], at[1]), difference(4, 1.3); !near(got, want, 1e-11) {
			t.Errorf("at %v the difference is %v, elsewhere %v", at, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	second := func(y float64) [][]float64 { return [][]float64{{1, y}} }
	for _, c := range []struct {
		family string
		r      Responses
		needs  string
	}{
		{"gaussian", Responses{Y: second(inf)}, "finite numbers"},
		{"gaussian", Responses{Y: second(1), Weights: []float64{0, -1}}, "weights of 0 or more"},
		{"student", Responses{Y: second(1), SE: []float64{1, 0}}, "standard errors above 0"},
		{"lognormal", Responses{Y: second(0)}, "numbers above 0"},
		{"gamma", Responses{Y: second(nan)}, "numbers above 0"},
		{"beta", Responses{Y: [][]float64{{0.5, 1}}}, "numbers above 0 and below 1"},
		{"poisson", Responses{Y: second(-2)}, "whole counts of 0 or more"},
		{"negbinomial", Responses{Y: second(1.5)}, "whole counts of 0 or more"},
		{"zero_inflated_poisson", Responses{Y: second(inf)}, "whole counts of 0 or more"},
		{"bernoulli", Responses{Y: second(2)}, "0 or 1"},
		{"binomial", Responses{Y: second(3), Trials: []float64{1, 2}}, "no more successes than trials"},
		{"binomial", Responses{Y: second(1), Trials: []float64{1, 2.5}}, "whole numbers of trials, 0 or more"},
		{"categorical", Responses{Y: second(2)}, "one of its categories"},
		{"cumulative", Responses{Y: second(-1)}, "one of its categories"},
		{"multinomial", Responses{Y: [][]float64{{nan, 1}, {1, -1}}}, "whole counts of 0 or more"},
		{"multinomial", Responses{Y: [][]float64{{nan, nan}, {1, nan}}}, "a count for at least one category"},
		{"multinomial", Responses{Y: [][]float64{{nan, 1}, {1, 1}}, Trials: []float64{1, 3}}, "counts that add up to the trials"},
	} {
		f := mustFamily(t, c.family, Options{Categories: 2, SE: c.r.SE != nil})
		if row, needs := f.Check(&c.r); row != 1 || needs != c.needs {
			t.Errorf("%s on %v: row %d needs %q, want row 1 and %q", c.family, c.r, row, needs, c.needs)
		}
	}
}

// BenchmarkDensity measures what Traits gives as Cost, with mu alone varying between cells.
func BenchmarkDensity(b *testing.B) {
	const cells = 256
	for _, text := range append(Names(), "binomial(probit)", "binomial(cloglog)", "cumulative(probit)") {
		b.Run(text, func(b *testing.B) {
			f := mustFamily(b, text, Options{Categories: testCategories})
			s := newSample(f, cells)
			eta := s.columns()
			if !f.Choice().Kind.HasCategoryMeans() {
				copy(eta[1:], constant(s.eta[0][1:]...))
			}
			block := evaluate(f, unmerged(f, &s.Responses), eta)
			for b.Loop() {
				f.Density(block)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*cells), "ns/cell")
		})
	}
}
