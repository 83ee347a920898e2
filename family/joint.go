package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// A Joint is the distribution of several responses. Its predictors are those of each family in turn, and then those of
// the residual correlations. It reads Responses.Components and Row.Components, and writes each family's values in turn.
type Joint struct {
	composite
	Families []Family

	firstPredictors []int // per family, and then the end of the last one's
	isCorrelated    bool
	hasSharedNu     bool
}

// NewJoint returns the distribution of responses that are independent given their predictors.
func NewJoint(families []Family) *Joint {
	f := &Joint{Families: families, firstPredictors: []int{0}}
	f.choice.Name = "multivariate"
	for _, own := range families {
		for p := range own.Predictors() {
			parameter, _ := FindParameter(own, p)
			f.choice.Parameters = append(f.choice.Parameters, parameter)
		}
		f.firstPredictors = append(f.firstPredictors, len(f.choice.Parameters))
	}
	compose(f)
	return f
}

// JoinResponses returns the responses of a Joint, given those of each family.
func (f *Joint) JoinResponses(components []*Responses) *Responses {
	joined := &Responses{Y: components[0].Y[:1], Components: components}
	if f.isCorrelated {
		joined.Weights = components[0].Weights
	}
	return joined
}

// CountValues returns the number of values that a family's Mean writes.
func CountValues(f Family) int {
	if kind := f.Choice().Kind; kind == Number || kind == Binary || kind == Successes {
		return 1
	}
	return f.Options().Categories
}

// Traits has HeavyTails and HasKink if any family does.
func (f *Joint) Traits() Traits {
	traits := f.composite.Traits()
	traits.HeavyTails = slices.ContainsFunc(f.Families, func(own Family) bool { return own.Traits().HeavyTails })
	traits.HasKink = slices.ContainsFunc(f.Families, func(own Family) bool { return own.Traits().HasKink })
	return traits
}

// ListLeastSquaresMeans returns each family's first predictor if all have the trait LeastSquares, and otherwise nil.
func (f *Joint) ListLeastSquaresMeans() []int {
	if slices.ContainsFunc(f.Families, func(own Family) bool { return !own.Traits().LeastSquares }) {
		return nil
	}
	return f.firstPredictors[:len(f.Families)]
}

// Check is that of each family in turn.
func (f *Joint) Check(r *Responses) (row int, needs string) {
	for k, own := range f.Families {
		if row, needs = own.Check(r.Components[k]); row >= 0 {
			break
		}
	}
	return row, needs
}

func (f *Joint) defineDensity(s *scope, eta []autodiff.Value) {
	if f.isCorrelated {
		f.defineCorrelatedDensity(s, eta)
		return
	}
	for k, own := range f.Families {
		subset := s.selectComponent(k).filterRows(func(r *Responses, row int) bool { return r.Subset == nil || r.Subset[row] != 0 })
		subset.addFamily(own, eta[f.firstPredictors[k]:f.firstPredictors[k+1]]...)
	}
}

func (s *scope) selectComponent(k int) *scope {
	return s.transformRows(func(r *Responses) *Responses { return r.Components[k] })
}

// visitFamilies visits each family with its parts of the arguments. A response outside its subset gets NaN instead.
func (f *Joint) visitFamilies(eta []float64, row Row, out []float64, visit func(own Family, eta []float64, row Row, out []float64)) {
	for k, own := range f.Families {
		count := CountValues(own)
		if row.Components[k].IsOutsideSubset {
			vec.Fill(out[:count], math.NaN())
		} else {
			visit(own, eta[f.firstPredictors[k]:f.firstPredictors[k+1]], row.Components[k], out[:count])
		}
		out = out[count:]
	}
}

// Mean writes the mean of each family.
func (f *Joint) Mean(eta []float64, row Row, out []float64) {
	f.visitFamilies(eta, row, out, Family.Mean)
}

// Simulate draws all responses of a row.
func (f *Joint) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	if f.isCorrelated {
		f.simulateCorrelated(rng, eta, row, out)
		return
	}
	f.visitFamilies(eta, row, out, func(own Family, eta []float64, row Row, out []float64) { own.Simulate(rng, eta, row, out) })
}
