package initialize

import (
	"math"
	"slices"
	"sync"

	"gpusample/internal/model"
	"gpusample/internal/whiten"
	"gpusample/nuts"
)

// A live plan refactorises at every gradient. It is exact, but must drop couplings to stay cheap. A frozen plan
// keeps them all, but is exact only near the mode, and so needs more gradients where an sd is uncertain.
const (
	strongCoupling       = 2.2 // the coupling from which a plan has dropped too much
	preliminaryTolerance = 20  // nats
	preliminaryRounds    = 8
	manyCouplings        = 20 // weaker ones, from which the same holds
	maxFillBudget        = 25
	// maxSetupGradients bounds the time of a frozen plan's factorisations, in gradients.
	maxSetupGradients = 20_000
	// factorizationsPerFit counts the rounds of a variational fit; each term adds one.
	factorizationsPerFit = 8
)

// A planChoice identifies a plan. The zero value is the cheapest live one.
type planChoice struct {
	IsFrozen, IsExact bool
	FillBudget        float64
}

// buildPlan returns nil if a frozen plan does not suit the model.
func (c planChoice) buildPlan(m *model.Model) *whiten.Plan {
	if c.IsFrozen {
		return whiten.NewFrozenPlan(m.Problem)
	}
	if c.IsExact {
		return whiten.NewExactPlan(m.Problem, math.MaxInt32)
	}
	return whiten.NewPlan(m.Problem, c.FillBudget)
}

// buildFirstPlan returns the cheapest live plan, unless a term with coupled levels is too large for that. The plan is
// nil if the term is too large for a frozen one as well.
func buildFirstPlan(m *model.Model) (*whiten.Plan, planChoice) {
	if frozen := (planChoice{IsFrozen: true}); m.Problem.PrefersFrozenPlan() {
		if plan := frozen.buildPlan(m); plan != nil || m.Problem.RequiresFrozenPlan() {
			return plan, frozen
		}
	}
	return planChoice{}.buildPlan(m), planChoice{}
}

// estimateBaseCost is the approximate time of a gradient without any factorisation, in nanoseconds on one core.
func (s *search) estimateBaseCost() float64 {
	const perCoordinate = 40
	return 4*s.GradientCost() + perCoordinate*float64(len(s.Start.Latent))
}

// minFrozenSaving is the time per gradient, in nanoseconds, that is not worth giving up exactness for.
const minFrozenSaving = 150_000

// minFrozenSize is the number of coefficients below which the sds are too uncertain for a frozen factor.
const minFrozenSize = 1000

// newFrozenPlan returns nil if the model is too small, or if the plan's factorisations would take too long.
func (s *search) newFrozenPlan() *whiten.Plan {
	if len(s.Start.Latent) < minFrozenSize && s.Shrinkage == nil || s.Design.Latents != nil { // a shrinkage prior's block is dense; a frozen factor takes no whiten.LinearTerm
		return nil
	}
	plan := planChoice{IsFrozen: true}.buildPlan(s.Model)
	if plan == nil || plan.EstimateSetupCost()*float64(factorizationsPerFit+len(s.Terms)) > maxSetupGradients*s.estimateBaseCost() {
		return nil
	}
	return plan
}

// isPlanExpensive reports whether the live plan's factorisations dominate a gradient.
func (s *search) isPlanExpensive() bool {
	return s.plan.EstimateCost() >= max(minFrozenSaving, 1.5*s.estimateBaseCost())
}

// tryFrozenPlan replaces the plan by frozen, which may be nil, if that is cheap enough.
func (s *search) tryFrozenPlan(frozen *whiten.Plan) bool {
	if frozen == nil || frozen.EstimateCost() >= max(s.plan.EstimateCost(), s.estimateBaseCost()) {
		return false
	}
	s.plan, s.planChoice = frozen, planChoice{IsFrozen: true}
	return true
}

const (
	maxExactCells = 50_000
	// The times, in nanoseconds, that an exact plan's factorisations may always take: in a linear model, and in one whose
	// groups each have an uncertain dispersion. A group whose sigma shrinks ties all terms together, which no metric follows.
	freeExactCost, maxDispersionExactCost = 10_000, 600_000
	// maxSmoothExactCost is the same for smooths, whose bases overlap each other and the population columns.
	maxSmoothExactCost          = 100_000
	minRowsPerCertainDispersion = 30
)

