package model

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A latentScaling lets the latent values of me() follow their coefficients β, which the whitening holds at the β₀ of
// its expansion point. In a normal response, and roughly in a student one, a level's conditional precision is λ(β) = p + βᵀGβ / sigma², and its
// deviation from the expansion point is multiplied by √(λ(β₀) / λ(β)). As sigma goes to 0, the product of the two then
// equals the linearisation that was whitened, which removes the funnel between sigma and the latent values.
type latentScaling struct {
	target, firstLevel int
	sigma              int // the index of its coefficient
	sigmaLink          family.Link
	coefficients       []int         // of β
	priorPrecisions    []float64     // p, per level
	grams              [][][]float64 // G, as [j][k][level]

	// Per chain: the results of computeRatios, and scratch.
	weight                                        float64 // 1 / sigma²
	precisions, expansionPrecisions, ratios, work []float64
}

// addLatentScalings adds a scaling for every latent variable, or else for none. With them, the sums of squares can be
// expanded like quadratics.
func (m *Model) addLatentScalings(layout *Layout) {
	var scalings []latentScaling
	located := likelihood.LayOut(layout.Designs)
	for index := range m.Design.Latents {
		scaling, isPossible := m.newLatentScaling(&m.Design.Latents[index], m.ResponseFamily.Predictors()+index, located)
		if !isPossible || m.ResidualCorrelation != nil {
			return
		}
		scalings = append(scalings, scaling)
	}
	m.latentScalings = scalings
	for _, scaling := range scalings {
		m.Problem.Dispersions[m.Predictors[scaling.target].Response].IsQuadratic = true
	}
}

// newLatentScaling needs a variable of me() that multiplies only coefficients, in the mean of one normal or student response with one sigma.
func (m *Model) newLatentScaling(latent *design.Latent, predictor int, located []likelihood.Predictor) (s latentScaling, isPossible bool) {
	var columns [][]float64
	for _, product := range m.Products {
		if !slices.Contains(product.Factors, predictor) {
			continue
		}
		if len(product.Factors) != 2 || product.LogFactors != nil || columns != nil && product.Target != s.target {
			return s, false
		}
		coefficient := located[product.Factors[0]]
		s.target, s.coefficients, columns = product.Target, append(s.coefficients, coefficient.FirstDense), append(columns, coefficient.Dense[0])
	}
	response, sigma := m.getResponse(s.target), m.Problem.Dispersions[m.Predictors[s.target].Response].Predictor
	if latent.Response >= 0 || s.target != response.First || !hasLocationAndScale(response.Family) || sigma < 0 || !m.Predictors[sigma].IsScalar() {
		return s, false
	}
	s.firstLevel, s.sigma, s.sigmaLink = located[predictor].FirstLevels[0], located[sigma].First, m.Predictors[sigma].Parameter.Link
	measurement := latent.Part.Terms[0].Measurement
	variance := cmp.Or(stat.PopVariance(measurement.Values, nil), 1)
	for _, standardError := range measurement.Errors {
		s.priorPrecisions = append(s.priorPrecisions, 1/variance+1/(standardError*standardError))
	}
	s.grams = make([][][]float64, len(columns))
	for j, first := range columns {
		for _, second := range columns {
			block := located[predictor].Indexed[0]
			block.Value = make([]float64, len(first))
			vec.Mul(block.Value, first, second)
			s.grams[j] = append(s.grams[j], sumByLevel(block))
		}
	}
	return s, true
}

func hasLocationAndScale(f family.Family) bool {
	choice := f.Choice()
	return f.Traits().LeastSquares || choice.Name == "student" && choice.Parameters[0].Link == family.Identity && !f.Options().SE
}

func (s *latentScaling) getTarget() int { return s.target }

func (s *latentScaling) selectLevels(values []float64) []float64 {
	return values[s.firstLevel:][:len(s.priorPrecisions)]
}

func (s *latentScaling) computePrecisions(precisions, coef []float64) {
	copy(precisions, s.priorPrecisions)
	for j, row := range s.grams {
		for k, gram := range row {
			vec.Axpy(s.weight*coef[s.coefficients[j]]*coef[s.coefficients[k]], gram, precisions)
		}
	}
}

func (s *latentScaling) computeRatios(coef, expansion []float64) {
	sigma := s.sigmaLink.Inverse(coef[s.sigma])
	s.weight = 1 / (sigma * sigma)
	s.computePrecisions(s.precisions, coef)
	s.computePrecisions(s.expansionPrecisions, expansion)
	vec.Div(s.ratios, s.precisions, s.expansionPrecisions)
	vec.InvSqrt(s.ratios, s.ratios)
}

func (s *latentScaling) apply(coef, latent, expansion []float64) float64 {
	s.computeRatios(coef, expansion)
	values := s.selectLevels(coef)
	vec.Sub(s.work, values, s.selectLevels(expansion))
	vec.Mul(s.work, s.work, s.ratios)
	if vec.Add(values, s.work, s.selectLevels(expansion)); latent != nil {
		copy(s.selectLevels(latent), values)
	}
	vec.Log(s.work, s.ratios)
	return vec.Sum(s.work)
}

func (s *latentScaling) invert(latent, coef, expansion []float64) {
	s.computeRatios(coef, expansion)
	values := s.selectLevels(latent)
	vec.Sub(values, values, s.selectLevels(expansion))
	vec.Div(values, values, s.ratios)
	vec.Add(values, values, s.selectLevels(expansion))
}

func (s *latentScaling) backpropagate(coef, grad, expansion []float64) {
	scores, adjoints := s.selectLevels(grad), s.work
	vec.Sub(adjoints, s.selectLevels(coef), s.selectLevels(expansion))
	vec.Mul(adjoints, adjoints, scores)
	vec.Shift(adjoints, 1, adjoints) // the derivative in the log of each ratio
	vec.Mul(scores, scores, s.ratios)
	vec.Div(s.expansionPrecisions, adjoints, s.expansionPrecisions)
	vec.Div(s.precisions, adjoints, s.precisions)
	for j, row := range s.grams {
		for k, gram := range row {
			grad[s.coefficients[j]] -= s.weight * coef[s.coefficients[k]] * vec.Dot(s.precisions, gram)
		}
	}
	logSigmaScore := vec.Dot(s.expansionPrecisions, s.priorPrecisions) - vec.Dot(s.precisions, s.priorPrecisions)
	grad[s.sigma] += logSigmaScore * s.sigmaLink.Slope(coef[s.sigma]) / s.sigmaLink.Inverse(coef[s.sigma])
}
