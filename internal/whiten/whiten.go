// Package whiten is a transport map from standard normal coordinates z to a model's coefficients. It removes
// the funnel between group effects and their sds.
//
// Given the hyperparameters, the coefficients are about normal, with precision Q = H + P and mean Q⁻¹h. H and h
// are the likelihood's information and linear term at an expansion point near the mode, and P is the precision
// of the Gaussian terms' priors. The map is x = L⁻ᵀ(L⁻¹h + z), where Q = L·Lᵀ is factorised at every gradient.
// The expansion point affects speed only: any map with its Jacobian leaves the posterior as it is.
//
// Q is kept sparse by cutting it into components: the population coefficients, and sets of Gaussian terms that
// are nested or small. A group component ends in auxiliary fixed effects r, an extra copy of the population
// columns that are confounded with its effects. Their residual e, the projection of r + effects on those
// columns, gets a normal density of its own, and r - e is added to the real coefficients. Moving one
// component's effects then leaves the fit of every other component unchanged.
package whiten

import (
	"slices"

	"gpusample/likelihood"
)

// A Problem describes the coefficients of a likelihood. Indices refer to its coefficient vector.
type Problem struct {
	Cells   *likelihood.Cells
	Rows    int // before they were merged into cells
	Columns []DesignColumn
	Blocks  []Block
	Roles   []Role    // per coefficient
	Units   []float64 // per predictor: a typical size of its variation
	// Coupled lists disjoint sets of predictors whose mutual information is worth keeping, and always positive
	// definite, as a multinomial's categories. Each is among the Means of the Dispersions.
	Coupled [][]int
	// Nonlinear lists the predictors that are parameters of non-linear formulas. Their information is the Gauss-Newton
	// approximation, and is kept between them too.
	Nonlinear []int
	// HasProducts says that some Coupled predictors multiply each other. Their information is the Gauss-Newton approximation too.
	HasProducts bool
	Dispersions []Dispersion // per response
	Residual    *Residual    // or nil
	Series      *Series      // or nil; see SetSeries
	// HasZeroWeights says that some cells may have no likelihood, and so identify no coefficient.
	HasZeroWeights bool
}

// A DesignColumn is one column of a design: a single coefficient, or one per level.
// It is a population design column unless a Block holds it.
type DesignColumn struct {
	Predictor int
	First     int // the index of level 0
	likelihood.Indexed
}

// A Block is the design columns of one Gaussian term, which all have the same number of levels. A dense basis has a
// column of one level for each effect.
type Block struct {
	Name       string // blocks of different predictors that have one name are the same term of a formula
	Columns    []int
	Confounded []int // the population design columns that its effects are deviations from
	Precision  Precision
	Stencil    Stencil // nil is the identity
	// HasCoupledLevels says that the precision couples the levels by a graph or a dense matrix, not only in a band.
	HasCoupledLevels bool
	// NeedsOrdering asks for a fill-reducing order alone, for a block whose factor then has a size linear in its levels.
	NeedsOrdering bool
}

// A Stencil gives the coefficient of a level as the sum over k of weights[k] times latent value level-lags[k], of
// those that are in use.
type Stencil func(level int) (lags []int, weights []float64)

// A Precision is a block's prior precision matrix, as a weighted sum of fixed matrices.
type Precision interface {
	WeightCount() int
	// GetMarginalWeight returns the index of the weight that a design column's diagonal block has without the others, or -1.
	GetMarginalWeight(column int) int
	// VisitPrecisionBasis visits one triangle of each matrix. Rows and columns count the latent values of one
	// design column after another.
	VisitPrecisionBasis(visit func(i, j, weightIndex int, value float64))
}

// A LinearTerm is a Precision whose prior is not centred at 0: its log density has the further term hᵀx, where h is a
// weighted sum of fixed vectors.
type LinearTerm interface {
	VisitLinearBasis(visit func(row, weightIndex int, value float64))
}

// Role says what the map does with an index.
type Role uint8

// A Bounded coefficient has a latent value that the model transforms, so no auxiliary effect may shift it.
const (
	Unused Role = iota
	Free
	Bounded
)

// A Dispersion says that the information about a response's mean is proportional to a power of another
// parameter, such as sigma. The map then follows that parameter as it does the sds.
type Dispersion struct {
	Means     []int // the predictors of the mean
	Predictor int   // or -1 if there is no such parameter
	Power     float64
	Log       bool // its link; otherwise the identity
	// IsQuadratic says that the log-likelihood is quadratic in the mean.
	IsQuadratic bool
}

// An ExpansionPoint is the point at which the likelihood is approximated. Each slice has a value per coefficient.
type ExpansionPoint struct {
	Latent, Coef []float64
	Derivative   []float64 // of Coef in Latent
	// QuadraturePoints holds the coefficients, around Coef, over which the likelihood's information and score are averaged.
	QuadraturePoints [][]float64
	// Weights holds the blocks' weights, one block after another, and then those of the Residual.
	Weights []float64
	// The population priors, Jacobians included, in latent units.
	PriorGradient, PriorCurvature []float64
}

// areCoupled reports whether the information between two predictors is kept.
func (p *Problem) areCoupled(a, b int) bool {
	return a == b || p.areNonlinear(a, b) ||
		slices.ContainsFunc(p.Coupled, func(set []int) bool { return slices.Contains(set, a) && slices.Contains(set, b) })
}

// findResponse returns the index of the Dispersion that has a predictor among its Means, or -1.
func (p *Problem) findResponse(predictor int) int {
	return slices.IndexFunc(p.Dispersions, func(d Dispersion) bool { return slices.Contains(d.Means, predictor) })
}

// areNonlinear reports whether two predictors are both parameters of non-linear formulas.
func (p *Problem) areNonlinear(a, b int) bool {
	return slices.Contains(p.Nonlinear, a) && slices.Contains(p.Nonlinear, b)
}

func (s *DesignColumn) getIndex(cell int32) int {
	if s.Level == nil {
		return s.First
	}
	return s.First + int(s.Level[cell])
}

func (s *DesignColumn) getValue(cell int32) float64 {
	if s.Value == nil {
		return 1
	}
	return s.Value[cell]
}