// tryExactPlan replaces the plan of a small model by one with every coupling, if that is worth its time.
func (s *search) tryExactPlan() bool {
	hasLatents := s.Design.Latents != nil // no other plan couples them with the coefficients
	if (len(s.Start.Latent) >= minFrozenSize || s.Cells.Count > maxExactCells) && !hasLatents || len(s.Problem.Blocks) == 0 || s.Shrinkage != nil && s.isPlanExpensive() {
		return false
	}
	maxCost := freeExactCost + 1.5*s.plan.EstimateCost()
	hasUncertainDispersions := slices.ContainsFunc(s.Problem.Columns, func(c whiten.DesignColumn) bool {
		isDispersion := slices.ContainsFunc(s.Problem.Dispersions, func(d whiten.Dispersion) bool { return d.Predictor == c.Predictor })
		return isDispersion && c.Level != nil && s.Rows < minRowsPerCertainDispersion*c.Levels
	})
	switch {
	case hasUncertainDispersions:
		maxCost += maxDispersionExactCost
	case slices.ContainsFunc(s.Terms, func(t model.Term) bool { return t.Members()[0].Design.Smooth != nil }):
		maxCost += maxSmoothExactCost
	case s.Problem.Nonlinear != nil || s.Problem.HasProducts:
		maxCost += s.estimateBaseCost() // the parameters of one formula are strongly coupled
	case !s.IsLeastSquares() || slices.Contains(s.Problem.Roles, whiten.Bounded):
		return false // the couplings would be exact only at the expansion point
	}
	plan := whiten.NewExactPlan(s.Problem, maxCost)
	if plan != nil {
		s.plan, s.planChoice = plan, planChoice{IsExact: true}
	}
	return plan != nil
}

// choosePlan sets the plan, and returns a point from which to fit. It starts from the cheapest live plan, and
// keeps more couplings only if a preliminary fit shows that they matter.
func (s *search) choosePlan(start model.Point) model.Point {
	if s.plan.IsFrozen() || s.tryExactPlan() {
		return start
	}
	getFrozenPlan := sync.OnceValue(s.newFrozenPlan)
	if s.isPlanExpensive() {
		go getFrozenPlan() // on a core that the preliminary fit often leaves idle
	}
	var preliminary *mode
	if s.plan.CountGroupComponents() > 1 {
		preliminary = s.fitModeWithin(start, preliminaryTolerance, preliminaryRounds)
	}
	if preliminary != nil {
		start = preliminary.Point
	}
	if s.isPlanExpensive() && s.tryFrozenPlan(getFrozenPlan()) || preliminary == nil {
		return start
	}
	factors := preliminary.measureCouplings()
	budget := computeFillBudget(factors)
	if budget == 0 && len(factors) < manyCouplings || s.ctx.Err() != nil {
		return start
	}
	if budget > 0 {
		choice := planChoice{FillBudget: budget}
		if plan := choice.buildPlan(s.Model); plan.CountGroupComponents() < s.plan.CountGroupComponents() {
			if s.plan, s.planChoice = plan, choice; !s.isPlanExpensive() {
				return start
			}
		}
	}
	s.tryFrozenPlan(getFrozenPlan())
	return start
}

// measureCouplings returns the factors by which the posterior's sd, at fixed hyperparameters, is clearly off
// from 1 in some directions, the furthest first.
func (m *mode) measureCouplings() []float64 {
	hyperCount, q, grad := len(m.Hyper), slices.Clone(m.q), make([]float64, len(m.q))
	metric, _ := nuts.Curvature(nuts.Func(func(z, zGrad []float64) float64 {
		copy(q[hyperCount:], z)
		value, _ := m.density.LogDensity(q, grad)
		copy(zGrad, grad[hyperCount:])
		return value
	}), m.q[hyperCount:], manyCouplings)
	return metric.ScaleFactors
}

// computeFillBudget returns the multiplier of the factorisation budget, or 0 if the second factor is below
// strongCoupling. The metric repairs a dropped coupling at only one value of the sds, and the stronger it is,
// the less those can move.
func computeFillBudget(factors []float64) float64 {
	if len(factors) > 1 {
		if factor := max(factors[1], 1/factors[1]); factor > strongCoupling {
			return min(max(1, factor*factor/8), maxFillBudget)
		}
	}
	return 0
}
