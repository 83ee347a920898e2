package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/likelihood"
)

// A FactorKind says what a predictor contributes to the products of mo(), me() and mi().
type FactorKind int

// The kinds of factor.
const (
	NoFactor          FactorKind = iota // the predictor is one of a response
	CoefficientFactor                   // a bsp coefficient and its group effects, times the column's data
	MonotonicFactor                     // the number of steps times a cumulative sum of a simplex
	LatentFactor                        // the value of a design.Latent
)

// A Factor locates a predictor that is a factor of products. Such predictors follow those of all responses.
type Factor struct {
	Kind      FactorKind
	Target    int // the predictor that the product is added to; unused for a LatentFactor
	Index     int // in the Products of the target's part, or in Design.Latents
	Monotonic int // in the product's Monotonics
}

// addProducts appends the factors' predictors, and sets Family.
func (s *Structure) addProducts() error {
	s.ResponseFamily = s.Family
	firstLatent := len(s.Predictors)
	var latentResponses []family.LatentResponse
	for index, latent := range s.Design.Latents {
		r := max(0, latent.Response)
		if latent.Response >= 0 {
			latentResponses = append(latentResponses, family.LatentResponse{Mean: s.Responses[r].First, Value: len(s.Predictors)})
		}
		s.Predictors = append(s.Predictors, Predictor{
			Response: r, Parameter: family.Parameter{Name: "latent", Link: family.Identity, Lower: math.Inf(-1), Upper: math.Inf(1)},
			Part: s.Design.Syntax.FindPart(r, "mu"), Variables: Indices{Intercept: -1}, Factor: Factor{Kind: LatentFactor, Index: index},
		})
	}
	for target := range firstLatent {
		if s.Predictors[target].Part < 0 {
			continue
		}
		for index, described := range s.getPart(target).Products {
			product, owner := family.Product{Target: target, Factors: []int{len(s.Predictors)}}, s.Predictors[target]
			s.Predictors = append(s.Predictors, Predictor{
				Response: owner.Response, Parameter: owner.Parameter, Prefix: owner.Prefix, Part: owner.Part, Variables: Indices{Intercept: -1},
				Factor: Factor{Kind: CoefficientFactor, Target: target, Index: index},
			})
			for k := range described.Monotonics {
				product.Factors = append(product.Factors, len(s.Predictors))
				s.Predictors = append(s.Predictors, Predictor{
					Response: owner.Response, Part: -1, Variables: Indices{Intercept: -1}, Factor: Factor{MonotonicFactor, target, index, k},
				})
			}
			for _, latent := range described.Latents {
				if s.Design.Latents[latent].IsLog {
					product.LogFactors = append(product.LogFactors, firstLatent+latent)
				} else {
					product.Factors = append(product.Factors, firstLatent+latent)
				}
			}
			s.Products = append(s.Products, product)
		}
	}
	if s.HasFactors() {
		s.Family = family.NewProductFamily(s.Family, len(s.Predictors), s.Products, latentResponses)
	}
	return s.listSimplexes()
}

// HasFactors reports whether the model has mo(), me() or mi().
func (s *Structure) HasFactors() bool { return s.Products != nil || s.Design.Latents != nil }

func (s *Structure) getProduct(f Factor) *design.Product {
	return &s.getPart(f.Target).Products[f.Index]
}

// getFactorPart is getPart for a CoefficientFactor or a LatentFactor.
func (s *Structure) getFactorPart(f Factor) *design.Part {
	if f.Kind == LatentFactor {
		return &s.Design.Latents[f.Index].Part
	}
	return &s.getProduct(f).Part
}

// GetPartRows returns the inputs of a predictor that has a Part.
func (s *Structure) GetPartRows(predictor int, frame *design.Frame) *design.PartRows {
	switch p := &s.Predictors[predictor]; p.Factor.Kind {
	case LatentFactor:
		return &frame.Latents[p.Factor.Index]
	case CoefficientFactor:
		return &frame.Parts[p.Part].Products[p.Factor.Index].PartRows
	default:
		return &frame.Parts[p.Part]
	}
}

// addFactorDesign adds the design of a factor. A monotonic one has a coefficient for each number of steps.
func (l *Layout) addFactorDesign(s *Structure, predictor int, frame *design.Frame) partLocator {
	f := s.Predictors[predictor].Factor
	if f.Kind != MonotonicFactor {
		return l.addPart(s.getPart(predictor), s.GetPartRows(predictor, frame))
	}
	block := likelihood.Indexed{
		Levels: s.getProduct(f).Monotonics[f.Monotonic].StepCount + 1, Level: s.GetPartRows(f.Target, frame).Products[f.Index].Steps[f.Monotonic],
	}
	l.Designs = append(l.Designs, likelihood.Design{Copies: 1, Indexed: []likelihood.Indexed{block}})
	return func(p likelihood.Predictor) Indices { return Indices{Intercept: -1, Terms: [][]int{p.FirstLevels}} }
}

