package model

import (
	"cmp"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/aggregate"
	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// Options are the choices that a model adds to a design.
type Options struct {
	Families  []family.Choice // per response
	Priors    []prior.Statement
	Standard  bool // keep a cell per row
	PriorOnly bool
	// HeldOutRows are ascending indices of the frame's rows that the likelihood omits.
	HeldOutRows []int32
	// FormatLocation gives the source location of a row of the table, for messages.
	FormatLocation func(row int) string
}

// A Model is a posterior distribution. It does not change once made.
//
// Its parameters are the hyperparameters and a latent value for each coefficient. The hyperparameters are
// the Scalars, then each term's vector, then those of the thresholds and latent scales, then the residual correlations.
type Model struct {
	*Structure
	Cells  *likelihood.Cells
	Rows   int
	Priors []prior.Assignment

	Coefficients []Indices     // per predictor
	Populations  []*Population // per predictor; nil for a constant
	Scalars      []Scalar
	Problem      whiten.Problem
	Start        Point

	scales     []responseScale   // per response
	allScalars []Scalar          // Scalars and those with a constant() prior, in the order of their transforms' results
	terms      []termParameters  // per Structure.Terms
	thresholds []*thresholdSet   // per ordinal response and group
	baselines  []*baselineHazard // per cox response
	dirichlet  []float64         // or nil
	rescor     rescorParameters
	shrinkage  []shrinkageParameters // per Structure.Shrinkage
	ridge      *scaleRidge           // or nil
	processes  []processParameters   // per Structure.Processes

	simplexes       []simplexParameters // per Structure.Simplexes
	monotonicShifts []*monotonicShift
	latentScalings  []latentScaling

	latentScales []*latentScale
	// flatPriors holds, for each variable with an improper prior, the name by which that is set.
	flatPriors map[int]string
}

// A Point is a value for every parameter, before whitening.
type Point struct {
	Hyper  []float64 // unconstrained
	Latent []float64 // per coefficient
	// QuadraturePoints are coefficient vectors about one posterior sd around the point, or nil.
	QuadraturePoints [][]float64
}

// A Scalar is a hyperparameter with a prior of its own: a term's, or a family's parameter without a formula.
type Scalar struct {
	prior.Scalar
	Variable  int
	Predictor int     // that it is the value of, or -1
	power     float64 // along a scaleRidge
	unit      float64 // see term.Scalar.Unit
}

func (s *Scalar) getUnit() float64 {
	if s.unit == 0 || s.Bounds != transform.Unbounded {
		return 1
	}
	return s.unit
}

// Constrain maps the hyperparameter's coordinate to its value.
func (s *Scalar) Constrain(x float64) transform.Result {
	result := s.Scalar.Constrain(x * s.getUnit())
	result.Derivative *= s.getUnit()
	return result
}

// layOutParameters returns a model that has its parameters and their priors, but no cells.
func layOutParameters(d *design.Design, frame *design.Frame, o Options) (*Model, *Layout, error) {
	priors, err := newPriorResolver(d, frame, o)
	if err != nil {
		return nil, nil, err
	}
	own := *d
	own.Responses = slices.Clone(d.Responses)
	own.Responses[0].Probabilities = priors.HasStatement("alpha") && !o.Families[0].HasParameter("alpha")
	s, err := NewStructure(&own, o.Families)
	if err == nil {
		if own.Shrinkage = s.findShrinkagePriors(priors); own.Shrinkage != nil { // these have variables of their own
			s, err = NewStructure(&own, o.Families)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	layout := s.NewLayout(frame)
	m := &Model{Structure: s, Rows: len(frame.Rows), Coefficients: layout.Coefficients, flatPriors: map[int]string{}}
	m.Problem = whiten.Problem{Rows: m.Rows, Roles: make([]whiten.Role, layout.Size)}
	for r := range s.Responses {
		subset := frame.SelectSubset(r)
		if err := s.Responses[r].CheckRows(&subset.Responses[r], subset.Rows, o.FormatLocation); err != nil {
			return nil, nil, err
		}
		s.bindMinResponse(r, &subset.Responses[r])
		m.scales = append(m.scales, s.newResponseScale(r, subset))
	}
	m.Start.Latent = make([]float64, layout.Size)

	m.registerPriorTargets(priors)
	subsetLayout := s.restrictToSubsets(layout, frame)
	if err := m.addPopulations(subsetLayout, priors, !o.PriorOnly); err != nil {
		return nil, nil, err
	}
	m.startNonlinearParameters(layout, frame)
	m.startFactors(layout, frame)
	m.addConstants(priors)
	m.addProcessScalars(priors)
	m.addThresholdSets(layout, frame, priors)
	m.addTerms(subsetLayout, priors)
	m.addThresholds(priors)
	m.addSimplexes(priors)
	if !o.PriorOnly {
		m.addLatentScales(layout)
		m.addMonotonicShifts(layout, frame)
	}
	m.addBaselineHazards(frame, priors)
	m.addResidualCorrelation(priors)
	m.addShrinkagePriors(priors)
	m.addTimeCorrelations(priors)
	m.findScaleRidge(layout)
	m.Priors, err = priors.Finish()
	return m, layout, err
}

// New builds the model of a frame.
func New(d *design.Design, frame *design.Frame, o Options) (*Model, error) {
	m, layout, err := layOutParameters(d, frame, o)
	if err != nil {
		return nil, err
	}
	s := m.Structure
	if m.Parameters() == 0 {
		return nil, errAllConstant
	}

	if o.PriorOnly {
		if err := cmp.Or(m.requireProperPriors(), m.requireObservedLatents()); err != nil {
			return nil, err
		}
	}
	if frame, err = s.holdOut(frame, o.HeldOutRows); err != nil {
		return nil, err
	}
	m.Problem.HasZeroWeights = slices.ContainsFunc(frame.Responses, func(r family.Responses) bool { return slices.Contains(r.Weights, 0) })
	switch {
	case s.Processes != nil:
		m.buildSerialCells(layout, frame, !o.PriorOnly)
	case o.PriorOnly:
		m.Cells = &likelihood.Cells{Family: s.Family, Designs: likelihood.PickRows(layout.Designs, nil)}
		m.Cells.Stats = s.Family.Reduce(s.JoinResponses(frame).PickRows(nil), nil, 0)
	default:
		m.Cells = aggregate.BuildCells(s.Family, layout.Designs, s.JoinResponses(frame), o.Standard)
	}
	m.centreColumns(m.Cells.Designs)
	m.describeProblem()
	m.describeNonlinearParameters()
	m.describeProducts()
	if !o.PriorOnly {
		m.addLatentScalings(layout)
	}
	return m, nil
}

// Parameters is the number of free parameters.
func (m *Model) Parameters() int {
	count := len(m.Start.Hyper) - len(m.latentScales)
	for _, role := range m.Problem.Roles {
		if role != whiten.Unused {
			count++
		}
	}
	return count
}

// GradientCost is the approximate time of one gradient of the likelihood in pure Go on two cores, in nanoseconds.
func (m *Model) GradientCost() float64 { return m.Problem.EstimateLikelihoodCost() }

// PriorStatements spells out the priors in force, as statements that give the same model.
func (m *Model) PriorStatements() []string { return prior.FormatAssignments(m.Priors) }

func (m *Model) registerPriorTargets(priors *prior.Resolver) {
	for p, predictor := range m.Predictors {
		for column := range predictor.Variables.Columns {
			priors.RegisterTargets(m.listSlopeTargets(p, column))
		}
	}
	for _, t := range m.Terms {
		for _, scalar := range t.ListScalars() {
			priors.RegisterTargets(scalar.Targets)
		}
	}
}

// resolvePrior returns the prior of a variable, and records it if it is flat.
func (m *Model) resolvePrior(priors *prior.Resolver, variable int, targets []prior.Target, byDefault func() prior.Prior, bounds transform.Interval) prior.Scalar {
	resolved := priors.ResolveScalar(targets, prior.FindDefaultTarget(targets), byDefault, bounds)
	if !resolved.Assignment.Prior.Proper() {
		m.flatPriors[variable] = resolved.Assignment.Parameter
	}
	return resolved
}

func (m *Model) addScalar(s Scalar, guess float64) {
	if m.allScalars = append(m.allScalars, s); s.IsConstant() {
		return
	}
	m.Scalars = append(m.Scalars, s)
	m.Start.Hyper = append(m.Start.Hyper, s.Bounds.Unconstrain(s.Bounds.Clamp(guess, math.Abs(guess)/4))/s.getUnit())
}

func (m *Model) addConstants(priors *prior.Resolver) {
	for p, predictor := range m.Predictors {
		if parameter, variable := predictor.Parameter, predictor.Variables.Intercept; predictor.IsScalar() {
			byDefault := prior.NewDefault(parameter.Prior, m.getScale(p).makeSigmaPrior(family.Identity))
			own := m.resolvePrior(priors, variable, prior.NewResponseTargets(parameter.Name, predictor.Prefix), byDefault, getRange(parameter))
			guess, _ := m.getScale(p).guessValue(parameter)
			m.addScalar(Scalar{Scalar: own, Variable: variable, Predictor: p}, guess)
		}
	}
}

func getRange(p family.Parameter) transform.Interval {
	return transform.Interval{Lower: p.Lower, Upper: p.Upper}
}

func computeRMS(values []float64) float64 {
	if square := vec.Dot(values, values); square > 0 {
		return math.Sqrt(square / float64(len(values)))
	}
	return 1
}
