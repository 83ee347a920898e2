package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const testCategories = 4

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func mustFamily(t testing.TB, text string, o Options) Family {
	t.Helper()
	choice, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if choice.Name == Cox {
		o.BaselineKnots = testKnots
	}
	f, err := choice.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// eachFamily runs a test on every registered family, with every link and every use of se().
func eachFamily(t *testing.T, test func(t *testing.T, f Family)) {
	for _, name := range Names() {
		d := definitions[name]
		texts := []string{name}
		for _, p := range d.parameters {
			for _, link := range p.links[1:] {
				texts = append(texts, fmt.Sprintf("%s(%s = %s)", name, linkArgument(p.Name), link))
			}
		}
		for _, text := range texts {
			run := func(label string, o Options) {
				t.Run(text+label, func(t *testing.T) { test(t, mustFamily(t, text, o)) })
			}
			run("", Options{Categories: testCategories})
			if d.kind == Ordinal {
				run("+disc", Options{Categories: testCategories, HasDiscrimination: true})
				run("+groups", Options{Categories: testCategories, ThresholdCounts: []int{2, 3, 1}})
			}
			if d.takesSE {
				run("+se", Options{SE: true})
				run("+se+sigma", Options{SE: true, SEAndSigma: true})
			}
		}
	}
}

// randomEta returns linear predictors that put every parameter well inside its range.
func randomEta(rng *rand.Rand, f Family) []float64 {
	eta := make([]float64, f.Predictors())
	for k := range eta {
		switch parameters := f.Choice().Parameters; {
		case f.Choice().Kind.HasCategoryMeans() && len(parameters) > 1: // category means, and then phi
			if eta[k] = rng.Float64() - 0.5; k == len(eta)-1 {
				eta[k] = parameters[1].Link.Apply(2 + 10*rng.Float64())
			}
		case f.Choice().Name == Cox && k > 0:
			eta[k] = 0.05 + 0.1*rng.Float64()
		case f.Options().HasDiscrimination && k == len(eta)-1:
			eta[k] = parameters[1].Link.Apply(0.6 + 0.6*rng.Float64())
		case k >= len(parameters) || k > 0 && f.Choice().Kind == Ordinal: // thresholds, in order, or further categories
			eta[k] = float64(k) - 2.5 + 0.8*rng.Float64()
		case parameters[k].Name == "nu":
			eta[k] = parameters[k].Link.Apply(5 + 20*rng.Float64())
		case parameters[k].Upper == 1 || f.Choice().Kind == Ordinal:
			eta[k] = parameters[k].Link.Apply(0.3 + 0.4*rng.Float64())
		case parameters[k].IsBelowResponse: // every row's response is above every other row's value
			eta[k] = parameters[k].Link.Apply(0.2 + 1e-3*rng.Float64())
		case parameters[k].Name == "alpha":
			eta[k] = parameters[k].Link.Apply(0.5 + 3*rng.Float64())
		case parameters[k].Name == "sigma":
			eta[k] = parameters[k].Link.Apply(0.3 + 0.6*rng.Float64())
		default:
			eta[k] = parameters[k].Link.Apply(2 + 10*rng.Float64())
		}
	}
	return eta
}

func randomRow(rng *rand.Rand, f Family) Row {
	var row Row
	if counts := f.Options().ThresholdCounts; counts != nil {
		row.ThresholdGroup = rng.IntN(len(counts))
	}
	if f.Options().SE {
		row.SE = 0.5 * float64(1+rng.IntN(2))
	}
	if kind := f.Choice().Kind; kind == Successes || kind == Counts {
		row.Trials = []float64{0, 1, 7, 300}[rng.IntN(4)]
	}
	if f.Choice().Kind == Counts && rng.IntN(2) == 0 {
		row.Offered = slices.Repeat([]bool{true}, testCategories)
		row.Offered[rng.IntN(testCategories)] = false
		row.Offered[rng.IntN(testCategories)] = false
	}
	return row
}

// A sample is simulated rows, some of weight 0, with the predictors that made them.
type sample struct {
	Responses
	eta [][]float64 // [row][predictor]
}

func newSample(f Family, rows int) *sample {
	rng := newRandom()
	s := &sample{Y: make([][]float64, 1)}
	if f.Choice().Kind.HasCategoryColumns() {
		s.Y = make([][]float64, testCategories)
	}
	for range rows {
		eta, row, y := randomEta(rng, f), randomRow(rng, f), make([]float64, len(s.Y))
		simulateRow(rng, f, eta, row, y, &s.Responses)
		for k := range y {
			if row.Offered != nil && !row.Offered[k] {
				y[k] = math.NaN()
			}
			s.Y[k] = append(s.Y[k], y[k])
		}
		s.eta = append(s.eta, eta)
		if f.Options().ThresholdCounts != nil {
			s.ThresholdGroup = append(s.ThresholdGroup, float64(row.ThresholdGroup))
		}
		s.Weights = append(s.Weights, []float64{0, 1, 1, 0.3, 2.5}[rng.IntN(5)])
		if kind := f.Choice().Kind; kind == Successes || kind == Counts {
			s.Trials = append(s.Trials, row.Trials)
		}
		if f.Options().SE {
			s.SE = append(s.SE, row.SE)
		}
		if f.Traits().AbsorbsOffset {
			s.Offset = append(s.Offset, rng.NormFloat64())
		}
	}
	return s
}

// columns returns the sample's predictors as [predictor][row].
func (s *sample) columns() [][]float64 {
	out := make([][]float64, len(s.eta[0]))
	for _, row := range s.eta {
		for k, x := range row {
			out[k] = append(out[k], x)
		}
	}
	return out
}

func constant(eta ...float64) [][]float64 { return slices.Collect(slices.Chunk(eta, 1)) }

func unmerged(f Family, r *Responses) [][]float64 {
	cellOf := make([]int32, len(r.Y[0]))
	for row := range cellOf {
		cellOf[row] = int32(row)
	}
	return f.Reduce(r, cellOf, len(cellOf))
}

// evaluate runs Density on a block whose outputs and scratch start as NaN.
func evaluate(f Family, stats, eta [][]float64) *Block {
	dirty := func(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
	n := len(stats[0])
	b := &Block{Stats: stats, Eta: eta, LogP: dirty(n), Scratch: dirty(20 * n)}
	for range eta {
		b.Slope = append(b.Slope, dirty(n))
	}
	f.Density(b)
	return b
}