// moveImputedResponses sets each response with mi() to the value at which family.LatentResponse evaluates it.
func (s *Structure) moveImputedResponses(components []*family.Responses) {
	for _, latent := range s.Design.Latents {
		if latent.Response >= 0 {
			coded, origin := components[latent.Response], 0.0
			if latent.IsLog {
				origin = 1
			}
			coded.Y = [][]float64{slices.Repeat([]float64{origin}, len(coded.Y[0]))}
		}
	}
}

// hasMissingValues reports whether mi() imputes some values of a response.
func (s *Structure) hasMissingValues(response int) bool {
	return slices.ContainsFunc(s.Design.Latents, func(l design.Latent) bool { return l.Response == response && l.HasMissing })
}

// requireObservedLatents refuses missing values, whose only density is the likelihood.
func (s *Structure) requireObservedLatents() error {
	for r := range s.Responses {
		if s.hasMissingValues(r) {
			return inputerr.Errorf("the missing values of %s have a flat prior, which cannot be sampled without data; leave out --prior-only, or those rows", s.Responses[r].Name)
		}
	}
	return nil
}

// startFactors starts the latent values at their observations and the bsp coefficients near 0, and sets their units.
func (m *Model) startFactors(layout *Layout, frame *design.Frame) {
	for p, predictor := range m.Predictors {
		if predictor.Factor.Kind != LatentFactor {
			continue
		}
		values := m.GetPartRows(p, frame).Offset
		for _, t := range m.getPart(p).Terms {
			if copy(m.Start.Latent[layout.Coefficients[p].Terms[0][0]:], t.Measurement.Values); values == nil {
				values = t.Measurement.Values
			}
		}
		m.Problem.Units[p] = cmp.Or(stat.PopStdDev(values, nil), 1)
	}
	for _, product := range m.Products {
		unit := m.Problem.Units[product.Target]
		for _, p := range product.Factors[1:] {
			unit /= m.Problem.Units[p]
		}
		m.setUnit(product.Factors[0], unit)
	}
}

// transformLogLatents turns the logs of latent values into their variables.
func (m *Model) transformLogLatents(values []float64) {
	m.VisitLogLatents(func(_, firstVariable, count int) {
		for i := firstVariable; i < firstVariable+count; i++ {
			values[i] = math.Exp(values[i])
		}
	})
}

// VisitLogLatents visits each predictor whose effects are the logs of its count variables.
func (s *Structure) VisitLogLatents(visit func(predictor, firstVariable, count int)) {
	for index, latent := range s.Design.Latents {
		if p := s.ResponseFamily.Predictors() + index; latent.IsLog && latent.Part.Terms != nil {
			visit(p, s.Predictors[p].Variables.Terms[0][0], len(latent.Part.Terms[0].Levels))
		}
	}
}

// describeProducts tells the whitening which predictors the factors couple. A latent value is coupled with means only,
// since the information between a mean and another parameter need not be positive definite.
func (m *Model) describeProducts() {
	problem := &m.Problem
	if problem.HasProducts = m.HasFactors(); !problem.HasProducts {
		return
	}
	m.couplePredictors(problem.Nonlinear...)
	isLate := make([]bool, len(m.Predictors))
	addMean := func(r, p int) {
		dispersion := &problem.Dispersions[r]
		if dispersion.IsQuadratic = false; !isLate[p] {
			dispersion.Means, isLate[p] = append(dispersion.Means, p), true
		}
		m.couplePredictors(append(slices.Clone(dispersion.Means), p)...)
	}
	for index, latent := range m.Design.Latents {
		if latent.Response >= 0 {
			addMean(latent.Response, m.ResponseFamily.Predictors()+index)
		}
	}
	canFollow := true
	for _, product := range m.Products {
		r := m.Predictors[product.Target].Response
		latents := slices.DeleteFunc(slices.Concat(product.Factors, product.LogFactors), func(p int) bool { return m.Predictors[p].Factor.Kind != LatentFactor })
		if !slices.Contains(problem.Dispersions[r].Means, product.Target) {
			m.couplePredictors(product.Target, product.Factors[0])
			canFollow = canFollow && len(latents) == 0 && product.Target != problem.Dispersions[r].Predictor
			continue
		}
		for _, p := range append(latents, product.Factors[0]) {
			addMean(r, p)
		}
	}
	for r := 0; r < len(problem.Dispersions) && !canFollow; r++ {
		problem.Dispersions[r].Predictor = -1
	}
}

// couplePredictors unites the sets of Problem.Coupled that have any of the predictors.
func (m *Model) couplePredictors(predictors ...int) {
	if len(predictors) == 0 {
		return
	}
	united := slices.Clone(predictors)
	m.Problem.Coupled = slices.DeleteFunc(m.Problem.Coupled, func(set []int) bool {
		overlaps := slices.ContainsFunc(set, func(p int) bool { return slices.Contains(predictors, p) })
		if overlaps {
			united = append(united, set...)
		}
		return overlaps
	})
	slices.Sort(united)
	m.Problem.Coupled = append(m.Problem.Coupled, slices.Compact(united))
}
