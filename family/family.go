// Package family holds the response distributions: what a cell keeps of its rows, the log density
// and its derivatives, and the means and draws that predictions need.
package family

import (
	"math/rand/v2"

	"gpusample/internal/mspline"
)

// Kind says what a family's response looks like.
type Kind int

// The kinds of response.
const (
	Number      Kind = iota // one numeric column
	Binary                  // 0 or 1, or two labels
	Successes               // a count out of Trials
	Counts                  // a count per category
	Category                // one unordered label, as an index from 0
	Ordinal                 // one ordered label, as an index from 0
	Proportions             // a proportion per category; they add up to 1
)

// HasCategoryMeans reports whether a family of this kind has a mean for each category but the first.
func (k Kind) HasCategoryMeans() bool { return k == Category || k.HasCategoryColumns() }

// HasCategoryColumns reports whether the response has a column for each category.
func (k Kind) HasCategoryColumns() bool { return k == Counts || k == Proportions }

// A Choice is a family and its links as the user wrote them, before the data are seen.
type Choice struct {
	Name       string
	Kind       Kind
	Parameters []Parameter // "mu" first, then the family's own, such as "sigma"

	Threshold         string // of an ordinal family: "equidistant", "sum_to_zero", or "" for flexible
	ReferenceCategory string // refcat, or "" for the first category
}

// A Parameter is a distributional parameter, which may have a formula.
type Parameter struct {
	Name         string
	Link         Link
	Lower, Upper float64 // its range; infinite where unbounded
	// Prior is brms's default without a formula, such as "gamma(2, 0.1)", and InterceptPrior the
	// default for the intercept of its formula. "" means a student_t scaled by the response.
	Prior, InterceptPrior string
	// PrecisionPower is k where the information about mu is about proportional to this parameter
	// to the power k: -2 for sigma, 1 for a gamma's shape, otherwise 0.
	PrecisionPower float64
	// HasResponseUnits says that it is a scale of the response, although it has a Prior.
	HasResponseUnits bool
	// IsBelowResponse says that no response is smaller than it. See BindMinResponse.
	IsBelowResponse bool
}

// Options are what a family must know of the formula and the data.
type Options struct {
	Categories    int           // for Counts, Proportions, Category and Ordinal
	SE            bool          // the response has se()
	SEAndSigma    bool          // se(..., sigma = TRUE); without it se() leaves no sigma parameter
	Censored      bool          // the response has cens()
	Truncated     bool          // the response has trunc()
	HasRate       bool          // the response has rate()
	BaselineKnots mspline.Knots // of cox's baseline hazard

	HasDiscrimination bool  // an Ordinal model has disc, which is otherwise 1
	ThresholdCounts   []int // per group of thres(gr = ), or nil; the largest is Categories-1
}

// Traits are the facts about a family that a model exploits.
type Traits struct {
	// AbsorbsOffset: Reduce takes mu's offset into the statistics, so rows merge across offsets.
	AbsorbsOffset bool
	// LeastSquares: the first three statistics are n, mean and SS of a normal whose mean is the
	// first predictor itself, so that rows can be rotated.
	LeastSquares bool
	// LogResponse: the parameters describe the log of the response.
	LogResponse bool
	// HeavyTails: the likelihood can discount rows as outliers, and so can have several modes. It
	// becomes normal as its last parameter grows.
	HeavyTails bool
	// HasKink: the log density's second derivative in mu is 0 almost everywhere. With Block.ExpansionEta, it is replaced by
	// its expectation.
	HasKink bool
	// RightSkewed: the response is positive, and best shown on a log scale.
	RightSkewed bool
	// HasHurdle: a response of 0 carries no information about mu.
	HasHurdle bool
	// HasResponseTerm: the first two statistics are n and the response, and LogP may have a term that is
	// n times a function of the response and the predictors after mu. Where those are constant, a sum
	// over cells needs that function once per distinct response.
	HasResponseTerm bool
	// Cost is the rough time of one cell in Density, in nanoseconds.
	Cost float64
}

// FindParameter returns the parameter of a family's predictor, or false for a threshold.
func FindParameter(f Family, predictor int) (Parameter, bool) {
	parameters := f.Choice().Parameters
	if f.Choice().Kind.HasCategoryMeans() {
		predictor = max(0, predictor-(f.Predictors()-len(parameters)))
	}
	if f.Choice().Name == Cox && predictor >= len(parameters) {
		return Parameter{Name: BaselineWeights, Link: Identity, Upper: 1}, true
	}
	if predictor >= len(parameters) {
		return Parameter{}, false
	}
	return parameters[predictor], true
}

// A Block is a stretch of cells for one chain. All slices have the stretch's length.
type Block struct {
	Stats [][]float64 // [statistic][cell]
	// Eta is [predictor][cell], on the link scale. A predictor that is the same in all cells may
	// have length 1 instead. Density leaves it unchanged.
	Eta   [][]float64
	LogP  []float64   // out: each cell's log density, up to a constant
	Slope [][]float64 // out: [predictor][cell], the derivative of LogP in Eta
	// ExpansionEta, if not nil, is shaped like Eta, and asks for non-linear formulas to be linearised there.
	ExpansionEta [][]float64
	// Scratch is reused between calls; Density grows it as it needs.
	Scratch []float64

	terms     termCache
	composite compositeState
}

// A Family is a response distribution fixed for one model.
//
// Its linear predictors are mu, then its other parameters in order. Counts, Proportions and Category have one
// mu for each category but the first; Ordinal has its Categories-1 thresholds after mu.
type Family interface {
	Choice() Choice // without sigma where se() replaces it
	Options() Options
	Traits() Traits
	Predictors() int
	// Check returns the first row that the family cannot take and what it needs instead, such as
	// "counts of 0 or more", or -1.
	Check(r *Responses) (row int, needs string)
	// Keys are the columns in which rows must agree, besides their predictors, to share a cell.
	Keys(r *Responses) [][]float64
	// Reduce sums row i into cell cellOf[i] and returns [statistic][cell].
	Reduce(r *Responses, cellOf []int32, cells int) [][]float64
	// Constants returns for each row what Density leaves out of its weighted log density when the
	// row is a cell of its own.
	Constants(r *Responses) []float64
	Density(b *Block)
	// Mean writes the expected response of one row to out: a value per category where the response
	// has categories, otherwise one. Simulate likewise writes a draw; a category is drawn as a
	// single index from 0 in out[0].
	Mean(eta []float64, row Row, out []float64)
	Simulate(rng *rand.Rand, eta []float64, row Row, out []float64)
}
