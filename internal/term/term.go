// Package term holds the Gaussian terms: coefficients with a design, and a normal prior whose precision is
// a weighted sum of fixed matrices, P(θ) = Σ wₖ(θ)·Pₖ. Each kind of term is one file, and no other package
// depends on the kind.
package term

import (
	"slices"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/stream"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

// A Term is one joint prior, on the effects of one or more members. It holds no rows and does not change.
//
// Every member has EffectCount effects, and as many latent values. Where a method takes or gives one index
// for all members, it is member × EffectCount + effect.
type Term interface {
	Kind() string
	// Name is the stem of the term's variables, such as "school" or "rw_day".
	Name() string
	Members() []Member
	EffectCount() int
	// DescribeEffects may omit the last effects, which are then no variables.
	DescribeEffects(member int) Array
	// ListScalars and DescribeVector give the hyperparameters.
	ListScalars() []Scalar
	DescribeVector() Vector

	// Basis returns the map from a member's latent values to its effects, or nil for the identity.
	Basis() Basis
	WeightCount() int
	// GetMarginalWeight returns the index of the weight that is a member's precision without the other members, or -1.
	GetMarginalWeight(member int) int
	// VisitPrecisionBasis visits one triangle of each Pₖ, in latent values. Repeated entries add up.
	VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64))
	// NewPrior allocates the prior for one chain.
	NewPrior(binding Binding) Prior
	// NewConditionalSampler extends the fitted effects to the groups and times of new rows.
	NewConditionalSampler(context SamplerContext) ConditionalSampler
}

// A Member is one column of a formula's term, in one linear predictor.
type Member struct {
	Predictor int
	Parameter string // "mu", "sigma", ...
	Prefix    string // of the predictor's variable names; "" for a single mean
	Response  string // its name among several responses, or ""
	Term      int    // the index in the part's Terms
	Column    int
	Threshold int // of an effect in cs(), from 1; otherwise 0
	Design    *design.Term
}

// A Scalar is a hyperparameter with a prior of its own. Its default prior has the response's scale.
type Scalar struct {
	Name    string
	Element *Array         // the scalar as an element of an array, or nil
	Targets []prior.Target // from the most general to its own name
	Bounds  transform.Interval
	// A value of 1 gives the effects of the member with this index an sd of about EffectScale.
	Member      int
	EffectScale float64
	// DefaultPrior and InitialValue are set for a hyperparameter that is no sd.
	DefaultPrior *prior.Prior
	InitialValue float64
	Unit         float64 // of an unbounded hyperparameter: an upper bound on its posterior sd, or 0 for 1
}

// A Vector is a set of hyperparameters with a joint prior, such as correlations. It may be empty.
type Vector struct {
	Names        []string // of its variables, one for each unconstrained value
	Targets      []string
	DefaultPrior prior.Prior
}

// A Basis is a sparse linear map from latent values to effects.
type Basis interface {
	// GetStencil gives an effect as the sum over k of weights[k] times latent value effect-lags[k], of those that are free.
	GetStencil(effect int) (lags []int, weights []float64)
	IsFree(latent int) bool
	// Apply turns latent values into effects in place, and ApplyTranspose does so for a gradient.
	// The effects are those of the stencil minus shift, a linear function that the predictor's intercept should gain.
	Apply(values []float64) (shift float64)
	ApplyTranspose(gradient []float64, shiftAdjoint float64)
}

// A Binding gives a Prior its parts of one chain's vectors.
type Binding struct {
	Effects, EffectScores   [][]float64 // per member; scores are derivatives of the log density
	Scalars                 []transform.Result
	ScalarAdjoints          []float64
	Vector, VectorAdjoints  []float64
	Weights, WeightAdjoints []float64
	VectorPriorArgs         []float64
}

