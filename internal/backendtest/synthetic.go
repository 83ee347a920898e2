// Package backendtest holds the conformance suite that every backend passes, and the synthetic
// likelihoods that it and the benchmarks run on.
package backendtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/family"
	"gpusample/likelihood"
)

// A Shape describes the designs of a synthetic likelihood.
type Shape struct {
	Dense       int
	Levels      []int // an indexed term for each; the cells are sorted by the first
	Unsorted    bool  // but not if this is set
	Slopes      bool  // each factor also has a term with values
	Aliases     bool  // each term also has an alias with levels and values of its own
	Offset      bool
	NoIntercept bool
	// Distributional gives the family's other predictors the design of the first, not a constant.
	Distributional bool
	Unweighted     bool           // each cell is one row of weight 1
	Options        family.Options // 5 categories unless it says otherwise
	// Wrap, if not nil, returns a family with the same predictors to use instead.
	Wrap func(family.Family) family.Family
}

// Synthetic makes cells for a family as family.Parse reads it, with responses drawn at Point(cells, 0).
// The same arguments give the same cells.
func Synthetic(name string, count int, shape Shape) (*likelihood.Cells, error) {
	choice, err := family.Parse(name)
	if err != nil {
		return nil, err
	}
	if shape.Options.Categories == 0 && (choice.Kind.HasCategoryMeans() || choice.Kind == family.Ordinal) {
		shape.Options.Categories = 5
	}
	if choice.Name == family.Cox {
		shape.Options.BaselineKnots = []float64{0, 0.5, 2}
	}
	f, err := choice.New(shape.Options)
	if err != nil {
		return nil, err
	}
	if shape.Wrap != nil {
		f = shape.Wrap(f)
	}
	rng := rand.New(rand.NewPCG(1, uint64(count)))
	cells := &likelihood.Cells{Family: f, Count: count, Designs: []likelihood.Design{shape.design(rng, count)}}
	other := likelihood.Design{Copies: 1, Intercept: true}
	if shape.Distributional {
		other = cells.Designs[0]
	}
	switch choice.Kind {
	case family.Counts, family.Category, family.Proportions:
		cells.Designs[0].Copies = shape.Options.Categories - 1
		cells.Designs = append(cells.Designs, slices.Repeat([]likelihood.Design{other}, f.Predictors()-cells.Designs[0].Copies)...)
	case family.Ordinal:
		other.Copies = f.Predictors() - 1 // the thresholds, and disc
		cells.Designs = append(cells.Designs, other)
	default:
		for range f.Predictors() - 1 {
			cells.Designs = append(cells.Designs, other)
		}
	}
	cells.Stats = drawStats(rng, cells, shape.Unweighted)
	return cells, nil
}

func (s Shape) design(rng *rand.Rand, count int) likelihood.Design {
	column := func(size float64) []float64 {
		x := make([]float64, count)
		for i := range x {
			x[i] = size * (2*rng.Float64() - 1)
		}
		return x
	}
	d := likelihood.Design{Copies: 1, Intercept: !s.NoIntercept}
	if s.Offset {
		d.Offset = column(0.05)
	}
	for range s.Dense {
		d.Dense = append(d.Dense, column(1))
	}
	for i, levels := range s.Levels {
		level := make([]int32, count)
		for cell := range level {
			level[cell] = int32(rng.IntN(levels))
		}
		if i == 0 && !s.Unsorted {
			slices.Sort(level)
		}
		d.Indexed = append(d.Indexed, likelihood.Indexed{Levels: levels, Level: level})
		if s.Slopes {
			d.Indexed = append(d.Indexed, likelihood.Indexed{Levels: levels, Level: level, Value: column(1)})
		}
	}
	for k, count := 0, len(d.Indexed); s.Aliases && k < count; k++ {
		level := slices.Clone(d.Indexed[k].Level)
		rng.Shuffle(len(level), func(i, j int) { level[i], level[j] = level[j], level[i] })
		d.Indexed = append(d.Indexed, likelihood.Indexed{Levels: d.Indexed[k].Levels, Level: level, Value: column(1), AliasOffset: count})
	}
	return d
}

