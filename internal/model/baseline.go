package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/mspline"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
)

// HasBaselineHazard reports whether the response is that of a cox model.
func (r *Response) HasBaselineHazard() bool { return r.BaselineKnots != nil }

// ListBaselinePredictors returns the constant predictors that weight the basis of a response's baseline hazard.
func (s *Structure) ListBaselinePredictors(r *Response) []Predictor {
	if !r.HasBaselineHazard() {
		return nil
	}
	return s.Predictors[r.First+1:][:r.BaselineKnots.CountFunctions()]
}

// newBaselinePredictors returns the predictors that follow the mu of response r, if it has a baseline hazard.
func (s *Structure) newBaselinePredictors(r int) []Predictor {
	if !s.Responses[r].HasBaselineHazard() {
		return nil
	}
	return slices.Repeat([]Predictor{{Response: r, Part: -1}}, s.Responses[r].BaselineKnots.CountFunctions())
}

func (r *Response) nameBaseline() string {
	return design.JoinNames(family.BaselineWeights, "_", r.Suffix)
}

func (s *Structure) nameBaselineWeights() {
	for r := range s.Responses {
		predictors := s.ListBaselinePredictors(&s.Responses[r])
		first := s.addArray(term.NewNumberedVector(s.Responses[r].nameBaseline(), len(predictors)))
		for k := range predictors {
			predictors[k].Variables.Intercept = first + k
		}
	}
}

// A baselineHazard maps hyperparameters to the simplex of a baseline hazard, whose elements are consecutive
// coefficients. The hyperparameters are log odds against the pivot, the element that the data determine best.
type baselineHazard struct {
	firstHyper, firstCoefficient, firstVariable int
	pivot                                       int
	concentrations                              []float64 // of the Dirichlet prior
	// The data fix the intercept plus the log of the rows' mean cumulative baseline hazard, so that sum is the
	// intercept's latent value. meanIntegrals holds the mean of each I-spline.
	intercept     int
	meanIntegrals []float64
}

func (m *Model) addBaselineHazards(frame *design.Frame, priors *prior.Resolver) {
	for r := range m.Responses {
		response := &m.Responses[r]
		predictors := m.ListBaselinePredictors(response)
		if predictors == nil {
			continue
		}
		b := &baselineHazard{
			firstHyper: len(m.Start.Hyper), firstCoefficient: m.Coefficients[response.First+1].Intercept,
			firstVariable: predictors[0].Variables.Intercept, intercept: m.Coefficients[response.First].Intercept,
		}
		b.concentrations = priors.ResolveJoint([]string{response.nameBaseline()}, prior.New("dirichlet", slices.Repeat(unitWeight, len(predictors))...))
		weights := b.estimateWeights(response.BaselineKnots, &frame.SelectSubset(r).Responses[r])
		for k, weight := range weights {
			if k != b.pivot {
				m.Start.Hyper = append(m.Start.Hyper, math.Log(weight/weights[b.pivot]))
			}
		}
		if b.intercept >= 0 && m.Predictors[response.First].Parameter.Link == family.Log && m.Problem.Roles[b.intercept] != whiten.Bounded {
			m.Populations[response.First].baseline = b
		}
		m.baselines = append(m.baselines, b)
	}
}

// estimateWeights returns weights, up to a factor, that fit some of the rows without their predictors. It sets pivot
// and meanIntegrals. Its EM algorithm attributes each event to the basis functions in proportion to their hazards.
func (b *baselineHazard) estimateWeights(knots mspline.Knots, rows *family.Responses) []float64 {
	const maxRows, iterations = 5000, 50
	size := knots.CountFunctions()
	var events [][]float64
	exposures, integrals, rowCount := make([]float64, size), make([]float64, size), min(len(rows.Y[0]), maxRows)
	for i := range rowCount {
		row, values := i*len(rows.Y[0])/rowCount, make([]float64, size)
		knots.Evaluate(rows.Y[0][row], values, integrals)
		if floats.Add(exposures, integrals); rows.Censoring == nil || rows.Censoring[row] != family.RightCensored {
			events = append(events, values)
		}
	}
	floats.AddConst(1, exposures) // with one event for each function, a prior that keeps the weights positive
	b.meanIntegrals = floats.ScaleTo(integrals, 1/float64(rowCount+1), exposures)
	weights, counts := slices.Repeat(unitWeight, size), make([]float64, size)
	for range iterations {
		clear(counts)
		for _, values := range events {
			floats.AddScaled(counts, 1/floats.Dot(values, weights), values)
		}
		floats.Mul(counts, weights)
		floats.AddConst(1, counts)
		floats.DivTo(weights, counts, exposures)
	}
	b.pivot = floats.MaxIdx(counts)
	return weights
}

func (b *baselineHazard) selectWeights(coef []float64) []float64 {
	return coef[b.firstCoefficient:][:len(b.concentrations)]
}

// findElement returns the element of the simplex whose log odds are the hyperparameter with this offset.
func (b *baselineHazard) findElement(offset int) int {
	if offset < b.pivot {
		return offset
	}
	return offset + 1
}

// constrain sets the weights in coef, and returns the log of their prior times the Jacobian.
func (b *baselineHazard) constrain(hyper, coef []float64) float64 {
	weights := b.selectWeights(coef)
	logOdds := hyper[b.firstHyper:][:len(weights)-1]
	logDensity := floats.Sum(b.concentrations) * transform.ConstrainSimplex(logOdds, weights)
	pivotWeight := weights[0]
	copy(weights, weights[1:b.pivot+1])
	weights[b.pivot] = pivotWeight
	for offset, x := range logOdds {
		logDensity += b.concentrations[b.findElement(offset)] * x
	}
	return logDensity
}

func (b *baselineHazard) backpropagate(coef, grad, hyperAdjoints []float64) {
	weights, scores := b.selectWeights(coef), b.selectWeights(grad)
	total := floats.Sum(b.concentrations) + vec.Dot(weights, scores)
	for offset := range len(weights) - 1 {
		k := b.findElement(offset)
		hyperAdjoints[b.firstHyper+offset] = b.concentrations[k] + weights[k]*(scores[k]-total)
	}
}

// shiftIntercept turns the intercept's latent value into the coefficient. It does nothing on nil.
func (b *baselineHazard) shiftIntercept(coef []float64) {
	if b != nil {
		coef[b.intercept] -= math.Log(vec.Dot(b.meanIntegrals, b.selectWeights(coef)))
	}
}

// backpropagateShift is the adjoint of shiftIntercept.
func (b *baselineHazard) backpropagateShift(coef, grad []float64) {
	if b != nil {
		vec.Axpy(-grad[b.intercept]/vec.Dot(b.meanIntegrals, b.selectWeights(coef)), b.meanIntegrals, b.selectWeights(grad))
	}
}