// A Prior evaluates a term's log prior density. One gradient calls its first three methods in order.
type Prior interface {
	// ComputeWeights sets Weights, and returns half the log determinant of P plus the vector's log prior.
	ComputeWeights() float64
	// AddQuadraticForm returns -xᵀPx/2, and adds its derivatives to EffectScores and WeightAdjoints.
	AddQuadraticForm() float64
	// Backpropagate takes WeightAdjoints, with the derivatives of ComputeWeights's result, to ScalarAdjoints,
	// which it adds to, and VectorAdjoints, which it sets.
	Backpropagate()
	// WriteVector writes the vector's variables, as of the last ComputeWeights.
	WriteVector(values []float64)
}

// A SamplerContext is what a ConditionalSampler knows of a fit and of new rows.
type SamplerContext struct {
	Rows         *design.TermRows   // of the first member
	MemberRows   []*design.TermRows // per member
	FirstIndices []int              // per member: where its BuildDesign block starts in the coefficient vector
	DrawCount    int
	// GetDraws returns the draws of a hyperparameter: the scalars come first, then the vector's variables.
	GetDraws  func(hyperparameter int) []float64
	Key       stream.Key
	LevelKeys []uint64 // per level of the grouping factor, the unseen ones included
}

// A ConditionalSampler simulates the effects that new rows need, given the fitted ones. Its offsets count
// within a member's block.
type ConditionalSampler interface {
	VisitFittedEffects(visit func(offset, effect int))
	// PlanStep returns the step that simulates the effect at an offset, which is not a fitted one.
	PlanStep(offset int) Step
}

// A Step simulates the coefficients at Outputs from those at Inputs.
type Step struct {
	Inputs, Outputs []int
	Simulate        func(coefficients []float64, generator *stream.Generator, draw int)
}

// A kind holds the functions of one kind of term that need no Term.
type kind struct {
	name string
	// countVariables counts the effects and correlations of a formula's term in one predictor.
	countVariables func(t *design.Term) int
	// buildDesign returns a block for each column. A block's Level is nil if the rows omit the term. It is not called
	// for a term with a dense basis.
	buildDesign func(t *design.Term, rows *design.TermRows) []likelihood.Indexed
	// groupMembers partitions all members of the kind into terms.
	groupMembers func(members []Member) ([]Term, error)
	// describePitfall returns a note for the user about a term in its formula, or "". It may be nil.
	describePitfall func(d *design.Design, part, term int) string
}

// kinds lists every kind, in the order of their effects among a model's variables.
var kinds = []kind{iidKind, randomWalkKind, carKind, smoothKind, gaussianProcessKind, latentKind, latentResidualKind}

// ListKinds returns the names of all kinds, in the order of their effects among a model's variables.
func ListKinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

func findKind(t *design.Term) *kind {
	return &kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == t.Kind })]
}

// CountVariables counts the effects and correlations of a formula's term in one predictor.
func CountVariables(t *design.Term) int { return findKind(t).countVariables(t) }

// BuildDesign returns the block of each column of a formula's term. It has coefficients for unseen groups and
// times too. A block's Level is nil if the rows were coded without the term.
func BuildDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	return findKind(t).buildDesign(t, rows)
}

// GroupMembers partitions members into terms, in the order of their names.
func GroupMembers(members []Member) ([]Term, error) {
	var terms []Term
	for _, k := range kinds {
		grouped, err := k.groupMembers(slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Design.Kind != k.name }))
		if err != nil {
			return nil, err
		}
		terms = append(terms, grouped...)
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return strings.Compare(a.Name(), b.Name()) })
	return terms, nil
}

// ListNotes returns what a user should know about the terms of a design.
func ListNotes(d *design.Design) (notes []string) {
	for i := range d.Parts {
		part := &d.Parts[i]
		for j := range part.Terms {
			if describe := findKind(&part.Terms[j]).describePitfall; describe != nil {
				if note := describe(d, i, j); note != "" && !slices.Contains(notes, note) {
					notes = append(notes, note)
				}
			}
		}
	}
	return notes
}