// Point returns coefficients, different for each seed, that keep every parameter within its range
// provided that the designs have intercepts or the links need none.
func Point(cells *likelihood.Cells, seed int) []float64 {
	rng := rand.New(rand.NewPCG(2, uint64(seed)))
	var coef []float64
	p := 0
	for _, d := range cells.Designs {
		for range d.Copies {
			centre, reach := typical(cells.Family, p)
			first := len(coef)
			for range d.Width() {
				coef = append(coef, reach*(2*rng.Float64()-1)/float64(1+len(d.Dense)+len(d.Indexed)))
			}
			if d.Intercept {
				coef[first] += centre
			}
			p++
		}
	}
	return coef
}

// typical returns a usual value of a predictor, and how far from it the predictor may safely go.
func typical(f family.Family, p int) (centre, reach float64) {
	choice := f.Choice()
	switch {
	case choice.Kind == family.Ordinal && p == f.Options().Categories: // disc
		return choice.Parameters[1].Link.Apply(1.2), 0.5
	case choice.Kind == family.Ordinal && p > 0:
		return float64(p) - float64(f.Options().Categories)/2, 0.3
	case choice.Kind == family.Ordinal || choice.Kind.HasCategoryMeans() && p < f.Options().Categories-1:
		return 0, 2
	}
	parameter, _ := family.FindParameter(f, p)
	if parameter.Name == "" { // a residual correlation
		return 0.3, 1
	}
	value := 3.0
	if parameter.IsBelowResponse {
		value = 0.1 // and so at most 0.74; see observe
	}
	if parameter.Upper == 1 {
		value = 0.4
	}
	if slices.Contains([]family.Link{family.Identity, family.Inverse, family.Sqrt}, parameter.Link) {
		return parameter.Link.Apply(value), parameter.Link.Apply(value) / 2
	}
	if parameter.Link == family.Log && parameter.Upper == 1 {
		return math.Log(value), 0.5
	}
	return parameter.Link.Apply(value), 2
}

// drawStats draws a weighted row for each cell, and a second for some where the family merges rows.
// A few rows weigh nothing, have no trials or lack a category.
func drawStats(rng *rand.Rand, cells *likelihood.Cells, unweighted bool) [][]float64 {
	f := cells.Family
	kind, categories := f.Choice().Kind, max(f.Options().Categories, 1)
	r := &family.Responses{Y: make([][]float64, 1)}
	if kind.HasCategoryColumns() {
		r.Y = make([][]float64, categories)
	}
	for k := range r.Y {
		r.Y[k] = []float64{}
	}
	if r.Weights = []float64{}; f.Options().SE {
		r.SE = []float64{}
	}
	merges := len(f.Keys(r)) == 0 && kind != family.Counts && !unweighted
	var cellOf []int32
	coef, eta, y := Point(cells, 0), make([]float64, f.Predictors()), make([]float64, categories)
	for cell := range cells.Count {
		predict(cells, cell, coef, eta)
		for again := true; again; again = merges && rng.IntN(4) == 0 {
			row := family.Row{Trials: float64(rng.IntN(12))}
			if f.Options().HasRate {
				row.Rate = 0.2 + 5*rng.Float64()
				r.Rate = append(r.Rate, row.Rate)
			}
			if f.Options().SE {
				row.SE = 0.5 + rng.Float64()
				r.SE = append(r.SE, row.SE)
			}
			if kind == family.Successes {
				r.Trials = append(r.Trials, row.Trials)
			}
			if counts := f.Options().ThresholdCounts; counts != nil {
				row.ThresholdGroup = cell % len(counts)
				r.ThresholdGroup = append(r.ThresholdGroup, float64(row.ThresholdGroup))
			}
			drawBounds(rng, f, eta, &row, r)
			f.Simulate(rng, eta, row, y)
			if f.Choice().Name == "beta" { // a draw can round to 0 or 1
				y[0] = min(max(y[0], 1e-12), 1-1e-12)
			}
			if f.Choice().Name == "zero_inflated_beta" {
				y[0] = min(y[0], 1-1e-12)
			}
			observe(rng, f, row, y, r)
			if kind == family.Counts && rng.IntN(8) == 0 {
				y[rng.IntN(categories)] = math.NaN()
			}
			for k := range r.Y {
				r.Y[k] = append(r.Y[k], y[k])
			}
			r.Weights, cellOf = append(r.Weights, float64(rng.IntN(20))/8), append(cellOf, int32(cell))
		}
	}
	if unweighted {
		r.Weights = nil
	}
	return f.Reduce(r, cellOf, cells.Count)
}
